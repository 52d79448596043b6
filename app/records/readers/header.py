"""Finds the header of delimited text: the first line with the most recognised column names."""

import csv
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from app.errors import BadInput
from app.records.columns import target_of

HEADER_WITHIN = 30
# Tab is first, and so wins where nothing splits the header: in a file of one column, "Do, Linnea" is one cell.
_SEPARATORS = "\t,;|"
_IDENTIFYING = frozenset(
    {"npi", "full_name", "first_name", "last_name", "organization_name", "license_number", "dea_number", "national_id"}
)


class Expected(NamedTuple):
    # How well some cells fit as the header. 0 where they cannot be it.
    fit: Callable[[list[str]], int]
    description: str


def _recognised(cells: list[str]) -> int:
    fields = [target.field for cell in cells if (target := target_of(cell[:200]))]
    return len(fields) if _IDENTIFYING.intersection(fields) else 0


PRACTITIONERS = Expected(
    _recognised, "names a column that identifies a practitioner, such as npi, full_name, last_name or organization_name"
)


def find_header(top: list[str], expected: Expected) -> tuple[int, str]:
    """How many lines stand above it, and its separator."""
    if not any(map(str.strip, top)):
        raise BadInput("The text is empty: it needs a header line, and a line for each record")
    best, most = None, 0
    for number in range(len(top)):
        fits = {separator: _fit(top[number:], separator, expected) for separator in _SEPARATORS}
        separator = max(fits, key=fits.__getitem__)
        if fits[separator][0] > most:
            best, most = (number, separator), fits[separator][0]
    if not best:
        raise BadInput(f"No header in the first {HEADER_WITHIN} lines {expected.description}")
    return best


def _fit(lines: list[str], separator: str, expected: Expected) -> tuple[int, int]:
    """The recognised cells, and all cells, of the row that starts these lines. A quoted name may wrap."""
    try:
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return 0, 0
    return expected.fit(cells[:2000]), len(cells)


def name_columns(header: list[str]) -> list[str]:
    """Every column gets a name of its own, so that no cell is lost."""
    seen: Counter[str] = Counter()
    columns = []
    for index, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {index}"
        seen[name.lower()] += 1
        if seen[name.lower()] > 1:
            if target_of(name):
                raise BadInput(f"The header has two columns named {name!r}: rename or remove one")
            name = f"{name} (column {index})"
        columns.append(name)
    return columns
