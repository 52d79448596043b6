"""Every record compared with its candidates, in memory: what training and relinking work from."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from sys import intern
from typing import NamedTuple

import numpy as np

from app.lots import in_lots
from app.mappers.store import Store
from app.mappers.stored.records import decode_traits
from app.matching.blocks import CLOSED
from app.matching.candidates import candidates
from app.matching.columns import Holdings, Integers, Records, table_of
from app.matching.comparisons import Compared, compare
from app.matching.grouping import Edge
from app.matching.keys import limit_of
from app.matching.pairs import Pairs
from app.matching.rules import Rules
from app.pipeline.messages import Scored, Surveyed


class Survey(NamedTuple):
    # In order, which is how `compared` numbers them. So a model does not depend on how the store lists its records.
    refs: list[str]
    places: dict[str, int]
    revisions: Integers
    # Where each record's keys begin among the holdings, and where the last one's end.
    starts: Integers
    compared: Compared

    def scored(self, places: list[int], edges: Iterable[Edge]) -> Iterable[Scored]:
        """The records of one component."""
        keys, starts, found = self.compared.pairs.records.held.keys, self.starts, {}
        for at, revision in zip(places, self.revisions[places].tolist(), strict=True):
            own = tuple(keys[starts[at] : starts[at + 1]].tolist())
            found[self.refs[at]] = Scored(self.refs[at], revision, None, own, [])
        for score, one, other in edges:
            found[one].links.append((other, found[other].revision, score))
            found[other].links.append((one, found[one].revision, score))
        return found.values()

    def surveyed(self, records: list[Scored], rules: Rules) -> Surveyed:
        states = self.compared.pairs.records.blocks
        return Surveyed(
            records, {key: states[key] for one in records for key in one.keys if key in states}, rules.version
        )

    def components(self, rules: Rules, bound: Iterable[Sequence[str]]) -> Iterator[tuple[list[int], list[Edge]]]:
        """The places of the records that links connect under these rules or that are `bound` together; their links."""
        scores, pairs, refs = rules.model.score(self.compared), self.compared.pairs, np.array(self.refs, object)
        kept = scores >= rules.thresholds.floor
        scores, left, right = scores[kept], pairs.left[kept], pairs.right[kept]
        ties = [tie for some in bound for tie in pairwise(self.places[ref] for ref in some if ref in self.places)]
        roots = _roots(len(refs), *np.hstack([[left, right], np.array(ties, np.int64).reshape(-1, 2).T]))
        members, links = np.argsort(roots, kind="stable"), np.argsort(roots[left], kind="stable")
        firsts = np.flatnonzero(roots == np.arange(len(roots)))
        ends = (np.searchsorted(column, firsts, "right").tolist() for column in (roots[members], roots[left][links]))
        columns = scores[links].tolist(), refs[left[links]].tolist(), refs[right[links]].tolist()
        edges = zip(*columns, strict=True)
        start = link_start = 0
        for end, link_end in zip(*ends, strict=True):
            yield members[start:end].tolist(), [*islice(edges, link_end - link_start)]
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
    refs, revisions, traits, table, held = _read(store)
    states = dict(store.block_states.scan())
    # A block may have filled up before the grouper has heard of it.
    keys, sizes = np.unique(held.keys, return_counts=True)
    for key, size in zip(keys[sizes > 2].tolist(), sizes[sizes > 2].tolist(), strict=True):
        if size > limit_of(key, block_limit) and not (key in states and states[key].crowded):
            states[key] = CLOSED
    del keys, sizes
    sources = [intern(ref.partition("/")[0]) for ref in refs]
    records = Records(
        table, held, lambda place: decode_traits(traits[place]), sources, states, store.unique_among(set(sources))
    )
    places = dict(zip(refs, range(len(refs)), strict=True))
    pairs = Pairs(records, *candidates(held, np.ones(len(refs), bool), states, places))
    pairs = pairs.where(~pairs.of_one_unique_source())
    return Survey(refs, places, revisions, np.searchsorted(held.records, np.arange(len(refs) + 1)), compare(pairs))


def _read(store: Store) -> tuple[list[str], Integers, list[bytes], Integers, Holdings]:
    """In the order of their refs. Traits stay encoded, in a fifth of the memory."""
    refs, revisions, traits, keys, tables = [], array("q"), [], [], [table_of([])]
    for lot in in_lots(row for row in store.sketches.scan() if row[1].codes):
        refs += [ref for ref, _ in lot]
        revisions.extend([one.revision for _, one in lot])
        traits += [bytes(one.traits) for _, one in lot]
        keys += [one.packed_keys for _, one in lot]
        tables.append(table_of([one.codes for _, one in lot]))
    table, order = np.hstack(tables), sorted(range(len(refs)), key=refs.__getitem__)
    del tables
    places = np.array(order, np.int64)
    for row in table:
        row[:] = row[places]
    held = Holdings.of([keys[at] for at in order])
    return [refs[at] for at in order], np.array(revisions)[places], [traits[at] for at in order], table, held
