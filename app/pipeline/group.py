"""The one serial stage: takes in links, regroups what they touch, and gives each group its id."""

from collections.abc import Collection, Sequence
from itertools import count

import msgspec

from app.mappers.backend import Backend
from app.mappers.stored import Progress
from app.matching.blocks import OPEN, BlockState
from app.matching.constraints import Facts
from app.matching.grouping import group
from app.matching.ids import Group, assign_ids
from app.matching.model import Model, to_score
from app.pipeline.graph import Graph
from app.pipeline.link import read_blocks, score_records
from app.pipeline.messages import Grouped, Linked, Message, Scored, decode, encode
from app.records.model import split_ref


class _Memo(Message):
    next_id: int = 1
    # What the step passed on.
    ids: tuple[int, ...] = ()


class Grouper:
    def __init__(self, backend: Backend, model: Model) -> None:
        self._backend, self._store, self._model = backend, backend.store, model
        # The stored block states, as of the step with this revision.
        self._states: dict[int, BlockState] = {}
        self._states_at: int | None = None

    def step(self, messages: Sequence[Linked], passed_on: int = 0) -> Grouped:
        """One atomic step. Messages may repeat. `passed_on` is as for `ingest`."""
        store = self._store
        step = store.begin("grouper")
        memo = decode(step.memo, _Memo) if step.memo else _Memo()
        if self._states_at != step.previous:
            self._states = dict(store.block_states.scan())
        self._states_at = None

        records = {record.ref: record for record in sorted(_records(messages), key=lambda record: record.revision)}
        rescored, states = self._settle_blocks(messages)
        graph = Graph(store)
        changed = graph.apply((records | rescored).values(), rescored)
        changed.update(ref for message in messages for ref in message.refresh)
        ids = count(memo.next_id)
        groups = self._regroup(graph, changed, ids, step.revision)

        carried = memo.ids if step.previous != passed_on else ()
        output = Grouped(list({*groups, *carried}), revision=step.revision)
        parts = {part for message in messages for part in message.parts}
        progress = Progress(step.revision, self._backend.log.lanes)
        store.commit(
            step,
            encode(_Memo(next(ids), tuple(output.ids))),
            store.grouped_parts.changes(dict.fromkeys(parts - store.grouped_parts.get(parts).keys(), progress)),
            store.groups.changes(groups),
            store.nodes.changes({ref: graph.nodes[ref] for ref in graph.dirty}),
            store.block_states.changes(
                {key: state for key, state in states.items() if state != OPEN},
                [key for key, state in states.items() if state == OPEN],
            ),
        )
        self._states_at = step.revision
        return output

    def _settle_blocks(self, messages: Sequence[Linked]) -> tuple[dict[str, Scored], dict[int, BlockState]]:
        """Links depend on the states of blocks. Where a worker saw one otherwise than it is stored, looks again.

        Returns the records scored again, and the states that changed.
        """
        disputed = {key for message in messages for key in message.vacated if key in self._states}
        refs = {ref for message in messages for ref in message.rescore}
        for message in messages:
            self._collect_disputes(message, disputed, refs)
        rescored: dict[str, Scored] = {}
        changes: dict[int, BlockState] = {}
        while disputed or refs:
            seen = read_blocks(self._store, self._model.block_limit, disputed, {})[1]
            moved = {key: seen.get(key, OPEN) for key in disputed if seen.get(key) != self._states.get(key)}
            changes.update(moved)
            for key, state in moved.items():
                self._states[key] = state
                if state == OPEN:
                    del self._states[key]
            refs.update(ref for members in self._store.alternate_keys.get(moved).values() for ref in members)
            again = score_records(self._backend, self._model, sorted(refs))
            rescored.update({record.ref: record for record in again.records})
            disputed, refs = set(), set()
            self._collect_disputes(again, disputed, refs)
        return rescored, changes

    def _collect_disputes(self, linked: Linked, keys: set[int], refs: set[str]) -> None:
        held = {key for record in linked.records for key in record.keys}
        special = held & linked.blocks.keys() | {key for key in held if key in self._states}
        if disputed := {key for key in special if linked.blocks.get(key) != self._states.get(key)}:
            keys.update(disputed)
            refs.update(record.ref for record in linked.records if not disputed.isdisjoint(record.keys))

    def _regroup(self, graph: Graph, changed: Collection[str], ids: "count[int]", revision: int) -> dict[int, Group]:
        """Returns the groups that have changed, or hold a record that has."""
        components = list(graph.components(graph.dirty | set(changed)))
        sources = self._store.settings_of({split_ref(ref)[0] for ref in graph.nodes})
        sole = {name: frozenset([name]) for name, source in sources.items() if source.unique}
        threshold, margin = to_score(self._model.threshold), to_score(self._model.margin)
        written = {}
        for refs, held in components:
            facts: dict[str, Facts] = {}
            for ref in refs:
                if own := graph.nodes[ref].facts:
                    sole_in = sole.get(split_ref(ref)[0]) if sole else None
                    facts[ref] = msgspec.structs.replace(own, sole_in=sole_in) if sole_in else own
            edges = [
                (link.score, ref, other)
                for ref in facts
                for other, link in graph.nodes[ref].links.items()
                if ref < other and other in facts
            ]
            parts = group(facts, edges, threshold, margin)
            before = {number: graph.groups[number] for number in held}
            npis = {ref: own.npi for ref, own in facts.items()}
            for number, found in assign_ids(parts, before, npis, changed, ids.__next__).items():
                old = before.get(number)
                found.revision = old.revision if old else 0
                if found != old or any(ref in changed for ref in found.members):
                    found.revision = revision
                    written[number] = found
                for ref in found.members:
                    if graph.nodes[ref].practitioner != number:
                        graph.nodes[ref].practitioner = number
                        graph.dirty.add(ref)
        return written


def _records(messages: Sequence[Linked]) -> list[Scored]:
    return [record for message in messages for record in message.records]
