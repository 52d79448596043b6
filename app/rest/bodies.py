"""Reads a request's body whole, or not at all."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

import falcon
from falcon.asgi import Request

from app.errors import BadInput, TooLarge
from app.records import limits
from app.rest.operations import Upload

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
_COMPLETE = "masterfile.body_complete"
_BODY_SECONDS = 120
_TOO_LARGE = f"A body may have {limits.BODY_BYTES:,} bytes: send the records in several requests"


def watch(scope: dict[str, Any], receive: Receive) -> Receive:
    """Falcon ends a body quietly when its client goes away. This notes whether the real end came."""

    async def watched() -> Mapping[str, Any]:
        event = await receive()
        if event["type"] == "http.request" and not event.get("more_body"):
            scope[_COMPLETE] = True
        return event

    return watched


async def read_upload(request: Request, media_types: Collection[str]) -> Upload:
    media_type, parameters = falcon.parse_header(request.content_type or "")
    # What curl sends when it is not told otherwise.
    if media_type in ("", falcon.MEDIA_URLENCODED):
        media_type = falcon.MEDIA_JSON
    if media_type.lower() not in media_types:
        raise falcon.HTTPUnsupportedMediaType(description=f"Content-Type must be one of {', '.join(media_types)}")
    if request.get_header("Content-Encoding", default="identity") != "identity":
        raise falcon.HTTPUnsupportedMediaType(description="The body must not be compressed")
    declared = request.content_length
    if declared and declared > limits.BODY_BYTES:
        raise TooLarge(_TOO_LARGE)
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream:
                body += chunk
                if len(body) > limits.BODY_BYTES:
                    raise TooLarge(_TOO_LARGE)
    except TimeoutError:
        raise falcon.HTTPError(408, description=f"The body did not arrive within {_BODY_SECONDS} seconds") from None
    chunked = request.get_header("Transfer-Encoding") is not None
    if len(body) < (declared or 0) or (chunked and not request.scope.get(_COMPLETE)):
        raise BadInput(f"The body was cut short after {len(body):,} bytes, so nothing was stored")
    return Upload(bytes(body), media_type.lower(), parameters.get("charset", "utf-8"))
