"""Lines of text, of bounded length."""

from collections.abc import Iterator
from typing import TextIO

from app.errors import BadInput, TooLarge
from app.records import limits


def read_lines(text: TextIO) -> Iterator[str]:
    number = 0
    try:
        while line := text.readline(limits.LINE_LENGTH + 1):
            number += 1
            if len(line) > limits.LINE_LENGTH:
                raise TooLarge(f"Line {number} is longer than {limits.LINE_LENGTH:,} characters")
            yield line
    except UnicodeError:
        raise BadInput(
            f"The text after line {number} is not {text.encoding.upper().removesuffix('-SIG')}. Save it as UTF-8, or "
            "name its encoding, such as cp1252 or utf-16 (--encoding, or the charset of Content-Type)"
        ) from None
