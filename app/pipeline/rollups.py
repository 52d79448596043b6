"""Sums the hourly windows into days: for each source, each shelf of sources, and all of them.

Each level holds the totals of the one below, and they only grow, so a window may be given any number of times.
"""

from collections.abc import Collection
from zlib import crc32

from app.mappers.rows import Write
from app.mappers.store import Store
from app.mappers.stored.batches import Rollup, Window

# So that no row that is rewritten at each step grows long.
_SHELVES = 32


def rollup_name(day: int, source: str | None = None) -> str:
    """Days are since 1970, in UTC."""
    return f"{day}/source/{source}" if source else str(day)


def shelf_names(day: int) -> list[str]:
    return [_shelf_name(day, shelf) for shelf in range(_SHELVES)]


def rollup_changes(store: Store, windows: Collection[Window]) -> Write:
    paths = [_path(window) for window in windows]
    rollups = store.rollups.get({name for path in paths for name, _ in path})
    for window, path in zip(windows, paths, strict=True):
        totals = window.stored, window.dead_lettered
        for name, part in path:
            rollup = rollups.setdefault(name, Rollup())
            rollup.parts[part] = max(totals, rollup.parts.get(part, totals))
            totals = rollup.totals
    return store.rollups.changes(rollups)


def _path(window: Window) -> list[tuple[str, str]]:
    """The rollups that it counts in, each with the part that it counts under."""
    (day, hour), shelf = divmod(window.hour, 24), crc32(window.source.encode()) % _SHELVES
    return [
        (rollup_name(day, window.source), str(hour)),
        (_shelf_name(day, shelf), window.source),
        (rollup_name(day), str(shelf)),
    ]


def _shelf_name(day: int, shelf: int) -> str:
    return f"{day}/shelf/{shelf}"
