"""Routes for the review queue and stewards' decisions."""

import re

from msgspec import Struct
from pydantic import Field

from app.errors import NotFound
from app.mappers.stored.batches import Batch
from app.matching.decisions import Decision, Verdict
from app.rest.operations import STEWARDS, Call, Model, Operation
from app.services import decisions, explanations, reviews, stewardship


class ReviewQuery(Model):
    status: reviews.Status = "open"
    kind: reviews.Kind | None = None
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = None


class DecisionQuery(Model):
    about: str | None = Field(None, description="Only those that stand for this practitioner, or SOURCE/RECORD_ID.")
    limit: int = Field(100, ge=1, le=1000)
    cursor: int | None = Field(None, ge=1, lt=2**62)


class Reasoned(Model):
    reason: str = Field("", max_length=decisions.REASON_LENGTH, description="Why. It is kept with the decision.")


class Ruling(Reasoned):
    verdict: Verdict


class Merging(Reasoned):
    other: str = Field(description="The other practitioner's id.")


class Splitting(Reasoned):
    records: list[str] = Field(min_length=1, max_length=10_000, description="Those that leave, as SOURCE/RECORD_ID.")


class RulingOut(Reasoned):
    record: str = Field(description="As SOURCE/RECORD_ID.")


class Overriding(Reasoned):
    field: str = Field(description="As a record names it, such as last_name or phone.")
    value: str = Field(max_length=1000, description="Empty removes a single value.")


class Decided(Struct):
    decision: decisions.ShownDecision
    # Once it is done, groups and golden values have followed.
    batch_id: str


def list_reviews(call: Call) -> reviews.ReviewPage:
    """Possible matches and weak links, the most likely first."""
    query = call.query
    return reviews.page(call.backend.store, query.status, query.kind, query.limit, query.cursor)


def get_review(call: Call) -> explanations.ReviewDetail:
    """A review, with its evidence and golden records."""
    return explanations.review_detail(call.backend.store, call.path["id"])


def decide_review(call: Call) -> Decided:
    """Say whether a review's two sides are one person. Unsure puts it aside."""
    return _decided(*stewardship.decide(call.backend, _author(call), call.path["id"], call.body.verdict))


def merge_practitioners(call: Call) -> Decided:
    """Make two practitioners one. The older id survives."""
    return _decided(*stewardship.merge(call.backend, _author(call), call.path["id"], call.body.other))


def split_practitioner(call: Call) -> Decided:
    """Take records out of a practitioner, and keep them apart."""
    return _decided(*stewardship.split(call.backend, _author(call), call.path["id"], call.body.records))


def rule_out_record(call: Call) -> Decided:
    """Say that a record, such as a namesake's exclusion, is not this practitioner's."""
    return _decided(*stewardship.rule_out(call.backend, _author(call), call.path["id"], call.body.record))


def override_value(call: Call) -> Decided:
    """Set a golden value, whatever the sources say."""
    return _decided(
        *stewardship.override(call.backend, _author(call), call.path["id"], call.body.field, call.body.value)
    )


def list_decisions(call: Call) -> decisions.DecisionPage:
    """Stewards' decisions, newest first."""
    return decisions.page(call.backend.store, call.query.about, call.query.limit, call.query.cursor)


def get_decision(call: Call) -> decisions.ShownDecision:
    """One decision, standing or undone."""
    return decisions.shown(decisions.find_decision(call.backend.store, _number(call)))


def undo_decision(call: Call) -> Decided:
    """Undo a decision. It stays in the list."""
    return _decided(*decisions.undo(call.backend, _author(call), _number(call)))


def _author(call: Call) -> decisions.Author:
    return decisions.Author(call.key.name, call.body.reason)


def _number(call: Call) -> int:
    if not re.fullmatch("[0-9]{1,18}", call.path["number"]):
        raise NotFound("There is no such decision")
    return int(call.path["number"])


def _decided(decision: Decision, batch: Batch) -> Decided:
    return Decided(decisions.shown(decision), batch.id)


OPERATIONS = [
    Operation("GET", "/v1/reviews", list_reviews, STEWARDS, ReviewQuery),
    Operation("GET", "/v1/reviews/{id}", get_review, STEWARDS),
    Operation("POST", "/v1/reviews/{id}/decision", decide_review, STEWARDS, body=Ruling, status=202),
    Operation("POST", "/v1/practitioners/{id}/merge", merge_practitioners, STEWARDS, body=Merging, status=202),
    Operation("POST", "/v1/practitioners/{id}/split", split_practitioner, STEWARDS, body=Splitting, status=202),
    Operation("POST", "/v1/practitioners/{id}/rule-out", rule_out_record, STEWARDS, body=RulingOut, status=202),
    Operation("POST", "/v1/practitioners/{id}/override", override_value, STEWARDS, body=Overriding, status=202),
    Operation("GET", "/v1/decisions", list_decisions, STEWARDS, DecisionQuery),
    Operation("GET", "/v1/decisions/{number}", get_decision, STEWARDS),
    Operation("POST", "/v1/decisions/{number}/undo", undo_decision, STEWARDS, body=Reasoned, status=202),
]
