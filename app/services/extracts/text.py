"""Rows as CSV, tab-separated text and JSON Lines. A writer gives bytes for each lot of rows, so none is kept."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

# Each row has a value for each column.
Lots = Iterable[Sequence[Sequence[Any]]]
_FORMULA = re.compile(r"[=+@'\t\r]|-(?![0-9]+$)")
# Money is a number, with exactly its own digits.
_encoder = msgspec.json.Encoder(decimal_format="number")
encode_json = _encoder.encode


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running a cell as a formula. Removing one leading apostrophe always undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write_json_lines(types: Mapping[str, Any], lots: Lots) -> Iterator[bytes]:
    line = msgspec.defstruct("Line", list(types), gc=False)
    for rows in lots:
        yield _encoder.encode_lines([line(*row) for row in rows])


def write_delimited(delimiter: str, types: Mapping[str, Any], lots: Lots) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(types)
    for rows in lots:
        writer.writerows([[value if value is None else _CELLS[type(value)](value) for value in row] for row in rows])
        yield text.getvalue().encode()
        text.seek(0)
        text.truncate()
    yield text.getvalue().encode()


def _json(value: object) -> str:
    return _encoder.encode(value).decode()


def _list(values: tuple[Any, ...]) -> str:
    if not values:
        return ""
    return as_text("; ".join(values)) if isinstance(values[0], str) else _json(values)


_CELLS: dict[type, Callable[[Any], str]] = {str: as_text, tuple: _list, bool: _json, dict: _json}
_CELLS |= {int: str, Decimal: str}
