"""The one serial stage: takes in links and decisions, regroups what they touch, and gives each group its id.

Connected records are only ever grouped under one set of rules: any that were scored by earlier ones are scored again
first. So a new model can take over a few practitioners at a time, while feeds go on.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from app.mappers.backend import Backend
from app.mappers.store import ONLY, Store
from app.mappers.stored.groups import Census, Event, Progress
from app.matching.decisions import Decision
from app.matching.division import divide
from app.matching.ids import Group, assign_ids
from app.matching.reviews import Review
from app.matching.rules import Rules
from app.pipeline.block_states import BlockStates
from app.pipeline.disputes import Disputes
from app.pipeline.events import Causes, events_of
from app.pipeline.feed import chunks_of, first_after
from app.pipeline.graph import Graph
from app.pipeline.messages import Grouped, Linked, Message, Scored, Surveyed, decode, encode
from app.pipeline.review_shelves import shelf_changes
from app.pipeline.rules import current_rules
from app.records.model import split_ref


class _Memo(Message):
    next_id: int = 1
    # The last decision that was taken in.
    decision: int = 0
    census: Census = Census()
    # What the step passed on.
    ids: tuple[int, ...] = ()
    after: int = 0
    # Where the feed ends.
    until: int = 0
    # How many steps have changed the state of a block.
    block_changes: int = 0


class Grouper:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._store = backend, backend.store
        self._states = BlockStates(backend.store)

    def step(self, messages: Sequence[Linked], passed_on: int = 0) -> Grouped:
        """One atomic step. Messages may repeat. `passed_on` is as for `ingest`."""
        store = self._store
        step = store.begin("grouper")
        memo = decode(step.memo, _Memo) if step.memo else _Memo()
        rules, decisions = current_rules(store), list(_decisions_after(store, memo.decision))
        graph = Graph(store)
        disputes = Disputes(self._backend, rules, self._states.lend(memo.block_changes), graph.nodes)
        graph.note(decisions)
        causes = Causes(store, messages, decisions, rules.version)
        touched = _take_in(messages, graph, disputes, rules.version, causes)
        ids = count(memo.next_id)
        regrouping = _Regrouping(graph, rules, causes, ids)
        regrouping.run(touched, store.unique_among({split_ref(ref)[0] for ref in graph.nodes}))

        # Those that stand for someone come first, so that a merge never points to an id that is yet to come.
        events = sorted(regrouping.events, key=lambda event: (not regrouping.groups[event.id].members, event.id))
        first, until = first_after(memo.until), memo.until
        for until, event in enumerate(events, first):
            group = regrouping.groups[event.id]
            group.revision, group.position = step.revision, until
        carried, after = (memo.ids, memo.after) if step.previous != passed_on else ((), memo.until)
        output = Grouped(list({*regrouping.groups, *carried}), revision=step.revision, after=after, until=until)
        parts = {part for message in messages for part in message.parts}
        progress = Progress(step.revision, self._backend.log.lanes)
        census = Census(memo.census.records + graph.more_records, memo.census.practitioners + regrouping.more_groups)
        earlier = store.reviews.get(regrouping.earlier_reviews)
        closed = {key: review for key, review in earlier.items() if key not in regrouping.reviews}
        block_changes, decided = memo.block_changes + bool(disputes.moved), memo.decision + len(decisions)
        store.commit(
            step,
            encode(_Memo(next(ids), decided, census, tuple(output.ids), after, until, block_changes)),
            store.grouped_parts.changes(dict.fromkeys(parts - store.grouped_parts.get(parts).keys(), progress)),
            store.groups.changes(regrouping.groups),
            store.changes.changes(chunks_of(events, first, step.revision)),
            store.nodes.changes({ref: graph.nodes[ref] for ref in graph.dirty}),
            store.former_records.changes(graph.left, {}),
            store.reviews.changes(regrouping.reviews, closed),
            store.closed_reviews.changes(closed),
            store.census.changes({ONLY: census}),
            shelf_changes(earlier.values(), regrouping.reviews.values()),
            *self._states.writes(memo.block_changes, disputes.moved),
        )
        self._states.restore(block_changes)
        return output


def _decisions_after(store: Store, number: int) -> Iterator[Decision]:
    size = 1
    while True:
        wanted = range(number + 1, number + 1 + size)
        found = store.decisions.get(wanted)
        for number in wanted:
            if number not in found:
                return
            yield found[number]
        size = 64


def _take_in(messages: Sequence[Linked], graph: Graph, disputes: Disputes, version: int, causes: Causes) -> set[str]:
    """Returns all the records that must be regrouped."""
    reported = sorted((record for one in messages for record in one.records), key=lambda record: record.revision)
    outdated = [record.ref for one in messages if one.rules != version for record in one.records]
    rescored = disputes.settle(messages, [*outdated, *(ref for one in messages for ref in one.rescore)])
    changed = causes.changed = graph.apply(
        ({record.ref: record for record in reported} | rescored).values(), rescored, version
    )
    changed.update(ref for one in messages for ref in one.refresh)
    touched = changed.union(*(one.regroup for one in messages))
    surveyed = [some for one in messages for some in one.surveyed if some.rules == version]
    touched.update(record.ref for some in surveyed for record in some.records)
    while True:
        graph.load_around(touched)
        stale = [ref for ref, node in graph.nodes.items() if node.facts and node.rules != version]
        if not stale:
            return touched | graph.dirty
        causes.stale.update(stale)
        rescored, surveyed = _rescore(graph, disputes, set(stale), surveyed), []
        changed |= graph.apply(rescored.values(), rescored, version)


def _rescore(graph: Graph, disputes: Disputes, stale: set[str], surveyed: Sequence[Surveyed]) -> dict[str, Scored]:
    """A survey's scores stand unless the record has changed since, or been linked under the new rules.

    Records that the survey did not see as they are get scored here, and bring their own links to those that it did.
    """
    nodes = graph.nodes
    usable = {
        one.ref
        for some in surveyed
        for one in some.records
        if one.ref in stale and one.revision == nodes[one.ref].revision and stale.issuperset(nodes[one.ref].links)
    }
    # First, as it may move the state of a block. What is then disputed stays stale.
    rescored = disputes.settle([], stale - usable)
    standing = (one for some in surveyed for one in disputes.undisputed(some) if one.ref in usable)
    return {one.ref: replace(one, facts=nodes[one.ref].facts) for one in standing} | rescored


class _Regrouping:
    def __init__(self, graph: Graph, rules: Rules, causes: Causes, ids: count[int]) -> None:
        self._graph, self._rules, self._causes, self._ids = graph, rules, causes, ids
        # Those that have changed, or hold a record that has.
        self.groups: dict[int, Group] = {}
        self.events: list[Event] = []
        self.more_groups = 0
        self.reviews: dict[str, Review] = {}
        self.earlier_reviews: set[str] = set()

    def run(self, touched: Collection[str], unique: Collection[str]) -> None:
        graph, changed = self._graph, self._causes.changed
        for refs, held in list(graph.components(touched)):
            facts = {ref: own for ref in refs if (own := graph.nodes[ref].facts)}
            division = divide(facts, graph.edges(facts), unique, graph.decisions_of(refs), self._rules)
            self._file(refs, division.reviews)
            before = {number: graph.groups[number] for number in held}
            self.more_groups += len(division.parts) - sum([bool(old.members) for old in before.values()])
            npis = {ref: own.npi for ref, own in facts.items()}
            after = {}
            for number, found in assign_ids(division.parts, before, npis, changed, self._ids.__next__).items():
                found.overrides = division.overrides.get(found.members[0], ()) if found.members else ()
                if old := graph.groups.get(number):
                    found.revision, found.position = old.revision, old.position
                if found != old or not changed.isdisjoint(found.members):
                    after[number] = found
                self._seat(number, found)
            self.groups.update(after)
            self.events += events_of(graph.groups, after, refs, self._causes)

    def _seat(self, number: int, found: Group) -> None:
        for ref in found.members:
            if self._graph.nodes[ref].practitioner != number:
                self._graph.nodes[ref].practitioner = number
                self._graph.dirty.add(ref)

    def _file(self, refs: Sequence[str], reviews: Sequence[Review]) -> None:
        by_ref: dict[str, tuple[str, ...]] = {}
        for review in reviews:
            self.reviews[review.id] = review
            for ref in review.pair:
                by_ref[ref] = (*by_ref.get(ref, ()), review.id)
        for ref in refs:
            node = self._graph.nodes[ref]
            self.earlier_reviews.update(node.reviews)
            if node.reviews != by_ref.get(ref, ()):
                node.reviews = by_ref.get(ref, ())
                self._graph.dirty.add(ref)
