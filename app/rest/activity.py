"""Routes for prescriptions, claims, appointments and payments."""

import io
from typing import Any

from msgspec import Struct
from pydantic import Field

from app.activity import leads, loading, reports, scenarios, spend
from app.activity.model import Kind
from app.activity.queries import Ranged, Slice
from app.activity.what_if import Projection, Scenario, project
from app.records.sources import DateOrder
from app.rest.operations import READERS, STEWARDS, Call, Download, Model, Operation
from app.rest.records import FORMATS, Accepted
from app.services.plans import File
from app.services.progress import BatchStatus
from app.services.records import read_as_of

_ENDINGS = {"json": ".json", "json-lines": ".jsonl", "delimited": ".csv"}


class ActivityQuery(Model):
    as_of: str | None = Field(None, description="The date that the rows speak for.")
    kind: Kind | None = Field(None, description="By default, the columns decide.")
    column: list[str] = Field([], description="COLUMN=FIELD says what a column is, and COLUMN= ignores it.")
    date_order: DateOrder | None = None

    @property
    def options(self) -> loading.Options:
        return loading.Options(self.kind, read_as_of(self.as_of), tuple(self.column), self.date_order)


class ActivityFileQuery(ActivityQuery):
    name: str = Field("upload", min_length=1, max_length=200, description="The file's name, which may give its year.")


class Cursor(Model):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}$")


class ReportPage(reports.ReportQuery, Cursor):
    limit: int = Field(100, ge=1, le=10_000)


class LeadsPage(Ranged, Cursor):
    pass


class SpendQuery(Slice):
    year: int | None = Field(None, ge=1880, le=2200)


class ActivityLoaded(Struct):
    batch: BatchStatus
    # What the sender should know, such as which columns were not kept.
    notes: list[str]


class Scenarios(Struct):
    results: list[scenarios.SavedScenario]


def push_activity(call: Call) -> Accepted:
    """Push prescriptions, claims, appointments or payments. The answer comes once they are durable."""
    body = File(io.BytesIO(call.body.body), f"request{_ENDINGS[FORMATS[call.body.media_type]]}", call.body.charset)
    return Accepted.of(loading.push(call.backend, call.path["source"], body, call.query.options, call.idempotency_key))


def upload_activity(call: Call) -> ActivityLoaded:
    """Load a file of activity. The answer comes once it is in the reports."""
    file, notes = File(call.body.stream, call.query.name, call.body.charset), list[str]()
    return ActivityLoaded(
        loading.load(call.backend, call.path["source"], file, call.query.options, notes.append), notes
    )


def report_activity(call: Call) -> reports.Report:
    """Volume, cost and outcomes. By practitioner and with a drug, its top prescribers and their deciles."""
    return reports.report(call.backend, call.query, call.query.limit, int(call.query.cursor or 0))


def list_leads(call: Call) -> leads.Leads:
    """Prescriptions and claims of days on which their practitioner was excluded, unlicensed or dead.

    A page is of up to 1,000 practitioners, and may be empty though another follows.
    """
    return leads.leads(call.backend, call.query, int(call.query.cursor or 0))


def export_spend(call: Call) -> Download:
    """Payments to each practitioner in each year, and those that must be reported."""
    chunks = spend.as_csv(spend.spend(call.backend, call.query, call.query.year))
    return Download(chunks, _CSV, {"Content-Disposition": 'attachment; filename="spend.csv"'})


def ask_what_if(call: Call) -> Projection:
    """Project the month's net revenue, and compare a change to a slice with that baseline. Nothing is stored."""
    return project(call.backend, call.body)


def list_scenarios(call: Call) -> Scenarios:
    """The saved scenarios, with what each came to when it was saved."""
    return Scenarios(scenarios.every(call.backend.store))


def save_scenario(call: Call) -> scenarios.SavedScenario:
    """Project a scenario, and keep it under this name."""
    return scenarios.save(call.backend, call.path["id"], call.body, call.key.name)


def delete_scenario(call: Call) -> scenarios.SavedScenario:
    """Delete a saved scenario."""
    return scenarios.delete(call.backend.store, call.path["id"])


_CSV, _PATH = "text/csv; charset=utf-8", "/v1/sources/{source}/activity"
_UPLOADS = {media: dict[str, Any] | list[dict[str, Any]] if form == "json" else str for media, form in FORMATS.items()}
OPERATIONS = [
    Operation(
        "POST", _PATH, push_activity, ("feed", "admin"), ActivityQuery, uploads=_UPLOADS, status=202, idempotent=True
    ),
    Operation("POST", f"{_PATH}/files", upload_activity, ("feed", "admin"), ActivityFileQuery, takes_file=True),
    Operation("GET", "/v1/activity/report", report_activity, READERS, ReportPage),
    Operation("GET", "/v1/activity/leads", list_leads, STEWARDS, LeadsPage),
    Operation("GET", "/v1/activity/spend", export_spend, READERS, SpendQuery, downloads=(_CSV,)),
    Operation("POST", "/v1/activity/what-if", ask_what_if, READERS, body=Scenario),
    Operation("GET", "/v1/activity/scenarios", list_scenarios, READERS),
    Operation("PUT", "/v1/activity/scenarios/{id}", save_scenario, STEWARDS, body=Scenario),
    Operation("DELETE", "/v1/activity/scenarios/{id}", delete_scenario, STEWARDS),
]
