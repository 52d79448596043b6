"""Workbooks: xlsx and xls, and whatever else calamine reads."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import IO, NamedTuple

import msgspec

from app.errors import BadInput, TooLarge, Unavailable
from app.records import limits
from app.records.readers import sheets
from app.records.readers.header import TOP_ROWS, Expected, find_header, no_header
from app.records.readers.labels import filled
from app.records.readers.rows import Feed
from app.records.readers.table import Cells, alias_in, read_table

_FIX = "delete the rows and columns that it does not use, or save it as CSV"
_BYTES_A_CELL = 40
_GROWTH = 200
# Given a stream, calamine says only that it knows no such format. These are the marks of an xlsx and of an xls.
_ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\x00.{16}(?:\x86\x00{3})?\x2f\x00", re.DOTALL
)


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: Iterator[Cells]


class _Line(NamedTuple):
    sheet: str
    hidden: bool
    number: int
    texts: list[str]
    # The column and last row of each cell that is merged downwards from this row.
    spans: list[tuple[int, int]]


def read_sheets(stream: IO[bytes]) -> Iterator[Sheet]:
    """Those that are not empty."""
    with tempfile.TemporaryFile() as output:
        _convert(stream, output)
        output.seek(0)
        lines = map(msgspec.json.Decoder(_Line).decode, output)
        for (name, hidden), own in groupby(lines, lambda line: (line.sheet, line.hidden)):
            yield Sheet(name, hidden, _unmerge(own))


def read_sheet(sheet: Sheet, expected: Expected) -> Feed:
    top = list(islice(sheet.rows, TOP_ROWS))
    texts = [row.texts for row in top]
    if not (found := find_header(texts, expected)):
        raise no_header(texts, expected)
    return read_table(texts[: found.place], chain(top[found.place :], sheet.rows))


def _convert(stream: IO[bytes], output: IO[bytes]) -> None:
    content = stream.read(limits.WORKBOOK_BYTES + 1)
    if len(content) > limits.WORKBOOK_BYTES:
        raise TooLarge(f"The workbook is larger than {limits.WORKBOOK_BYTES:,} bytes: save it as CSV")
    # A small file has no need of all the memory, and is refused the sooner without it.
    memory = min(limits.WORKBOOK_MEMORY, _BYTES_A_CELL * limits.WORKBOOK_CELLS + _GROWTH * len(content))
    command = [sys.executable, "-P", sheets.__file__, str(limits.WORKBOOK_CELLS), str(memory)]
    with tempfile.TemporaryFile() as source:
        source.write(content)
        source.seek(0)
        try:
            ran = subprocess.run(
                command, stdin=source, stdout=output, stderr=subprocess.PIPE, timeout=limits.WORKBOOK_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise TooLarge(f"The workbook takes over {limits.WORKBOOK_SECONDS} seconds to read: {_FIX}") from None
    if ran.returncode and _ENCRYPTED.search(content):
        raise BadInput("The workbook is encrypted: save it without a password")
    if ran.returncode:
        raise _failure(ran.returncode, ran.stderr.decode(errors="replace"))


def _failure(status: int, errors: str) -> Exception:
    if status == sheets.TOO_LARGE or "memory allocation of" in errors or "Cell limit exceeded" in errors:
        return TooLarge(
            f"The workbook spans more than {limits.WORKBOOK_CELLS:,} cells, or needs too much memory: {_FIX}"
        )
    cause = errors.strip().rpartition("\n")[2]
    if not cause.startswith("ModuleNotFound") and "No space left" not in cause:
        return BadInput(
            f"The workbook is damaged or cut short, or the file is no workbook ({cause.partition(': ')[2][:200]})"
        )
    return Unavailable(f"Workbooks cannot be read now: {cause[:200]}")


def _unmerge(lines: Iterator[_Line]) -> Iterator[Cells]:
    """A cell that is merged over several rows is seen in each."""
    merged: dict[int, tuple[int, str]] = {}
    for line in lines:
        merged = {column: span for column, span in merged.items() if span[0] >= line.number}
        if merged and not alias_in(filled(line.texts)):
            for column, (_, text) in merged.items():
                line.texts[column] = line.texts[column] or text
        merged |= {column: (last, line.texts[column]) for column, last in line.spans}
        yield Cells(line.number, line.texts)
