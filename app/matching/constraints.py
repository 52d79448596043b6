"""What no score can outweigh: the facts that keep two groups of records apart."""

from functools import lru_cache
from typing import Literal

from msgspec import Struct

from app.matching.likeness import are_near_dates, are_remotely_alike, given_likeness
from app.matching.traits import Traits
from app.records.standardize.identifiers import is_filler_npi
from app.records.standardize.text import CACHE

Barrier = Literal["decision", "kind", "npi", "unique source", "generation", "birth date", "first name"]
_NONE: frozenset[str] = frozenset()


class Facts(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Of one record, or of a group."""

    kind: str = ""
    npi: str = ""
    # First names that are spelt out, and the other names that a first name might really be.
    firsts: frozenset[str] = _NONE
    others: frozenset[str] = _NONE
    # Middle initials, sexes and professions, each after a letter for its kind.
    hints: frozenset[str] = _NONE
    births: frozenset[str] = _NONE
    generations: frozenset[str] = _NONE
    national_ids: frozenset[str] = _NONE
    # The last two are filled in when grouping, as they change while the record does not.
    # Sources with one record per person.
    sole_in: frozenset[str] = _NONE
    # Stewards' decisions that two sides are different people: the number for one side, its negative for the other.
    sides: frozenset[int] = frozenset()

    def joined(self, other: Facts) -> Facts:
        return Facts(
            self.kind or other.kind,
            self.npi or other.npi,
            self.firsts | other.firsts,
            self.others | other.others,
            self.hints | other.hints,
            self.births | other.births,
            self.generations | other.generations,
            self.national_ids | other.national_ids,
            self.sole_in | other.sole_in,
            self.sides | other.sides,
        )

    def firm_barrier(self, other: Facts) -> Barrier | None:
        """One that not even a steward may merge across."""
        if self.sides and any(-side in other.sides for side in self.sides):
            return "decision"
        if self.kind and other.kind and self.kind != other.kind:
            return "kind"
        if self.npi and other.npi and self.npi != other.npi:
            return "npi"
        return None if self.sole_in.isdisjoint(other.sole_in) else "unique source"

    def barrier(self, other: Facts) -> Barrier | None:
        if firm := self.firm_barrier(other):
            return firm
        if self.generations and other.generations and self.generations.isdisjoint(other.generations):
            return "generation"
        # Under one NPI, two birth dates are an error in the data rather than two people.
        born_apart = self.births and other.births and not (self.npi and other.npi)
        if born_apart and not any(are_near_dates(one, another) for one in self.births for another in other.births):
            return "birth date"
        return "first name" if self.firsts and other.firsts and not self._shares_a_name(other) else None

    def may_be(self, earlier: Facts) -> bool:
        """Whether a record can still be of the person that an earlier version of it was."""
        ours, theirs = self.firsts | self.others, earlier.firsts | earlier.others
        named_alike = any(given_likeness(one, other) != "different" for one in ours for other in theirs)
        return not self.barrier(earlier) and (named_alike or not (ours and theirs) or bool(self.npi and earlier.npi))

    def doubts(self, other: Facts) -> int:
        """How many kinds of hint both have, with no value in common."""
        return _doubts(self.hints, other.hints)

    def _shares_a_name(self, other: Facts) -> bool:
        """So that J. Smith cannot join John to Jane."""
        if not self.firsts.isdisjoint(other.firsts):
            return True
        names = [(one, another) for one in self.firsts for another in other.firsts | other.others]
        names += [(one, another) for one in self.others for another in other.firsts]
        if any(given_likeness(one, another) != "different" for one, another in names):
            return True
        # Twins share a birth date, and a clerk may reuse an id. Both together outweigh a garbled name.
        shared = bool(self.births & other.births) + bool(self.national_ids & other.national_ids)
        if shared == 1:
            return any(are_remotely_alike(one, another) for one in self.firsts for another in other.firsts)
        return shared == 2


def facts_of(traits: Traits) -> Facts:
    others = (traits.middle, *traits.middles, traits.last, *traits.other_firsts)
    return Facts(
        traits.kind,
        "" if is_filler_npi(traits.npi) else traits.npi,
        frozenset([traits.first]) if len(traits.first) > 1 else _NONE,
        frozenset([name for name in others if len(name) > 1]),
        _hints(traits.middle[:1], traits.sex, traits.profession),
        frozenset([traits.birth]) if traits.birth else _NONE,
        frozenset([traits.generation]) if traits.generation else _NONE,
        frozenset([traits.national_id]) if traits.national_id else _NONE,
    )


@lru_cache(maxsize=CACHE)
def _hints(initial: str, sex: str, profession: str) -> frozenset[str]:
    return frozenset(hint for hint in (f"m{initial}", f"s{sex}", f"p{profession}") if len(hint) > 1)


@lru_cache(maxsize=CACHE)
def _doubts(one: frozenset[str], other: frozenset[str]) -> int:
    return len({hint[0] for hint in one} & {hint[0] for hint in other} - {hint[0] for hint in one & other})
