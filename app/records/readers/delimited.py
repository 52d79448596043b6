"""CSV, TSV and their kin. The header is the first line with the most recognised column names."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from app.errors import BadInput
from app.records import limits
from app.records.columns import target_of
from app.records.readers.rows import Row

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 30
_IDENTIFYING = frozenset(
    {"npi", "full_name", "first_name", "last_name", "organization_name", "license_number", "dea_number", "national_id"}
)

csv.field_size_limit(limits.LINE_LENGTH)


def read_delimited(lines: Iterator[str]) -> tuple[list[str], Iterator[Row]]:
    """The columns, and the rows without their empty cells."""
    top = list(islice(lines, _HEADER_WITHIN))
    skipped, separator = _find_header(top)
    return _read(chain(top[skipped:], lines), skipped, separator)


def _find_header(top: list[str]) -> tuple[int, str]:
    best, most = None, 0
    for number, line in enumerate(top):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            fields = [target.field for cell in cells[:2000] if (target := target_of(cell[:200]))]
            if len(fields) > most and _IDENTIFYING.intersection(fields):
                best, most = (number, separator), len(fields)
    if not best:
        raise BadInput(
            f"No header in the first {_HEADER_WITHIN} lines names a column that identifies a practitioner, "
            "such as npi, full_name, last_name or organization_name"
        )
    return best


def _read(lines: Iterator[str], skipped: int, separator: str) -> tuple[list[str], Iterator[Row]]:
    ended = True

    def watched() -> Iterator[str]:
        nonlocal ended
        for line in lines:
            ended = line.endswith(("\n", "\r"))
            yield line

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True, strict=True)

    def cells_by_line() -> Iterator[tuple[int, list[str]]]:
        number = skipped
        try:
            for cells in reader:
                number = skipped + reader.line_num
                yield number, cells
        except csv.Error as error:
            # After a stray quote there is no telling where rows begin, so nothing further can be trusted.
            raise BadInput(f"A quotation mark in the row at line {number + 1} is unbalanced ({error})") from None

    numbered = cells_by_line()
    header = next(numbered)[1]
    columns = _name_columns(header)
    named = max(index for index, cell in enumerate(header, 1) if cell.strip())

    def rows() -> Iterator[Row]:
        for number, cells in numbered:
            if cells == header or not "".join(cells).strip():
                continue
            raw = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
            if len(cells) >= named and not "".join(cells[len(columns) :]).strip():
                yield Row(number, raw)
                continue
            fault = f"The row has {len(cells)} cells, and the header has {len(columns)}"
            if len(cells) < named and not ended:
                raise BadInput(f"The text stops in the middle of line {number}: it seems cut short. {fault}")
            extra = {f"column {index}": cell for index, cell in enumerate(cells, 1) if index > len(columns) and cell}
            yield Row(number, raw | extra, fault)

    return columns, rows()


def _name_columns(header: list[str]) -> list[str]:
    """Every column gets a name of its own, so that no cell is lost."""
    seen: Counter[str] = Counter()
    columns = []
    for index, cell in enumerate(header, 1):
        name = cell.strip() or f"column {index}"
        seen[name.lower()] += 1
        if seen[name.lower()] > 1:
            if target_of(name):
                raise BadInput(f"The header has two columns named {name!r}: rename or remove one")
            name = f"{name} (column {index})"
        columns.append(name)
    return columns
