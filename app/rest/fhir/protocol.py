"""What every FHIR route shares: its format, its base URL, and who sees what."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import falcon
from pydantic import Field

from app.errors import BadInput
from app.golden.fhir.elements import FhirPractitioner
from app.golden.fhir.practitioner import resource_of
from app.golden.model import Practitioner
from app.mappers.stored.access import Role
from app.rest.fhir.messages import BASE, MEDIA_TYPE
from app.rest.operations import READERS, Call, Model, Operation
from app.rest.practitioners import visible

_ORIGIN = re.compile(r"https?://(?:[\w.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(?::[0-9]{1,5})?", re.ASCII)
_JSON = ("json", "application/json", MEDIA_TYPE, "application/json+fhir")


class FhirQuery(Model):
    format: str = Field("json", alias="_format", json_schema_extra={"enum": [*_JSON]})


def operation(
    method: str,
    path: str,
    handler: Callable[[Call], Any],
    query: type[FhirQuery] = FhirQuery,
    roles: tuple[Role, ...] = READERS,
    **details: Any,
) -> Operation:
    @wraps(handler)
    def in_json(call: Call) -> Any:
        require_json(call, call.query)
        return handler(call)

    details.setdefault("media_type", MEDIA_TYPE)
    return Operation(method, BASE + path, in_json, roles, query, **details)


def require_json(call: Call, query: FhirQuery) -> None:
    """_format overrides Accept."""
    if "format" in query.model_fields_set and query.format:
        acceptable = media_type_in(query.format) in _JSON
    else:
        acceptable = "json" in call.request.accept.lower() or "/*" in call.request.accept
    if not acceptable:
        raise falcon.HTTPNotAcceptable(description=f"Only {MEDIA_TYPE} is written")


def media_type_in(parameter: str) -> str:
    """Clients seldom escape its plus sign, which then arrives as a space."""
    return parameter.partition(";")[0].strip().replace(" ", "+").lower()


def base_of(call: Call) -> str:
    """As the client wrote it, which clients check before they follow a link."""
    origin = call.request.forwarded_prefix
    if not _ORIGIN.fullmatch(origin):
        raise BadInput("The Host, Forwarded or X-Forwarded-* header does not give an HTTP address")
    return origin + BASE


def shown(call: Call, found: Practitioner, revision: int) -> FhirPractitioner:
    return resource_of(visible(call, found), revision)
