"""Reads a file or request body as rows."""

import re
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
_OPENING_LINES = 5
# Not any bracket: SQL Server writes a header as [npi],[name].
_ARRAY = re.compile(r"\[\s*[{\]]")


class Feed(NamedTuple):
    columns: list[str]
    # The first rows. `rows` gives them too.
    sample: list[Row]
    rows: Iterator[Row]
    # Which part of the file it is, such as a sheet or a member of an archive. Empty where the file is one table.
    name: str = ""
    # The lines above the header.
    title: tuple[str, ...] = ()
    # Whether the columns come from a header, rather than from the keys that the first rows happen to have.
    has_header: bool = False


def read_feed(stream: BinaryIO, form: Format, encoding: str = "utf-8", *, guessed: bool = False) -> Feed:
    """Raises BadInput, here or while `rows` is read, where the text as a whole is at fault.

    A form that was only `guessed`, as from a file's name, gives way to what the text evidently is.
    """
    lines = read_lines(stream, encoding)
    if guessed:
        opening = list(islice(lines, _OPENING_LINES))
        form, lines = _evident_form(opening) or form, chain(opening, lines)
    columns: list[str] = []
    if form == "delimited":
        columns, rows = read_delimited(lines)
    elif form == "json-lines":
        rows = read_json_lines(lines)
    else:
        rows = iter(read_document(_read_whole(lines)))
    sample = _take_sample(rows)
    if form == "json-lines" and sample and all(row.fault for row in sample):
        raise BadInput(f"No line is a record. Line {sample[0].position}: {sample[0].fault}")
    columns = columns or list(dict.fromkeys(column for row in sample if not row.fault for column in row.raw))
    return Feed(columns, sample, chain(sample, rows), has_header=form == "delimited")


def _evident_form(opening: list[str]) -> Format | None:
    text = "".join(opening).lstrip()
    if text.startswith("{"):
        return "json-lines" if any(line[0] == "{" and line.rstrip()[-1] == "}" for line in opening) else "json"
    return "json" if _ARRAY.match(text) else None


def _take_sample(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for row in islice(rows, SAMPLE):
        sample.append(row)
        if (size := size + len(str(row.raw))) > limits.BODY_BYTES:
            break
    return sample


def _read_whole(lines: Iterator[str]) -> str:
    whole, size = [], 0
    for line in lines:
        if (size := size + len(line)) > limits.BODY_BYTES:
            raise TooLarge(f"A JSON document may hold {limits.BODY_BYTES:,} characters: use JSON Lines for more")
        whole.append(line)
    return "".join(whole)
