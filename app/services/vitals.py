"""What an operator watches: lag, open dead letters and the review backlog. Cheap enough to ask for every second."""

import threading
import time
from collections import Counter

from msgspec import Struct

from app.mappers.backend import Backend
from app.mappers.log import Log
from app.pipeline.letter_shelves import count_open
from app.pipeline.review_shelves import places

# Counting reviews reads all their ids, so it may take only this share of the time.
_COUNTING_SHARE = 0.02


class Vitals(Struct):
    # The messages that wait in each topic, first topic first. One message holds a part of a batch.
    lag: dict[str, int]
    dead_letters: int
    # Those that are open, and not put aside.
    reviews: int


def lag_of(log: Log) -> dict[str, int]:
    lag: Counter[str] = Counter()
    for lane in log.backlog():
        lag[lane.topic] += lane.waiting
    return dict(lag)


class Monitor:
    """Keep one for as long as the back end is open: it remembers what is dear to count. Any thread may ask."""

    def __init__(self, backend: Backend) -> None:
        self._log, self._store, self._lock = backend.log, backend.store, threading.Lock()
        self._reviews, self._revision, self._rested_at = 0, 0, 0.0

    def read(self) -> Vitals:
        return Vitals(lag_of(self._log), count_open(self._store), self.reviews())

    def reviews(self) -> int:
        """Only the grouper changes them. While it is busy with a long queue, the count may be some seconds old."""
        with self._lock:
            published = self._store.published_lanes.one(0)
            if published and published.revision != self._revision and time.monotonic() >= self._rested_at:
                started = time.thread_time()
                self._reviews = len(places(self._store, unsure=False))
                self._revision = published.revision
                self._rested_at = time.monotonic() + (time.thread_time() - started) / _COUNTING_SHARE
            return self._reviews
