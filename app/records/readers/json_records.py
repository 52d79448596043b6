"""JSON documents and JSON Lines."""

import json
import re
from collections.abc import Iterator

import msgspec

from app.errors import BadInput
from app.records import limits
from app.records.columns import target_of
from app.records.fhir import is_resource
from app.records.readers.bundles import is_other_resource, read_bundle, resource_type
from app.records.readers.labels import identifies
from app.records.readers.lines import check_length, cut_short
from app.records.readers.rows import NoTable, Row

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_START = re.compile(rb"\s*([{\[])")
_OBJECTS = re.compile(rb"\[\s*\{")
_NOT_JSON = "The line is not JSON"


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


def split_document(text: bytearray) -> list[msgspec.Raw]:
    """An object, or an array of them."""
    start = _START.match(text)
    if not start:
        raise BadInput("The JSON must be an object or an array of objects")
    try:
        return _split(text) if start[1] == b"[" else [msgspec.json.decode(text, type=msgspec.Raw)]
    except msgspec.DecodeError as error:
        raise BadInput(f"The JSON cannot be read: {error}") from None
    except RecursionError:
        raise BadInput(_too_deep(limits.RECORD_DEPTH)) from None


def unwrap(items: list[msgspec.Raw]) -> list[msgspec.Raw]:
    """An export often puts its records in an envelope, as in {"count": 2, "results": [...]}."""
    if len(items) != 1 or memoryview(items[0])[0] != ord("{"):
        return items
    members = msgspec.json.decode(items[0], type=dict[str, msgspec.Raw])
    arrays = [name for name, value in members.items() if _OBJECTS.match(value)]
    if len(arrays) != 1 or "resourceType" in members or target_of(arrays[0]) or any(map(identifies, members)):
        return items
    return _split(members[arrays[0]])


def read_items(items: list[msgspec.Raw]) -> Iterator[Row]:
    return _rows((position, bytes(item).decode()) for position, item in enumerate(items, 1))


def read_json_lines(lines: Iterator[str]) -> Iterator[Row]:
    return _rows(_filled_lines(lines))


def _filled_lines(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        check_length(len(line), number)
        if not (text := line.strip().removeprefix("\ufeff")):
            continue
        if not line.endswith(("\n", "\r")) and (fault := _row(number, text).fault).startswith(_NOT_JSON):
            raise cut_short(number, fault)
        yield number, text


def _rows(texts: Iterator[tuple[int, str]]) -> Iterator[Row]:
    """A bundle's entries take a position each, and move what follows them on, so that no two rows share one."""
    moved, found, other = 0, False, None
    for position, text in texts:
        kind = resource_type(text)
        if kind == "Bundle":
            before = position + moved - 1
            for row in read_bundle(text, _row):
                found, moved = True, before + row.position - position
                yield Row(before + row.position, row.raw, row.fault)
        elif is_other_resource(kind):
            other = kind
        else:
            found = True
            yield _row(position + moved, text)
    if other and not found:
        raise NoTable(f"It holds FHIR {other} resources, and no Practitioner or PractitionerRole")


def _row(position: int, text: str) -> Row:
    try:
        value = msgspec.json.decode(text)
        _check_keys(text)
    except _RepeatedKey as key:
        return Row(position, text, f"The record gives the key {str(key)[:80]!r} twice, with different values")
    except msgspec.ValidationError as error:
        return Row(position, text, f"The record has a value that cannot be held: {error}")
    except msgspec.DecodeError as error:
        return Row(position, text, f"{_NOT_JSON}: {error}")
    except RecursionError:
        return Row(position, text, _too_deep(limits.RECORD_DEPTH))
    return check_record(position, value, text)


def check_record(position: int, value: object, text: str) -> Row:
    if not isinstance(value, dict):
        return Row(position, text, "The record is not a JSON object")
    level: list[object] = [value]
    depth = limits.RESOURCE_DEPTH if is_resource(value) else limits.RECORD_DEPTH
    for _ in range(depth):
        members = (member for item in level for member in (item.values() if isinstance(item, dict) else item))  # type: ignore[attr-defined]
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return Row(position, value)
    return Row(position, text, _too_deep(depth))


def _too_deep(depth: int) -> str:
    return f"The record nests deeper than {depth} levels"
