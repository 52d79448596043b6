"""The route for what a source has been sending."""

from pydantic import Field

from app.rest.operations import ANYONE, Call, Model, Operation
from app.services.activity import MAX_HOURS, Activity, activity_of


class ActivityQuery(Model):
    hours: int = Field(24, ge=1, le=MAX_HOURS)


def get_activity(call: Call) -> Activity:
    """A source's counts and fill rates, hour by hour."""
    return activity_of(call.backend.store, call.path["source"], call.query.hours)


OPERATIONS = [Operation("GET", "/v1/sources/{source}/activity", get_activity, ANYONE, ActivityQuery)]
