"""How alike two folded names or dates are."""

from functools import lru_cache
from typing import Literal

from jellyfish import metaphone
from rapidfuzz.distance import OSA

from app.matching.traits import Traits
from app.records.nicknames import related_names

GivenLikeness = Literal["same", "nickname", "typo", "lookalike", "initial", "different"]


def is_typo(one: str, other: str) -> bool:
    length = max(len(one), len(other))
    allowed = 0 if length < 4 else 1 if length < 9 else 2
    return OSA.distance(one, other, score_cutoff=allowed) <= allowed


@lru_cache(maxsize=200_000)
def given_likeness(one: str, other: str) -> GivenLikeness:
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(short) == 1:
        return "initial" if long[0] == short else "different"
    if one == other:
        return "same"
    related = related_names(one)
    if other in related:
        return "nickname"
    if is_typo(one, other):
        if not (related and related_names(other)):
            return "typo"
        # Both are names in their own right: Sara and Sarah, but not Mary and Mark.
        return "lookalike" if metaphone(one) == metaphone(other) else "different"
    return "lookalike" if len(short) > 2 and long.startswith(short) else "different"


def share_a_given_name(one: Traits, other: Traits) -> bool:
    """Also where one goes by a middle or former name, or has the first and last names swapped."""
    if not one.first or not other.first or given_likeness(one.first, other.first) != "different":
        return True
    return _goes_by(one, other) or _goes_by(other, one)


def _goes_by(one: Traits, other: Traits) -> bool:
    names = (other.middle, *other.other_firsts)
    if any(len(name) > 1 and given_likeness(one.first, name) in ("same", "nickname") for name in names):
        return True
    return one.first == other.last and one.last == other.first


def share_a_surname(one: Traits, other: Traits) -> bool:
    if not one.last or not other.last or is_typo(one.last, other.last):
        return True
    swapped = one.last == other.first and other.last == one.first
    return swapped or one.last in (other.middle, *other.other_lasts) or other.last in (one.middle, *one.other_lasts)


def are_unlike(one: Traits, other: Traits) -> bool:
    """Whether the names rule out one person, even beside a common identifier. Women's surnames often change."""
    if one.kind and other.kind and one.kind != other.kind:
        return True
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
