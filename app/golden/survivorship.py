"""Chooses between the values that a practitioner's records give for one field."""

from collections.abc import Callable, Hashable
from typing import Any

from msgspec import Struct

from app.golden.model import Origin, Rule
from app.records.model import Profile
from app.records.sources import Source

_RULES: tuple[Rule, ...] = ("trust", "agreement", "recency", "order", "content")
_RULES_IF_CHANGING: tuple[Rule, ...] = ("trust", "recency", "agreement", "order", "content")


class Witness(Struct, gc=False):
    source: Source
    record_id: str
    # How recent the record is, in days.
    day: int
    profile: Profile


class Policy(Struct, frozen=True):
    # The name under which a source's trust in this field is set.
    trust_name: str
    # Values with one key are the same value.
    key: Callable[[Any], Hashable]
    # Whether the true value changes over time. If so the latest word beats the most common; if not, the reverse.
    changes: bool = True
    # Whether the first key is a shorter form of the second, as J is of John.
    abridges: Callable[[Any, Any], bool] | None = None
    # Makes one value of several that are the same, given best first.
    combine: Callable[[list[Any]], Any] | None = None


# A value, the record that gives it, and its place in that record's list.
Offer = tuple[Any, Witness, int]
# An offer, sorting best first: less trust, less recency, its place among the offers, and then the offer's parts.
_Ranked = tuple[int, int, int, Any, Witness, int]


def survive(policy: Policy, offers: list[Offer]) -> list[tuple[Any, Origin]]:
    """The distinct values, best first. `offers` are in the order of their records' refs, never of their arrival."""
    if len(offers) == 1:
        value, witness, _ = offers[0]
        return [(value, Origin(witness.source.name, witness.record_id, "only", 1))]
    alike: dict[Hashable, list[_Ranked]] = {}
    key_of, trust_name = policy.key, policy.trust_name
    for index, (value, witness, position) in enumerate(offers):
        trust = witness.source.field_trust.get(trust_name, witness.source.trust)
        alike.setdefault(key_of(value), []).append((-trust, -witness.day, index, value, witness, position))
    votes = _votes(policy.abridges, alike) if policy.abridges and len(alike) > 1 else alike
    candidates = []
    for key, backing in votes.items():
        best = min(backing)
        if policy.combine and len(backing) > 1:
            # A status from the most trusted source stands, even where another spells the licence out more fully.
            value, witness = policy.combine([ranked[3] for ranked in sorted(backing)]), best[4]
        else:
            value, witness = (_best_spelling(alike[key]) if len(backing) > 1 else best)[3:5]
        sources = len({ranked[4].source.name for ranked in backing}) if len(backing) > 1 else 1
        origin = Origin(witness.source.name, witness.record_id, "agreement" if sources > 1 else "only", sources)
        if len(votes) == 1:
            return [(value, origin)]
        rank = (best[0], best[1], -sources) if policy.changes else (best[0], -sources, best[1])
        candidates.append(((*rank, best[5], key), value, origin))
    candidates.sort()
    steps = zip(_RULES_IF_CHANGING if policy.changes else _RULES, candidates[0][0], candidates[1][0], strict=True)
    candidates[0][2].rule = next(rule for rule, ours, theirs in steps if ours != theirs)
    return [candidate[1:] for candidate in candidates]


def _votes(abridges: Callable[[Any, Any], bool], alike: dict[Hashable, list[_Ranked]]) -> dict[Hashable, list[_Ranked]]:
    """A short form that fits just one fullest form is a vote for it, not a rival."""
    fuller = {key: [other for other in alike if other != key and abridges(key, other)] for key in alike}
    votes = dict(alike)
    for key, others in fuller.items():
        fullest = [other for other in others if not fuller[other]]
        if len(fullest) == 1:
            votes[fullest[0]] = votes[fullest[0]] + votes.pop(key)
    return votes


def _best_spelling(same: list[_Ranked]) -> _Ranked:
    """Among equally trusted spellings of one name, McKay says more than MCKAY."""
    best = min(same)
    if isinstance(best[3], str) and (best[3].isupper() or best[3].islower()):
        mixed = [one for one in same if one[0] == best[0] and not one[3].isupper() and not one[3].islower()]
        return min(mixed, default=best)
    return best
