"""Reads a request body, or a file of text, as rows."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import PurePath
from typing import BinaryIO, Literal

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.delimited import read_delimited
from app.records.readers.header import PRACTITIONERS, Expected, twins
from app.records.readers.json_records import read_items, read_json_lines, split_document, unwrap
from app.records.readers.labels import identifies
from app.records.readers.lines import read_lines
from app.records.readers.rows import Feed, NoTable, Row, take_sample

Format = Literal["delimited", "json", "json-lines"]
_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json-lines", ".ndjson": "json-lines"}
_OPENING_LINES = 5
_BLANK = 4096
# Not any bracket: SQL Server writes a header as [npi],[name].
_ARRAY = re.compile(r"\[\s*[{\]]")


def read_feed(stream: BinaryIO, form: Format, encoding: str = "utf-8") -> Feed:
    """Raises BadInput, here or while `rows` is read, where the text as a whole is at fault."""
    lines = read_lines(stream, encoding, limits.BODY_BYTES)
    if form == "json-lines":
        return _from_lines(lines)
    if form == "json":
        items = split_document(_read_whole(lines, limits.BODY_BYTES))
        rows = list(islice(read_items(items), limits.BODY_RECORDS + 1))
        if len(rows) > limits.BODY_RECORDS:
            raise TooLarge(f"The array has more than {limits.BODY_RECORDS:,} records: split it, or use JSON Lines")
        return _from_objects(iter(rows))
    feed = read_delimited(lines, PRACTITIONERS)
    # A request has nobody to read a note.
    if twin := next(filter(identifies, twins(feed.columns).values()), None):
        raise BadInput(f"The header has two columns named {twin!r}: rename or remove one")
    return feed


def read_text_file(stream: BinaryIO, name: str, encoding: str, expected: Expected) -> Feed:
    stream.seek(0)
    # As a failed export leaves it. Read as no rows, it would pass for a source that has none.
    if len(start := stream.read(_BLANK)) < _BLANK and not start.strip(b"\xef\xbb\xbf\xff\xfe \t\r\n\0"):
        raise NoTable("The file is empty")
    stream.seek(0)
    named = _FORMATS.get(PurePath(name).suffix.lower(), "delimited")
    form, lines = _evident_form(read_lines(stream, encoding, limits.DOCUMENT_LENGTH), named)
    if form == "json-lines":
        return _from_lines(lines)
    if form == "json":
        return _from_objects(read_items(unwrap(split_document(_read_whole(lines, limits.DOCUMENT_LENGTH)))))
    return read_delimited(lines, expected)


def _evident_form(lines: Iterator[str], guess: Format) -> tuple[Format, Iterator[str]]:
    opening = list(islice(lines, _OPENING_LINES))
    filled = [line for line in opening if not line.isspace()]
    start = "".join(line[:1000] for line in filled).lstrip()
    separated = any(mark in start.partition("\n")[0] for mark in ",;\t|") and start[0] not in '"['
    form: Format = "delimited" if separated else guess
    if start.startswith("{"):
        whole = any(line[0] == "{" and line.rstrip()[-1] == "}" for line in filled)
        form = "json-lines" if whole and (len(filled) > 1 or len(opening) == _OPENING_LINES) else "json"
    elif _ARRAY.match(start):
        form = "json"
    elif any(line.startswith('{"') for line in filled):
        form = "json-lines"
    return form, chain(opening, lines)


def _from_lines(lines: Iterator[str]) -> Feed:
    feed = _from_objects(read_json_lines(lines))
    if feed.sample and all(row.fault for row in feed.sample):
        raise BadInput(f"No line is a record. Line {feed.sample[0].position}: {feed.sample[0].fault}")
    return feed


def _from_objects(rows: Iterator[Row]) -> Feed:
    sample = take_sample(rows)
    columns = list(dict.fromkeys(column for row in sample if not row.fault for column in row.raw))
    return Feed(columns, sample, chain(sample, rows))


def _read_whole(lines: Iterator[str], most: int) -> bytearray:
    whole, size = bytearray(), 0
    for line in lines:
        if (size := size + len(line)) > most:
            raise TooLarge(f"A JSON document may hold {most:,} characters: use JSON Lines for more")
        whole += line.encode(errors="replace")
    return whole
