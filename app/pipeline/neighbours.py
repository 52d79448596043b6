"""Finds the stored records that some records are compared with, and compares them."""

from collections.abc import Collection, Mapping, Set
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from app.mappers.store import Store
from app.mappers.stored.records import Sketch
from app.matching.blocks import CLOSED, OPEN, BlockState, state_of
from app.matching.candidates import candidates
from app.matching.columns import Holdings, Records, table_of
from app.matching.comparisons import Compared, compare
from app.matching.keys import by_limit, is_identifier, is_weak
from app.matching.pairs import Pairs
from app.matching.sketches import NAME_BYTES, unpack_keys


class Neighbourhood(NamedTuple):
    # In the order that `compared` numbers them. The left record of each pair is one that was asked for.
    refs: list[str]
    sketches: dict[str, Sketch]
    compared: Compared


def compare_with_stored(
    store: Store, limit: int, wanted: Mapping[str, Sketch], closed: Set[int] = frozenset()
) -> Neighbourhood:
    """The `wanted` need not be stored themselves. Those that are not, of revision 0, are not compared together.

    The weak keys in `closed` are taken to be crowded, and are not read.
    """
    sketches = dict(wanted)
    keys = set(unpack_keys(b"".join([one.packed_keys for one in wanted.values()])))
    # Settings are read after the heads: a change has the source's records read again, which outdates these links.
    own = {ref.partition("/")[0] if one.revision else "" for ref, one in wanted.items()}
    apart = store.unique_among(own) if len(own) == 1 else set()
    states = dict.fromkeys(keys & closed, CLOSED) | read_blocks(store, limit, keys - closed, sketches, apart)
    # A representative is compared with its whole block.
    whole = store.alternate_keys.get(
        [
            key
            for key, one in states.items()
            if one.representatives and not wanted.keys().isdisjoint(one.representatives)
        ]
    )
    sketches.update(store.sketches.get({ref for members in whole.values() for ref in members} - sketches.keys()))

    present = {ref: one for ref, one in sketches.items() if one.codes}
    refs, found = list(present), list(present.values())
    sources = [ref.partition("/")[0] for ref in refs]
    records = Records(
        table_of([one.codes for one in found]),
        Holdings.of([one.packed_keys for one in found]),
        lambda place: found[place].read_traits(),
        sources,
        states,
        store.unique_among(set(sources)),
    )
    is_wanted = np.arange(len(refs)) < sum(map(present.__contains__, wanted))
    standing = {ref for state in states.values() for ref in state.representatives}
    places = {ref: place for place, ref in enumerate(refs) if ref in standing} if standing else {}
    pairs = Pairs(records, *candidates(records.held, is_wanted, states, places))
    is_stored = np.fromiter(map(attrgetter("revision"), found), bool, len(refs))
    return Neighbourhood(
        refs,
        sketches,
        compare(pairs.where(is_stored[pairs.right] & ~(is_stored[pairs.left] & pairs.of_one_unique_source()))),
    )


def read_blocks(
    store: Store, limit: int, keys: Collection[int], sketches: dict[str, Sketch], apart: Collection[str] = ()
) -> dict[int, BlockState]:
    """The state of each key that is not open. Adds to `sketches` all that a holder of the keys is compared with.

    No holder is compared with the records of the sources `apart`.
    """
    states: dict[int, BlockState] = {}
    blocks: dict[int, list[str]] = {}
    for most, some in by_limit(keys, limit).items():
        found = store.alternate_keys.get(some, most + 1)
        for key in [key for key, refs in found.items() if len(refs) > most]:
            states[key] = state_of(key, found.pop(key) if is_weak(key) else found[key], [], limit)
        blocks |= found
    met, prefixes = set(chain.from_iterable(blocks.values())), tuple(f"{source}/" for source in apart)
    repeated = [*filter(is_identifier, [key for key, refs in blocks.items() if len(refs) > 1])]
    if prefixes:
        met = {ref for ref in met if not ref.startswith(prefixes)}.union(*map(blocks.__getitem__, repeated))
    sketches.update(store.sketches.get(met.difference(sketches)))
    for key in repeated:
        holders = [sketches[ref] for ref in blocks[key] if ref in sketches]
        if len({one.codes[:NAME_BYTES] for one in holders}) > 1:
            # Another lane's step may be half written. Its own message will put right whatever is missed here.
            present = [one.read_traits() for one in holders if key in one.keys]
            if (state := state_of(key, blocks[key], present, limit)) is not OPEN:
                states[key] = state
    return states
