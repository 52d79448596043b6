"""JSON documents and JSON Lines."""

import json
from collections.abc import Iterator

import msgspec

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.lines import check_length, cut_short
from app.records.readers.rows import Row

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_TOO_DEEP = f"The record nests deeper than {limits.RECORD_DEPTH} levels"


class _RepeatedKey(Exception):
    pass


def _to_object(members: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(members)
    if len(found) < len(members):
        for key, value in members:
            if found[key] != value:
                raise _RepeatedKey(key)
    return found


# msgspec is the stricter about values, but keeps the last of two equal keys without a word.
_check_keys = json.JSONDecoder(object_pairs_hook=_to_object, parse_int=str).decode


def read_document(text: str) -> list[Row]:
    """An object, or an array of them."""
    start = text.lstrip()[:1]
    if start not in ("{", "["):
        raise BadInput("The JSON must be an object or an array of objects")
    try:
        items = _split(text) if start == "[" else [msgspec.json.decode(text, type=msgspec.Raw)]
    except msgspec.DecodeError as error:
        raise BadInput(f"The JSON cannot be read: {error}") from None
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    if len(items) > limits.BODY_RECORDS:
        raise TooLarge(f"The array has more than {limits.BODY_RECORDS:,} records: split it, or use JSON Lines")
    return [_row(position, bytes(item).decode()) for position, item in enumerate(items, 1)]


def read_json_lines(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        check_length(len(line), number)
        if line.strip():
            row = _row(number, line.strip())
            if row.fault.startswith("The line is not JSON") and not line.endswith(("\n", "\r")):
                raise cut_short(number, row.fault)
            yield row


def _row(position: int, text: str) -> Row:
    try:
        value = msgspec.json.decode(text)
        _check_keys(text)
    except _RepeatedKey as key:
        return Row(position, text, f"The record gives the key {str(key)[:80]!r} twice, with different values")
    except msgspec.ValidationError as error:
        return Row(position, text, f"The record has a value that cannot be held: {error}")
    except msgspec.DecodeError as error:
        return Row(position, text, f"The line is not JSON: {error}")
    except RecursionError:
        return Row(position, text, _TOO_DEEP)
    return check_record(position, value, text)


def check_record(position: int, value: object, text: str) -> Row:
    if not isinstance(value, dict):
        return Row(position, text, "The record is not a JSON object")
    level: list[object] = [value]
    for _ in range(limits.RECORD_DEPTH):
        members = (member for item in level for member in (item.values() if isinstance(item, dict) else item))  # type: ignore[attr-defined]
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return Row(position, value)
    return Row(position, text, _TOO_DEEP)
