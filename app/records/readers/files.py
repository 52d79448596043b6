"""Reads a file as the tables that it holds, knowing each layer by its first bytes."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO, cast

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.archives import Allowance, Zip, open_gzip
from app.records.readers.encoding import detect_encoding
from app.records.readers.feed import read_text_file
from app.records.readers.header import PRACTITIONERS, Expected, twins
from app.records.readers.relevance import is_litter, why_not_member, why_not_table
from app.records.readers.rows import Feed, NoTable, Row
from app.records.readers.workbook import read_sheet, read_sheets

_GZIP, _ZIP, _XLS = b"\x1f\x8b", (b"PK\3\4", b"PK\5\6"), b"\xd0\xcf\x11\xe0"
_UNREAD = {
    b"%PDF-": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"BZh9": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"PAR1\x15": "a Parquet file",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<!doctype": "a web page",
    b"<table": "a web page",
}


def read_tables(
    stream: BinaryIO,
    name: str,
    encoding: str | None,
    note: Callable[[str], None],
    *,
    expected: Expected = PRACTITIONERS,
) -> Iterator[Feed]:
    """From the start of a seekable stream. Each table's rows must be finished with before the next is taken.

    `note` is told what the user should know, such as that a sheet was left out. There is at least one table, or
    else BadInput. The rows may raise it too.
    """
    walk = _Walk(encoding, note, expected, Allowance(stream.seek(0, io.SEEK_END)))
    found, empty = False, []
    for feed in walk.tables(stream, name, "", 0):
        if not feed.sample:
            empty.append(feed)
            continue
        found = True
        for column, twin in twins(feed.columns).items():
            note(_about(feed.name, f"Two columns are named {twin!r}. The later one is called {column!r}"))
        yield feed._replace(rows=_rows_of(feed)) if feed.name else feed
    if not found and not empty:
        raise BadInput("; ".join(["The file holds no table to read", *walk.left_out[:5]]))
    for feed in empty if found else empty[1:]:
        note(f"{feed.name} is left out: it has no rows")
    if not found:
        yield empty[0]


@dataclass
class _Walk:
    encoding: str | None
    note: Callable[[str], None]
    expected: Expected
    allowance: Allowance
    left_out: list[str] = field(default_factory=list)

    def tables(self, stream: BinaryIO, name: str, part: str, depth: int) -> Iterator[Feed]:
        """`part` is the way to it inside the file, and `depth` the number of archives around it."""
        with self._reading(part):
            stream.seek(0)
            start = stream.read(512)
            stream.seek(0)
            if start.startswith(_GZIP):
                unpacked = open_gzip(stream, self.allowance)
                yield from self.tables(unpacked, name.removesuffix(".gz"), part, _deeper(depth))
            elif start.startswith(_ZIP):
                with _at_hand(stream, depth) as whole:
                    yield from self._zip(whole, part, depth)
            elif start.startswith(_XLS):
                yield from self._sheets(stream, part)
            else:
                _check_text(start)
                yield from self._relevant(self._text(stream, name, part), part)

    def _zip(self, stream: BinaryIO, part: str, depth: int) -> Iterator[Feed]:
        archive = Zip(stream, self.allowance)
        if archive.is_workbook:
            stream.seek(0)
            yield from self._sheets(stream, part)
            return
        depth = _deeper(depth)
        for member in archive.members:
            if not is_litter(member.filename):
                with self._reading(inner := _within(part, member.filename)):
                    if reason := why_not_member(member.filename):
                        raise NoTable(reason)
                    yield from self.tables(archive.open(member), member.filename, inner, depth)

    def _sheets(self, stream: BinaryIO, part: str) -> Iterator[Feed]:
        for sheet in read_sheets(stream):
            with self._reading(inner := _within(part, sheet.name)):
                if sheet.hidden:
                    raise NoTable("it is hidden; unhide it to load it")
                yield from self._relevant(read_sheet(sheet, self.expected), inner)

    def _text(self, stream: BinaryIO, name: str, part: str) -> Feed:
        encoding = self.encoding or detect_encoding(stream)
        if not self.encoding and encoding != "utf-8":
            advice = " If accented letters look wrong, name the encoding with --encoding" * (encoding == "cp1252")
            self.note(_about(part, f"The text is not UTF-8, and is read as {encoding}.{advice}"))
        return read_text_file(stream, name, encoding, self.expected)

    def _relevant(self, feed: Feed, part: str) -> Iterator[Feed]:
        if part and self.expected is PRACTITIONERS and (reason := why_not_table(feed)):
            raise NoTable(reason)
        yield feed._replace(name=part)

    @contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        """Leaves out a part that is no table. One that evidently lists practitioners stops the file instead."""
        try:
            with _named(part):
                yield
        except NoTable as error:
            if not part or error.has_practitioners:
                raise
            self.left_out.append(f"{part} is left out: {error.reason[0].lower()}{error.reason[1:]}")
            self.note(self.left_out[-1])


@contextmanager
def _named(part: str) -> Iterator[None]:
    """Puts the innermost part before an error's message."""
    try:
        yield
    except BadInput as error:
        if not str(error).startswith((f"{part}: ", f"{part}/")):
            error.args = (_about(part, str(error)),)
        raise


def _rows_of(feed: Feed) -> Iterator[Row]:
    with _named(feed.name):
        yield from feed.rows


def _about(part: str, message: str) -> str:
    return f"{part}: {message}" if part else message


def _within(part: str, name: str) -> str:
    printable = "".join(letter if letter.isprintable() else "?" for letter in name[:200])
    return f"{part}/{printable}" if part else printable


def _deeper(depth: int) -> int:
    if depth >= limits.ARCHIVE_DEPTH:
        raise TooLarge(f"Archives are nested more than {limits.ARCHIVE_DEPTH} deep: unpack the outer ones")
    return depth + 1


@contextmanager
def _at_hand(stream: BinaryIO, depth: int) -> Iterator[BinaryIO]:
    """A zip is read back and forth, and each step back in a packed stream would unpack it again."""
    if not depth:
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield cast(BinaryIO, copy)


def _check_text(start: bytes) -> None:
    opening = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    kinds = [kind for mark, kind in _UNREAD.items() if opening.startswith(mark.lower())]
    if start[257:262] == b"ustar":
        kinds.append("a tar archive")
    if kinds:
        refusal = NoTable if kinds[0] in ("a PDF", "XML", "a web page") else BadInput
        raise refusal(f"It is {kinds[0]}, which cannot be read: save its table as CSV, xlsx or JSON")
