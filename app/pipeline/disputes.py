"""Links depend on the states of blocks. The grouper keeps those, and looks again where a worker saw one otherwise."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, combinations

from app.mappers.backend import Backend
from app.mappers.stored.groups import Node
from app.matching.blocks import OPEN, BlockState
from app.matching.keys import is_identifier, is_weak
from app.matching.rules import Rules
from app.pipeline.link import score_records
from app.pipeline.messages import Linked, Scored, Surveyed
from app.pipeline.neighbours import read_blocks


class Disputes:
    """Those of one step."""

    def __init__(
        self, backend: Backend, rules: Rules, states: dict[int, BlockState], nodes: Mapping[str, Node]
    ) -> None:
        """`states` are the stored ones that are not open, and are kept up to date. `nodes` are those in hand."""
        self._backend, self._store, self._rules, self._states = backend, backend.store, rules, states
        self._nodes = nodes
        # The keys whose states it has changed.
        self.moved: set[int] = set()

    def settle(self, messages: Sequence[Linked], rescore: Iterable[str]) -> dict[str, Scored]:
        """Scores these records again, and all whose links may rest on a state that does not stand."""
        # The record that left an identifier may have been what made its other holders alike.
        vacated = {key for one in messages for key in one.vacated if key in self._states or is_identifier(key)}
        rescored: dict[str, Scored] = {}
        refs, seen = set(rescore), list(messages)
        while True:
            moved = self._look_again(vacated.union(*map(self._disputed, seen)))
            for message in seen:
                if disputed := self._disputed(message):
                    refs.update(record.ref for record in message.records if not disputed.isdisjoint(record.keys))
            refs |= self._affected_by(moved)
            if not refs:
                return rescored
            again = score_records(self._backend, self._rules, sorted(refs))
            rescored.update({record.ref: record for record in again.records})
            # What has not been scored again must still agree with any state that moves in the next round.
            vacated, refs, seen = set(), set(), [*(_without(message, rescored) for message in seen), again]

    def undisputed(self, surveyed: Surveyed) -> list[Scored]:
        """Those that were scored with each of their blocks in the state that stands."""
        disputed = self._disputed(surveyed)
        return [record for record in surveyed.records if disputed.isdisjoint(record.keys)]

    def _disputed(self, linked: Linked | Surveyed) -> set[int]:
        held = set(chain.from_iterable([record.keys for record in linked.records]))
        special = [*filter(linked.blocks.__contains__, held), *filter(self._states.__contains__, held)]
        return {key for key in special if linked.blocks.get(key) != self._states.get(key)}

    def _look_again(self, keys: Collection[int]) -> dict[int, BlockState]:
        """Returns the states that have moved."""
        seen = read_blocks(self._store, self._rules.model.block_limit, keys, {})
        moved = {key: seen.get(key, OPEN) for key in keys if seen.get(key) != self._states.get(key)}
        self.moved.update(moved)
        for key, state in moved.items():
            if state == OPEN:
                del self._states[key]
            else:
                self._states[key] = state
        return moved

    def _affected_by(self, moved: Mapping[int, BlockState]) -> set[str]:
        blocks = self._store.alternate_keys.get(moved)
        closed = [blocks.pop(key) for key, state in moved.items() if is_weak(key) and state.crowded]
        return {ref for members in blocks.values() for ref in members} | self._unsupported(closed)

    def _unsupported(self, blocks: Sequence[list[str]]) -> set[str]:
        """A weak key that is no longer used only takes links away, and most have another key to stand on."""
        refs = {ref for members in blocks for ref in members}
        nodes = self._store.nodes.get(refs - self._nodes.keys()) | {
            ref: self._nodes[ref] for ref in refs & self._nodes.keys()
        }
        pairs = {pair for members in blocks for pair in _related(set(members) & nodes.keys(), nodes)}
        sketches = self._store.sketches.get({ref for pair in pairs for ref in pair})
        usable = {ref: {key for key in one.keys if key not in self._states} for ref, one in sketches.items()}
        return {ref for pair in pairs if usable[pair[0]].isdisjoint(usable[pair[1]]) for ref in pair}


def _related(members: set[str], nodes: Mapping[str, Node]) -> list[tuple[str, str]]:
    """The pairs that have a link, or might have under rules that they have yet to be scored by."""
    together: dict[int, list[str]] = {}
    for ref in members:
        if nodes[ref].facts and nodes[ref].practitioner:
            together.setdefault(nodes[ref].practitioner, []).append(ref)
    linked = [(ref, other) for ref in members for other in members & nodes[ref].links.keys() if ref < other]
    return linked + [pair for refs in together.values() for pair in combinations(sorted(refs), 2)]


def _without(linked: Linked, refs: Collection[str]) -> Linked:
    return Linked([record for record in linked.records if record.ref not in refs], linked.blocks)
