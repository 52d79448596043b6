"""When each exclusion list was delivered. Nobody is clear without a recent one."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from app.mappers.store import Store, part_name
from app.mappers.stored.batches import Batch, ListEdition
from app.records import drift
from app.records.columns import Dialect
from app.records.readers.rows import Row
from app.records.versions import DAY, day_of

_MONTH = 28 * DAY
# Batches that are known to be done, as they stay so.
_done: WeakKeyDictionary[Store, set[str]] = WeakKeyDictionary()
_MOST_REMEMBERED = 10_000


def note_list(store: Store, batch: Batch, as_of: int | None, dialect: Dialect, rows: Sequence[Row]) -> None:
    """From some of a delivery's rows. Reinstatements alone do not say who has been excluded since the last list."""
    if not dialect.exclusions:
        return
    edition = ListEdition(batch.source, min(as_of or batch.accepted_at, batch.accepted_at), batch.id)
    day = day_of(edition.date)
    profiles = filter(None, (drift.read(row.raw, dialect) for row in rows if not row.fault))
    if any(not one.reinstated or one.reinstated > day for profile in profiles for one in profile.exclusions):
        store.write(store.exclusion_lists.changes([(day[:7], f"{day} {batch.source}", edition)]))


def lists_between(store: Store, start: int, end: int) -> list[ListEdition]:
    """Each source's latest delivery in that time that has been wholly taken in. The latest of them comes first."""
    months = {day_of(moment)[:7] for moment in (*range(start, end, _MONTH), end)}
    editions = [one for some in store.exclusion_lists.get(months).values() for one in some if start <= one.date <= end]
    latest: dict[str, ListEdition] = {}
    for edition in sorted(editions, key=lambda one: (-one.date, one.source)):
        if edition.source not in latest and _is_done(store, edition.batch):
            latest[edition.source] = edition
    return list(latest.values())


def _is_done(store: Store, batch_id: str) -> bool:
    done = _done.setdefault(store, set())
    if batch_id not in done and (batch := store.batches.one(batch_id)):
        parts = [part_name(batch_id, part) for part in range(batch.parts)]
        if parts and len(store.searchable(parts)) == len(parts):
            if len(done) >= _MOST_REMEMBERED:
                done.clear()
            done.add(batch_id)
            return True
    return batch_id in done
