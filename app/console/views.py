"""A console route is an operation whose handler gives a View or a Go. This turns those into HTTP.

Pages are GETs. Whatever changes something is a POST that htmx sends, with the session's token in a header.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any
from urllib.parse import quote

import falcon
from falcon.asgi import Request
from falcon.uri import parse_query_string
from pydantic import BaseModel

from app.console import gate
from app.console.rendering import render
from app.mappers.stored.access import ApiKey, Role
from app.rest.operations import STEWARDS, Call, Model, Operation, Reply
from app.rest.resources import read_parameters

HTML = "text/html; charset=utf-8"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
# Carries a message to the next page, whose script shows it as text and removes it.
_NOTICE = "masterfile_notice"


@dataclass(frozen=True)
class View:
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Go:
    location: str
    # Shown on the next page. It must hold no record's contents, as it travels in a cookie.
    notice: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


Handler = Callable[[Call], View | Go | Reply]


def page(path: str, handler: Handler, roles: tuple[Role, ...], query: type[BaseModel] = Model) -> Operation:
    return Operation("GET", path, _answering(handler, None), roles, query)


def action(path: str, handler: Handler, roles: tuple[Role, ...], form: type[BaseModel] = Model) -> Operation:
    """The handler has the form as `call.body`. A blank field is as if it were not sent."""
    return Operation("POST", path, _answering(handler, form), roles, uploads={falcon.MEDIA_URLENCODED: form})


def upload(path: str, handler: Handler, roles: tuple[Role, ...], query: type[BaseModel] = Model) -> Operation:
    """The body is the file itself."""
    return Operation("POST", path, _answering(handler, None), roles, query, takes_file=True)


def reply_to(request: Request, key: ApiKey, result: View | Go | Reply) -> Reply:
    if isinstance(result, Reply):
        return result
    if isinstance(result, Go):
        headers = {**_HEADERS, **result.headers}
        if result.notice:
            headers["Set-Cookie"] = f"{_NOTICE}={quote(result.notice[:500])}; Path=/; Max-Age=30; SameSite=Strict"
        if is_htmx(request):
            return Reply(b"", HTML, 200, headers | {"HX-Redirect": result.location})
        return Reply(b"", HTML, 303, headers | {"Location": result.location})
    common = {
        "user": key.name.removeprefix("@"),
        "role": key.role,
        "is_steward": key.role in STEWARDS,
        "token": gate.token_for(gate.secret_of(request)),
        "path": request.path,
        "is_htmx": is_htmx(request),
    }
    text = render(result.template, {**common, **result.context})
    return Reply(text.encode(errors="replace"), HTML, result.status, {**_HEADERS, **result.headers})


def is_htmx(request: Request) -> bool:
    return request.get_header("HX-Request") == "true"


def _answering(handler: Handler, form: type[BaseModel] | None) -> Callable[[Call], Reply]:
    @wraps(handler)
    def answer(call: Call) -> Reply:
        if form:
            fields = parse_query_string(call.body.body.decode(errors="replace"))
            call = replace(call, body=read_parameters(form, fields))
        return reply_to(call.request, call.key, handler(call))

    return answer
