"""Reads a table's header and first rows, and says which field each column is."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from app.records.columns import RawRecord, plain_name, spec_of, target_of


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
    specs = {column: known.get(plain_name(column), spec_of(target_of(column))) for column in columns}
    return Recognition(specs, {}, exclusions)
