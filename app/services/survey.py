"""Every record compared with its candidates, in memory: what training and relinking work from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.mappers.store import Store
from app.matching.blocks import BlockState
from app.matching.candidates import candidates
from app.matching.comparisons import Compared, compare
from app.matching.grouping import Edge
from app.matching.keys import limit_of
from app.matching.pairs import Integers, Pairs, Records
from app.matching.rules import Rules
from app.pipeline.neighbours import holdings_of
from app.records.model import split_ref


class Survey(NamedTuple):
    # In order, which is how `compared` numbers them. So a model does not depend on how the store lists its records.
    refs: list[str]
    places: dict[str, int]
    revisions: list[int]
    compared: Compared

    def components(self, rules: Rules, bound: Iterable[Sequence[str]]) -> Iterator[tuple[list[str], list[Edge]]]:
        """The records that links connect under these rules, or that are `bound` together, and their links."""
        scores, pairs, refs = rules.model.score(self.compared), self.compared.pairs, self.refs
        kept = scores >= rules.thresholds.floor
        left, right = pairs.left[kept], pairs.right[kept]
        ties = [tie for some in bound for tie in pairwise(self.places[ref] for ref in some if ref in self.places)]
        roots = _roots(len(refs), *np.hstack([[left, right], np.array(ties, np.int64).reshape(-1, 2).T]))
        members, links = np.argsort(roots, kind="stable"), np.argsort(roots[left], kind="stable")
        firsts = np.unique(roots)
        ends = (np.searchsorted(column, firsts, "right").tolist() for column in (roots[members], roots[left][links]))
        edges = np.stack([scores[kept], left, right], axis=1)[links]
        start = link_start = 0
        for end, link_end in zip(*ends, strict=True):
            found = edges[link_start:link_end].tolist()
            yield [refs[at] for at in members[start:end].tolist()], [(score, refs[a], refs[b]) for score, a, b in found]
            start, link_start = end, link_end


def _roots(count: int, left: Integers, right: Integers) -> Integers:
    """For each record, the least that it is connected to."""
    roots = np.arange(count)
    while (apart := roots[left] != roots[right]).any():
        ends = roots[left[apart]], roots[right[apart]]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots


def survey(store: Store, block_limit: int) -> Survey:
    """Feeds may go on meanwhile. The revisions and block states say what was seen."""
    found = sorted((ref, head.revision, head.traits, head.keys) for ref, head in store.heads.scan() if head.traits)
    refs, revisions, traits = [row[0] for row in found], [row[1] for row in found], [row[2] for row in found]
    held = holdings_of([row[3] for row in found])
    del found
    states = dict(store.block_states.scan())
    # A block may have filled up before the grouper has heard of it.
    keys, sizes = np.unique(held.keys, return_counts=True)
    for key, size in zip(keys[sizes > 2].tolist(), sizes[sizes > 2].tolist(), strict=True):
        if size > limit_of(key, block_limit) and not (key in states and states[key].crowded):
            states[key] = BlockState(crowded=True)
    sources = [split_ref(ref)[0] for ref in refs]
    records = Records(traits, sources, states, store.unique_among(set(sources)))
    places = {ref: place for place, ref in enumerate(refs)}
    pairs = Pairs(records, *candidates(held, np.ones(len(refs), bool), states, places))
    return Survey(refs, places, revisions, compare(pairs))
