"""Chooses between the values that a practitioner's records give for one field."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from app.golden.model import Origin, Rule
from app.records.model import Profile
from app.records.sources import Source

_RULES: tuple[Rule, ...] = ("trust", "agreement", "recency", "order")
_RULES_IF_CHANGING: tuple[Rule, ...] = ("trust", "recency", "agreement", "order")


class Witness(NamedTuple):
    source: Source
    record_id: str
    # How recent the record is, in days.
    day: int
    profile: Profile


class Offer(NamedTuple):
    value: Any
    witness: Witness
    # The value's place in its record's list.
    position: int


class Policy(NamedTuple):
    # The name under which a source's trust in this field is set.
    trust_name: str
    # Values with one key are the same value.
    key: Callable[[Any], Hashable]
    # Whether the true value changes over time. If so the latest word beats the most common; if not, the reverse.
    changes: bool = True
    # Whether the first value is a shorter form of the second, as J is of John.
    abridges: Callable[[Any, Any], bool] | None = None
    # Makes one value of several that are the same, given best first.
    combine: Callable[[list[Any]], Any] | None = None


class _Candidate(NamedTuple):
    rank: tuple[int, ...]
    content: str
    offers: list[Offer]
    sources: int


def survive(policy: Policy, offers: list[Offer]) -> list[tuple[Any, Origin]]:
    """The distinct values, best first. Ties break on content, so the order of `offers` does not matter."""
    if len(offers) == 1:
        value, witness, _ = offers[0]
        return [(value, Origin(witness.source.name, witness.record_id, "only", 1))]
    alike: dict[Hashable, list[Offer]] = {}
    for offer in offers:
        alike.setdefault(policy.key(offer.value), []).append(offer)
    if policy.abridges and len(alike) > 1:
        _fold_in_short_forms(policy, policy.abridges, alike)
    candidates = sorted((_weigh(policy, key, found) for key, found in alike.items()), key=lambda one: one[:2])
    rules = _RULES_IF_CHANGING if policy.changes else _RULES
    survivors = []
    for place, candidate in enumerate(candidates):
        rule: Rule = "agreement" if candidate.sources > 1 else "only"
        if place == 0 and len(candidates) > 1:
            steps = zip(rules, candidate.rank, candidates[1].rank, strict=True)
            rule = next((name for name, ours, theirs in steps if ours != theirs), "content")
        value, witness, _ = candidate.offers[0]
        if policy.combine and len(candidate.offers) > 1:
            # A status from the most trusted source stands, even where another spells the licence out more fully.
            ranked = sorted(candidate.offers, key=lambda offer: (-_trust(policy, offer), -offer.witness.day))
            value, witness = policy.combine([offer.value for offer in ranked]), ranked[0].witness
        survivors.append((value, Origin(witness.source.name, witness.record_id, rule, candidate.sources)))
    return survivors


def _trust(policy: Policy, offer: Offer) -> int:
    source = offer.witness.source
    return source.field_trust.get(policy.trust_name, source.trust)


def _fold_in_short_forms(policy: Policy, abridges: Callable[[Any, Any], bool], alike: dict[Any, list[Offer]]) -> None:
    """A short form that fits just one fullest form is a vote for it, not a rival."""
    fuller = {key: [other for other in alike if other != key and abridges(key, other)] for key in alike}
    for key, others in fuller.items():
        fullest = [other for other in others if not fuller[other]]
        if len(fullest) == 1:
            alike[fullest[0]] += alike.pop(key)


def _weigh(policy: Policy, key: Hashable, offers: list[Offer]) -> _Candidate:
    def merit(offer: Offer) -> tuple[Any, ...]:
        value, witness, position = offer
        # Of two spellings of one name, McKay says more than MCKAY.
        plain_case = isinstance(value, str) and (value.isupper() or value.islower())
        short_form = policy.key(value) != key
        return (
            short_form,
            -_trust(policy, offer),
            plain_case,
            -witness.day,
            witness.source.name,
            witness.record_id,
            position,
        )

    if len(offers) > 1:
        offers.sort(key=merit)
    trust, day = max((_trust(policy, offer), offer.witness.day) for offer in offers)
    sources = len({offer.witness.source.name for offer in offers})
    position = min(offer.position for offer in offers)
    rank = (-trust, -day, -sources, position) if policy.changes else (-trust, -sources, -day, position)
    return _Candidate(rank, str(key), offers, sources)
