"""Reads a question as people type it."""

import re
from collections.abc import Callable, Mapping

from app.eligibility.model import Question, Schedule
from app.eligibility.rules import SCHEDULES
from app.errors import BadInput
from app.records.standardize.credentials import read_license_type
from app.records.standardize.dates import read_date
from app.records.standardize.identifiers import read_dea, read_license_number, read_npi, read_schedules
from app.records.standardize.states import read_state
from app.records.standardize.text import Invalid, clean
from app.records.versions import day_of, now

FIELDS = ("npi", "dea_number", "license_number", "license_state", "license_type", "state", "schedule", "date")
_LONGEST = 100


def read_question(given: Mapping[str, str | None], max_age_days: int) -> Question:
    """From the FIELDS. Raises BadInput."""

    def read(field: str, reader: Callable[[str], str]) -> str:
        text = (given.get(field) or "").strip()
        try:
            if len(text) > _LONGEST or not text.isprintable():
                raise Invalid(f"may have up to {_LONGEST} printable characters")
            if text and not (text := reader(clean(text) or text)):
                raise Invalid("is a placeholder")
        except Invalid as reason:
            raise BadInput(f"The {field} {reason}") from None
        return text

    npi, dea, number = read("npi", read_npi), read("dea_number", read_dea), read("license_number", read_license_number)
    if [npi, dea, number].count("") != 2:
        raise BadInput("Name the person by exactly one of npi, dea_number and license_number")
    if not (state := read("state", read_state)):
        raise BadInput("The state is required")
    if not (schedule := (given.get("schedule") or "").strip()):
        raise BadInput("The schedule is required. For a drug that is not controlled, it is none")
    license_state, license_type = read("license_state", read_state), read("license_type", read_license_type)
    if (license_state or license_type) and not number:
        raise BadInput("license_state and license_type go only with license_number")
    day = read("date", read_day) or day_of(now())
    return Question(
        state,
        read_schedule(schedule),
        day,
        max_age_days,
        npi,
        dea,
        number,
        number and (license_state or state),
        license_type,
    )


def read_schedule(text: str) -> Schedule:
    try:
        found = ("none",) if text.lower() == "none" else read_schedules(text[:_LONGEST])
    except Invalid:
        found = ()
    if schedule := next((one for one in SCHEDULES if (one,) == found), None):
        return schedule
    raise BadInput(f"The schedule must be one of {', '.join(SCHEDULES)}")


def read_day(text: str) -> str:
    """Whichever way it is written, unless that leaves the order of day and month in doubt. Raises Invalid."""
    if not re.search(r"[0-9]{4}.*[0-9]|[0-9].*[0-9]{4}", text) or len(text) < 8:
        raise Invalid("must be a whole date, such as 2024-12-31")
    readings = set()
    for order in ("mdy", "dmy"):
        try:
            readings.add(read_date(text, order))
        except Invalid:
            continue
    if len(readings) != 1:
        raise Invalid(f"{'could be either of two days' if readings else 'is not a date'}: write it as 2024-12-31")
    return readings.pop()
