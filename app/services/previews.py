"""How a file would be read."""

from msgspec import Struct

from app.records.columns import plain_name, spec_of
from app.records.fhir import flatten
from app.records.identity import NPPES_COLUMNS, PLACE
from app.records.model import Profile
from app.records.readers.rows import Row
from app.records.standardize.profile import Unusable, standardize
from app.records.versions import now
from app.services.plans import Plan, TablePlan


class PreviewRow(Struct):
    line: int
    record_id: str | None
    standardized: Profile | None
    refusal: str | None


class TablePreview(Struct):
    # A sheet or a member of an archive. Empty where the file is one table.
    name: str
    # The field that each recognised column is read as.
    columns: dict[str, str]
    kept_raw: list[str]
    record_id: str
    key_columns: list[str]
    rows: list[PreviewRow]


class Preview(Struct):
    tables: list[TablePreview]
    notes: list[str]
    # For a snapshot.
    would_retire: int | None = None


def preview(plan: Plan) -> Preview:
    return Preview([_table(plan, table) for table in plan.tables.values()], plan.notes)


def _table(plan: Plan, table: TablePlan) -> TablePreview:
    rows = [_row(plan, row) for row in table.first_rows]
    if any(not row.fault and flatten(row.raw) is not row.raw for row in table.first_rows):
        return TablePreview(table.name, {}, [], "the FHIR resource's type and id", [], rows)
    specs = {column: spec_of(plan.namer.dialect.target_of(column)) for column in table.columns}
    parts = {column: part for column in table.columns if (part := plan.mapping.key.get(plain_name(column)))}
    key = [column for column, spec in specs.items() if spec == "record_id"]
    if key:
        record_id = "its own column"
    elif not NPPES_COLUMNS.isdisjoint(map(plain_name, table.columns)):
        record_id = "the NPI"
    elif key := list(parts):
        places = [column for column, part in parts.items() if part.startswith(PLACE)]
        record_id = "made from " + ", ".join(column for column in key if column not in places)
        record_id += f"; in a row with no identifier, also {', '.join(places)}" if places else ""
    else:
        record_id = "a digest of the whole row, so an edited row is a new record"
    return TablePreview(
        table.name,
        {column: spec for column, spec in specs.items() if spec},
        [column for column, spec in specs.items() if not spec],
        record_id,
        key,
        rows,
    )


def _row(plan: Plan, row: Row) -> PreviewRow:
    try:
        if row.fault:
            raise Unusable(row.fault)
        profile = standardize(row.raw, now(), plan.namer.dialect)
    except Unusable as reason:
        return PreviewRow(row.position, None, None, str(reason))
    return PreviewRow(row.position, plan.namer.identify(row.raw).record_id, profile, None)
