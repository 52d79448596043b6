"""Waiting for the pipeline. Where the back end has no workers of its own, whoever waits does the work."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from msgspec import Struct, structs

from app.errors import NotFound, Unavailable
from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.mappers.store import Store, part_name
from app.mappers.stored.batches import Batch, Tally
from app.pipeline.activity import BATCH_PREFIX, activity
from app.pipeline.failures import outlast
from app.pipeline.intake import new_batch
from app.pipeline.prompts import prompt
from app.records.versions import to_text
from app.services.status import stuck_lanes

_PAUSE_SECONDS = 0.01
_CLUSTER_PAUSE_SECONDS = 0.1
_HINT_SECONDS = 15
_PATIENCE_SECONDS = 120
log = logging.getLogger(__name__)


class BatchStatus(Struct):
    """accepted = done + dead_lettered + pending, and done = new + changed + unchanged."""

    id: str
    source: str
    accepted_at: str
    accepted: int
    done: int
    dead_lettered: int
    pending: int
    new: int
    changed: int
    unchanged: int
    # Kept as versions, but behind ones with later dates.
    older: int
    # Records that share their id and date with a differing one in this batch. Only one of them can be current.
    conflicting: int


class LoadStatus(Struct):
    """Of the batches of a load, one for each table, once they are searchable."""

    source: str
    batches: list[str] = []
    accepted: int = 0
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    dead_lettered: int = 0
    older: int = 0
    conflicting: int = 0
    # Of the dead letters, those held because the feed has drifted.
    held: int = 0
    # Current records that a snapshot lacked.
    retired: int = 0
    # Rows that an interrupted load of the same file had stored, which are not counted again.
    resumed_after: int = 0

    def add(self, other: BatchStatus | LoadStatus) -> None:
        self.batches += other.batches if isinstance(other, LoadStatus) else [other.id]
        for name in {*self.__struct_fields__} & {*other.__struct_fields__} - {"source", "batches"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))


def find_batch(store: Store, batch_id: str) -> Batch:
    batch = store.batches.one(batch_id)
    if batch is None:
        raise NotFound("There is no such batch")
    return batch


def tally_of(store: Store, batch: Batch) -> Tally:
    """Of the parts that have become searchable."""
    finished = store.searchable([part_name(batch.id, part) for part in range(batch.parts)])
    return Tally(*map(sum, zip(*map(structs.astuple, store.tallies.get(finished).values()), strict=True)))


def status_of(store: Store, batch: Batch) -> BatchStatus:
    tally = tally_of(store, batch)
    done, dead = tally.new + tally.changed + tally.unchanged, tally.dead_lettered + batch.unreadable
    return BatchStatus(
        batch.id,
        batch.source,
        to_text(batch.accepted_at),
        batch.accepted,
        done,
        dead,
        batch.accepted - done - dead,
        tally.new,
        tally.changed,
        tally.unchanged,
        tally.older,
        tally.conflicting,
    )


class Waiter:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._runner = backend, None
        if isinstance(backend.log, Queue):
            # Imported here, as reading a batch's status must not pay for loading the stages.
            from app.pipeline.runner import Runner

            self._runner = Runner(backend, backend.log)

    def until_searchable(self, batch: Batch, parts: range | None = None, deadline: float = math.inf) -> None:
        """Raises Unavailable at the deadline, which is by the monotonic clock."""
        self._until({part_name(batch.id, part) for part in (range(batch.parts) if parts is None else parts)}, deadline)

    def until_now(self) -> None:
        """Waits for all that is in the log, by sending something through each lane behind it."""
        batch = new_batch("", "waiting")
        for _ in range(self._backend.log.lanes):
            prompt(self._backend, batch, [])
        self.until_searchable(batch)

    def until_caught_up(self) -> list[Batch]:
        """Waits for every batch accepted so far, and returns them. A part that the log has lost is not waited for."""
        batches = [batch for _, batch in self._backend.store.batches.scan()]
        parts = {part_name(batch.id, part) for batch in batches for part in range(batch.parts)}
        self._until(parts, math.inf, self._backend.log.is_drained)
        return batches

    def _until(self, parts: set[str], deadline: float, is_hopeless: Callable[[], bool] = bool) -> None:
        def done() -> bool:
            hopeless = is_hopeless()
            parts.difference_update(self._backend.store.searchable(parts))
            return hopeless or not parts

        hint_at = time.monotonic() + _HINT_SECONDS
        while not outlast(done, _PATIENCE_SECONDS):
            if time.monotonic() > deadline:
                raise Unavailable("The workers have not yet caught up with an earlier change")
            if self._runner is None:
                time.sleep(_CLUSTER_PAUSE_SECONDS)
                if time.monotonic() > hint_at:
                    hint_at = math.inf
                    if stuck_lanes(self._backend.log, 10):
                        log.warning("The workers are making no progress. Is `masterfile worker` running?")
            elif not (self._runner.take_turn() or self._took_activity(parts)):
                time.sleep(_PAUSE_SECONDS)

    def _took_activity(self, parts: set[str]) -> bool:
        queue, is_awaited = self._backend.log, any(part.startswith(BATCH_PREFIX) for part in parts)
        return is_awaited and isinstance(queue, Queue) and activity().take_turn(self._backend, queue)

    @contextmanager
    def at_rest(self) -> Iterator[bool]:
        """Where the back end allows, no stage runs until the block ends. Gives whether it does."""
        with self._runner.at_rest() if self._runner else nullcontext():
            yield self._runner is not None

    @contextmanager
    def helped(self) -> Iterator[None]:
        """For a long wait: where this process does the work, a second one shares it."""
        from app.pipeline.runner import start_worker

        with start_worker(self._backend.settings.data) if self._runner else nullcontext():
            yield
