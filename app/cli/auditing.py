"""Audits every command that opens the masterfile. What it prints is held back until the trail has an event for it."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from app.cli.common import caller
from app.errors import BadInput, Conflict, MasterfileError, NotFound, Unavailable
from app.mappers.backend import Backend
from app.services.audit.trail import Trail
from app.services.audit.visits import Visit, current

# A command that is in none of these also has an event before it begins, as it may change something or, as an
# export does, give out what is not held back.
_READING = {
    *("search", "show", "versions", "history", "changes", "related", "explain", "match", "findings", "where"),
    *("eligibility", "answers", "screen", "verify", "events", "events sql"),
    *("activity report", "activity leads", "activity spend"),
    # There may be no store yet.
    "init",
}
_READING_WORDS = ("list", "show", "status")
# They say nothing of anybody, and must work while the store is away.
UNAUDITED = {"worker", "status"}
_HELD_BYTES = 1 << 20


class Held(io.BufferedIOBase):
    """Stands in for standard output's buffer."""

    def __init__(self, visit: Visit, real: Any) -> None:
        self._visit, self._real, self._held = visit, real, bytearray()

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._real.isatty())

    def write(self, output: Any) -> int:
        self._held += output
        if len(self._held) > _HELD_BYTES:
            # At the end of a line, so that no id is cut in two.
            self.release(self._held.rfind(b"\n") + 1)
        return len(output)

    def release(self, length: int | None = None) -> None:
        if output := bytes(self._held[:length]):
            del self._held[:length]
            self._visit.show(output)
            self._real.write(output)
            self._real.flush()


@contextmanager
def audited(backend: Backend, context: click.Context, action: str) -> Iterator[None]:
    visit = Trail(backend.store).visit("cli", action)
    visit.actor, visit.parameters = caller(), context.params
    visit.everyone, visit.blind, visit.rides = action == "export", action.startswith("events"), action == "follow start"
    if action not in _READING and not action.endswith(_READING_WORDS):
        visit.begin()
    real, held, token = sys.stdout, Held(visit, sys.stdout.buffer), current.set(visit)
    if not visit.everyone:
        sys.stdout = io.TextIOWrapper(held, real.encoding, real.errors, write_through=True)
    try:
        yield
    except BaseException as error:
        _end_badly(visit, held, error)
        raise
    else:
        held.release()
        visit.show(b"")
    finally:
        sys.stdout = real
        current.reset(token)


def _end_badly(visit: Visit, held: Held, error: BaseException) -> None:
    """The command's own error is the one to report."""
    with suppress(MasterfileError, BrokenPipeError):
        held.release()
        # A reader that has had enough is no failure, and a store that is away would only keep the user waiting.
        if not isinstance(error, Unavailable | BrokenPipeError):
            is_invalid = isinstance(error, BadInput | NotFound | Conflict | click.UsageError)
            visit.fail("invalid" if is_invalid else "failed", None)
