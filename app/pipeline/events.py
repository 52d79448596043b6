"""Says what a regrouping did to each id, and why."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from app.mappers.store import Store
from app.mappers.stored.groups import Event, EventType
from app.matching.decisions import Decision
from app.matching.ids import Group
from app.pipeline.messages import Linked
from app.records.model import split_ref

# So that a chunk of the feed stays small. A practitioner's history shows every record that joins or leaves.
_MOST_RECORDS = 10


class Causes:
    """All that one step of the grouper has taken in."""

    def __init__(self, store: Store, messages: Sequence[Linked], decisions: Sequence[Decision], model: int) -> None:
        self._model = model
        # The records whose content has changed, and those that had been scored under an earlier model.
        self.changed: set[str] = set()
        self.stale: set[str] = set()
        self._decided: dict[str, list[int]] = defaultdict(list)
        for decision in decisions:
            for ref in decision.refs:
                self._decided[ref].append(decision.number)
        batches = store.batches.get({batch for message in messages for batch in message.all_batches()}).values()
        # The sources whose records were read again, and those of them that sent nothing as well.
        self._reread = {batch.source for batch in batches if batch.origin == "settings"}
        self._only_reread = self._reread - {batch.source for batch in batches if batch.origin != "settings"}

    def explain(self, event: Event, own: Collection[str], connected: Collection[str]) -> None:
        """By what happened to the id's own records, or failing that to those connected to them."""
        for refs in (own, connected):
            changed = sorted(self.changed.intersection(refs))
            if self._decided:
                event.decisions = tuple(sorted({number for ref in refs for number in self._decided.get(ref, ())}))
            if self._reread:
                event.settings = tuple(sorted(self._reread.intersection(split_ref(ref)[0] for ref in changed)))
                changed = [ref for ref in changed if split_ref(ref)[0] not in self._only_reread]
            event.records = tuple(changed[:_MOST_RECORDS])
            if event.records or event.decisions or event.settings:
                return
        if not self.stale.isdisjoint(connected):
            event.model = self._model


def events_of(
    before: Mapping[int, Group], after: Mapping[int, Group], connected: Collection[str], causes: Causes
) -> Iterator[Event]:
    """For each id of one component that has changed. `after` has only those, and `before` all that there were."""
    merged: dict[int, list[int]] = defaultdict(list)
    # Ids that gave some of their records, and those that took them.
    moves: set[tuple[int, int]] = set()
    holders = {ref: number for number in after if number in before for ref in before[number].members}
    for number, group in sorted(after.items()):
        if group.merged_into:
            merged[group.merged_into].append(number)
        if givers := {holders.get(ref, number) for ref in group.members} - {number}:
            moves.update((giver, number) for giver in givers if after[giver].merged_into != number)
        if group.members and (old := before.get(number)) and old.merged_into:
            moves.add((old.merged_into, number))
    taken, given = defaultdict(list), defaultdict(list)
    for giver, taker in sorted(moves):
        taken[taker].append(giver)
        given[giver].append(taker)
    for number, group in after.items():
        old = before.get(number) or Group()
        event = Event(number, _type_of(old, group, number in taken), old.position, merged_into=group.merged_into)
        if merged or moves:
            event.merged_from, event.split_from, event.split_into = (
                tuple(ids.get(number, ())) for ids in (merged, taken, given)
            )
        causes.explain(event, old.members + group.members, connected)
        yield event


def _type_of(old: Group, new: Group, has_taken: bool) -> EventType:
    if not new.members:
        return "merged" if new.merged_into else "deleted"
    return "updated" if old.members else "split" if has_taken else "created"
