"""Records as columns of codes. A record's traits themselves are read only where its codes cannot settle a question."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.matching.blocks import BlockState
from app.matching.keys import keys_of
from app.matching.sketches import FIELDS, TAG, codes_of, pack_keys
from app.matching.traits import Traits

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
_ROWS = {field: row for row, field in enumerate(FIELDS)}


def sums(numbers: NDArray[Any], amounts: Floats, size: int = 0) -> Floats:
    """For each number from 0, the total of the amounts beside it."""
    return np.bincount(numbers, amounts, size).astype(np.float64, copy=False)


def distinct(numbers: Integers) -> tuple[Integers, Integers]:
    """A place of each different number, in their order, and for each place which of those it holds."""
    order = np.argsort(numbers)
    ordered, is_new = numbers[order], np.ones(len(numbers), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    inverse = np.empty(len(numbers), np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    return order[is_new], inverse


class Holdings(NamedTuple):
    """Records and keys that they hold, side by side."""

    records: Integers
    keys: Integers

    @classmethod
    def of(cls, packed_keys: Sequence[bytes]) -> Self:
        counts = np.fromiter(map(len, packed_keys), np.int64, len(packed_keys)) // 8
        return cls(np.repeat(np.arange(len(counts)), counts), np.frombuffer(b"".join(packed_keys), "<i8"))

    def where(self, chosen: Mask | Integers | slice) -> Holdings:
        return Holdings(self.records[chosen], self.keys[chosen])

    def by_key(self) -> Holdings:
        return self.where(np.argsort(self.keys))


class Column:
    """The different values of one field, numbered. Each is read, and weighed, once at most."""

    def __init__(self, codes: Integers, value_at: Callable[[int], Any]) -> None:
        self._holders, numbers = distinct(codes)
        # For each record, that of its value.
        self.numbers = numbers.astype(np.int32)
        self._value_at = value_at
        self._known: dict[object, tuple[Mask, NDArray[Any]]] = {}

    def __len__(self) -> int:
        return len(self._holders)

    def values(self, numbers: NDArray[Any]) -> NDArray[np.object_]:
        return self._recall(None, object, numbers, lambda new: map(self._value_at, self._holders[new].tolist()))

    def weights(self, numbers: NDArray[Any], weigh: Callable[[Any], int]) -> Integers:
        return self._recall(weigh, np.int64, numbers, lambda new: map(weigh, self.values(new)))

    def _recall(
        self, name: object, kind: type, numbers: NDArray[Any], work_out: Callable[[Integers], Iterable[Any]]
    ) -> NDArray[Any]:
        if name not in self._known:
            self._known[name] = np.zeros(len(self), bool), np.empty(len(self), kind)
        is_known, results = self._known[name]
        is_new = np.zeros(len(self), bool)
        is_new[numbers] = True
        if len(new := np.flatnonzero(is_new & ~is_known)):
            results[new], is_known[new] = np.fromiter(work_out(new), kind, len(new)), True
        found: NDArray[Any] = results[numbers]
        return found


def table_of(codes: Sequence[bytes]) -> Integers:
    """A row for each field, from each record's codes."""
    return np.frombuffer(b"".join(codes), "<i8").reshape(-1, len(FIELDS)).T.copy()


class Records:
    def __init__(
        self,
        table: Integers,
        held: Holdings,
        traits_at: Callable[[int], Traits],
        sources: Sequence[str],
        blocks: Mapping[int, BlockState],
        unique: Collection[str],
    ) -> None:
        """`blocks` has the state of each key of theirs that is not open. `unique` sources have one record a person."""
        self._table, self.held, self.traits_at, self.blocks, self.unique = table, held, traits_at, blocks, unique
        self.source_names = sorted(set(sources))
        numbers = {name: number for number, name in enumerate(self.source_names)}
        self.sources = np.fromiter(map(numbers.__getitem__, sources), np.int64, len(sources))
        self._columns: dict[str, Column] = {}

    @classmethod
    def of(
        cls, traits: Sequence[Traits], sources: Sequence[str], blocks: Mapping[int, BlockState], unique: Collection[str]
    ) -> Self:
        held = Holdings.of([pack_keys(keys_of(one)) for one in traits])
        return cls(table_of([*map(codes_of, traits)]), held, traits.__getitem__, sources, blocks, unique)

    def __len__(self) -> int:
        return len(self.sources)

    def codes(self, field: str, places: Integers | slice = slice(None)) -> Integers:
        """Of a trait, a part of a place such as "place.zip", or a name's initial such as "first_initial"."""
        name = field.removesuffix("_initial")
        codes: Integers = self._table[_ROWS[name]][places]
        return codes if name == field else codes & TAG

    def column(self, field: str) -> Column:
        if field not in self._columns:
            name, traits_at = field.removesuffix("_initial"), self.traits_at
            value_of, length = attrgetter(name), None if name == field else 1
            self._columns[field] = Column(self.codes(field), lambda place: value_of(traits_at(place))[:length])
        return self._columns[field]

    @cached_property
    def sharing(self) -> Mask:
        """Which hold an identifier that unlike names hold."""
        shared = np.array([key for key, state in self.blocks.items() if state.shared], np.int64)
        found = np.zeros(len(self), bool)
        found[self.held.records[np.isin(self.held.keys, shared)]] = True
        return found
