"""The overview's WebSocket. Each message is {"chart": NAME, "data": ...}, with null for data that cannot be had now."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

import falcon
from falcon.asgi import App, Request, WebSocket
from msgspec import json

from app.console import gate
from app.console.overview import RANGES, Range
from app.errors import BadInput, Unavailable
from app.mappers.backend import Backend
from app.pipeline.failures import describe_fault
from app.pipeline.letter_shelves import count_open
from app.rest.operations import STEWARDS, Forbidden
from app.rest.resources import read_parameters
from app.services import trends, vitals

PATH = "/overview/live"
# In each process.
MAX_SOCKETS = 100
# Close codes. The page tries again after the first two.
GOING_AWAY, BUSY, SIGNED_OUT, REFUSED = 1001, 4503, 4401, 4403
_CHECK_SECONDS = 2
log = logging.getLogger(__name__)


class Chart:
    """However many ask, it is worked out at most once in its period, and not at all while nobody does."""

    def __init__(self, name: str, seconds: float, read: Callable[[], object]) -> None:
        self._name, self._seconds, self._read = name, seconds, read
        self._work: asyncio.Future[str] | None = None
        self._due = 0.0

    async def send_to(self, socket: WebSocket) -> None:
        """At once, and then whenever it changes."""
        sent = ""
        while True:
            if self._work is None or (self._work.done() and time.monotonic() >= self._due):
                self._work = asyncio.ensure_future(asyncio.to_thread(self._message))
            if (message := await asyncio.shield(self._work)) != sent:
                await socket.send_text(sent := message)
            await asyncio.sleep(max(self._due - time.monotonic(), 0.01))

    def _message(self) -> str:
        data = None
        try:
            data = self._read()
        except Unavailable as outage:
            log.warning("%s", outage)
        except Exception as error:
            log.error("The chart %s: %s", self._name, describe_fault(error))
        self._due = time.monotonic() + (5 if data is None else self._seconds)
        return json.encode({"chart": self._name, "data": data}).decode()


class Live:
    def __init__(self, backend: Backend) -> None:
        store = self._store = backend.store
        self._sockets, self._stopping = 0, False
        self._charts = [
            Chart("census", 2, partial(trends.census, store)),
            Chart("throughput", 1, trends.Throughput(store).read),
            Chart("lag", 2, partial(vitals.lag_of, backend.log)),
            Chart("dead_letters", 2, partial(count_open, store)),
            Chart("reviews", 2, vitals.Monitor(backend).reviews),
            Chart("sources", 5, partial(trends.busiest_sources, store)),
            Chart("states", 20, partial(trends.by_state, backend)),
            Chart("specialties", 20, partial(trends.by_specialty, backend)),
        ]
        self._daily = {days: Chart("daily", 5, partial(trends.daily, store, days)) for days in RANGES}

    def add_to(self, app: App[Any, Any]) -> None:
        app.add_route(PATH, self)
        app.add_middleware(self)

    async def process_startup(self, scope: Any, event: Any) -> None:
        """The server waits for every connection to end before it tells the application that it is stopping."""
        if threading.current_thread() is threading.main_thread():
            earlier = signal.getsignal(signal.SIGTERM)

            def stop(number: int, frame: FrameType | None) -> None:
                self._stopping = True
                if callable(earlier):
                    earlier(number, frame)

            if callable(earlier):
                signal.signal(signal.SIGTERM, stop)

    async def on_websocket(self, request: Request, socket: WebSocket) -> None:
        """A browser hides why a handshake failed, so a refusal is a close code, with nothing sent before it."""
        with suppress(falcon.WebSocketDisconnected):
            code = await asyncio.to_thread(self._refusal, request)
            await socket.accept()
            if not code and self._sockets < MAX_SOCKETS:
                self._sockets += 1
                try:
                    code = await self._serve(request, socket)
                finally:
                    self._sockets -= 1
            await socket.close(code or BUSY)

    async def _serve(self, request: Request, socket: WebSocket) -> int:
        charts = [*self._charts, self._daily[_days(request)]]
        watch = asyncio.create_task(self._until_refused(request))
        # The page sends nothing, so anything that it does ends the connection.
        tasks = [watch, *map(asyncio.create_task, (socket.receive_text(), *(one.send_to(socket) for one in charts)))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return watch.result() if watch in done else GOING_AWAY
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _until_refused(self, request: Request) -> int:
        while True:
            for _ in range(4 * _CHECK_SECONDS):
                if self._stopping:
                    return GOING_AWAY
                await asyncio.sleep(0.25)
            if code := await asyncio.to_thread(self._refusal, request):
                return code

    def _refusal(self, request: Request) -> int | None:
        try:
            role = gate.signed_in(self._store, request).role
            _days(request)
        except falcon.HTTPUnauthorized:
            return SIGNED_OUT
        except Forbidden, BadInput:
            return REFUSED
        except Unavailable:
            return BUSY
        return None if role in STEWARDS else REFUSED


def _days(request: Request) -> int:
    days: int = read_parameters(Range, request.params).model_dump()["days"]
    return days
