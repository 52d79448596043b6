"""What every way in shares: fitting the source's mapping to what has come, and holding back what would do harm."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from app.errors import BadInput
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.pipeline.intake import Intake
from app.pipeline.mappings import mapping_of, save_mapping
from app.pipeline.naming import Namer
from app.records.identity import IDENTIFYING
from app.records.layouts import Fit, fit
from app.records.mapping import Drift, SourceMapping
from app.records.readers.date_order import check_month_first
from app.records.readers.rows import Feed, Row
from app.records.sources import Source
from app.records.versions import now, to_text
from app.services.exclusion_lists import note_list
from app.services.guard import Guard
from app.services.sources import reading_again

_MOST_DRIFTS = 20


def accept(
    backend: Backend, source: Source, table: Feed, rows: Sequence[Row], batch: Batch, as_of: int | None
) -> Intake:
    """For rows that are all in hand. Gives the intake, with the rows added and yet to be flushed."""
    while True:
        before = mapping_of(backend.store, source.name)
        fitted = fit(before, source, table)
        if table.has_header:
            require_practitioners(table, fitted.mapping, source)
        if source.date_order is None:
            check_month_first(rows, fitted.mapping.dialect(source))
        if keep_mapping(backend, source, before, [fitted], batch.origin):
            break
    namer = Namer(source, fitted.mapping)
    intake = Intake(backend, namer, batch, as_of)
    guard = Guard(backend.store, intake, fitted)
    guard.pass_on(rows, namer.identify_all(row.raw for row in rows if not row.fault))
    report_drifts(backend.store, source.name, batch.origin, guard.drifts())
    if not guard.corruption:
        note_list(backend.store, batch, as_of, namer.dialect, rows)
    return intake


def require_practitioners(table: Feed, mapping: SourceMapping, source: Source) -> None:
    fields = [target.field for target in map(mapping.dialect(source).target_of, table.columns) if target]
    if table.sample and IDENTIFYING.isdisjoint(fields):
        raise BadInput(
            "No column was recognised that identifies a practitioner, such as npi, full_name, last_name or "
            f"organization_name. Name one with: masterfile mappings set {source.name} COLUMN=FIELD"
        )


def keep_mapping(backend: Backend, source: Source, before: SourceMapping, fits: Sequence[Fit], origin: str) -> bool:
    """Saves what the tables have added to the mapping. False if it has changed meanwhile: fit them again."""
    mapping = fits[-1].mapping
    if mapping == before:
        return True
    with reading_again(backend, source.name, any(one.rereads for one in fits)):
        if not save_mapping(backend.store, source.name, mapping, origin):
            return False
    report_drifts(backend.store, source.name, origin, [drift for one in fits for drift in one.drifts])
    return True


def report_drifts(store: Store, name: str, origin: str, drifts: Iterable[Drift]) -> None:
    at = now()
    stamped = [replace(drift, origin=origin, at=to_text(at)) for drift in drifts][:_MOST_DRIFTS]
    # Newest first, so that the latest can be read without the rest.
    items = [(name, f"{2**62 - at:016x}{place:02}", one) for place, one in enumerate(stamped)]
    if items:
        store.write(store.drifts.changes(items))
