"""Routes for asking who may prescribe, the answers that were given, and the rules."""

from msgspec import Struct
from pydantic import Field

from app.eligibility.questions import FIELDS
from app.eligibility.rules import Rule
from app.errors import NotFound
from app.golden.model import parse_id
from app.limits import MOST_DAYS
from app.rest.operations import READERS, STEWARDS, Call, Model, Operation
from app.services import answers, practitioners, prescribing_rules


class Asked(Model):
    npi: str | None = Field(None, description="Give exactly one of npi, dea_number and license_number.")
    dea_number: str | None = None
    license_number: str | None = None
    license_state: str | None = Field(None, description="By default, the state asked about.")
    license_type: str | None = Field(None, description="For a number that several professions use.")
    state: str
    schedule: str = Field(description="none, 2, 2N, 3, 3N, 4 or 5.", examples=["none", "2N"])
    date: str | None = Field(None, description="By default, today in UTC.")


class Aged(Model):
    max_age_days: int | None = Field(None, ge=0, le=MOST_DAYS, description="How old the evidence may be.")


class EligibilityQuery(Aged, Asked):
    pass


class Questions(Aged):
    questions: list[Asked] = Field(max_length=answers.MOST_QUESTIONS)


class AnswerQuery(Model):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = None


class GivenRule(Model):
    profession: str
    state: str = Field(description="Or all.")
    schedules: list[str] = Field(max_length=7)
    allowed: bool
    since: str = ""
    until: str = ""
    basis: str = ""


class GivenRules(Model):
    rules: list[GivenRule] = Field(max_length=prescribing_rules.MOST_RULES)


class PrescribingRules(Struct):
    rules: tuple[Rule, ...]


def get_eligibility(call: Call) -> answers.Answer:
    """May this person prescribe in this state, on this date, a drug of this schedule? The answer is recorded."""
    return answers.answer(call.backend, call.key.name, _fields(call.query), call.query.max_age_days)


def ask_eligibility(call: Call) -> answers.Answers:
    """Answers many questions, in order. One that cannot be read is answered "unknown", with the code bad_question."""
    given = [*map(_fields, call.body.questions)]
    return answers.Answers(answers.answer_all(call.backend, call.key.name, given, call.body.max_age_days))


def get_answer(call: Call) -> answers.Answer:
    """An answer as it was given. A reader sees only those to its own questions."""
    found = answers.find_answer(call.backend.store, call.path["id"])
    if call.key.role not in STEWARDS and found.asked_by != call.key.name:
        raise NotFound("There is no such answer")
    return found


def list_answers(call: Call) -> answers.AnswerPage:
    """The answers that have been given about a practitioner, newest first."""
    store = call.backend.store
    number = parse_id(practitioners.find(store, call.path["id"]).id) or 0
    return answers.answers_about(store, number, call.query.limit, call.query.cursor)


def list_prescribing_rules(call: Call) -> PrescribingRules:
    """Which professions may prescribe what, where and when. The built-in rules come first."""
    return PrescribingRules(prescribing_rules.current_rules(call.backend.store))


def replace_prescribing_rules(call: Call) -> PrescribingRules:
    """Replaces all but the built-in rules."""
    rows = [
        (f"Rule {place}", one.model_dump() | {"schedules": " ".join(one.schedules), "allowed": str(one.allowed)})
        for place, one in enumerate(call.body.rules, 1)
    ]
    prescribing_rules.replace_rules(call.backend.store, rows)
    return list_prescribing_rules(call)


def _fields(asked: Asked) -> dict[str, str | None]:
    return {field: getattr(asked, field) for field in FIELDS}


OPERATIONS = [
    Operation("GET", "/v1/eligibility", get_eligibility, READERS, EligibilityQuery),
    Operation("POST", "/v1/eligibility", ask_eligibility, READERS, body=Questions),
    Operation("GET", "/v1/eligibility/answers/{id}", get_answer, READERS),
    Operation("GET", "/v1/practitioners/{id}/answers", list_answers, STEWARDS, AnswerQuery),
    Operation("GET", "/v1/prescribing-rules", list_prescribing_rules, READERS),
    Operation("PUT", "/v1/prescribing-rules", replace_prescribing_rules, ("admin",), body=GivenRules),
]
