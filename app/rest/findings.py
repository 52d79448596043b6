"""The route for what the checks have found."""

from pydantic import Field

from app.records.versions import now
from app.rest.operations import STEWARDS, Call, Model, Operation
from app.services.findings import CHECK_NAMES, FindingFilter, FindingPage, page


class FindingQuery(Model):
    check: str | None = Field(None, max_length=100, description=f"One of {', '.join(CHECK_NAMES)}.")
    practitioner: str | None = Field(None, max_length=100, description="An id or NPI.")
    source: str | None = Field(None, max_length=100, description="Gives the findings about this feed itself.")
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, max_length=200)


def list_findings(call: Call) -> FindingPage:
    """The open findings of the checks, about sources and practitioners."""
    query = call.query
    wanted = FindingFilter(query.check, query.practitioner, query.source)
    return page(call.backend.store, wanted, now(), query.limit, query.cursor)


OPERATIONS = [Operation("GET", "/v1/findings", list_findings, STEWARDS, FindingQuery)]
