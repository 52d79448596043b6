"""Pairs of records as columns, so that a million pairs and one pair are scored by the same code."""

from collections.abc import Callable
from typing import Any

import numpy as np

from app.matching.columns import Integers, Mask, Records, distinct
from app.matching.sketches import TAG, code_of
from app.matching.traits import Traits

# A comparison's levels, best first, each with the pairs that it holds for.
Levels = dict[str, Mask]


class Pairs:
    def __init__(self, records: Records, left: Integers, right: Integers) -> None:
        """`left` and `right` index `records`."""
        self.records, self.left, self.right = records, left, right
        self._codes: dict[str, tuple[Integers, Integers]] = {}

    def __len__(self) -> int:
        return len(self.left)

    def where(self, chosen: Mask | Integers | slice) -> Pairs:
        return Pairs(self.records, self.left[chosen], self.right[chosen])

    def of_one_unique_source(self) -> Mask:
        """Such records are never joined, reviewed or rivals, so they are not worth comparing."""
        records = self.records
        is_unique = np.array([name in records.unique for name in records.source_names], bool)
        sources = records.sources[self.left]
        found: Mask = (sources == records.sources[self.right]) & is_unique[sources]
        return found

    def codes(self, field: str) -> tuple[Integers, Integers]:
        if field not in self._codes:
            self._codes[field] = self.records.codes(field, self.left), self.records.codes(field, self.right)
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
        return np.equal(left, code_of(value)), np.equal(right, code_of(value))

    def by_values(
        self, field: str, where: Mask, judge: Callable[[Any, Any], Any], number_of: Callable[[Any], int] = int
    ) -> Integers:
        """Calls `judge` once for each distinct pair of values among the pairs in `where`. The rest get 0."""
        verdicts = np.zeros(len(self), np.int64)
        chosen = np.flatnonzero(where)
        if len(chosen):
            column = self.records.column(field)
            left, right = column.numbers[self.left[chosen]], column.numbers[self.right[chosen]]
            first, inverse = distinct(left.astype(np.int64) * len(column) + right)
            ones, others = column.values(left[first]), column.values(right[first])
            judged = map(number_of, map(judge, ones, others, strict=True))
            verdicts[chosen] = np.fromiter(judged, np.int64, len(first))[inverse]
        return verdicts

    def by_records(self, where: Mask, judge: Callable[[Traits, Traits], int]) -> Integers:
        """Calls `judge` for each pair in `where`, which should be few. The rest get 0."""
        verdicts = np.zeros(len(self), np.int64)
        chosen = np.flatnonzero(where)
        ones, others = (map(self.records.traits_at, side[chosen].tolist()) for side in (self.left, self.right))
        verdicts[chosen] = list(map(judge, ones, others, strict=True))
        return verdicts

    def overlap(self, field: str) -> Mask:
        same, (left, right) = self.same(field), self.codes(field)
        several = (left & TAG) * (right & TAG) > 1
        return same | (self.by_values(field, several & ~same, _overlap) > 0)


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return not set(one).isdisjoint(other)
