"""Routes for dead letters."""

from typing import Any

from pydantic import Field

from app.errors import BadInput, NotFound
from app.mappers.stored.letters import DeadLetter
from app.rest.operations import STEWARDS, Call, Model, Operation, reaches, require_source
from app.rest.records import Accepted
from app.services import dead_letters
from app.services.dead_letters import Letter, LetterFilter, LetterPage, Status


class LetterQuery(LetterFilter):
    status: Status = "open"
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, max_length=100)


class Selection(LetterFilter):
    """Open letters. With no filter, `all` must be true."""

    all: bool = False


class Correction(Model):
    record: dict[str, Any] | None = Field(None, description="Replaces the record. An id or date left out is kept.")


class Replayed(Model):
    accepted: int
    batches: list[Accepted] = Field(description="One for each source.")


class Discarded(Model):
    discarded: int


def list_dead_letters(call: Call) -> LetterPage:
    """Dead letters. A feed key sees those of its own source."""
    query = call.query
    if call.key.role == "feed":
        query.source = query.source or call.key.source
        require_source(call.key, query.source)
    return dead_letters.page(call.backend.store, query, query.status, query.limit, query.cursor)


def get_dead_letter(call: Call) -> Letter:
    """One dead letter, open or not."""
    return dead_letters.shown(_letter(call))


def replay_dead_letter(call: Call) -> Accepted:
    """Replay one, as it is or corrected. It keeps its first date, so it cannot overwrite newer data."""
    return Accepted.of(dead_letters.replay_one(call.backend, _letter(call), call.body.record))


def discard_dead_letter(call: Call) -> Discarded:
    """Close one without storing its record. The letter itself is kept."""
    return Discarded(discarded=dead_letters.discard(call.backend.store, [_letter(call)]))


def replay_dead_letters(call: Call) -> Replayed:
    """Replay every open letter that a filter admits."""
    batches = dead_letters.replay(call.backend, dead_letters.matching(call.backend.store, _selection(call)))
    return Replayed(accepted=sum(batch.accepted for batch in batches), batches=list(map(Accepted.of, batches)))


def discard_dead_letters(call: Call) -> Discarded:
    """Discard every open letter that a filter admits."""
    store = call.backend.store
    return Discarded(discarded=dead_letters.discard(store, dead_letters.matching(store, _selection(call))))


def _letter(call: Call) -> DeadLetter:
    letter = dead_letters.find_letter(call.backend.store, call.path["id"])
    if not reaches(call.key, letter.source):
        raise NotFound(f"There is no dead letter {letter.id}")
    return letter


def _selection(call: Call) -> Selection:
    selection: Selection = call.body
    if not any(selection.model_dump().values()):
        raise BadInput('Give a filter, or {"all": true}')
    return selection


OPERATIONS = [
    Operation("GET", "/v1/dead-letters", list_dead_letters, ("feed", *STEWARDS), LetterQuery),
    Operation("POST", "/v1/dead-letters/replay", replay_dead_letters, STEWARDS, body=Selection, status=202),
    Operation("POST", "/v1/dead-letters/discard", discard_dead_letters, STEWARDS, body=Selection),
    Operation("GET", "/v1/dead-letters/{id}", get_dead_letter, ("feed", *STEWARDS)),
    Operation("DELETE", "/v1/dead-letters/{id}", discard_dead_letter, STEWARDS),
    Operation("POST", "/v1/dead-letters/{id}/replay", replay_dead_letter, STEWARDS, body=Correction, status=202),
]
