"""Adds the console to the Falcon application."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import falcon
from falcon.asgi import Request, Response

from app.console import (
    access,
    activity,
    dead_letters,
    events,
    findings,
    gate,
    live,
    overview,
    practitioner,
    reviews,
    search,
    sign_in,
    sources,
)
from app.console.rendering import url
from app.console.views import Go, View, is_htmx, reply_to
from app.errors import Unavailable
from app.mappers.backend import Backend
from app.rest import problems
from app.rest.api import Api
from app.rest.resources import send

OPERATIONS = [
    *search.OPERATIONS,
    *practitioner.OPERATIONS,
    *reviews.OPERATIONS,
    *findings.OPERATIONS,
    *dead_letters.OPERATIONS,
    *sources.OPERATIONS,
    *activity.OPERATIONS,
    *overview.OPERATIONS,
    *events.OPERATIONS,
    *access.OPERATIONS,
]
_TEMPLATES = {operation.path for operation in (*OPERATIONS, *sign_in.OPERATIONS)}


def build_site(backend: Backend, *middleware: Any) -> Api:
    """The API, with the console beside it."""
    api = Api(backend, _KeepStatic(), *middleware)
    api.add(OPERATIONS, gate.signed_in)
    api.add(sign_in.OPERATIONS, gate.anybody)
    live.Live(backend).add_to(api.app)
    api.app.add_static_route("/static", Path(__file__).with_name("static"))

    async def handle(request: Request, response: Response, error: Exception, params: dict[str, Any]) -> None:
        strayed = not request.uri_template and "text/html" in request.accept
        if request.uri_template in _TEMPLATES or strayed:
            await asyncio.to_thread(_refuse, backend, request, response, error)
        else:
            await problems.handle(request, response, error, params)

    api.app.add_error_handler(Exception, handle)
    api.app.add_error_handler(falcon.HTTPError, handle)
    return api


def _refuse(backend: Backend, request: Request, response: Response, error: Exception) -> None:
    status, detail = problems.explain(request, response, error)
    key = gate.NOBODY
    result: View | Go
    if status == HTTPStatus.UNAUTHORIZED:
        back = request.relative_uri if request.method == "GET" and not is_htmx(request) else ""
        result = Go(url("/sign-in", next=back if back != "/" else ""))
    else:
        with suppress(Unavailable):
            key = gate.whoever(backend.store, request)
        if isinstance(error, falcon.HTTPRouteNotFound):
            detail = "There is no such page"
        result = View("error.html", {"title": HTTPStatus(status).phrase, "detail": detail}, status)
    send(response, reply_to(request, key, result))


class _KeepStatic:
    async def process_response(self, request: Request, response: Response, resource: Any, succeeded: bool) -> None:
        if succeeded and request.path.startswith("/static/") and "v" in request.params:
            response.cache_control = ["public", "max-age=31536000", "immutable"]
