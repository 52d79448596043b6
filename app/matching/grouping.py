"""Divides linked records into practitioners. The result depends on the records and links, never on their order."""

from collections.abc import Iterable, Mapping

from app.matching.constraints import Facts

# A score, and the two records it is for, the lesser first.
Edge = tuple[int, str, str]


class _Group:
    __slots__ = ("contested", "edges", "facts", "members")

    def __init__(self, ref: str, facts: Facts, contested: bool) -> None:
        self.members = [ref]
        self.facts = facts
        # Whether some record excludes one of these. If none does, no group can be a rival to this one.
        self.contested = contested
        # For each record outside the group that it has a link to, the best such score.
        self.edges: dict[str, int] = {}


def group(facts: Mapping[str, Facts], edges: Iterable[Edge], threshold: int, margin: int) -> list[list[str]]:
    """Joins along the strongest link first, refusing any join that breaks a constraint or has a close rival."""
    distinct = set(facts.values())
    contested = {own: any(map(own.excludes, distinct)) for own in distinct}
    groups = {ref: _Group(ref, own, contested[own]) for ref, own in facts.items()}
    ordered = sorted(edges, key=lambda edge: (-edge[0], edge[1], edge[2]))
    for score, left, right in ordered:
        groups[left].edges[right] = groups[right].edges[left] = score

    def has_rival(suitor: _Group, wanted: _Group, score: int) -> bool:
        rivals = (groups[ref] for ref, other in suitor.edges.items() if other > score - margin)
        return wanted.contested and any(
            rival is not wanted and rival.facts.excludes(wanted.facts) and not rival.facts.excludes(suitor.facts)
            for rival in rivals
        )

    for score, left, right in ordered:
        if score < threshold:
            break
        one, other = groups[left], groups[right]
        if one is other or one.facts.excludes(other.facts):
            continue
        if not has_rival(one, other, score) and not has_rival(other, one, score):
            _join(groups, one, other)
    return sorted(sorted(found.members) for ref, found in groups.items() if found.members[0] == ref)


def _join(groups: dict[str, _Group], one: _Group, other: _Group) -> None:
    larger, smaller = (one, other) if len(one.members) >= len(other.members) else (other, one)
    larger.members += smaller.members
    larger.contested |= smaller.contested
    larger.facts = larger.facts.joined(smaller.facts)
    for ref in smaller.members:
        groups[ref] = larger
        larger.edges.pop(ref, None)
    for ref, score in smaller.edges.items():
        if groups[ref] is not larger:
            larger.edges[ref] = max(score, larger.edges.get(ref, score))
