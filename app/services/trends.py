"""What the charts show. Counts over time come from the daily rollups, and counts of practitioners from the index."""

import heapq
import time
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from app.mappers.backend import Backend
from app.mappers.store import ONLY, Store
from app.mappers.stored.batches import Rollup
from app.mappers.stored.groups import Census
from app.pipeline.rollups import rollup_name, shelf_names
from app.records.standardize.states import STATE_NAMES
from app.records.versions import DAY, day_of, now, to_text
from app.search.query import parse

STATES = {code: name.title().replace(" Of ", " of ") for code, name in sorted(STATE_NAMES.items(), key=itemgetter(1))}
_TOP = 10
# The rate is over this many seconds, as records are counted a step at a time.
_RATE_SECONDS = 5
_KEPT_SECONDS = 300


class Count(NamedTuple):
    # A day, an hour or a source.
    name: str
    stored: int
    dead_lettered: int


class Share(NamedTuple):
    # What search takes as its filter.
    id: str
    name: str
    practitioners: int


def daily(store: Store, days: int) -> list[Count]:
    """Up to today, in UTC."""
    return _series(store, [None], days)[0]


def daily_of(store: Store, sources: Sequence[str], days: int) -> dict[str, list[Count]]:
    return dict(zip(sources, _series(store, sources, days), strict=True))


def busiest_sources(store: Store) -> list[Count]:
    """Today and yesterday."""
    today, totals = now() // DAY, dict[str, Count]()
    for rollup in store.rollups.get([*shelf_names(today - 1), *shelf_names(today)]).values():
        for source, (stored, dead) in rollup.parts.items():
            before = totals.get(source, Count(source, 0, 0))
            totals[source] = Count(source, before.stored + stored, before.dead_lettered + dead)
    return heapq.nsmallest(_TOP, totals.values(), key=lambda one: (-one.stored - one.dead_lettered, one.name))


def by_state(backend: Backend) -> list[Share]:
    """By the states of their addresses, as search has it. A facet would give only the most common."""
    found = (
        Share(code, name, backend.index.search(parse("", {"state": code}), 1).total) for code, name in STATES.items()
    )
    return sorted(found, key=lambda one: (-one.practitioners, one.name))


def by_specialty(backend: Backend) -> list[Share]:
    counts = backend.index.search(parse("", {}), 1, 0, ["specialty"]).facets.get("specialty", [])
    return [Share(name, name, count) for name, count in counts[:_TOP]]


def census(store: Store) -> Census:
    return store.census.one(ONLY) or Census()


class Throughput:
    """Records a second, from how the rollups grow between readings. For one thread at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._readings: deque[tuple[float, dict[str, int]]] = deque()
        self._rates: deque[tuple[float, str, float]] = deque()

    def read(self) -> list[tuple[str, float]]:
        """Times and rates, since the readings began or last paused. The first reading gives none."""
        today, clock = now() // DAY, time.monotonic()
        found = self._store.rollups.get([rollup_name(today - 1), rollup_name(today)])
        totals = {name: sum(rollup.totals) for name, rollup in found.items()}
        if self._readings and clock - self._readings[-1][0] > 3 * _RATE_SECONDS:
            self._readings.clear()
            self._rates.clear()
        while len(self._readings) > 1 and clock - self._readings[1][0] >= _RATE_SECONDS:
            self._readings.popleft()
        if self._readings:
            then, before = self._readings[0]
            more = sum(total - before.get(name, 0) for name, total in totals.items())
            self._rates.append((clock, to_text(now()), round(more / (clock - then), 1)))
        self._readings.append((clock, totals))
        while self._rates and clock - self._rates[0][0] > _KEPT_SECONDS:
            self._rates.popleft()
        return [(at, rate) for _, at, rate in self._rates]


def _series(store: Store, sources: Sequence[str | None], days: int) -> list[list[Count]]:
    today, nothing = now() // DAY, Rollup()
    dates = {day: day_of(day * DAY) for day in range(today - days + 1, today + 1)}
    found = store.rollups.get([rollup_name(day, source) for source in sources for day in dates])
    return [
        [Count(date, *found.get(rollup_name(day, source), nothing).totals) for day, date in dates.items()]
        for source in sources
    ]
