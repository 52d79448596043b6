"""Lists each source's batches, day by day and the newest first."""

from collections.abc import Iterable

from app.mappers.rows import Write
from app.mappers.store import SPECS, Store
from app.mappers.stored.batches import Batch
from app.records.versions import DAY

_SPEC = SPECS["source_batches"]


def listing(batch: Batch) -> Write:
    return Write(
        _SPEC.name, [(f"{batch.source}/{batch.accepted_at // DAY}", f"{2**62 - batch.accepted_at:016x}{batch.id}")]
    )


def latest_batches(store: Store, source: str, days: Iterable[int], limit: int) -> list[str]:
    """The ids of those that were accepted on these days."""
    items = sorted(item for _, item in store.rows.read(_SPEC, {f"{source}/{day}" for day in days}, limit))
    return [item[16:] for item in items[:limit]]
