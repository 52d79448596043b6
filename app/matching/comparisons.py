"""What two records agree on. Each comparison gives its levels, best first; a pair is at the first that holds.

A pair at no level lacks the field, which is no evidence either way. Every comparison is symmetric.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import get_args

from app.matching.blocks import OPEN
from app.matching.keys import identifier_key
from app.matching.likeness import (
    GivenLikeness,
    are_near_dates,
    are_unlike,
    given_likeness,
    is_typo,
    share_a_given_name,
    share_a_surname,
)
from app.matching.pairs import Mask, Pairs
from app.matching.traits import Traits
from app.records.standardize.identifiers import is_filler_npi

Levels = dict[str, Mask]
_GIVEN: dict[str, int] = {likeness: code for code, likeness in enumerate(get_args(GivenLikeness), 1)}
_NO_EVIDENCE, _SHARED, _OWN = 1, 2, 3


def _given_levels(pairs: Pairs, field: str) -> Levels:
    found = pairs.by_values(field, pairs.both(field), lambda one, other: _GIVEN[given_likeness(one, other)])
    return {likeness: found == code for likeness, code in _GIVEN.items()}


def _swapped(pairs: Pairs) -> Mask:
    return pairs.same("first", "last") & pairs.same("last", "first") & ~pairs.same("first")


def first_name(pairs: Pairs) -> Levels:
    levels = _given_levels(pairs, "first")
    different = levels.pop("different")
    worth_a_look = different & (pairs.either("other_firsts") | pairs.crossed("first", "middle"))
    other_name = pairs.by_records(worth_a_look, share_a_given_name) > 0
    return {**levels, "swapped": _swapped(pairs), "other name": other_name, "different": different}


def middle_name(pairs: Pairs) -> Levels:
    levels = _given_levels(pairs, "middle")
    return {
        "same": levels["same"],
        "similar": levels["nickname"] | levels["typo"] | levels["lookalike"],
        "initial": levels["initial"],
        # A maiden name or an unused first name has moved here, which the other comparisons count.
        "moved": pairs.crossed("middle", "last") | pairs.crossed("middle", "first"),
        "different": levels["different"],
    }


def last_name(pairs: Pairs) -> Levels:
    differ = pairs.differ("last")
    worth_a_look = differ & (pairs.either("other_lasts") | pairs.crossed("last", "middle"))
    left_female, right_female = pairs.is_("sex", "F")
    return {
        "same": pairs.same("last"),
        "swapped": _swapped(pairs),
        "typo": pairs.by_values("last", differ, is_typo) > 0,
        "former or part": pairs.by_records(worth_a_look, share_a_surname) > 0,
        "different, female": differ & (left_female | right_female),
        "different": differ,
    }


def organization(pairs: Pairs) -> Levels:
    """An organization has no first name to agree on, so its whole name counts for more."""
    left, right = pairs.is_("kind", "organization")
    return {"same name": left & right & pairs.same("last")}


def place(pairs: Pairs) -> Levels:
    """Graded, so that street, ZIP, city and state count once. Either record's second address may be the one."""

    def same(part: str) -> Mask:
        first, second = f"place.{part}", f"second_place.{part}"
        return pairs.same(first) | pairs.same(second) | pairs.crossed(first, second)

    other_state = pairs.both("place.state") & ~same("state")
    return {
        "street or phone": same("street") | pairs.overlap("phones"),
        "zip": same("zip"),
        "city": same("city") & ~other_state,
        "state": same("state"),
        "different": other_state,
    }


def birth_date(pairs: Pairs) -> Levels:
    differ = pairs.differ("birth")
    return {
        "same": pairs.same("birth"),
        "near": pairs.by_values("birth", differ, are_near_dates) > 0,
        "different": differ,
    }


def _equality(field: str, pairs: Pairs) -> Levels:
    return {"same": pairs.same(field), "different": pairs.both(field)}


def specialty(pairs: Pairs) -> Levels:
    return {"same": pairs.overlap("specialties"), "different": pairs.both("specialties")}


def _identifier_levels(pairs: Pairs, kind: str, where: Mask, held: Callable[[Traits], Iterable[str]]) -> Levels:
    """An identifier that unlike names hold counts only beside an agreeing name, and not at all when many hold it."""

    def judge(one: Traits, other: Traits) -> int:
        if are_unlike(one, other):
            return _NO_EVIDENCE
        states = [pairs.blocks.get(identifier_key(kind, value), OPEN) for value in {*held(one)} & {*held(other)}]
        if not all(state.shared for state in states):
            return _OWN
        named = one.first and one.last and other.first and other.last and share_a_surname(one, other)
        return _SHARED if named and not all(state.crowded for state in states) else _NO_EVIDENCE

    found = pairs.by_records(where, judge)
    return {"same": found == _OWN, "same, also held by others": found == _SHARED, "no evidence": found == _NO_EVIDENCE}


def npi(pairs: Pairs) -> Levels:
    """Different NPIs need no weight: grouping never joins them."""
    levels = _identifier_levels(pairs, "npi", pairs.same("npi"), lambda traits: [traits.npi])
    filler = pairs.by_values("npi", pairs.same("npi") & ~levels["no evidence"], lambda npi, _: is_filler_npi(npi)) > 0
    return {"same, but filler": filler, **levels}


def national_id(pairs: Pairs) -> Levels:
    levels = _identifier_levels(pairs, "national_id", pairs.same("national_id"), lambda traits: [traits.national_id])
    differ = pairs.differ("national_id")
    return {**levels, "near": pairs.by_values("national_id", differ, is_typo) > 0, "different": differ}


def license_number(pairs: Pairs) -> Levels:
    overlap = pairs.overlap("licenses")
    levels = _identifier_levels(pairs, "license", overlap, lambda traits: traits.licenses)
    same_state = pairs.by_values("licenses", pairs.both("licenses") & ~overlap, _share_a_state) > 0
    return {**levels, "different in one state": same_state}


def _share_a_state(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return not {held[:2] for held in one}.isdisjoint(held[:2] for held in other)


def dea_or_email(pairs: Pairs) -> Levels:
    return _identifier_levels(pairs, "mark", pairs.overlap("marks"), lambda traits: traits.marks)


COMPARISONS: dict[str, Callable[[Pairs], Levels]] = {
    "npi": npi,
    "license": license_number,
    "dea or email": dea_or_email,
    "national id": national_id,
    "first name": first_name,
    "middle name": middle_name,
    "last name": last_name,
    "organization": organization,
    "suffix": partial(_equality, "generation"),
    "sex": partial(_equality, "sex"),
    "birth date": birth_date,
    "place": place,
    "profession": partial(_equality, "profession"),
    "specialty": specialty,
}
