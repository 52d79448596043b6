"""Finds and scores each changed record's candidates. It only reads, so any number of workers may do it at once.

A record's keys are stored before its candidates are read. So of two records that arrive together, at least one
sees the other.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored import Head
from app.matching.blocks import OPEN, BlockState, state_of
from app.matching.constraints import facts_of
from app.matching.keys import is_weak
from app.matching.model import Model
from app.matching.pairs import Integers, Pairs
from app.matching.traits import Traits
from app.pipeline.failures import isolate
from app.pipeline.letters import file_stored_records
from app.pipeline.messages import Linked, Scored, Stored

# Pairs scored at once, which bounds the memory of the arrays.
_SLICE = 200_000


def link(backend: Backend, model: Model, messages: Sequence[Stored]) -> Linked:
    stored = Stored.joining(messages)
    linked = score_records(backend, model, stored.relink)
    linked.refresh, linked.vacated, linked.parts = stored.refresh, stored.vacated, stored.parts
    return linked


def score_records(backend: Backend, model: Model, refs: Sequence[str]) -> Linked:
    """A record that cannot be scored goes on without links, and gets a dead letter."""
    found, failures = isolate(refs, lambda some: _score(backend.store, model, some))
    linked = Linked([record for one in found for record in one.records])
    for one in found:
        linked.blocks.update(one.blocks)
    if failures:
        file_stored_records(backend, failures, "match")
        heads = backend.store.heads.get([ref for ref, _ in failures])
        linked.records += [_unlinked(ref, head, keys=()) for ref, head in heads.items()]
    return linked


def read_blocks(
    store: Store, limit: int, keys: Collection[int], heads: dict[str, Head]
) -> tuple[dict[int, list[str]], dict[int, BlockState]]:
    """Whom a holder of each key is compared with, and each state that is not open. Adds their heads to `heads`."""
    blocks = store.alternate_keys.get(keys, limit + 1)
    states = {key: state_of(key, refs, [], limit) for key, refs in blocks.items() if len(refs) > limit and is_weak(key)}
    blocks.update({key: [] for key in states})
    heads.update(store.heads.get({ref for refs in blocks.values() for ref in refs} - heads.keys()))
    traits = {ref: head.traits for ref, head in heads.items() if head.traits}
    for key, refs in blocks.items():
        if len(refs) > 1:
            # Another lane's step may be half written. Its own message will put right whatever is missed here.
            present = blocks[key] = [ref for ref in refs if ref in traits and key in heads[ref].keys]
            if (state := state_of(key, refs, map(traits.__getitem__, present), limit)) is not OPEN:
                states[key] = state
                if state.crowded:
                    blocks[key] = [ref for ref in state.representatives if ref in present]
    return blocks, states


def _score(store: Store, model: Model, refs: Sequence[str]) -> Linked:
    heads = store.heads.get(refs)
    records = {ref: _unlinked(ref, head, head.keys) for ref, head in heads.items()}
    blocks, states = read_blocks(store, model.block_limit, {key for head in heads.values() for key in head.keys}, heads)
    # A representative is compared with its whole block.
    represented = [key for key, state in states.items() if not records.keys().isdisjoint(state.representatives)]
    whole = store.alternate_keys.get(represented)
    heads.update(store.heads.get({ref for members in whole.values() for ref in members} - heads.keys()))

    live = [ref for ref, head in heads.items() if head.traits]
    traits: list[Traits] = [head.traits for head in heads.values() if head.traits]
    place = {ref: index for index, ref in enumerate(live)}
    left: list[int] = []
    right: list[int] = []
    candidates = {
        key: [place[ref] for ref in members] for key, members in blocks.items() if len(members) > 1 or key in states
    }
    for ref, record in records.items():
        for key in record.keys:
            others = candidates.get(key)
            if key in whole and ref in states[key].representatives:
                others = [place[other] for other in whole[key] if other in place and key in heads[other].keys]
            if others:
                left += [place[ref]] * len(others)
                right += others
    for one, other, score in _links(model, traits, np.array(left, np.int64), np.array(right, np.int64), states):
        for ref, candidate in ((live[one], live[other]), (live[other], live[one])):
            if ref in records:
                records[ref].links.append((candidate, heads[candidate].revision, score))
    return Linked(list(records.values()), states)


def _links(
    model: Model, traits: Sequence[Traits], left: Integers, right: Integers, states: Mapping[int, BlockState]
) -> list[tuple[int, int, int]]:
    codes = np.unique((np.minimum(left, right) * len(traits) + np.maximum(left, right))[left != right])
    links: list[tuple[int, int, int]] = []
    for start in range(0, len(codes), _SLICE):
        ones, others = np.divmod(codes[start : start + _SLICE], len(traits))
        scores = model.score(Pairs(traits, ones, others, states))
        kept = scores >= model.floor
        links += zip(ones[kept].tolist(), others[kept].tolist(), scores[kept].tolist(), strict=True)
    return links


def _unlinked(ref: str, head: Head, keys: tuple[int, ...]) -> Scored:
    return Scored(ref, head.revision, facts_of(head.traits) if head.traits else None, keys, [])
