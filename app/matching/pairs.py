"""Pairs of records as columns, so that a million pairs and one pair are scored by the same code."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.matching.blocks import BlockState
from app.matching.traits import Traits

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
# A comparison's levels, best first, each with the pairs that it holds for.
Levels = dict[str, Mask]


def sums(numbers: NDArray[Any], amounts: Floats, size: int = 0) -> Floats:
    """For each number from 0, the total of the amounts beside it."""
    return np.bincount(numbers, amounts, size).astype(np.float64, copy=False)


class Records:
    """What is worked out for each record is kept, however many pairs it is in."""

    def __init__(
        self,
        traits: Sequence[Traits],
        sources: Sequence[str],
        blocks: Mapping[int, BlockState],
        unique: Collection[str],
    ) -> None:
        """`blocks` has the state of each key of theirs that is not open. `unique` sources have one record a person."""
        self.traits, self.blocks, self.unique = traits, blocks, unique
        self.source_names = sorted(set(sources))
        numbers = {name: number for number, name in enumerate(self.source_names)}
        self.sources = np.fromiter(map(numbers.__getitem__, sources), np.int64, len(sources))
        self._values: dict[str, NDArray[np.object_]] = {}
        self._codes: dict[str, Integers] = {}
        self._lengths: dict[str, Integers] = {}

    def __len__(self) -> int:
        return len(self.traits)

    def values(self, field: str) -> NDArray[np.object_]:
        """A trait, a part of a place such as "place.zip", or a name's initial such as "first_initial"."""
        if field not in self._values:
            whole, _, part = field.partition(".")
            if part:
                column = map(attrgetter(part), self.values(whole))
            elif field.endswith("_initial"):
                column = map(itemgetter(slice(1)), self.values(field.removesuffix("_initial")))
            else:
                column = map(attrgetter(field), self.traits)
            self._values[field] = np.fromiter(column, object, len(self))
        return self._values[field]

    def codes(self, field: str) -> Integers:
        """Integers that are equal where the values are, and 0 where one is missing."""
        if field not in self._codes:
            column = self._codes[field] = np.fromiter(map(hash, self.values(field)), np.int64, len(self))
            column[column == hash(())] = hash("")
        return self._codes[field]

    def lengths(self, field: str) -> Integers:
        if field not in self._lengths:
            self._lengths[field] = np.fromiter(map(len, self.values(field)), np.int64, len(self))
        return self._lengths[field]


class Pairs:
    def __init__(self, records: Records, left: Integers, right: Integers) -> None:
        """`left` and `right` index `records`."""
        self.records, self.left, self.right = records, left, right
        self._codes: dict[str, tuple[Integers, Integers]] = {}

    def __len__(self) -> int:
        return len(self.left)

    def where(self, chosen: Mask | Integers | slice) -> "Pairs":
        return Pairs(self.records, self.left[chosen], self.right[chosen])

    def codes(self, field: str) -> tuple[Integers, Integers]:
        if field not in self._codes:
            column = self.records.codes(field)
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
        verdicts = np.zeros(len(self), np.int64)
        chosen = np.flatnonzero(where)
        if len(chosen):
            left, right = self.codes(field)
            _, first, inverse = np.unique(left[chosen] * 31 + right[chosen], return_index=True, return_inverse=True)
            ones, others = (self.records.values(field)[side[chosen[first]]] for side in (self.left, self.right))
            verdicts[chosen] = np.fromiter(map(judge, ones, others), np.int64, len(first))[inverse]
        return verdicts

    def by_records(self, where: Mask, judge: Callable[[Traits, Traits], int]) -> Integers:
        """Calls `judge` for each pair in `where`, which should be few. The rest get 0."""
        verdicts = np.zeros(len(self), np.int64)
        chosen = np.flatnonzero(where)
        ones, others = (map(self.records.traits.__getitem__, side[chosen].tolist()) for side in (self.left, self.right))
        verdicts[chosen] = list(map(judge, ones, others))
        return verdicts

    def overlap(self, field: str) -> Mask:
        same = self.same(field)
        several = self.records.lengths(field)[self.left] * self.records.lengths(field)[self.right] > 1
        return same | (self.by_values(field, several & ~same, _overlap) > 0)


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return not set(one).isdisjoint(other)
