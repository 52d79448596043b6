"""Recognises columns by name, and reads a raw record's values into standard fields."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from app.records import limits
from app.records.standardize.text import fold

RawRecord = Mapping[str, Any]
# A record's values by slot, then by field. Values that belong together, such as a licence and its state, share a slot.
Slots = dict[int, dict[str, str]]
MAILING_SLOT = 1000


class Target(NamedTuple):
    field: str
    slot: int
    # Where two columns feed one field, the lower rank is read.
    rank: int


_NAMES = tomllib.loads(files(__package__).joinpath("columns.toml").read_text(encoding="utf-8"))
REPEATING = frozenset(_NAMES["repeating"])
DATE_FIELDS = frozenset(
    {"updated_at", "birth_date", "death_date", "npi_deactivated", "npi_reactivated"}
    | {"license_expires", "dea_expires", "exclusion_date", "reinstatement_date"}
)
_TARGETS = {
    fold(name.partition("@")[0]): Target(field, int(name.partition("@")[2] or 0), rank)
    for field, names in (_NAMES["single"] | _NAMES["repeating"]).items()
    for rank, name in enumerate([field, *names])
}
# JSON objects whose members are read as columns, with the prefix that those members take.
_OBJECTS = {
    "name": "",
    "address": "",
    "addresses": "",
    "license": "license",
    "licenses": "license",
    "dea": "dea",
    "dearegistrations": "dea",
}


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    return fold(column).replace("licence", "license")


@lru_cache(maxsize=4096)
def target_of(column: str) -> Target | None:
    name = plain_name(column)
    if name in _TARGETS:
        return _TARGETS[name]
    numbered = re.fullmatch(r"(\D+)([1-9]\d?)", name)
    target = _TARGETS.get(numbered[1]) if numbered else None
    if numbered and target and target.field in REPEATING:
        return target._replace(slot=int(numbered[2]) - 1, rank=target.rank + 1000)
    return None


def read_slots(raw: RawRecord) -> Slots:
    slots: Slots = {0: {}}
    for (field, slot, _), text in sorted(_values(raw), reverse=True):
        slots.setdefault(slot, {})[field] = text
    return slots


def _values(raw: RawRecord) -> Iterator[tuple[Target, str]]:
    for column, value in raw.items():
        if isinstance(value, dict | list):
            yield from _nested_values(column, value)
        elif (target := target_of(column)) and (text := text_of(value)):
            yield target, text


def _nested_values(column: str, value: dict[str, Any] | list[Any]) -> Iterator[tuple[Target, str]]:
    prefix = _OBJECTS.get(plain_name(column))
    if plain_name(column) == "deaschedules":
        value = [text_of(value)]
    for slot, item in enumerate(value[: limits.VALUES_PER_FIELD] if isinstance(value, list) else [value]):
        members = {column: item}
        if isinstance(item, dict):
            members = (
                {} if prefix is None else {prefix + plain_name(k).removeprefix(prefix): v for k, v in item.items()}
            )
        for name, member in members.items():
            target = target_of(name)
            if target and (text := text_of(member)) and not _identifies(target):
                yield target._replace(slot=target.slot + slot), text


def _identifies(target: Target) -> bool:
    """An address's own id or date must not be taken for the record's."""
    return target.field in ("record_id", "updated_at")


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return " ".join(map(text_of, value))
    return "" if value is None or isinstance(value, bool | dict) else str(value)
