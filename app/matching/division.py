"""All that follows from a connected set of records: its practitioners, their overrides, and what needs review."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from app.matching.constraints import Facts
from app.matching.decisions import Decision
from app.matching.grouping import Edge, group
from app.matching.reviews import Review
from app.matching.rules import Rules
from app.records.model import split_ref


class Division(NamedTuple):
    parts: list[list[str]]
    reviews: list[Review]
    # Numbers of decisions, oldest first, by the first record of a part.
    overrides: dict[str, tuple[int, ...]]


def divide(
    facts: Mapping[str, Facts],
    edges: Iterable[Edge],
    unique: Collection[str],
    decisions: Sequence[Decision],
    rules: Rules,
) -> Division:
    """`decisions` are those that stand for any of the records, oldest first."""
    if not decisions:
        return Division(*group(_with_sources(facts, unique), edges, rules), {})
    merges = [decision.holders(facts) for decision in decisions if decision.action == "same"]
    parts, reviews = group(constrained(facts, unique, decisions), edges, rules, merges)
    latest = {ref: decision.number for decision in decisions for ref in decision.refs}
    for review in reviews:
        review.decided = max(latest.get(ref, 0) for ref in (*review.left, *review.right))
    overrides: dict[str, tuple[int, ...]] = {}
    for decision in decisions:
        if decision.action == "unsure":
            for review in reviews:
                review.unsure = decision.number if decision.spans(review.left, review.right) else review.unsure
        elif decision.action == "override" and (holders := set(decision.holders(facts))):
            # It stays with the part that has most of its records.
            first = Counter(part[0] for part in parts for ref in part if ref in holders).most_common(1)[0][0]
            overrides[first] = (*overrides.get(first, ()), decision.number)
    return Division(parts, reviews, overrides)


def constrained(facts: Mapping[str, Facts], unique: Collection[str], decisions: Iterable[Decision]) -> dict[str, Facts]:
    """With what the sources' settings and the stewards say of each record."""
    found = _with_sources(facts, unique)
    sides = defaultdict(set)
    for decision in decisions:
        if decision.action == "different":
            for side, refs in ((decision.number, decision.left), (-decision.number, decision.right)):
                for ref in found.keys() & refs:
                    sides[ref].add(side)
    return found | {ref: replace(found[ref], sides=frozenset(own)) for ref, own in sides.items()}


def _with_sources(facts: Mapping[str, Facts], unique: Collection[str]) -> dict[str, Facts]:
    found = dict(facts)
    for ref, own in facts.items() if unique else ():
        if (source := split_ref(ref)[0]) in unique:
            found[ref] = replace(own, sole_in=frozenset([source]))
    return found
