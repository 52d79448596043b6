"""Reads a table's header and first rows, and says which field each column is."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from app.records.columns import RawRecord, spec_of
from app.records.recognition import evidence, groups, sanctions
from app.records.recognition.draft import Draft
from app.records.recognition.name_forms import take_name_forms


class Recognition(Struct):
    # A spec for every column, under its name as written.
    specs: dict[str, str]
    # By column: why it could not be told what the column is, or why its reading is not sure.
    doubts: dict[str, str]
    # Whether the rows are evidently exclusions or sanctions.
    exclusions: bool


def recognise(
    columns: Sequence[str], rows: Sequence[RawRecord], title: Sequence[str], exclusions: bool, known: Mapping[str, str]
) -> Recognition:
    """`title` is what stands above the header, and the sheet's name. `known` specs, by plain name, stay as they are."""
    draft = Draft(columns, rows, known)
    evidence.check_names(draft)
    exclusions = exclusions or sanctions.are_exclusions(draft, title)
    groups.take_details(draft, exclusions)
    groups.take_repeated_names(draft)
    if exclusions:
        sanctions.take_dates(draft)
        sanctions.take_type(draft)
        groups.drop_counters(draft)
    else:
        sanctions.doubt_dates(draft)
    evidence.take_likely(draft)
    evidence.take_by_words(draft)
    groups.take_prefixed(draft)
    evidence.take_by_values(draft, exclusions)
    groups.gather_addresses(draft)
    groups.settle_rivals(draft)
    take_name_forms(draft, exclusions)
    return Recognition(
        {column.name: spec_of(column.target) for column in draft.columns},
        {column.name: column.doubt for column in draft.columns if column.doubt},
        exclusions,
    )
