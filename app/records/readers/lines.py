"""Lines of text, of bounded length."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from app.errors import BadInput, TooLarge
from app.records import limits

_FIX = "Save it as UTF-8, or name its encoding, such as cp1252 or utf-16 (--encoding, or the charset of Content-Type)"


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """The stream is the caller's, who may read it again."""


def read_lines(stream: BinaryIO, encoding: str, longest: int) -> Iterator[str]:
    """With their line ends. One line may be as long as a whole JSON document."""
    try:
        codec = codecs.lookup(encoding).name
        text = _BorrowedText(stream, encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")
    except LookupError, ValueError:
        raise BadInput(f"{encoding[:40]!r} is not a known text encoding") from None
    number = 0
    try:
        while line := text.readline(longest + 1):
            number += 1
            if len(line) > longest:
                raise TooLarge(f"Line {number} is longer than {longest:,} characters")
            # NUL is valid UTF-8, and UTF-16 read as UTF-8 has one after every letter.
            if number == 1 and "\0" in line:
                raise BadInput(f"Line 1 is not {codec.upper()} text. {_FIX}")
            yield line
    except UnicodeError as error:
        raise BadInput(f"Line {number + 1 + _line_ends_before(error)} is not {codec.upper()} text. {_FIX}") from None


def _line_ends_before(error: UnicodeError) -> int:
    """Text is decoded a block at a time, so the fault can lie many lines past the last that was read."""
    if not isinstance(error, UnicodeDecodeError):
        return 0
    block = error.object[: error.start]
    return block.count(b"\n") or block.count(b"\r")


def check_length(length: int, number: int) -> None:
    if length > limits.LINE_LENGTH:
        raise TooLarge(f"The row at line {number} is longer than {limits.LINE_LENGTH:,} characters")


def cut_short(number: int, fault: str) -> BadInput:
    """A faulty last line without a line end means that the rest is missing."""
    return BadInput(f"The text stops in the middle of line {number}: it seems cut short. {fault}")
