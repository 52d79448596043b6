"""Reads a file as the tables that it holds."""

from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO

from app.records.readers.feed import Feed, Format, read_feed

_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json-lines", ".ndjson": "json-lines"}


def read_tables(stream: BinaryIO, name: str, encoding: str | None, note: Callable[[str], None]) -> Iterator[Feed]:
    """From the start of a seekable stream. Each table's rows must be finished with before the next is taken.

    `note` is told what the user should know, such as that a sheet was left out.
    """
    stream.seek(0)
    yield read_feed(stream, _FORMATS.get(PurePath(name).suffix.lower(), "delimited"), encoding or "utf-8", guessed=True)
