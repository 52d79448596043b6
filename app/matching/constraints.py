"""What no score can outweigh: the facts that keep two groups of records apart."""

from msgspec import Struct

from app.matching.likeness import are_near_dates, given_likeness
from app.matching.traits import Traits
from app.records.standardize.identifiers import is_filler_npi


class Facts(Struct, frozen=True, array_like=True, gc=False):
    """Of one record, or of a group."""

    kind: str = ""
    npi: str = ""
    generation: str = ""
    births: frozenset[str] = frozenset()
    # First names that are spelt out, and the other names that a first name might really be.
    firsts: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()
    # Sources with one record per person. Filled in when grouping, as the setting can change.
    sole_in: frozenset[str] = frozenset()

    def joined(self, other: "Facts") -> "Facts":
        return Facts(
            self.kind or other.kind,
            self.npi or other.npi,
            self.generation or other.generation,
            self.births | other.births,
            self.firsts | other.firsts,
            self.others | other.others,
            self.sole_in | other.sole_in,
        )

    def excludes(self, other: "Facts") -> bool:
        if _clash(self.kind, other.kind) or _clash(self.npi, other.npi) or _clash(self.generation, other.generation):
            return True
        if not self.sole_in.isdisjoint(other.sole_in):
            return True
        # Under one NPI, two birth dates are an error in the data rather than two people.
        born_apart = self.births and other.births and not (self.npi and other.npi)
        if born_apart and not any(are_near_dates(one, another) for one in self.births for another in other.births):
            return True
        return bool(self.firsts and other.firsts) and not self._shares_a_name(other)

    def _shares_a_name(self, other: "Facts") -> bool:
        """So that J. Smith cannot join John to Jane."""
        if not self.firsts.isdisjoint(other.firsts):
            return True
        names = [(one, another) for one in self.firsts for another in other.firsts | other.others]
        names += [(one, another) for one in self.others for another in other.firsts]
        return any(given_likeness(one, another) != "different" for one, another in names)


def _clash(one: str, other: str) -> bool:
    return bool(one and other and one != other)


def facts_of(traits: Traits) -> Facts:
    return Facts(
        traits.kind,
        "" if is_filler_npi(traits.npi) else traits.npi,
        traits.generation,
        frozenset([traits.birth] if traits.birth else []),
        frozenset([traits.first] if len(traits.first) > 1 else []),
        frozenset(name for name in (traits.middle, traits.last, *traits.other_firsts) if len(name) > 1),
    )
