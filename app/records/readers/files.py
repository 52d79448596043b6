"""Reads a file as the tables that it holds."""

from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO

from app.records.readers.feed import Feed, Format, read_feed
from app.records.readers.header import PRACTITIONERS, Expected, NoHeader
from app.records.readers.workbook import read_sheet, read_sheets

_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json-lines", ".ndjson": "json-lines"}


def read_tables(
    stream: BinaryIO,
    name: str,
    encoding: str | None,
    note: Callable[[str], None],
    *,
    expected: Expected = PRACTITIONERS,
) -> Iterator[Feed]:
    """From the start of a seekable stream. Each table's rows must be finished with before the next is taken.

    `note` is told what the user should know, such as that a sheet was left out.
    """
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    if start in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
        for sheet in read_sheets(stream):
            try:
                yield read_sheet(sheet, expected)._replace(name=sheet.name)
            except NoHeader:
                note(f"{sheet.name} is left out: it has no header")
        return
    form = _FORMATS.get(PurePath(name).suffix.lower(), "delimited")
    yield read_feed(stream, form, encoding or "utf-8", guessed=True, expected=expected)
