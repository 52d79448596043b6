"""Routes for finding and reading practitioners."""

from typing import Literal

from pydantic import Field

from app.golden.model import Practitioner, parse_id, redact
from app.rest.operations import READERS, STEWARDS, Call, Model, Operation, Redirect
from app.search.document import FACETS
from app.services import practitioners


class SearchQuery(Model):
    q: str = Field("", description="Names, specialties, places or numbers, in any order.")
    kind: Literal["person", "organization"] | None = None
    state: str | None = None
    city: str | None = None
    specialty: str | None = None
    credential: str | None = None
    source: str | None = None
    facets: bool = Field(False, description="Count the most common values of each filter.")
    limit: int = Field(20, ge=1, le=practitioners.MAX_PAGE)
    cursor: str | None = None


def search_practitioners(call: Call) -> practitioners.SearchPage:
    """Search, best first."""
    query = call.query
    filters = {facet: value for facet in FACETS if (value := getattr(query, facet))}
    page = practitioners.search(call.backend, query.q, filters, query.limit, query.cursor, query.facets)
    page.results = [visible(call, found) for found in page.results]
    return page


def get_practitioner(call: Call) -> Practitioner | Redirect:
    """A golden record, by id or NPI. An id that was merged redirects."""
    found = practitioners.find(call.backend.store, call.path["id"])
    if parse_id(call.path["id"]) not in (None, parse_id(found.id)):
        return Redirect(f"/v1/practitioners/{found.id}")
    return visible(call, found)


def visible(call: Call, found: Practitioner) -> Practitioner:
    return found if call.key.role in STEWARDS else redact(found)


OPERATIONS = [
    Operation("GET", "/v1/practitioners", search_practitioners, READERS, SearchQuery),
    Operation("GET", "/v1/practitioners/{id}", get_practitioner, READERS),
]
