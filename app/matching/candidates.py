"""Which pairs of records are compared, given who is in each block."""

from collections.abc import Mapping

import numpy as np

from app.matching.blocks import BlockState
from app.matching.columns import Holdings, Integers, Mask

# Records whose candidates are found at once, which bounds the memory of the arrays.
_SLICE = 20_000


def candidates(
    held: Holdings, wanted: Mask, states: Mapping[int, BlockState], places: Mapping[str, int]
) -> tuple[Integers, Integers]:
    """Each pair with a wanted record once, that one on the left. `held` is in the order of records.

    `places` gives the representatives' numbers by ref.
    """
    crowded = {key: state for key, state in states.items() if state.crowded}
    standing_for = [
        (places[ref], key) for key, state in crowded.items() for ref in state.representatives if ref in places
    ]
    representatives = Holdings(*np.array(standing_for, np.int64).reshape(-1, 2).T)
    everyone = held.by_key()
    is_crowded = np.zeros(len(everyone.keys), bool)
    is_crowded[_places(np.fromiter(crowded, np.int64), everyone)[0]] = True
    offered, crowds, representatives = everyone.where(~is_crowded), everyone.where(is_crowded), representatives.by_key()
    del everyone
    seeking = held.where(wanted[held.records])
    codes = [np.zeros(0, np.int64)]
    for start in range(0, len(wanted), _SLICE):
        some = seeking.where(slice(*np.searchsorted(seeking.records, [start, start + _SLICE]))).by_key()
        # A representative is compared with its whole block.
        own = representatives.where(
            (representatives.records // _SLICE == start // _SLICE) & wanted[representatives.records]
        )
        joins = _join(some, offered), _join(some, representatives), _join(own, crowds)
        left, right = map(np.concatenate, zip(*joins, strict=True))
        once = (left < right) | ~wanted[right]
        found = np.sort(left[once] * len(wanted) + right[once])
        codes.append(found[np.diff(found, prepend=-1) > 0])
    return np.divmod(np.concatenate(codes), max(len(wanted), 1))


def _join(seeking: Holdings, offered: Holdings) -> tuple[Integers, Integers]:
    places, sizes = _places(seeking.keys, offered)
    return np.repeat(seeking.records, sizes), offered.records[places]


def _places(keys: Integers, offered: Holdings) -> tuple[Integers, Integers]:
    """Where each key in turn stands among holdings that are in the order of keys, and how often it does."""
    starts = np.searchsorted(offered.keys, keys, "left")
    sizes = np.searchsorted(offered.keys, keys, "right") - starts
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes), sizes
