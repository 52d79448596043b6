"""Finds and scores each changed record's candidates. It only reads, so any number of workers may do it at once.

A record's keys are stored before its candidates are read. So of two records that arrive together, at least one
sees the other.
"""

from collections.abc import Sequence, Set
from weakref import WeakKeyDictionary

from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.records import Sketch
from app.matching.blocks import CLOSED
from app.matching.constraints import facts_of
from app.matching.rules import Rules
from app.pipeline.failures import isolate
from app.pipeline.letters import file_stored_records
from app.pipeline.messages import Linked, Scored, Stored
from app.pipeline.neighbours import compare_with_stored
from app.pipeline.rules import current_rules

# Records scored at once. Each has about ten candidates, which are all in memory.
_SLICE = 4200
# The weak keys that this process has found crowded. If one has opened since, the grouper sees that and scores again.
_closed: WeakKeyDictionary[Store, set[int]] = WeakKeyDictionary()


def link(backend: Backend, messages: Sequence[Stored]) -> Linked:
    stored = Stored.joining(messages)
    closed = _closed.setdefault(backend.store, set())
    closed.difference_update(stored.vacated)
    linked = score_records(backend, current_rules(backend.store), stored.relink, closed)
    closed.update([key for key, state in linked.blocks.items() if state is CLOSED])
    linked.refresh, linked.regroup, linked.vacated = stored.refresh, stored.regroup, stored.vacated
    linked.parts, linked.surveyed = stored.parts, stored.surveyed
    return linked


def score_records(backend: Backend, rules: Rules, refs: Sequence[str], closed: Set[int] = frozenset()) -> Linked:
    """A record that cannot be scored goes on without links, and gets a dead letter."""
    found, failures = [], []
    for lot in in_lots(refs, _SLICE):
        scored, failed = isolate(lot, lambda some: _score(backend.store, rules, some, closed))
        found += scored
        failures += failed
    linked = Linked([record for one in found for record in one.records], rules=rules.version)
    for one in found:
        linked.blocks.update(one.blocks)
    if failures:
        file_stored_records(backend, failures, "match")
        sketches = backend.store.sketches.get([ref for ref, _ in failures])
        linked.records += [_unlinked(ref, one, keys=()) for ref, one in sketches.items()]
    return linked


def _score(store: Store, rules: Rules, refs: Sequence[str], closed: Set[int]) -> Linked:
    wanted = store.sketches.get(refs)
    records = {ref: _unlinked(ref, one, one.keys) for ref, one in wanted.items()}
    names, sketches, compared = compare_with_stored(store, rules.model.block_limit, wanted, closed)
    scores, pairs = rules.model.score(compared), compared.pairs
    kept = scores >= rules.thresholds.floor
    for one, other, score in zip(*(column[kept].tolist() for column in (pairs.left, pairs.right, scores)), strict=True):
        for ref, candidate in ((names[one], names[other]), (names[other], names[one])):
            if ref in records:
                records[ref].links.append((candidate, sketches[candidate].revision, score))
    return Linked(list(records.values()), dict(pairs.records.blocks))


def _unlinked(ref: str, sketch: Sketch, keys: tuple[int, ...]) -> Scored:
    return Scored(ref, sketch.revision, facts_of(sketch.read_traits()) if sketch.codes else None, keys, [])
