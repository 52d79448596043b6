"""The open dead letters, grouped by source and cause."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from app.lots import in_lots
from app.mappers.store import Store
from app.mappers.stored.letters import DeadLetter
from app.pipeline.letter_shelves import counts_by_shelf, group_of, ids_on, shelve


class LetterGroup(Struct, gc=False):
    id: str
    count: int
    # A letter's id.
    newest: str

    @property
    def source(self) -> str:
        return self.id.partition("~")[0]

    @property
    def stage(self) -> str:
        return self.id.split("~")[1]


def list_groups(store: Store) -> list[LetterGroup]:
    """The largest first."""
    groups: dict[str, LetterGroup] = {}
    for shelf in counts_by_shelf(store).values():
        for id, (count, newest) in shelf.groups.items():
            if group := groups.get(id):
                group.count += count
                if newest > group.newest:
                    group.newest = newest
            else:
                groups[id] = LetterGroup(id, count, newest)
    return sorted(groups.values(), key=lambda one: (-one.count, one.id))


class Members:
    """The letters of one group, lot by lot from the latest, and in the order of its rows within each."""

    def __init__(self, store: Store, group: str) -> None:
        self._store, self._group = store, group
        found = ((one.groups.get(group), shelf) for shelf, one in counts_by_shelf(store).items())
        self._shelves = sorted(((own[1], own[0], shelf) for own, shelf in found if own), reverse=True)
        self.count = sum(count for _, count, _ in self._shelves)
        self.newest = self._shelves[0][0] if self._shelves else ""

    def page(self, offset: int, limit: int) -> list[DeadLetter]:
        shelves, passed, skipped = [], 0, 0
        for _, count, shelf in self._shelves:
            if passed + count <= offset:
                skipped += count
            elif passed < offset + limit:
                shelves.append(shelf)
            passed += count
        return list(self._letters(islice(self._ids(shelves), offset - skipped, offset - skipped + limit)))

    def up_to(self, newest: str) -> Iterator[DeadLetter]:
        """Leaves out those that were accepted later, which whoever asks has not seen."""
        return self._letters(id for id in self._ids([shelf for _, _, shelf in self._shelves]) if id <= newest)

    def _ids(self, shelves: list[int]) -> Iterator[str]:
        for some in in_lots(shelves, 32):
            for ids in ids_on(self._store, some, self._group).values():
                yield from ids

    def _letters(self, ids: Iterable[str]) -> Iterator[DeadLetter]:
        for some in in_lots(ids):
            found = {id: one for id, one in self._store.dead_letters.get(some).items() if group_of(one) == self._group}
            # A process that died as it closed or refiled a letter has left it listed.
            shelve(self._store, [], [(self._group, id) for id in some if id not in found])
            yield from (found[id] for id in some if id in found)
