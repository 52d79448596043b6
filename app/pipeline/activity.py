"""What the pipeline and the services need of app.activity. That is built on them, so it is found by name."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter

# Of the id of a batch of activity.
BATCH_PREFIX = "a-"


class Hooks(Protocol):
    def take_turn(self, backend: Backend, queue: Queue) -> bool:
        """Takes in the oldest facts, where no other process is at it. Returns whether there were any."""

    def replay(self, backend: Backend, letters: Sequence[DeadLetter], correction: dict[str, Any] | None) -> Batch:
        """Of one source's letters."""

    def problems(self, backend: Backend) -> Iterator[str]: ...


def activity() -> Hooks:
    return cast(Hooks, import_module("app.activity.hooks"))
