"""Reads a file or request body as rows."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO, Literal, NamedTuple

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.delimited import read_delimited
from app.records.readers.json_records import read_document, read_json_lines
from app.records.readers.lines import read_lines
from app.records.readers.rows import Row

Format = Literal["delimited", "json", "json-lines"]
SAMPLE = 1000


class Feed(NamedTuple):
    columns: list[str]
    # The first rows. `rows` gives them too.
    sample: list[Row]
    rows: Iterator[Row]


def read_feed(stream: BinaryIO, form: Format, encoding: str = "utf-8") -> Feed:
    """Raises BadInput, here or while `rows` is read, where the text as a whole is at fault."""
    try:
        codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        text = io.TextIOWrapper(stream, encoding=codec, newline="")
    except LookupError:
        raise BadInput(f"{encoding[:40]!r} is not a known text encoding") from None
    columns: list[str] = []
    if form == "delimited":
        columns, rows = read_delimited(read_lines(text))
    elif form == "json-lines":
        rows = read_json_lines(read_lines(text))
    else:
        rows = iter(read_document(_read_whole(text)))
    sample = list(islice(rows, SAMPLE))
    if form == "json-lines" and sample and all(row.fault for row in sample):
        raise BadInput(f"No line is a record. Line {sample[0].position}: {sample[0].fault}")
    columns = columns or list(dict.fromkeys(column for row in sample if not row.fault for column in row.raw))
    return Feed(columns, sample, chain(sample, rows))


def _read_whole(text: io.TextIOWrapper) -> str:
    try:
        whole = text.read(limits.BODY_BYTES + 1)
    except UnicodeError:
        raise BadInput(f"The JSON is not {text.encoding.upper().removesuffix('-SIG')} text") from None
    if len(whole) > limits.BODY_BYTES:
        raise TooLarge(f"A JSON document may hold {limits.BODY_BYTES:,} characters: use JSON Lines for more")
    return whole
