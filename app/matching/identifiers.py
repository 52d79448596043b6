"""The comparisons of identifiers. Senders misuse them, so each depends on who else holds it."""

from collections.abc import Callable, Iterable

import numpy as np

from app.matching.blocks import OPEN
from app.matching.columns import Integers, Mask
from app.matching.keys import identifier_key
from app.matching.likeness import are_unlike, is_typo, share_a_given_name, share_a_surname
from app.matching.pairs import Levels, Pairs
from app.matching.sketches import code_of
from app.matching.traits import Traits
from app.records.standardize.identifiers import FILLER_NPIS, is_filler_npi

_NO_EVIDENCE, _SHARED, _OWN = 1, 2, 3
_FILLER_CODES = np.array([*map(code_of, FILLER_NPIS)])


def _identifier_levels(pairs: Pairs, kind: str, where: Mask, held: Callable[[Traits], Iterable[str]]) -> Levels:
    """An identifier that unlike names hold counts only beside an agreeing name, and not at all when many hold it."""

    def judge(one: Traits, other: Traits) -> int:
        if are_unlike(one, other):
            return _NO_EVIDENCE
        states = [
            pairs.records.blocks.get(identifier_key(kind, value), OPEN) for value in {*held(one)} & {*held(other)}
        ]
        if not all(state.shared for state in states):
            return _OWN
        named = one.first and one.last and other.first and other.last and share_a_surname(one, other)
        return _SHARED if named and not all(state.crowded for state in states) else _NO_EVIDENCE

    plain = where & pairs.same("first") & pairs.same("last") & ~pairs.differ("kind")
    plain &= ~pairs.records.sharing[pairs.left]
    found = pairs.by_records(where & ~plain, judge) + _OWN * plain
    return {"same": found == _OWN, "same, also held by others": found == _SHARED, "no evidence": found == _NO_EVIDENCE}


def npi(pairs: Pairs) -> Levels:
    """Different NPIs need no weight: grouping never joins them."""
    levels = _identifier_levels(pairs, "npi", pairs.same("npi"), lambda traits: [traits.npi])
    filler = pairs.same("npi") & ~levels["no evidence"] & is_filler_code(pairs.codes("npi")[0])
    # A spouse's NPI, or a nickname that no table has. The first names keep them apart, for a steward to look at.
    family = levels["no evidence"] & pairs.same("last") & pairs.same("place.state")
    unlike = pairs.by_records(family, _have_unlike_given_names) > 0
    return {"same, but filler": filler, "same, but unlike first names": unlike, **levels}


def is_filler_code(codes: Integers) -> Mask:
    """Of NPIs."""
    return np.isin(codes, _FILLER_CODES)


def _have_unlike_given_names(one: Traits, other: Traits) -> bool:
    spelt_out = len(one.first) > 1 and len(other.first) > 1
    return spelt_out and not is_filler_npi(one.npi) and not share_a_given_name(one, other)


def national_id(pairs: Pairs) -> Levels:
    levels = _identifier_levels(pairs, "national_id", pairs.same("national_id"), lambda traits: [traits.national_id])
    differ = pairs.differ("national_id")
    return {**levels, "near": pairs.by_values("national_id", differ, is_typo) > 0, "different": differ}


def license_number(pairs: Pairs) -> Levels:
    overlap = pairs.overlap("licenses")
    levels = _identifier_levels(pairs, "license", overlap, lambda traits: traits.licenses)
    return {**levels, "different in one state": pairs.overlap("license_states") & ~overlap}


def person_key(pairs: Pairs) -> Levels:
    return _identifier_levels(pairs, "person_key", pairs.same("person_key"), lambda traits: [traits.person_key])


def dea_or_email(pairs: Pairs) -> Levels:
    return _identifier_levels(pairs, "mark", pairs.overlap("marks"), lambda traits: traits.marks)
