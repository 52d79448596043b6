"""Which encoding a file has, where the user named none."""

import re
from typing import BinaryIO

from app.errors import BadInput

# In order of preference: bytes that are valid UTF-8 are so by design, however odd the text looks.
_ENCODINGS = {"utf_8": "utf-8", "utf_16": "utf-16", "utf_32": "utf-32", "cp1252": "cp1252"}
_BLOCK = 1024 * 1024
# From the first byte that tells, to the end of a character in any of the encodings. It is short so that a file
# which starts as UTF-8 is read as UTF-8, and refused at the line where it stops being that.
_TELLING = re.compile(rb"(?=[\x80-\xff])(?:(?:.{4}){7,}?.{3}[\x00-\x7f]|.+)", re.DOTALL)


def detect_encoding(stream: BinaryIO) -> str:
    """Reads on to the first part that is not ASCII, however late it comes."""
    while (block := stream.read(_BLOCK)).isascii():
        if not block:
            return "utf-8"
    from charset_normalizer import from_bytes

    telling = next(_TELLING.finditer(block + stream.read(_BLOCK)))[0]
    # Names and codes are no prose, so no reading is dropped for looking odd.
    readings = from_bytes(telling, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False)
    possible = {name for reading in readings for name in reading.could_be_from_charset}
    for name, spelling in _ENCODINGS.items():
        if name in possible:
            return spelling
    raise BadInput("The text is not UTF-8, UTF-16, UTF-32 or cp1252. Save it as UTF-8, or name it with --encoding")
