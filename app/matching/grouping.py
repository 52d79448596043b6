"""Divides linked records into practitioners. The result depends on the records and links, never on their order."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, combinations_with_replacement, starmap
from operator import itemgetter

from app.matching.constraints import Facts
from app.matching.reviews import DOUBTFUL, Obstacle, Review
from app.matching.rules import Rules
from app.matching.thresholds import to_score
from app.records.model import split_ref

# A score, and the two records it is for, the lesser first.
Edge = tuple[int, str, str]

# Taken off a link for each kind of detail in which the two groups differ, though its own two records do not.
_DOUBT = 700


class _Group:
    __slots__ = ("edges", "facts", "members", "sources")

    def __init__(self, ref: str, facts: Facts) -> None:
        self.members = [ref]
        self.facts = facts
        self.sources = {ref.partition("/")[0]}
        # For each record outside the group that it has a link to, the best such score.
        self.edges: dict[str, int] = {}


def group(
    facts: Mapping[str, Facts], edges: Iterable[Edge], rules: Rules, merges: Iterable[Sequence[str]] = ()
) -> tuple[list[list[str]], list[Review]]:
    """Joins along the strongest link first, refusing any join that breaks a constraint or has a close rival.

    Before that come `merges`: records that a steward has said are one person.
    """
    if len(facts) < 2:
        return [[ref] for ref in facts], []
    threshold, margin, review_from, review_to = rules.thresholds.scores
    waiting = sorted(sorted(edges), key=itemgetter(0), reverse=True)
    grouping = _Grouping(facts, waiting, threshold, margin, rules.model.repeats)
    groups, reviews = grouping.groups, []
    for refs in merges:
        grouping.merge(refs)
    joined, refusals = True, list[tuple[Edge, Obstacle]]()
    # A join can clear the way for a stronger link that was refused.
    while joined and waiting:
        joined, refusals = False, []
        for edge in waiting:
            if groups[edge[1]] is groups[edge[2]]:
                continue
            if obstacle := grouping.obstacle(edge):
                refusals.append((edge, obstacle))
                continue
            if edge[0] < review_to:
                reviews.append(grouping.review(edge, None))
            grouping.join(edge[1], edge[2])
            joined = True
        waiting = [edge for edge, _ in refusals]
    if refusals:
        best = {frozenset((groups[edge[1]], groups[edge[2]])): (edge, why) for edge, why in reversed(refusals)}
        reviews += [grouping.review(*one) for one in best.values() if one[0][0] >= review_from and one[1] in DOUBTFUL]
    return sorted([sorted(found.members) for found in set(groups.values())]), reviews


class _Grouping:
    def __init__(
        self,
        facts: Mapping[str, Facts],
        edges: Iterable[Edge],
        threshold: int,
        margin: int,
        repeats: Mapping[str, float],
    ) -> None:
        self._facts, self._threshold, self._margin, self._repeats = facts, threshold, margin, repeats
        self.groups = {ref: _Group(ref, own) for ref, own in facts.items()}
        # Where no record bars another, no group does, and nobody has a rival. That spares one person with thousands
        # of records a search at each join.
        distinct = set(facts.values())
        pairs = combinations(distinct, 2) if len(distinct) == len(facts) else combinations_with_replacement(distinct, 2)
        self._contested = any(starmap(Facts.barrier, pairs))
        for score, left, right in edges if self._contested else ():
            self.groups[left].edges[right] = self.groups[right].edges[left] = score

    def merge(self, refs: Sequence[str]) -> None:
        for ref in refs[1:]:
            one, other = self.groups[refs[0]], self.groups[ref]
            if one is not other and not one.facts.firm_barrier(other.facts):
                self.join(refs[0], ref)

    def obstacle(self, edge: Edge) -> Obstacle | None:
        score, left, right = edge
        one, other = self.groups[left], self.groups[right]
        if self._contested and (barrier := one.facts.barrier(other.facts)):
            return barrier
        if score < self._threshold:
            return "score"
        if score - self._unseen_doubt(left, right) < self._threshold:
            return "conflicting details"
        if self._contested and (self._has_rival(one, other, score) or self._has_rival(other, one, score)):
            return "rival"
        return None

    def review(self, edge: Edge, obstacle: Obstacle | None) -> Review:
        left, right = (tuple(sorted(self.groups[ref].members)) for ref in edge[1:])
        return Review(edge[0], edge[1:], left, right, obstacle)

    def _unseen_doubt(self, left: str, right: str) -> int:
        """What speaks against joining two groups, beyond what the link between these records has counted."""
        one, other = self.groups[left], self.groups[right]
        doubt = one.facts.doubts(other.facts)
        doubt = doubt and _DOUBT * max(doubt - self._facts[left].doubts(self._facts[right]), 0)
        if repeated := one.sources & other.sources & self._repeats.keys():
            if (source := split_ref(left)[0]) == split_ref(right)[0]:
                repeated.discard(source)
            doubt -= to_score(min((self._repeats[name] for name in repeated), default=0))
        return doubt

    def _has_rival(self, suitor: _Group, wanted: _Group, score: int) -> bool:
        least = score - self._margin
        for rival in {self.groups[ref] for ref, other in suitor.edges.items() if other > least} - {wanted}:
            barrier = rival.facts.barrier(wanted.facts)
            # Two spellings that are each like the suitor's, and agree in all else, are not two people.
            misspelt = barrier == "first name" and suitor.facts.firsts and self._are_linked(rival, wanted)
            if barrier and not misspelt and not rival.facts.barrier(suitor.facts):
                return True
        return False

    def _are_linked(self, one: _Group, other: _Group) -> bool:
        return any(self.groups[ref] is other and score >= self._threshold for ref, score in one.edges.items())

    def join(self, left: str, right: str) -> None:
        groups = self.groups
        one, other = groups[left], groups[right]
        larger, smaller = (one, other) if len(one.members) >= len(other.members) else (other, one)
        larger.members += smaller.members
        larger.sources |= smaller.sources
        larger.facts = larger.facts.joined(smaller.facts)
        for ref in smaller.members:
            groups[ref] = larger
            larger.edges.pop(ref, None)
        for ref, score in smaller.edges.items():
            if groups[ref] is not larger:
                larger.edges[ref] = max(score, larger.edges.get(ref, score))
