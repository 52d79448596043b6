"""Routes for sources and their settings."""

from msgspec import Struct
from pydantic import Field

from app.rest.operations import ANYONE, READERS, Call, Model, Operation
from app.services import sources


class PageQuery(Model):
    limit: int = Field(200, ge=1, le=1000)
    cursor: str = ""


class SourcePage(Struct):
    results: list[sources.SourceSummary]
    next_cursor: str | None


class SourceChanged(Struct):
    source: sources.SourceSummary
    # The batch in which the source's records are read again, if the settings changed and it has any.
    batch_id: str | None


def list_sources(call: Call) -> SourcePage:
    """Every source that has sent records or been set up."""
    found = [source for source in sources.list_sources(call.backend.store) if source.name > call.query.cursor]
    limit = call.query.limit
    return SourcePage(found[:limit], found[limit - 1].name if len(found) > limit else None)


def get_source(call: Call) -> sources.SourceSummary:
    """A source's settings."""
    return sources.find_source(call.backend.store, call.path["source"])


def change_source(call: Call) -> SourceChanged:
    """Change a source's settings. Groups and golden values follow."""
    source, batch = sources.change_source(call.backend, call.path["source"], call.body)
    return SourceChanged(sources.summary_of(call.backend.store, source), batch.id if batch else None)


OPERATIONS = [
    Operation("GET", "/v1/sources", list_sources, READERS, PageQuery),
    Operation("GET", "/v1/sources/{source}", get_source, ANYONE),
    Operation("PATCH", "/v1/sources/{source}", change_source, ("admin",), body=sources.SourceChange),
]
