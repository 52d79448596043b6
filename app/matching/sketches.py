"""A record's traits and blocking keys, packed as integers. Thousands of these make an array with no work for each."""

import struct
from operator import attrgetter

from xxhash import xxh3_64_intdigest

from app.matching.traits import Traits

# In their stored order.
FIELDS = (
    *("kind", "first", "last", "middle", "other_firsts", "middles", "other_lasts", "generation", "sex", "birth"),
    *("npi", "national_id", "person_key", "licenses", "license_states", "marks", "phones"),
    *("profession", "specialties", "families"),
    *(f"place.{part}" for part in ("state", "city", "zip", "street", "north", "east", "area")),
    *(f"second_place.{part}" for part in ("state", "city", "zip", "street")),
)
# Records whose codes agree this far are of one kind, and have the same first and last name.
NAME_BYTES = 3 * 8
# A code's last byte is the first of its text, or the length of its tuple.
TAG = 0xFF

_values_of = attrgetter(*FIELDS)
_pack = struct.Struct(f"<{len(FIELDS)}q").pack


def codes_of(traits: Traits) -> bytes:
    return _pack(*[code_of(value) if value else 0 for value in _values_of(traits)])


def code_of(value: str | int | tuple[str, ...]) -> int:
    """Equal where the values are, and 0 where one is missing. An integer is its own code."""
    if isinstance(value, str):
        text = value.encode()
        return xxh3_64_intdigest(text) >> 9 << 8 | text[0] if text else 0
    if isinstance(value, int):
        return value
    return len(value) and xxh3_64_intdigest("\n".join(value).encode(), 1) >> 9 << 8 | min(len(value), TAG)


def pack_keys(keys: tuple[int, ...]) -> bytes:
    return struct.pack(f"<{len(keys)}q", *keys)


def unpack_keys(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)
