"""An operation is a route, who may call it, what it takes and what it gives. Routing and OpenAPI both read these."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, BinaryIO, get_origin

from falcon.asgi import Request
from pydantic import BaseModel, ConfigDict

from app.errors import MasterfileError
from app.mappers.backend import Backend
from app.mappers.stored.access import ApiKey, Role

READERS: tuple[Role, ...] = ("reader", "steward", "admin")
STEWARDS: tuple[Role, ...] = ("steward", "admin")
ANYONE: tuple[Role, ...] = ("feed", *READERS)


class Forbidden(MasterfileError):
    pass


def reaches(key: ApiKey, source: str) -> bool:
    return key.role != "feed" or key.source == source


def require_source(key: ApiKey, source: str) -> None:
    if not reaches(key, source):
        raise Forbidden(f"This key is for the source {key.source} only")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Redirect:
    location: str


@dataclass(frozen=True)
class Headed[T]:
    """An answer with headers, which its operation names."""

    body: T
    headers: Mapping[str, str]


@dataclass(frozen=True)
class Download:
    """A body that is made as it is sent. Whatever can be refused must be refused before it is returned."""

    chunks: Iterator[bytes]
    media_type: str
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """An answer that is not JSON."""

    body: bytes
    media_type: str
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Upload:
    body: bytes
    media_type: str
    charset: str


@dataclass(frozen=True)
class Spooled:
    stream: BinaryIO
    charset: str | None


@dataclass(frozen=True)
class Call:
    backend: Backend
    key: ApiKey
    path: Mapping[str, str]
    query: Any
    # The operation's body model, an Upload or a Spooled file.
    body: Any
    # For its URL and headers. Its body has been read.
    request: Request

    @property
    def idempotency_key(self) -> str | None:
        return self.request.get_header("Idempotency-Key")


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    # Runs in a thread, so it may block. Its docstring and return annotation document the operation.
    handler: Callable[[Call], Any]
    roles: tuple[Role, ...]
    query: type[BaseModel] = Model
    body: type[BaseModel] | None = None
    # Media types, for an operation that takes its body as an Upload, or its model as other than application/json.
    uploads: Mapping[str, Any] = field(default_factory=dict)
    # Its body is a Spooled file, of any media type.
    takes_file: bool = False
    # Media types, for an operation that gives a Download.
    downloads: tuple[str, ...] = ()
    status: int = 200
    idempotent: bool = False
    media_type: str = "application/json"
    # Of the request, each with its schema; and those that a Headed answer has, or a Download may have.
    needs_headers: Mapping[str, Any] = field(default_factory=dict)
    gives_headers: tuple[str, ...] = ()


@cache
def parameters_of(model: type[BaseModel]) -> dict[str, bool]:
    """Each that a query or form takes, and whether it may be repeated."""
    return {one.alias or name: get_origin(one.annotation) is list for name, one in model.model_fields.items()}
