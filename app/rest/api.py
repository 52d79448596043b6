"""The Falcon application."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import falcon
import falcon.asgi

from app.mappers.backend import Backend
from app.rest import (
    activity,
    changes,
    dead_letters,
    eligibility,
    events,
    exports,
    findings,
    mappings,
    matching,
    metrics,
    openapi,
    practitioners,
    problems,
    records,
    relations,
    screening,
    sources,
    stewards,
    traffic,
    uploads,
)
from app.rest.auditing import Ticker
from app.rest.bodies import Arrival
from app.rest.fhir import routes as fhir
from app.rest.operations import ANYONE, Call, Operation
from app.rest.resources import Bodies, Gate, Health, Resource, bearer
from app.services.audit.trail import Trail


def get_openapi(call: Call) -> dict[str, Any]:
    """This document."""
    return _document()


OPERATIONS = [
    *records.OPERATIONS,
    *practitioners.OPERATIONS,
    *matching.OPERATIONS,
    *eligibility.OPERATIONS,
    *screening.OPERATIONS,
    *changes.OPERATIONS,
    *exports.OPERATIONS,
    *relations.OPERATIONS,
    *stewards.OPERATIONS,
    *sources.OPERATIONS,
    *mappings.OPERATIONS,
    *uploads.OPERATIONS,
    *traffic.OPERATIONS,
    *activity.OPERATIONS,
    *findings.OPERATIONS,
    *dead_letters.OPERATIONS,
    *events.OPERATIONS,
    *metrics.OPERATIONS,
    *fhir.OPERATIONS,
    Operation("GET", "/openapi.json", get_openapi, ANYONE),
]


@cache
def _document() -> dict[str, Any]:
    return openapi.document(OPERATIONS)


class _Headers:
    async def process_request(self, request: falcon.asgi.Request, response: falcon.asgi.Response) -> None:
        response.set_headers({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})


class Api:
    """An ASGI application. `middleware` may have Falcon's process_startup and process_shutdown."""

    def __init__(self, backend: Backend, *middleware: Any) -> None:
        self._backend, self._bodies, health = backend, Bodies(), Health(backend)
        self.trail = Trail(backend.store, metrics.counts().answer)
        own: list[Any] = [_Headers(), Ticker(self.trail)]
        app = self.app = falcon.asgi.App(middleware=[*own, *middleware])
        app.add_error_handler(Exception, problems.handle)
        app.add_error_handler(falcon.HTTPError, problems.handle)
        self.add(OPERATIONS, bearer)
        app.add_route("/healthz", health, suffix="live")
        app.add_route("/readyz", health, suffix="ready")

    def add(self, operations: Sequence[Operation], gate: Gate) -> None:
        by_path = defaultdict(list)
        for operation in operations:
            by_path[operation.path].append(operation)
        for path, some in by_path.items():
            self.app.add_route(path, Resource(self._backend, some, self._bodies, gate, self.trail))

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "http":
            arrival = Arrival(scope, receive)
            await self.app(scope, arrival.receive, send)
            await arrival.discard_rest()
        else:
            await self.app(scope, receive, send)
