"""Turns the JSON that a database makes of a row or key into a record and its id."""

import json
import re
from typing import Any
from urllib.parse import quote

from xxhash import xxh3_128_hexdigest

from app.records import limits
from app.records.standardize.text import is_placeholder, undo_number

_ESCAPED = "key:"
# PostgreSQL's json type lets these through, though they are not Unicode.
_SURROGATE = re.compile("[\ud800-\udfff]")


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits


# A float would round a numeric, so fractions and huge numbers stay as their digits.
_parse = json.JSONDecoder(parse_float=str, parse_int=_integer, parse_constant=str).decode


def read_row(text: str) -> dict[str, Any]:
    try:
        row: dict[str, Any] = _storable(_parse(text), limits.RECORD_DEPTH)
    except RecursionError:
        # It names nobody, so it becomes a dead letter. An error would stop every row behind it.
        return {"unreadable": text}
    return row


def _storable(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if not isinstance(value, dict | list):
        return value
    if not levels:
        return json.dumps(value)
    if isinstance(value, list):
        return [_storable(member, levels - 1) for member in value]
    return {_storable(name, 0): _storable(member, levels - 1) for name, member in value.items()}


def record_id_of(key: str) -> str:
    """From a JSON array. Different keys give different ids, each of which the intake takes as it is."""
    parts = [part if isinstance(part, str) else json.dumps(part) for part in _parse(key)]
    text = parts[0] if len(parts) == 1 else "|".join(part.replace("%", "%25").replace("|", "%7C") for part in parts)
    plain = text.isprintable() and text == undo_number(text.strip()) and not is_placeholder(text)
    if not plain or text.startswith(_ESCAPED):
        text = _ESCAPED + quote(text, safe="")
    return text if len(text) <= limits.RECORD_ID_LENGTH else f"{_ESCAPED}#{xxh3_128_hexdigest(text.encode())}"
