"""Routes for how a source's columns are read."""

from msgspec import Struct
from pydantic import Field

from app.rest.operations import ANYONE, Call, Model, Operation
from app.services import mappings


class MappingQuery(Model):
    version: int | None = Field(None, ge=1, lt=2**31, description="An earlier version.")


class MappingChanged(Struct):
    mapping: mappings.ShownMapping
    # The batch in which the source's records are read again, if the mapping changed and it has any.
    batch_id: str | None


def get_mapping(call: Call) -> mappings.ShownMapping:
    """How a source's columns are read, and how its feed has drifted."""
    return mappings.find_mapping(call.backend.store, call.path["source"], call.query.version)


def change_mapping(call: Call) -> MappingChanged:
    """Correct a source's mapping. Its stored records are read again."""
    batch = mappings.change_mapping(call.backend, call.path["source"], call.body, call.key.name)
    return MappingChanged(mappings.find_mapping(call.backend.store, call.path["source"]), batch.id if batch else None)


OPERATIONS = [
    Operation("GET", "/v1/sources/{source}/mapping", get_mapping, ANYONE, MappingQuery),
    Operation("PATCH", "/v1/sources/{source}/mapping", change_mapping, ("admin",), body=mappings.MappingChange),
]
