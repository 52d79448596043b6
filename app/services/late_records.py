"""Records that are stored after a snapshot of a later date, which retires them if it lacked them.

They are matched first, and only then retired, so that they have a place in their practitioners' past.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.mappers.stored.records import Head
from app.pipeline.intake import Intake, new_batch, plain_intake
from app.records.model import make_ref, split_ref
from app.records.versions import Stamp, hides, retirements_due
from app.services.progress import Waiter


def note_snapshot(store: Store, source: str, snapshot: Stamp, has_letters: bool) -> None:
    """Only once all its rows are stored: from now on, a record with no version of its date was not in it.

    So a record whose row became a dead letter has the snapshot noted under its own ref.
    """
    item = f"{snapshot.accepted:016x}"
    letters = (letter for _, letter in store.dead_letters.scan()) if has_letters else ()
    own = (one for one in letters if (one.source, one.accepted_at) == (source, snapshot.accepted) and one.record_id)
    for some in in_lots(own):
        store.write(store.snapshots.changes((make_ref(source, one.record_id), item, snapshot) for one in some))
    store.write(store.snapshots.changes([(source, item, snapshot)]))


def stamps_of(store: Store, heads: Mapping[str, Head]) -> Iterator[tuple[str, list[Stamp]]]:
    for ref, versions in store.versions.get(heads).items():
        yield ref, [heads[ref].standing.current, *(version.stamp for version in versions)]


class LateRecords:
    def __init__(self, backend: Backend, source: str) -> None:
        self._backend, self._source = backend, source

    @cached_property
    def _snapshots(self) -> list[Stamp]:
        return self._backend.store.snapshots.get([self._source]).get(self._source, [])

    def among(self, stamps: Iterable[tuple[str, Stamp]]) -> list[str]:
        """The ids of those whose new versions come before a snapshot."""
        latest = max(self._snapshots, default=None)
        return [record_id for record_id, stamp in stamps if hides(latest, stamp)] if latest else []

    def add_retirements(self, intake: Intake, record_ids: Collection[str]) -> int:
        """For records that are searchable. Gives how many of them it retires."""
        store, count = self._backend.store, 0
        for refs in in_lots({make_ref(self._source, record_id) for record_id in record_ids}):
            unstored = store.snapshots.get(refs)
            for ref, stamps in stamps_of(store, store.heads.get(refs)):
                due = retirements_due(stamps, (one for one in self._snapshots if one not in unstored.get(ref, ())))
                count += bool(due)
                for snapshot in due:
                    intake.add_deletion(split_ref(ref)[1], snapshot)
        return count

    def retire(self, batch: Batch, record_ids: Collection[str], deadline: float = math.inf) -> None:
        """For those of a batch that has been flushed. Raises Unavailable if it is not searchable by the deadline."""
        if record_ids:
            Waiter(self._backend).until_searchable(batch, deadline=deadline)
            intake = plain_intake(self._backend, new_batch(self._source, f"{batch.origin}: retired"))
            if self.add_retirements(intake, record_ids):
                Waiter(self._backend).until_searchable(intake.flush(), deadline=deadline)
