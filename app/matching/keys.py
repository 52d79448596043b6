"""Blocking keys. Two records are compared only where they have one in common."""

from collections.abc import Collection

from xxhash import xxh3_64_intdigest

from app.matching.traits import Traits

_VARIANTS = 4
# A key's last two bits give its class. A name at a place, and an identifier, are expected to have one holder or a
# few, however many records repeat them. A loose key finds what the others miss, but only where it is rare.
_WEAK, _NAME_AT_PLACE, _LOOSE, _IDENTIFIER = range(4)


def _key(text: str, key_class: int) -> int:
    """Fits a signed 64-bit integer. A collision only adds a candidate."""
    return (xxh3_64_intdigest(text.encode()) >> 3 << 2) | key_class


def is_weak(key: int) -> bool:
    """Or loose."""
    return not key & 1


def is_identifier(key: int) -> bool:
    return key & 3 == _IDENTIFIER


def limit_of(key: int, block_limit: int) -> int:
    """The most holders of the key that are all compared with each other."""
    return max(block_limit // 3, 2) if key & 3 == _LOOSE else block_limit


def by_limit(keys: Collection[int], block_limit: int) -> dict[int, list[int]]:
    found = {block_limit: [key for key in keys if key & 3 != _LOOSE]}
    found.setdefault(limit_of(_LOOSE, block_limit), []).extend([key for key in keys if key & 3 == _LOOSE])
    return found


def identifier_key(kind: str, value: str) -> int:
    return _key(f"{kind}:{value}", _IDENTIFIER)


def keys_of(traits: Traits) -> tuple[int, ...]:
    keys = [identifier_key("license", held) for held in traits.licenses]
    keys += [identifier_key("mark", mark) for mark in traits.marks]
    if traits.npi:
        keys.append(identifier_key("npi", traits.npi))
    if traits.national_id:
        keys.append(identifier_key("national_id", traits.national_id))
    if traits.person_key:
        keys.append(identifier_key("person_key", traits.person_key))
    first, middle, last = traits.first, traits.middle, traits.last
    localities = {place.zip or place.city for place in (traits.place, traits.second_place)} - {""}
    weak, loose = [], [f"phone:{phone}:{first[:1]}" for phone in traits.phones[:1]]
    if last:
        keys += [_key(f"last at:{last}:{locality}", _NAME_AT_PLACE) for locality in localities]
    if first and last:
        names = [(first, surname) for surname in (last, *traits.other_lasts[:_VARIANTS])]
        names += [(given, last) for given in traits.other_firsts[:_VARIANTS]]
        if len(middle) > 2:
            # It may be a maiden name, or the name that they go by.
            names += [(first, middle), (middle, last)]
        # Sorted, so that swapped fields meet.
        weak += [f"name:{min(name)}:{max(name)}" for name in names]
        weak.append(f"initial:{first[0]}:{last}")
    if len(first) > 1:
        weak += [f"first at:{first}:{locality}" for locality in localities]
        # For a changed surname.
        loose += [f"first in:{first}:{traits.place.state}"] if traits.place.state and traits.sex != "M" else []
        loose += [f"starts:{first[:3]}:{last[:3]}"] if last else []
    if traits.birth:
        weak += [f"born:{traits.birth}:{name[:2]}" for name in (first, last) if name]
    return tuple(sorted({*keys, *(_key(text, _WEAK) for text in weak), *(_key(text, _LOOSE) for text in loose)}))
