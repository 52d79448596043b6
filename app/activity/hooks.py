"""What workers, dead letters and `verify` ask of this package. See app/pipeline/activity.py.

DuckDB is imported only once there is activity, so a masterfile without any does not pay for it.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from app.activity.model import MEASURES, manifest_of
from app.errors import MasterfileError, Superseded, Unavailable
from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter
from app.pipeline.failures import describe_fault
from app.records.versions import now

_TURN_FACTS = 100_000
_IDLE_SECONDS, _CHORE_SECONDS = 0.1, 10
log = logging.getLogger(__name__)


def take_turn(backend: Backend, queue: Queue) -> bool:
    if not queue.peek("activity", 1).bodies:
        return False
    from app.activity.stage import take_in

    with queue.turn("activity", wait=False) as ours:
        if ours and (work := queue.peek("activity", _TURN_FACTS)).bodies:
            take_in(backend, work.bodies)
            queue.finish(work)
        return ours


def replay(backend: Backend, letters: Sequence[DeadLetter], correction: dict[str, Any] | None) -> Batch:
    from app.activity import intake

    return intake.replay(backend, letters, correction)


def work_until(backend: Backend, stop: threading.Event) -> None:
    """In a thread of its own, so that records never wait behind activity, nor for its files' store."""
    queue, due = backend.log if isinstance(backend.log, Queue) else None, 0.0
    while not stop.is_set():
        try:
            if queue and take_turn(backend, queue):
                continue
            if (began := time.monotonic()) > due:
                do_chores(backend)
                # While practitioners are being loaded, tying must leave most of the time to that.
                due = began + max(_CHORE_SECONDS, 5 * (time.monotonic() - began))
            stop.wait(_IDLE_SECONDS if queue else _CHORE_SECONDS)
        except Superseded:
            stop.wait(_IDLE_SECONDS)
        except Exception as error:
            log.warning(
                "Activity is held up: %s", error if isinstance(error, MasterfileError) else describe_fault(error)
            )
            stop.wait(_CHORE_SECONDS)


def do_chores(backend: Backend) -> None:
    """Ties parties before a report has to, and removes files that have been replaced."""
    if not (manifest := manifest_of(backend.store)).folder:
        return
    from app.activity import stage, ties

    ties.current_ties(backend, manifest)
    if 0 < manifest.sweep_at < now():
        stage.step(backend, lambda *_: {})


def problems(backend: Backend) -> Iterator[str]:
    """Every file is there, and every rollup adds up to its facts."""
    if not (manifest := manifest_of(backend.store)).folder:
        return
    from app.activity import lake, segments

    sums = ", ".join(f"sum({name})" for name in MEASURES)
    try:
        with lake.open_lake(backend.settings, manifest) as opened:
            for files in manifest.names.values():
                opened.rows(f"SELECT count(*) FROM {opened.scan(files)}")
            for one in manifest.segments:
                files = [file for file in segments.files_of(one) if not file.endswith("-blocks")]
                found = [opened.rows(f"SELECT count(*), {sums} FROM {opened.scan([file])}")[0] for file in files]
                if found[0][0] != one.rows or len({row[1:] for row in found}) > 1:
                    yield f"Activity: the files of {one.name} do not add up to each other"
    except Unavailable as error:
        yield f"Activity: {error}"
