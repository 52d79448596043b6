"""Gathers an agent's messages into lots.

Much of a step's cost is the same whatever its size. So a lot takes all that came while the last was being done, and
lots keep a pace: after a quiet spell one is ready almost at once, and under a steady stream they are few and large.
Faust's own `take` stops reading while a lot is in hand, so its lots do not grow with a backlog.
"""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress

# For the messages that were sent together.
_GATHER_SECONDS = 0.02
# From the start of one lot to the start of the next, unless that is full: so long for each of its items, up to a limit.
_PACE_SECONDS = 0.05
_SLOWEST_PACE_SECONDS = 0.7


class Gatherer[T]:
    """A lot ends with the item that takes it to the limit. At most two are held: one in hand, and the next."""

    def __init__(self, size_of: Callable[[T], int], limit: int) -> None:
        self._size_of, self._limit = size_of, limit
        self._lot: list[T] = []
        self._begun, self._full, self._taken = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def feed(self, items: AsyncIterable[T], handle: Callable[[list[T]], Awaitable[None]]) -> None:
        """Until the items end and all have been handled, or either fails."""
        reader = asyncio.create_task(self._read(items))
        clock, due = asyncio.get_running_loop().time, 0.0
        try:
            while self._lot or not reader.done():
                await self._begun.wait()
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(max(due, clock() + _GATHER_SECONDS)):
                        await self._full.wait()
                lot, self._lot = self._lot, []
                due = clock() + min(len(lot) * _PACE_SECONDS, _SLOWEST_PACE_SECONDS)
                self._begun.clear()
                self._full.clear()
                self._taken.set()
                if lot:
                    await handle(lot)
            await reader
        finally:
            reader.cancel()

    async def _read(self, items: AsyncIterable[T]) -> None:
        size = 0
        try:
            async for item in items:
                size = (size if self._lot else 0) + self._size_of(item)
                self._lot.append(item)
                self._begun.set()
                if size >= self._limit:
                    self._full.set()
                    self._taken.clear()
                    await self._taken.wait()
        finally:
            self._begun.set()
            self._full.set()
