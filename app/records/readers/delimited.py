"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

from app.errors import BadInput
from app.records import limits
from app.records.columns import plain_name
from app.records.readers.header import HEADER_WITHIN, PRACTITIONERS, Expected, find_header, name_columns
from app.records.readers.lines import check_ended, check_length
from app.records.readers.rows import Row

NOT_A_RECORD = "The row is a total or a note, not a record"
_COUNTED = r"(?:row|record|provider|practitioner|result)s?"
_FOOTER = re.compile(
    rf"\W{{0,5}}(?:(?:(?:grand |sub-?)?totals?(?: {_COUNTED}| count)?|(?:{_COUNTED} )?count|sum)[\W\d]*$"
    rf"|(?:total:? )?\d[\d,]* {_COUNTED}\b|page \d|end of \w|confidential\b|(?:source|note)s?:"
    r"|(?:report )?(?:generated|printed|exported|created|updated|run)(?::| on\b| by\b| at\b| \d))",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d_]")
# In a narrower file, the lines of a real address can have as many commas as a row.
_TELLING_WIDTH = 4

# A row's last line number, its cells, its lines, and what is wrong with its quoting.
_Split = tuple[int, list[str], list[str], str]

csv.field_size_limit(limits.LINE_LENGTH)


def read_delimited(lines: Iterator[str], expected: Expected = PRACTITIONERS) -> tuple[list[str], Iterator[Row]]:
    """The columns, and the rows without their empty cells."""
    top = []
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        check_length(len(line), number)
        top.append(line)
    skipped, separator = find_header(top, expected)
    split = _split(chain(top[skipped:], lines), skipped, separator)
    header = next(split)[1]
    columns = name_columns(header)
    return columns, _rows(split, header, columns)


def _split(lines: Iterator[str], number: int, separator: str) -> Iterator[_Split]:
    held: list[str] = []
    length = 0

    def watched() -> Iterator[str]:
        nonlocal length
        for line in lines:
            held.append(line)
            length += len(line)
            check_length(length, number + 1)
            yield line

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        fault = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(held) > 1 or held[0].count('"') % 2:
                raise _unbalanced(number + 1) from None
            # The quotes close on their own line, so the next row is safe.
            cells = next(csv.reader(held, delimiter=separator, skipinitialspace=True))
            if any('"' in cell for cell in cells):
                fault = "A quotation mark inside a quoted cell is not doubled"
        # Two stray quotes make one cell of all the rows between them.
        wraps = len(held) > 1 and len(cells) >= _TELLING_WIDTH
        if wraps and all(line.count(separator) == len(cells) - 1 for line in held):
            raise _unbalanced(number + 1)
        number += len(held)
        yield number, cells, held, fault
        held, length = [], 0


def _unbalanced(number: int) -> BadInput:
    """After a stray quote there is no telling where rows begin, so nothing further can be trusted."""
    return BadInput(f"A quotation mark in the row at line {number} is unbalanced: close it, or remove it")


def _rows(split: Iterator[_Split], header: list[str], columns: list[str]) -> Iterator[Row]:
    width = len(columns)
    named = max((index for index, cell in enumerate(header, 1) if cell.strip()), default=0)
    names = {cell.lower() for cell in header if cell}
    most = len(names) // 2 + 1
    # Files that were joined keep their byte-order marks.
    names.add(f"\ufeff{header[0].lower()}")
    for number, cells, lines, fault in split:
        if not "".join(cells).strip():
            continue
        raw = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
        if len(names.intersection(map(str.lower, raw.values()))) >= most:
            if list(map(plain_name, cells[:named])) != list(map(plain_name, header[:named])):
                raise BadInput(f"Line {number} is a second header, with other columns: load each table as its own file")
            continue
        if _is_footer(raw.values()):
            fault = NOT_A_RECORD
        elif not fault and (len(cells) < named or "".join(cells[width:]).strip()):
            fault = f"The row has {len(cells)} cells, and the header has {width}"
            if len(cells) < named:
                check_ended(lines[-1], number, fault)
        if fault:
            raw |= {f"column {index}": cell for index, cell in enumerate(cells[width:], width + 1) if cell}
        yield Row(number, raw, fault)


def _is_footer(cells: Collection[str]) -> bool:
    """A label such as "Total", with nothing but numbers beside it."""
    rest = iter(cells)
    return bool(_FOOTER.match(next(rest, "").strip())) and not any(map(_LETTER.search, rest))
