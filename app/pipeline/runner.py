"""Runs the stages one after another on a Queue. Any number of processes may have a runner; they take turns."""

import gc
import math
import threading

from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.matching.model import built_in
from app.pipeline.failures import outlast
from app.pipeline.group import Grouper
from app.pipeline.ingest import ingest
from app.pipeline.link import link
from app.pipeline.messages import Parcel, decode
from app.pipeline.publish import publish

# Larger turns spread the cost of a commit; smaller ones use less memory, and keep a single record waiting less.
TURN_RECORDS = 10_000
_IDLE_SECONDS = 0.02


class Runner:
    def __init__(self, backend: Backend, queue: Queue) -> None:
        self._backend, self._queue = backend, queue
        self._grouper = Grouper(backend.store, built_in())

    def take_turn(self) -> bool:
        """Takes the oldest messages through every stage. Returns whether there were any."""
        store = self._backend.store
        with self._queue.turn():
            bodies, position = self._queue.peek(TURN_RECORDS)
            if not bodies:
                return False
            # A turn makes millions of objects and no cycles, so looking for cycles meanwhile only costs time.
            gc.disable()
            try:
                stored, _ = ingest(store, 0, [decode(body, Parcel) for body in bodies])
                grouped, _ = self._grouper.step([link(store, built_in(), stored)])
                publish(store, self._backend.index, [grouped])
            finally:
                gc.enable()
            self._queue.acknowledge(position)
        return True

    def work_until(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if not outlast(lambda: not self._queue.is_drained() and self.take_turn(), math.inf, stop.is_set):
                stop.wait(_IDLE_SECONDS)
