"""What two records agree on. Each comparison gives its levels, best first; a pair is at the first that holds.

A pair at no level lacks the field, which is no evidence either way. Every comparison is symmetric.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from app.matching import identifiers
from app.matching.columns import Floats, Integers, Mask, Records
from app.matching.likeness import (
    GivenLikeness,
    SurnameLikeness,
    are_near_dates,
    are_swapped,
    given_likeness,
    share_a_given_name,
    share_a_middle_name,
    share_a_surname,
    surname_likeness,
)
from app.matching.pairs import Levels, Pairs
from app.matching.traits import Traits


def _graded(pairs: Pairs, field: str, where: Mask, judge: Callable[[str, str], str], grades: Any) -> Levels:
    """`grades` is the Literal that `judge` returns."""
    codes = {grade: code for code, grade in enumerate(get_args(grades), 1)}
    found = pairs.by_values(field, where, judge, codes.__getitem__)
    return {grade: found == code for grade, code in codes.items()}


def _swapped(pairs: Pairs) -> Mask:
    worth_a_look = pairs.crossed("first", "last") & ~pairs.same("first") & ~pairs.same("last")
    return pairs.by_records(worth_a_look, are_swapped) > 0


def _run_together(one: Traits, other: Traits) -> bool:
    short, long = sorted((one, other), key=lambda traits: len(traits.first))
    return bool(short.middle) and long.first.startswith(short.first + short.middle[:1])


def first_name(pairs: Pairs) -> Levels:
    levels = _graded(pairs, "first", pairs.both("first"), given_likeness, GivenLikeness)
    different = levels.pop("different")
    # Annmarie and Ann Marie.
    levels["nickname"] |= pairs.by_records(levels["longer form"], _run_together) > 0
    may_have_moved = pairs.crossed("first_initial", "middle_initial") | pairs.either("middles")
    other_name = pairs.by_records(different & (may_have_moved | pairs.either("other_firsts")), share_a_given_name)
    return {**levels, "swapped": _swapped(pairs), "other name": other_name > 0, "different": different}


def middle_name(pairs: Pairs) -> Levels:
    levels = _graded(pairs, "middle", pairs.both("middle"), given_likeness, GivenLikeness)
    other_surname = pairs.differ("last") & pairs.crossed("middle_initial", "last_initial")
    other_first = pairs.differ("first") & pairs.crossed("middle_initial", "first_initial")
    return {
        "same": levels["same"],
        "similar": levels["nickname"] | levels["typo"] | levels["longer form"] | levels["lookalike"],
        "initial": levels["initial"],
        # A maiden name or an unused first name has moved here, which the other comparisons count.
        "moved": other_surname | other_first,
        "one of several": pairs.by_records(levels["different"] & pairs.either("middles"), share_a_middle_name) > 0,
        "different": levels["different"],
    }


def last_name(pairs: Pairs) -> Levels:
    differ = pairs.differ("last")
    levels = _graded(pairs, "last", differ, surname_likeness, SurnameLikeness)
    worth_a_look = levels["different"] & (pairs.either("other_lasts") | pairs.either("middles"))
    left_female, right_female = pairs.is_("sex", "F")
    changed = differ & (left_female | right_female)
    initial_kept = pairs.crossed("middle_initial", "last_initial") & ~pairs.same("middle_initial")
    return {
        "same": pairs.same("last") | _swapped(pairs),
        "typo": levels["typo"],
        "now the middle name": differ & pairs.crossed("last", "middle"),
        "former or part": levels["part"] | (pairs.by_records(worth_a_look, share_a_surname) > 0),
        "lookalike": levels["lookalike"],
        "different, female, initial kept": changed & initial_kept,
        "different, female": changed,
        "different": differ,
    }


def organization(pairs: Pairs) -> Levels:
    """An organization has no first name to agree on, so its whole name counts for more."""
    left, right = pairs.is_("kind", "organization")
    return {"same name": left & right & pairs.same("last")}


def place(pairs: Pairs) -> Levels:
    """Graded, so that phone, street, ZIP, city and state count once. Either record's second address may be the one."""

    def same(part: str) -> Mask:
        first, second = f"place.{part}", f"second_place.{part}"
        return pairs.same(first) | pairs.same(second) | pairs.crossed(first, second)

    other_state = pairs.both("place.state") & ~same("state")
    kilometres = _kilometres(pairs)
    return {
        "phone": pairs.overlap("phones"),
        "street": same("street"),
        "zip": same("zip"),
        "city": same("city") & ~other_state,
        "nearby": kilometres < 50,
        "region": kilometres < 150,
        "state": same("state"),
        "different": other_state | (pairs.both("place.city") & ~pairs.either("place.state")),
    }


def _kilometres(pairs: Pairs) -> Floats:
    """Between the first addresses, and infinite where one has no position. Good enough over short distances."""
    # An integer is its own code.
    north, east = pairs.codes("place.north"), pairs.codes("place.east")
    across = (east[0] - east[1]) * np.cos(np.radians((north[0] + north[1]) / 200))
    return np.where(pairs.both("place.north"), np.hypot(north[0] - north[1], across) * 1.112, np.inf)


def birth_date(pairs: Pairs) -> Levels:
    differ = pairs.differ("birth")
    return {
        "same": pairs.same("birth"),
        "near": pairs.by_values("birth", differ, are_near_dates) > 0,
        "different": differ,
    }


def suffix(pairs: Pairs) -> Levels:
    return {"same": pairs.same("generation"), "different": pairs.both("generation")}


def sex(pairs: Pairs) -> Levels:
    """Agreement says nothing that the first name has not."""
    return {"different": pairs.differ("sex")}


def calling(pairs: Pairs) -> Levels:
    """One comparison, as a specialty mostly implies its credential."""
    same_specialty, other_profession = pairs.overlap("specialties"), pairs.differ("profession")
    return {
        "same specialty, different profession": same_specialty & other_profession,
        "different profession": other_profession,
        "same specialty": same_specialty,
        "related specialty": pairs.overlap("families"),
        "different specialty": pairs.both("specialties"),
        "same profession": pairs.same("profession"),
    }


COMPARISONS: dict[str, Callable[[Pairs], Levels]] = {
    "npi": identifiers.npi,
    "person key": identifiers.person_key,
    "license": identifiers.license_number,
    "dea or email": identifiers.dea_or_email,
    "national id": identifiers.national_id,
    "first name": first_name,
    "middle name": middle_name,
    "last name": last_name,
    "organization": organization,
    "suffix": suffix,
    "sex": sex,
    "birth date": birth_date,
    "place": place,
    "calling": calling,
}
_NO_PAIRS = Pairs(Records.of([], [], {}, ()), np.zeros(0, np.int64), np.zeros(0, np.int64))
# Each comparison's levels by number. 0 is no level.
LEVELS = {name: ("", *comparison(_NO_PAIRS)) for name, comparison in COMPARISONS.items()}
# Pairs worked on at once, which bounds the memory of the arrays.
_SLICE = 200_000


class Compared(NamedTuple):
    pairs: Pairs
    # For each comparison, the number of the level that each pair is at.
    levels: dict[str, NDArray[np.int8]]

    def where(self, chosen: Mask | Integers | slice) -> Compared:
        return Compared(self.pairs.where(chosen), {name: found[chosen] for name, found in self.levels.items()})

    def in_slices(self) -> Iterator[Compared]:
        return (self.where(slice(start, start + _SLICE)) for start in range(0, len(self.pairs), _SLICE))


def compare(pairs: Pairs) -> Compared:
    compared = Compared(pairs, {name: np.zeros(len(pairs), np.int8) for name in COMPARISONS})
    for some, levels in compared.in_slices():
        for name, comparison in COMPARISONS.items():
            for number, mask in reversed(list(enumerate(comparison(some).values(), 1))):
                levels[name][mask] = number
    return compared
