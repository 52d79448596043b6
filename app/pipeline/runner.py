"""Runs the stages on a Queue. Any number of processes may have a runner; each topic has one of them at a time."""

import ctypes
import gc
import math
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.mappers.backend import Backend
from app.mappers.log import TOPICS, Message, Queue, Topic, Work
from app.pipeline.failures import outlast
from app.pipeline.group import Grouper
from app.pipeline.ingest import ingest
from app.pipeline.letters import decode_all
from app.pipeline.link import link
from app.pipeline.messages import Grouped, Parcel, Stored, encode
from app.pipeline.publish import publish
from app.pipeline.traffic import observe
from app.records.versions import now

# Larger turns spread the cost of a commit; smaller ones use less memory, and keep a single record waiting less.
TURN_RECORDS = 8000
# So turns are short until nothing urgent has come for a while.
_SHORT_TURN_RECORDS, _CALM_MICROSECONDS = 1500, 15_000_000
IDLE_SECONDS = 0.01
_LARGE_TURN_BYTES = 16 * 1024
# Only the GNU C library has it, and it is the one that holds on to freed memory.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


class Runner:
    def __init__(self, backend: Backend, queue: Queue) -> None:
        self._backend, self._queue = backend, queue
        self._grouper = Grouper(backend)
        # The one that it has not worked on for longest comes first.
        self._order = list(TOPICS)
        self._hurried: set[Topic] = set()

    def take_turn(self) -> bool:
        """Does one stage's work, where no other process is at it. Returns whether there was any.

        Urgent work comes first, but only once in each stage between two turns at the oldest, which so cannot starve.
        """
        waiting = self._queue.waiting()
        urgent = [(topic, True) for topic, is_urgent in waiting.items() if is_urgent and topic not in self._hurried]
        for topic, hurry in urgent + [(topic, False) for topic in self._order if topic in waiting]:
            with self._queue.turn(topic, wait=False) as ours:
                if ours and self._work_on(topic, hurry):
                    self._note(topic, hurry)
                    return True
        self._hurried.clear()
        return False

    def work_until(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if not outlast(self.take_turn, math.inf, stop.is_set):
                stop.wait(IDLE_SECONDS)

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Finishes whatever has been begun, by living processes or dead ones, and lets none begin more."""
        with ExitStack() as turns:
            for topic in TOPICS:
                turns.enter_context(self._queue.turn(topic, wait=True))
                while self._work_on(topic) and topic != "records":
                    pass
            yield

    def _note(self, topic: Topic, hurried: bool) -> None:
        if hurried:
            self._hurried.add(topic)
        else:
            self._hurried.clear()
            self._order.sort(key=topic.__eq__)

    def _work_on(self, topic: Topic, hurry: bool = False) -> bool:
        is_calm = now() - self._queue.last_urgent() > _CALM_MICROSECONDS
        size = TURN_RECORDS if is_calm else min(_SHORT_TURN_RECORDS, TURN_RECORDS)
        # The grouper's steps are published in their order.
        work = self._queue.peek(topic, size, urgent=hurry and topic != "grouped")
        if work.bodies:
            self._queue.finish(work, *self._run(work, hurry))
        if _malloc_trim and sum(map(len, work.bodies)) > _LARGE_TURN_BYTES:
            # Each stage leaves gaps in the heap that the next cannot use, and they would add up.
            _malloc_trim(0)
        return bool(work.bodies)

    def _run(self, work: Work, hurry: bool) -> tuple[Message | None, int]:
        backend = self._backend
        if work.topic == "records":
            stored, revision = ingest(backend, 0, decode_all(backend, work.bodies, Parcel), work.passed_on)
            observe(backend.store, stored.observations)
            size = sum(map(len, (stored.relink, stored.refresh, stored.regroup)))
            # What it carries of an interrupted step must keep its place.
            return Message(0, encode(stored), size, hurry and len(stored.parts) <= len(work.bodies)), revision
        if work.topic == "stored":
            linked = link(backend, decode_all(backend, work.bodies, Stored))
            grouped = self._grouper.step([linked], work.passed_on)
            return Message(0, encode(grouped), len(grouped.ids), hurry), grouped.revision
        publish(backend, decode_all(backend, work.bodies, Grouped))
        return None, 0


def collect_garbage_rarely() -> None:
    """The stages make millions of objects and few cycles. At Python's usual pace, looking takes a third of the time."""
    gc.freeze()
    gc.set_threshold(1_000_000, 5, 20)


def start_worker(data: Path) -> subprocess.Popen[bytes]:
    """Starts `masterfile worker` on a data folder. It ends when its input is closed, as when this process dies."""
    # -P keeps a folder named "app" in the working folder from standing in for this package.
    command = [sys.executable, "-P", "-m", "app", "worker", "--until-input-ends"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"MASTERFILE_DATA": str(data)})
