"""Reads a file or request body as rows."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO, Literal

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.delimited import read_delimited
from app.records.readers.header import PRACTITIONERS, Expected
from app.records.readers.json_records import read_document, read_json_lines
from app.records.readers.lines import read_lines
from app.records.readers.rows import Feed, take_sample

__all__ = ["Feed", "Format", "read_feed"]

Format = Literal["delimited", "json", "json-lines"]
_OPENING_LINES = 5
# Not any bracket: SQL Server writes a header as [npi],[name].
_ARRAY = re.compile(r"\[\s*[{\]]")


def read_feed(
    stream: BinaryIO,
    form: Format,
    encoding: str = "utf-8",
    *,
    guessed: bool = False,
    expected: Expected = PRACTITIONERS,
) -> Feed:
    """Raises BadInput, here or while `rows` is read, where the text as a whole is at fault.

    A form that was only `guessed`, as from a file's name, gives way to what the text evidently is.
    """
    lines = read_lines(stream, encoding)
    if guessed:
        opening = list(islice(lines, _OPENING_LINES))
        form, lines = _evident_form(opening) or form, chain(opening, lines)
    if form == "delimited":
        return read_delimited(lines, expected)
    if form == "json-lines":
        rows = read_json_lines(lines)
    else:
        rows = iter(read_document(_read_whole(lines)))
    sample = take_sample(rows)
    if form == "json-lines" and sample and all(row.fault for row in sample):
        raise BadInput(f"No line is a record. Line {sample[0].position}: {sample[0].fault}")
    columns = list(dict.fromkeys(column for row in sample if not row.fault for column in row.raw))
    return Feed(columns, sample, chain(sample, rows))


def _evident_form(opening: list[str]) -> Format | None:
    text = "".join(opening).lstrip()
    if text.startswith("{"):
        return "json-lines" if any(line[0] == "{" and line.rstrip()[-1] == "}" for line in opening) else "json"
    return "json" if _ARRAY.match(text) else None


def _read_whole(lines: Iterator[str]) -> str:
    whole, size = [], 0
    for line in lines:
        if (size := size + len(line)) > limits.BODY_BYTES:
            raise TooLarge(f"A JSON document may hold {limits.BODY_BYTES:,} characters: use JSON Lines for more")
        whole.append(line)
    return "".join(whole)
