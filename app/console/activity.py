"""Activity: reports with their drill-down, leads, spend, what-if, and a practitioner's own."""

from datetime import date, timedelta
from typing import Any

from pydantic import BaseModel, Field, model_validator

from app.activity import leads, reports, scenarios, spend
from app.activity.model import KINDS, manifest_of
from app.activity.queries import Slice, snapshot, span_of
from app.activity.reports import BYS, By, ReportQuery
from app.activity.what_if import Scenario, project
from app.console.rendering import url
from app.console.views import Go, View, action, page
from app.errors import BadInput, NotFound
from app.records.standardize.states import STATE_NAMES
from app.rest import activity as api
from app.rest.operations import READERS, STEWARDS, Call, Model, Operation, Reply
from app.services import practitioners
from app.services.extracts.text import encode_json

_PAGE, _FEW = 25, 6
# Up to so many days are drawn one by one.
_DAILY = 100
# Choosing a row narrows the report to it, and turns to the first of these that is still open.
_NEXT: tuple[By, ...] = ("drug", "practitioner", "pharmacy", "payer", "state", "specialty", "month")


class _Form(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A browser sends the fields that were left empty too."""
        return {name: value for name, value in given.items() if value != ""}


class Dated(api.LeadsPage, _Form):
    pass


class Shown(ReportQuery, _Form):
    row: int = Field(0, ge=0, lt=2**31)


class Asked(Scenario, _Form):
    """As a form gives it: each of `share` is for the payer at the same place in `of`."""

    of: list[str] = Field([], max_length=50)
    share: list[str] = Field([], max_length=50)


class Saving(Model):
    name: str = ""
    scenario: str = "{}"


def show_activity(call: Call) -> View:
    query, manifest = call.query, manifest_of(call.backend.store)
    given = _given(query, "row")
    found = reports.report(call.backend, query, _PAGE, query.row)
    after = next(one for one in _NEXT if one != query.by and one not in given)

    def narrowed(id: str) -> str:
        if query.by not in ("month", "day"):
            return url("/activity", **given | {query.by: id, "by": after})
        start, end = (id, id) if len(id) == 10 else span_of(id) if id[0].isdigit() else (None, None)
        return url("/activity", **given | {"start": start, "end": end, "by": after}) if start else ""

    days = (query.end - query.start).days if query.start and query.end else _DAILY
    context = {
        "found": found,
        "size": _PAGE,
        "bys": BYS,
        "kinds": [kind for kind in KINDS if any(one.kind == kind for one in manifest.segments)],
        "ranges": _ranges([one.period for one in manifest.segments]),
        "narrowed": narrowed,
        "step": "day" if days < _DAILY else "month",
    }
    return _view(call, "activity.html", given, context)


def draw_activity(call: Call) -> Reply:
    """A chart's rows. A state's has its name."""
    rows = reports.report(call.backend, call.query, 1000).results
    return Reply(
        encode_json([(one.id, STATE_NAMES.get(one.id, "").title(), one.claims, one.cost) for one in rows]),
        "application/json",
    )


def show_leads(call: Call) -> View:
    found = leads.leads(call.backend, call.query, int(call.query.cursor or 0))
    return _view(call, "activity_leads.html", _given(call.query, "cursor"), {"found": found})


def show_spend(call: Call) -> View:
    query, segments = call.query, manifest_of(call.backend.store).segments
    years = sorted({int(one.period[:4]) for one in segments if one.kind == "payment" and one.period}, reverse=True)
    year = query.year or next(iter(years), None)
    rows = [dict(zip(spend.COLUMNS, row, strict=True)) for row in spend.spend(call.backend, query, year, 2 * _PAGE)]
    context = {"rows": rows, "years": years, "year": year, "limits": spend.limits_of(call.backend.settings, year)}
    return _view(call, "activity_spend.html", _given(query), context)


def show_what_if(call: Call) -> View:
    query, found, problem = call.query, None, ""
    asked = query.model_dump(mode="json", include={*Scenario.model_fields}, exclude_defaults=True)
    try:
        shares = {payer: share for payer, share in zip(query.of, query.share, strict=False) if share.strip()}
        asked |= {"mix": shares} if shares else {}
        found = project(call.backend, Scenario.model_validate(asked))
    except (BadInput, NotFound) as error:
        problem = str(error)
    except ValueError:
        problem = "Each payer's share must be a number from 0 to 100"
    saved = [(one, _link_to(one.scenario)) for one in scenarios.every(call.backend.store)]
    context = {"found": found, "problem": problem, "saved": saved, "asked": asked}
    return _view(call, "activity_what_if.html", _given(query), context)


def keep_scenario(call: Call) -> Go:
    try:
        asked = Scenario.model_validate_json(call.body.scenario)
    except ValueError:
        raise BadInput("That is no scenario") from None
    return Go(_link_to(scenarios.save(call.backend, call.body.name.strip(), asked, call.key.name).scenario), "Saved")


def drop_scenario(call: Call) -> Go:
    return Go("/activity/what-if", f"Deleted {scenarios.delete(call.backend.store, call.path['id']).name}")


def show_own_activity(call: Call) -> View:
    id = practitioners.find(call.backend.store, call.path["id"]).id
    with snapshot(call.backend, tied=True) as seen:
        kinds = [kind for kind in KINDS if any(one.kind == kind for one in seen.manifest.segments)]
        asked = (ReportQuery(by="payer" if kind == "payment" else "drug", kind=kind, practitioner=id) for kind in kinds)
        totals = {one.kind: reports.report_of(seen, one, _FEW) for one in asked}
    return View("parts/activity.html", {"id": id, "found": {kind: one for kind, one in totals.items() if one.count}})


def _view(call: Call, template: str, given: dict[str, Any], context: dict[str, Any]) -> View:
    """With a name for each filter, as an id says little."""
    filters = {name: given[name] for name in Slice.model_fields if name in given and name != "kind"}
    with snapshot(call.backend, "practitioner" in filters) as seen:
        names = {name: seen.name_of(name, text) for name, text in filters.items()}
    return View(template, {"query": call.query, "given": given, "filters": filters, "names": names, **context})


def _given(query: BaseModel, *without: str) -> dict[str, Any]:
    return query.model_dump(mode="json", exclude={*without}, exclude_defaults=True)


def _ranges(periods: list[str]) -> list[tuple[str, date | None, date | None]]:
    years = sorted({period[:4] for period in periods if period}, reverse=True)[:3]
    months = sorted({period for period in periods if "-" in period})
    latest = [(f"{span_of(month)[0]:%B %Y}", *span_of(month)) for month in months[-1:]]
    quarter = [("90 days", end - timedelta(89), end) for _, _, end in latest]
    return [("All time", None, None), *((year, *span_of(year)) for year in years), *quarter, *latest]


def _link_to(scenario: dict[str, Any]) -> str:
    mix = scenario.get("mix", {})
    return url("/activity/what-if", **scenario | {"mix": None, "of": [*mix], "share": [*mix.values()]})


OPERATIONS = [
    page("/activity", show_activity, READERS, Shown),
    page("/activity/chart", draw_activity, READERS, ReportQuery),
    page("/activity/leads", show_leads, STEWARDS, Dated),
    page("/activity/spend", show_spend, READERS, api.SpendQuery),
    Operation("GET", "/activity/spend.csv", api.export_spend, READERS, api.SpendQuery, downloads=("text/csv",)),
    page("/activity/what-if", show_what_if, READERS, Asked),
    action("/activity/scenarios", keep_scenario, STEWARDS, Saving),
    action("/activity/scenarios/{id}/delete", drop_scenario, STEWARDS),
    page("/practitioners/{id}/activity", show_own_activity, READERS),
]
