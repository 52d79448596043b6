"""Falcon resources: they check the key, the query and the body, then call an operation and audit it."""

import asyncio
import threading
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import falcon
from falcon.asgi import Request, Response
from pydantic import BaseModel, ValidationError

from app.errors import BadInput, MasterfileError, Unavailable
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.access import ApiKey
from app.pipeline.failures import describe_fault
from app.rest.auditing import Watch
from app.rest.bodies import read_upload, spool_upload
from app.rest.operations import (
    Call,
    Download,
    Forbidden,
    Headed,
    Operation,
    Redirect,
    Reply,
    Upload,
    parameters_of,
    require_source,
)
from app.rest.problems import status_of
from app.search.query import parse
from app.services.audit.trail import Trail
from app.services.extracts.text import encode_json
from app.services.keys import authenticate
from app.settings import describe

# Bodies in hand at once, in each process. With the limit on a body, this bounds memory.
MAX_BODIES = 64
# Each takes a thread for as long as it loads, and the others must be left to answer.
MAX_FILES = 2
# Each reads the whole store, in the interpreter that every other request shares.
MAX_DOWNLOADS = 4


# Says who a request is from, or raises. It blocks: the store is read each time, so that revoking takes effect at once.
Gate = Callable[[Store, Request], ApiKey]
_Made = Reply | Download
_Run = Callable[[Call], _Made]


def bearer(store: Store, request: Request) -> ApiKey:
    scheme, _, secret = (request.auth or "").partition(" ")
    key = authenticate(store, secret.strip()) if scheme.lower() == "bearer" else None
    if key is None:
        advice = "Send a valid key as 'Authorization: Bearer KEY'. `masterfile keys create` makes one"
        raise falcon.HTTPUnauthorized(description=advice, challenges=["Bearer"])
    return key


class Bodies:
    in_hand = 0

    def __init__(self) -> None:
        self.files = threading.BoundedSemaphore(MAX_FILES)
        self.downloads = threading.BoundedSemaphore(MAX_DOWNLOADS)


class Resource:
    """The operations of one path."""

    def __init__(
        self, backend: Backend, operations: Sequence[Operation], bodies: Bodies, gate: Gate, trail: Trail
    ) -> None:
        self._backend, self._bodies, self._gate, self._trail = backend, bodies, gate, trail
        for operation in operations:
            setattr(self, f"on_{operation.method.lower()}", self._responder(operation))

    def _responder(self, operation: Operation) -> Callable[..., Awaitable[None]]:
        async def respond(request: Request, response: Response, **path: str) -> None:
            watch = Watch(self._trail, operation, request, path, is_console=self._gate is not bearer)
            try:
                made = await self._result(request, operation, path, watch)
            except Exception as error:
                watch.count(status_of(error))
                await asyncio.to_thread(watch.fail, error)
                raise
            if isinstance(made, Download):
                response.status, response.content_type = operation.status, made.media_type
                response.stream = _in_thread(made.chunks)
                response.set_headers(made.headers)
            else:
                send(response, made)
            watch.count(response.status_code)

        return respond

    async def _result(self, request: Request, operation: Operation, path: dict[str, str], watch: Watch) -> _Made:
        admit = partial(self._admit, request, operation, path, watch)
        is_download = operation.downloads and not operation.takes_file
        handler = partial(self._download, operation) if is_download else operation.handler

        def run(call: Call) -> _Made:
            return watch.run(lambda: _made(operation, handler(call)))

        if operation.takes_file:
            return await self._with_file(request, run, await asyncio.to_thread(admit))
        if operation.body or operation.uploads:
            return await self._with_body(request, operation, run, await asyncio.to_thread(admit))
        # Passing to a thread and back costs more than a small answer does, so it is done once.
        return await asyncio.to_thread(lambda: run(admit()))

    def _download(self, operation: Operation, call: Call) -> Download:
        downloads = self._bodies.downloads
        if not downloads.acquire(blocking=False):
            raise Unavailable(f"{MAX_DOWNLOADS} downloads are running")
        try:
            made: Download = operation.handler(call)
        except BaseException:
            downloads.release()
            raise
        # However the answer ends, even before its first chunk, the server lets go of these.
        weakref.finalize(made.chunks, downloads.release)
        return made

    async def _with_body(self, request: Request, operation: Operation, run: _Run, call: Call) -> _Made:
        if self._bodies.in_hand >= MAX_BODIES:
            raise Unavailable(f"{MAX_BODIES} request bodies are in hand")
        self._bodies.in_hand += 1
        try:
            upload = await read_upload(request, operation.uploads or [falcon.MEDIA_JSON])
            return await asyncio.to_thread(lambda: run(replace(call, body=_body(upload, operation))))
        finally:
            self._bodies.in_hand -= 1

    async def _with_file(self, request: Request, run: _Run, call: Call) -> _Made:
        files = self._bodies.files
        if not files.acquire(blocking=False):
            raise Unavailable(f"{MAX_FILES} files are being loaded")
        try:
            spooled = await spool_upload(request)
        except BaseException:
            files.release()
            raise

        def handle() -> _Made:
            try:
                with spooled.stream:
                    return run(replace(call, body=spooled))
            finally:
                files.release()

        # The load goes on if its client leaves.
        return await asyncio.shield(asyncio.to_thread(handle))

    def _admit(self, request: Request, operation: Operation, path: dict[str, str], watch: Watch) -> Call:
        key = self._gate(self._backend.store, request)
        watch.identify(key)
        if key.role not in operation.roles:
            raise Forbidden(f"This needs the role {' or '.join(operation.roles)}, and yours is {key.role}")
        if "source" in path:
            require_source(key, path["source"])
        if "" in path.values():
            raise falcon.HTTPRouteNotFound()
        return Call(self._backend, key, path, read_parameters(operation.query, request.params), None, request)


class Health:
    """The only routes that need no key."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def on_get_live(self, request: Request, response: Response) -> None:
        response.media = {"status": "ok"}

    async def on_get_ready(self, request: Request, response: Response) -> None:
        await asyncio.to_thread(self._probe)
        response.media = {"status": "ready"}

    on_head_live, on_head_ready = on_get_live, on_get_ready

    def _probe(self) -> None:
        self._backend.log.is_drained()
        self._backend.store.practitioners.one(0)
        self._backend.index.search(parse("0", {}), 1)


def read_parameters(model: type[BaseModel], given: Mapping[str, str | list[str]]) -> BaseModel:
    known, values = parameters_of(model), dict(given)
    for name, value in given.items():
        if name not in known:
            raise BadInput(f"Unknown parameter {name[:40]!r}. This route takes {', '.join(known) or 'none'}")
        if known[name]:
            values[name] = [value] if isinstance(value, str) else value
        elif isinstance(value, list):
            raise BadInput(f"The parameter {name} is given more than once")
    return _validated(model.model_validate, values, "Bad parameter")


def _body(upload: Upload, operation: Operation) -> Any:
    if operation.body is None:
        return upload
    # Strictly, or a trust of true would be 1, and {"all": "yes"} would discard every letter.
    return _validated(partial(operation.body.model_validate_json, strict=True), upload.body or b"{}", "Bad body")


def _validated(validate: Callable[[Any], BaseModel], value: object, what: str) -> BaseModel:
    try:
        return validate(value)
    except ValidationError as error:
        raise BadInput(f"{what}: {describe(error)[:1000]}") from None


def _made(operation: Operation, result: object) -> _Made:
    if isinstance(result, Download | Reply):
        return result
    if isinstance(result, Redirect):
        return Reply(b"", operation.media_type, 307, {"Location": falcon.uri.encode_check_escaped(result.location)})
    body, headers = (result.body, result.headers) if isinstance(result, Headed) else (result, {})
    return Reply(_encode(body), operation.media_type, operation.status, headers)


def send(response: Response, reply: Reply) -> None:
    response.status, response.content_type, response.data = reply.status, reply.media_type, reply.body
    for name, value in reply.headers.items():
        response.append_header(name, value)


async def _in_thread(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await asyncio.to_thread(_next_chunk, chunks)) is not None:
        if chunk:
            yield chunk


def _next_chunk(chunks: Iterator[bytes]) -> bytes | None:
    """It is too late for a status. The server logs what is raised, and breaks the connection."""
    try:
        return next(chunks, None)
    except Unavailable:
        raise
    except Exception as error:
        # Its message may quote a record.
        raise MasterfileError(describe_fault(error)) from None


def _encode(result: object) -> bytes:
    return result.model_dump_json().encode() if isinstance(result, BaseModel) else encode_json(result)
