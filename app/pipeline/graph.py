"""The part of the link graph that one step of the grouper touches."""

from collections.abc import Collection, Iterable, Iterator

from app.mappers.store import Store
from app.mappers.stored.groups import Link, Node
from app.matching.decisions import Decision
from app.matching.grouping import Edge
from app.matching.ids import Group
from app.matching.keys import identifier_key
from app.pipeline.messages import Scored


class Graph:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.nodes: dict[str, Node] = {}
        self.groups: dict[int, Group] = {}
        # Nodes to be written.
        self.dirty: set[str] = set()
        self.more_records = 0
        # The ids, and the keys of the NPIs, that the records which are now deleted held.
        self.left: dict[str, list[int]] = {}
        self._decisions: dict[int, Decision] = {}

    def apply(self, records: Collection[Scored], rescored: Collection[str], rules: int) -> set[str]:
        """Takes in new links, whichever order the workers' messages came in. Returns the records that have changed.

        The grouper itself has just scored the `rescored`, so their links replace all that is known of them.
        """
        self._load(record.ref for record in records)
        news = [one for one in records if one.revision > self.nodes[one.ref].revision or one.ref in rescored]
        self._load(other for one in news for other in (*self.nodes[one.ref].links, *(link[0] for link in one.links)))
        changed = {one.ref for one in news if one.revision > self.nodes[one.ref].revision}
        for record in news:
            node = self.nodes[record.ref]
            self.more_records += bool(record.facts) - bool(node.facts)
            if node.facts and node.practitioner and not record.facts:
                self.left[record.ref] = [node.practitioner]
                if node.facts.npi:
                    self.left[record.ref].append(identifier_key("npi", node.facts.npi))
            node.revision, node.facts, node.rules = record.revision, record.facts, rules
            self.dirty.add(record.ref)
            # Another worker may have seen this revision, or a later one, and reported its link first.
            for other, link in list(node.links.items()):
                if link.own_revision < record.revision or record.ref in rescored:
                    del node.links[other], self.nodes[other].links[record.ref]
                    self.dirty.add(other)
        for record in news:
            node = self.nodes[record.ref]
            for other, revision, score in record.links:
                known = node.links.get(other)
                outdated = known and known.own_revision + known.other_revision >= record.revision + revision
                if revision >= self.nodes[other].revision and not outdated:
                    node.links[other] = Link(record.revision, revision, score)
                    self.nodes[other].links[record.ref] = Link(revision, record.revision, score)
                    self.dirty.add(other)
        return changed

    def note(self, decisions: Collection[Decision]) -> None:
        """Takes in new decisions, oldest first."""
        self._load(ref for decision in decisions for ref in decision.refs)
        for decision in decisions:
            for ref in decision.refs:
                self.nodes[ref].decisions = decision.applied_to(self.nodes[ref].decisions)
                self.dirty.add(ref)

    def decisions_of(self, refs: Iterable[str]) -> list[Decision]:
        """Those that stand, oldest first."""
        numbers = self._decisions and {one for ref in refs for one in self.nodes[ref].decisions}
        return [*map(self._decisions.__getitem__, sorted(numbers))]

    def edges(self, refs: Collection[str]) -> list[Edge]:
        return [
            (link.score, ref, other)
            for ref in refs
            for other, link in self.nodes[ref].links.items()
            if ref < other and other in refs
        ]

    def components(self, touched: Collection[str]) -> Iterator[tuple[list[str], set[int]]]:
        """The records, and their present ids, that links, decisions and present groups connect to the touched ones.

        They must have been loaded around.
        """
        seen: set[str] = set()
        bound: set[int] = set()
        # Wider than a group's members: a record that was deleted, and may be coming back, still holds its id.
        holders: dict[int, list[str]] = {}
        for ref, node in self.nodes.items():
            holders.setdefault(self._id_of(node), []).append(ref)
        for start in sorted(touched):
            if start in seen:
                continue
            seen.add(start)
            refs, ids = [start], set()
            for ref in refs:
                node = self.nodes[ref]
                reached = list(node.links)
                for number in node.decisions:
                    if number not in bound and self._decisions[number].binds:
                        bound.add(number)
                        reached += self._decisions[number].refs
                if (number := self._id_of(node)) and number not in ids:
                    ids.add(number)
                    reached += holders[number]
                for other in reached:
                    if other not in seen:
                        seen.add(other)
                        refs.append(other)
            yield refs, ids

    def _id_of(self, node: Node) -> int:
        """A deleted record's id may have been merged into another since."""
        number = node.practitioner
        return number and (self.groups[number].merged_into or number)

    def load_around(self, touched: Iterable[str]) -> None:
        """Loads all that is connected to these, or to what is loaded already."""
        frontier = set(touched) | self.nodes.keys()
        while frontier:
            self._load(frontier)
            ids = {self.nodes[ref].practitioner for ref in frontier}
            reached = {other for ref in frontier for other in self.nodes[ref].links}
            numbers = {number for ref in frontier for number in self.nodes[ref].decisions}
            decisions = self._store.decisions.get(numbers - self._decisions.keys())
            self._decisions.update(decisions)
            reached.update(ref for decision in decisions.values() if decision.binds for ref in decision.refs)
            while ids := ids - self.groups.keys() - {0}:
                groups = self._store.groups.get(ids)
                self.groups.update(groups)
                reached.update(ref for group in groups.values() for ref in group.members)
                ids = {group.merged_into for group in groups.values()}
                ids.update(claim.id for group in groups.values() for claim in group.claims)
            frontier = reached - self.nodes.keys()

    def _load(self, refs: Iterable[str]) -> None:
        missing = set(refs) - self.nodes.keys()
        found = self._store.nodes.get(missing)
        self.nodes.update({ref: found.get(ref) or Node() for ref in missing})
