"""How alike two folded names or dates are."""

from functools import lru_cache
from typing import Literal

from jellyfish import metaphone
from rapidfuzz.distance import OSA, JaroWinkler

from app.matching.traits import Traits
from app.records.nicknames import are_short_for_one_name, related_names

GivenLikeness = Literal["same", "nickname", "typo", "longer form", "lookalike", "initial", "different"]
SurnameLikeness = Literal["typo", "lookalike", "part", "different"]


def is_typo(one: str, other: str) -> bool:
    length = max(len(one), len(other))
    allowed = 0 if length < 4 else 1 if length < 9 else 2
    return OSA.distance(one, other, score_cutoff=allowed) <= allowed


def _is_garbled(one: str, other: str) -> bool:
    """One slip more than a typo."""
    length = max(len(one), len(other))
    allowed = 0 if length < 3 else 1 if length < 6 else 2 if length < 10 else 3
    return OSA.distance(one, other, score_cutoff=allowed) <= allowed


@lru_cache(maxsize=50_000)
def given_likeness(one: str, other: str) -> GivenLikeness:
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(short) == 1:
        return "initial" if long[0] == short else "different"
    if one == other:
        return "same"
    related = related_names(one)
    if other in related:
        return "nickname"
    if _is_garbled(one, other):
        if related and related_names(other):
            # Both are names in their own right: Sara and Sarah, but not Mary and Mark.
            return "lookalike" if metaphone(one) == metaphone(other) else "different"
        return "typo" if is_typo(one, other) else "lookalike"
    if len(short) > 2 and long.startswith(short):
        return "longer form"
    return "lookalike" if related and related_names(other) and are_short_for_one_name(one, other) else "different"


def are_remotely_alike(one: str, other: str) -> bool:
    """Too little by itself, but enough beside one birth date."""
    if metaphone(one) == metaphone(other):
        return True
    return JaroWinkler.similarity(one, other) >= 0.7 and not (related_names(one) and related_names(other))


def surname_likeness(one: str, other: str) -> SurnameLikeness:
    """Of two that differ. Short names that are one letter apart are often both real: Chen and Chan."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if _is_garbled(one, other):
        return "typo" if len(long) > 5 and OSA.distance(one, other) == 1 else "lookalike"
    # Some feeds write a double surname as one word.
    return "part" if len(short) > 3 and (long.startswith(short) or long.endswith(short)) else "different"


def share_a_given_name(one: Traits, other: Traits) -> bool:
    """Also where one goes by a middle or former name, or has the first and last names swapped."""
    if not one.first or not other.first or given_likeness(one.first, other.first) != "different":
        return True
    return _goes_by(one, other) or _goes_by(other, one)


def _goes_by(one: Traits, other: Traits) -> bool:
    names = (other.middle, *other.middles, *other.other_firsts)
    if any(len(name) > 1 and given_likeness(one.first, name) in ("same", "nickname") for name in names):
        return True
    # William K. and Keith W., of one surname.
    turned = ((one.first, other.middle), (one.middle, other.first))
    if one.last == other.last and all(all(pair) and given_likeness(*pair) != "different" for pair in turned):
        return True
    return are_swapped(one, other)


def are_swapped(one: Traits, other: Traits) -> bool:
    """One's first name and surname are in each other's fields, and at most one of the two is spelt otherwise."""
    crossed = ((one.first, other.last), (one.last, other.first))
    grades = {given_likeness(*pair) if all(pair) else "different" for pair in crossed}
    return "same" in grades and grades <= {"same", "nickname", "typo"}


def share_a_middle_name(one: Traits, other: Traits) -> bool:
    ones, others = one.middles or (one.middle,), other.middles or (other.middle,)
    return any(given_likeness(name, another) != "different" for name in ones for another in others)


def share_a_surname(one: Traits, other: Traits) -> bool:
    if not one.last or not other.last or one.last == other.last:
        return True
    if surname_likeness(one.last, other.last) != "different" or are_swapped(one, other):
        return True
    return _keeps_surname(one, other) or _keeps_surname(other, one)


def _keeps_surname(one: Traits, other: Traits) -> bool:
    kept = (one.middle, *one.middles, *one.other_lasts)
    return other.last in kept or not set(other.other_lasts).isdisjoint((*kept, one.last))


def are_unlike(one: Traits, other: Traits) -> bool:
    """Whether the names rule out one person, even beside a common identifier. Women's surnames often change."""
    if one.kind and other.kind and one.kind != other.kind:
        return True
    if one.birth and one.birth == other.birth and one.national_id and one.national_id == other.national_id:
        return False
    if not share_a_given_name(one, other):
        return True
    if share_a_surname(one, other):
        return False
    spelt_out = len(one.first) > 1 and len(other.first) > 1
    return one.kind == "person" and (not spelt_out or "M" in (one.sex, other.sex))


def are_near_dates(one: str, other: str) -> bool:
    """One slip of the keys apart, or with day and month changed round."""
    swapped = one[:4] == other[:4] and (one[5:7], one[8:]) == (other[8:], other[5:7])
    return swapped or OSA.distance(one, other, score_cutoff=1) <= 1
