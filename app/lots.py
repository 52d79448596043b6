"""Takes work a lot at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice


def in_lots[T](items: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    remaining = iter(items)
    while lot := list(islice(remaining, size)):
        yield lot


def by_size[T](items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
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


class Pool[T, R]:
    """Makes one lot of what several threads bring while the last lot is being done. Nobody waits for company."""

    def __init__(self) -> None:
        self._waiting: list[tuple[T, Future[R]]] = []
        self._changed, self._is_busy = threading.Condition(), False

    def share(self, item: T, work: Callable[[list[T]], Sequence[R]]) -> R:
        """Every caller must give the same work, which has a result for each item. Its error reaches the whole lot."""
        own: Future[R] = Future()
        with self._changed:
            self._waiting.append((item, own))
            self._changed.wait_for(lambda: own.done() or not self._is_busy)
            if own.done():
                return own.result()
            lot, self._waiting, self._is_busy = self._waiting, [], True
        try:
            for (_, future), result in [*zip(lot, work([one for one, _ in lot]), strict=True)]:
                future.set_result(result)
        except BaseException as error:
            for _, future in lot:
                future.set_exception(error)
        finally:
            with self._changed:
                self._is_busy = False
                self._changed.notify_all()
        return own.result()
