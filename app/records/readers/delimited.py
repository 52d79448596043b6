"""CSV, TSV and their kin."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from app.errors import BadInput
from app.records import limits
from app.records.readers.header import TOP_ROWS, Expected, find_header, no_header
from app.records.readers.lines import check_length
from app.records.readers.rows import NOT_A_RECORD, Feed
from app.records.readers.table import Cells, read_table

__all__ = ["NOT_A_RECORD", "read_delimited"]

# Tab is first, and so wins where nothing splits the header: in a file of one column, "Do, Linnea" is one cell.
_SEPARATORS = "\t,;|~^"
# In a narrower file, the lines of a real address can have as many commas as a row.
_TELLING_WIDTH = 4

csv.field_size_limit(limits.LINE_LENGTH)


def read_delimited(lines: Iterator[str], expected: Expected) -> Feed:
    """The separator is the one that gives the best header."""
    top = []
    for number, line in enumerate(islice(lines, TOP_ROWS), 1):
        check_length(len(line), number)
        top.append(line)
    text = "".join(top)
    readings = {mark: _rows_from_each_line(top, mark) for mark in _SEPARATORS if mark == "\t" or mark in text}
    headers = {mark: found for mark, rows in readings.items() if (found := find_header(rows, expected))}
    if not headers:
        raise no_header(readings["\t"], expected)
    separator = max(headers, key=lambda mark: (headers[mark].width > 1, headers[mark].fit, headers[mark].width))
    place = headers[separator].place
    # Each on its own, or a stray quote in a title would take in the lines below it.
    above = [_first_row([line], separator) for line in top[:place]]
    return read_table(above, _split(chain(top[place:], lines), place, separator))


def _rows_from_each_line(top: list[str], separator: str) -> list[list[str]]:
    """A quoted name may wrap, and a title may have a stray quote, so any line may be the start of the header."""
    return [_first_row(top[number:], separator) for number in range(len(top))]


def _first_row(lines: list[str], separator: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _split(lines: Iterator[str], number: int, separator: str) -> Iterator[Cells]:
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
            cells = _first_row(held, separator)
            if any('"' in cell for cell in cells):
                fault = "A quotation mark inside a quoted cell is not doubled"
        # Two stray quotes make one cell of all the rows between them.
        wraps = len(held) > 1 and len(cells) >= _TELLING_WIDTH
        if wraps and all(line.count(separator) == len(cells) - 1 for line in held):
            raise _unbalanced(number + 1)
        number += len(held)
        # Files that were joined keep their byte-order marks.
        if held[0].startswith("\ufeff"):
            cells = _first_row([held[0][1:], *held[1:]], separator)
        yield Cells(number, cells, fault, held[-1].endswith(("\n", "\r")))
        held, length = [], 0


def _unbalanced(number: int) -> BadInput:
    """After a stray quote there is no telling where rows begin, so nothing further can be trusted."""
    return BadInput(f"A quotation mark in the row at line {number} is unbalanced: close it, or remove it")
