"""Pairs of records as columns, so that a million pairs and one pair are scored by the same code."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.matching.blocks import BlockState
from app.matching.traits import Traits

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]


class Pairs:
    def __init__(
        self, records: Sequence[Traits], left: Integers, right: Integers, blocks: Mapping[int, BlockState]
    ) -> None:
        """`left` and `right` index `records`. `blocks` has the state of each key of theirs that is not open."""
        self.records, self.left, self.right, self.blocks = records, left, right, blocks
        self._codes: dict[str, tuple[Integers, Integers]] = {}

    def codes(self, field: str) -> tuple[Integers, Integers]:
        """A field on each side, as integers that are equal where the values are, and 0 where one is missing."""
        if field not in self._codes:
            column = np.fromiter(map(hash, map(attrgetter(field), self.records)), np.int64, len(self.records))
            column[column == hash(())] = hash("")
            self._codes[field] = column[self.left], column[self.right]
        return self._codes[field]

    def both(self, field: str) -> Mask:
        left, right = self.codes(field)
        return np.logical_and(left, right)

    def either(self, field: str) -> Mask:
        left, right = self.codes(field)
        return np.logical_or(left, right)

    def same(self, field: str, other: str | None = None) -> Mask:
        """With `other`: the left's `field` is the right's `other`."""
        left, right = self.codes(field)[0], self.codes(other or field)[1]
        return np.logical_and(np.equal(left, right), left)

    def differ(self, field: str) -> Mask:
        return self.both(field) & ~self.same(field)

    def crossed(self, field: str, other: str) -> Mask:
        return self.same(field, other) | self.same(other, field)

    def is_(self, field: str, value: str) -> tuple[Mask, Mask]:
        left, right = self.codes(field)
        return np.equal(left, hash(value)), np.equal(right, hash(value))

    def by_values(self, field: str, where: Mask, judge: Callable[[Any, Any], int]) -> Integers:
        """Calls `judge` once for each distinct pair of values among the pairs in `where`. The rest get 0."""
        verdicts = np.zeros(len(self.left), np.int64)
        chosen = np.flatnonzero(where)
        if len(chosen):
            left, right = self.codes(field)
            _, first, inverse = np.unique(left[chosen] * 31 + right[chosen], return_index=True, return_inverse=True)
            ones, others = (map(attrgetter(field), self._take(side, chosen[first])) for side in (self.left, self.right))
            verdicts[chosen] = np.fromiter(map(judge, ones, others), np.int64, len(first))[inverse]
        return verdicts

    def by_records(self, where: Mask, judge: Callable[[Traits, Traits], int]) -> Integers:
        """Calls `judge` for each pair in `where`, which should be few. The rest get 0."""
        verdicts = np.zeros(len(self.left), np.int64)
        chosen = np.flatnonzero(where)
        verdicts[chosen] = list(map(judge, self._take(self.left, chosen), self._take(self.right, chosen)))
        return verdicts

    def overlap(self, field: str) -> Mask:
        same = self.same(field)
        return same | (self.by_values(field, self.both(field) & ~same, _overlap) > 0)

    def _take(self, side: Integers, chosen: Integers) -> list[Traits]:
        return [self.records[index] for index in side[chosen].tolist()]


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return not set(one).isdisjoint(other)
