"""Takes a long sequence a lot at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def in_lots(items: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    remaining = iter(items)
    while lot := list(islice(remaining, size)):
        yield lot
