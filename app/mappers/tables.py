"""Translates objects to rows and back. Methods that make a Write change nothing until it is written or committed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import attrgetter, itemgetter
from typing import Any
from zlib import crc32

import msgspec

from app.mappers.rows import Rows, Spec, Write

_encoder = msgspec.json.Encoder()
_ref_of = itemgetter(slice(3, None))


def _encode(value: object) -> str:
    return _encoder.encode(value).decode()


def _refs_in(sets: Mapping[Any, list[str]]) -> dict[Any, list[str]]:
    return {key: [*map(_ref_of, items)] for key, items in sets.items()}


class Table[K: (int, str), V]:
    """One value for each key."""

    def __init__(self, rows: Rows, spec: Spec, value_type: type[V]) -> None:
        self._rows, self._spec = rows, spec
        self._decode = msgspec.json.Decoder(value_type).decode

    def get(self, keys: Collection[K]) -> dict[K, V]:
        return {key: self._decode(value) for key, value in self._rows.read(self._spec, keys)}

    def one(self, key: K) -> V | None:
        return self.get([key]).get(key)

    def scan(self, after: K | None = None) -> Iterator[tuple[K, V]]:
        return ((key, self._decode(value)) for key, value in self._rows.scan(self._spec, after))

    def claim(self, key: K, value: V) -> V:
        return self._decode(self._rows.claim(self._spec, key, _encode(value)))

    def changes(self, values: Mapping[K, V], deleted: Iterable[K] = ()) -> Write:
        columns: list[Iterable[Any]] = [values, map(bytes.decode, map(_encoder.encode, values.values()))]
        if self._spec.shape == "fenced":
            columns.append(map(attrgetter("revision"), values.values()))
        return Write(self._spec.name, [*zip(*columns, strict=True)], [(key,) for key in deleted])


class ListTable[K: (int, str), V]:
    """Values in the order of their items, for each key."""

    def __init__(self, rows: Rows, spec: Spec, value_type: type[V]) -> None:
        self._rows, self._spec = rows, spec
        self._decode = msgspec.json.Decoder(value_type).decode

    def get(self, keys: Collection[K]) -> dict[K, list[V]]:
        found: dict[K, list[V]] = {}
        for key, _, value in self._rows.read(self._spec, keys):
            found.setdefault(key, []).append(self._decode(value))
        return found

    def changes(self, values: Iterable[tuple[K, str, V]]) -> Write:
        return Write(self._spec.name, [(key, item, _encode(value)) for key, item, value in values])


class RefTable[K: (int, str)]:
    """A set of records for each key, in an order that is fixed but unrelated to their names.

    So the first few of a large set are a fair sample, which seldom changes as the set grows.
    """

    def __init__(self, rows: Rows, spec: Spec) -> None:
        self._rows, self._spec = rows, spec

    def get(self, keys: Collection[K], limit: int | None = None) -> dict[K, list[str]]:
        return _refs_in(self._rows.read_sets(self._spec, keys, limit))

    def scan(self) -> Iterator[tuple[K, str]]:
        return ((key, _ref_of(item)) for key, item in self._rows.scan(self._spec))

    def changes(self, added: Mapping[str, Iterable[K]], removed: Mapping[str, Iterable[K]]) -> Write:
        """Both give keys by ref."""
        return Write(self._spec.name, self._as_rows(added), self._as_rows(removed))

    def _as_rows(self, keys_by_ref: Mapping[str, Iterable[K]]) -> list[tuple[K, str]]:
        items = ((f"{crc32(ref.encode()) & 0xFFF:03x}{ref}", keys) for ref, keys in keys_by_ref.items())
        return [(key, item) for item, keys in items for key in keys]
