"""Which pairs of records are compared, given who is in each block."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from app.matching.blocks import BlockState
from app.matching.pairs import Integers, Mask

# Records whose candidates are found at once, which bounds the memory of the arrays.
_SLICE = 20_000


class Holdings(NamedTuple):
    """Records and keys that they hold, side by side."""

    records: Integers
    keys: Integers

    def where(self, chosen: Mask | Integers | slice) -> "Holdings":
        return Holdings(self.records[chosen], self.keys[chosen])

    def by_key(self) -> "Holdings":
        return self.where(np.argsort(self.keys))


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
    is_crowded = np.isin(held.keys, np.fromiter(crowded, np.int64))
    offered = Holdings(*map(np.concatenate, zip(held.where(~is_crowded), representatives, strict=True))).by_key()
    crowds = held.where(is_crowded).by_key()
    seeking = held.where(wanted[held.records])
    codes = [np.zeros(0, np.int64)]
    for start in range(0, len(wanted), _SLICE):
        some = seeking.where(slice(*np.searchsorted(seeking.records, [start, start + _SLICE])))
        # A representative is compared with its whole block.
        own = representatives.where(
            (representatives.records // _SLICE == start // _SLICE) & wanted[representatives.records]
        )
        left, right = map(np.concatenate, zip(_join(some, offered), _join(own, crowds), strict=True))
        once = (left < right) | ~wanted[right]
        codes.append(np.unique(left[once] * len(wanted) + right[once]))
    return np.divmod(np.concatenate(codes), max(len(wanted), 1))


def _join(seeking: Holdings, offered: Holdings) -> tuple[Integers, Integers]:
    starts = np.searchsorted(offered.keys, seeking.keys, "left")
    sizes = np.searchsorted(offered.keys, seeking.keys, "right") - starts
    places = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.repeat(seeking.records, sizes), offered.records[places]
