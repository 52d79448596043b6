"""The route for what a source has been sending."""

from pydantic import Field

from app.rest.operations import ANYONE, Call, Model, Operation
from app.services.traffic import MAX_HOURS, Traffic, traffic_of


class TrafficQuery(Model):
    hours: int = Field(24, ge=1, le=MAX_HOURS)


def get_traffic(call: Call) -> Traffic:
    """A source's counts and fill rates, hour by hour."""
    return traffic_of(call.backend.store, call.path["source"], call.query.hours)


OPERATIONS = [Operation("GET", "/v1/sources/{source}/traffic", get_traffic, ANYONE, TrafficQuery)]
