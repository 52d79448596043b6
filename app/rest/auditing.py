"""What the audit trail and the metrics make of a request. Every operation passes through here, the console's too."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from falcon.asgi import Request

from app.errors import MasterfileError, Unavailable
from app.mappers.stored.access import ApiKey
from app.rest import problems
from app.rest.fhir.messages import is_fhir
from app.rest.metrics import counts
from app.rest.operations import Download, Operation, Reply
from app.services.audit.envelope import Outcome
from app.services.audit.trail import Trail
from app.services.audit.visits import current

# An operation that is in none of these is audited in full: a GET before it is answered, and any other also before it
# is begun. These change nothing, though they are not GETs.
_READING = {"match_record", "fhir_match", "fhir_search_by_form", "screen_roster", "preview_file", "check_eligibility"}
_READING |= {"ask_what_if"}
# The events of these are in the very write that makes their batch or answers durable: see Trail.
_PUSHING, _ANSWERING = {"push_records", "delete_record"}, {"get_eligibility", "ask_eligibility"}
# These are polled, and say nothing of anybody. Only their refusals are recorded.
_IMPERSONAL = {"get_metrics", "get_openapi"}
_OF_THE_TRAIL = {"list_events", "show_events"}
# Of a query's parameters, only these are ids.
_NAMING = {"record", "practitioner"}
log = logging.getLogger(__name__)


class Watch:
    """One request."""

    def __init__(
        self, trail: Trail, operation: Operation, request: Request, path: Mapping[str, str], is_console: bool
    ) -> None:
        self._trail, self._operation, self._started = trail, operation, time.monotonic()
        action = self._action = operation.handler.__name__
        visit = self._visit = trail.visit(
            "console" if is_console else "fhir" if is_fhir(operation.path) else "api", action
        )
        visit.address = (request.scope.get("client") or [None])[0]
        visit.parameters = {name: request.params[name] for name in request.params.keys() & _NAMING} | dict(path)
        visit.rides, visit.blind = action in _PUSHING, action in _OF_THE_TRAIL
        # What comes back from a file that was sent is about those in the file.
        visit.everyone = bool(operation.downloads) and not operation.takes_file

    def identify(self, key: ApiKey) -> None:
        if key.name:
            self._visit.actor, self._visit.role = key.name, key.role

    def run(self, answer: Callable[[], Reply | Download]) -> Reply | Download:
        """Blocks. Gives the answer only once its event is durable."""
        visit, action = self._visit, self._action
        if visit.actor and self._operation.method != "GET" and action not in _READING | _PUSHING | _ANSWERING:
            visit.begin()
        # The thread has a context of its own for this request.
        current.set(visit)
        made = answer()
        if isinstance(made, Download):
            visit.show(b"", self._operation.status)
            return made if visit.everyone else replace(made, chunks=visit.showing(made.chunks))
        if made.status >= 400:
            self._record_failure(made.status)
        elif visit.actor and not visit.recorded and action not in _ANSWERING | _IMPERSONAL:
            visit.show(made.body, made.status)
        return made

    def fail(self, error: Exception) -> None:
        """Blocks. A refusal stands whether or not it can be recorded."""
        # Trying a store that is away again would only keep the client waiting.
        if not isinstance(error, Unavailable):
            try:
                self._record_failure(problems.status_of(error))
            except Unavailable as outage:
                log.warning("A refusal of %s could not be recorded: %s", self._action, outage)

    def count(self, status: int) -> None:
        counts().request(self._action, status, time.monotonic() - self._started)

    def _record_failure(self, status: int) -> None:
        outcome: Outcome = "refused" if status in (401, 403, 429) else "invalid" if status < 500 else "failed"
        if self._visit.actor:
            self._visit.fail(outcome, status)
        else:
            self._trail.refuse_stranger(self._visit, outcome, status, self._operation.path.startswith("/sign-in"))


class Ticker:
    """Middleware that does the trail's chores while a server runs, so that no request waits for them."""

    def __init__(self, trail: Trail) -> None:
        self._trail, self._stopping = trail, threading.Event()

    async def process_startup(self, scope: Any, event: Any) -> None:
        threading.Thread(target=self._tick, daemon=True).start()

    async def process_shutdown(self, scope: Any, event: Any) -> None:
        self._stopping.set()
        with suppress(Unavailable):
            await asyncio.to_thread(self._trail.end_minute)

    def _tick(self) -> None:
        while not self._stopping.wait(1):
            # Requests meet the same trouble, and say so.
            with suppress(MasterfileError):
                self._trail.tick()
