"""Takes a long sequence a lot at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_lots(items: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    remaining = iter(items)
    while lot := list(islice(remaining, size)):
        yield lot


def by_size(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Each lot ends with the item that takes it to the limit."""
    lot: list[T] = []
    size = 0
    for item in items:
        lot.append(item)
        size += size_of(item)
        if size >= limit:
            yield lot
            lot, size = [], 0
    if lot:
        yield lot
