"""Volume, cost and outcomes, by one thing at a time."""

from decimal import Decimal
from typing import Any, Literal, get_args

from msgspec import Struct
from pydantic import Field

from app.activity.model import MEASURES, Dimension, money
from app.activity.queries import NONE, Ranged, Snapshot, id_of, needs_ties, snapshot
from app.mappers.backend import Backend

By = Literal["drug", "practitioner", "specialty", "pharmacy", "state", "payer", "source", "month", "day"]
BYS: tuple[By, ...] = get_args(By)
_OF_PARTIES = ("practitioner", "specialty", "state")
_NAMED: dict[str, Dimension] = {"drug": "drug", "pharmacy": "pharmacy", "payer": "payer", "source": "source"}


class ReportQuery(Ranged):
    by: By = "drug"
    order: Literal["cost", "claims"] = Field("cost", description="Greatest first. Months and days come in their order.")


class Totals(Struct, kw_only=True, omit_defaults=True, gc=False):
    claims: int
    cost: Decimal
    net: Decimal
    # Each is given only where the feeds give its outcomes.
    doses_due: int | None = None
    doses_taken_rate: float | None = None
    appointments: int | None = None
    missed_rate: float | None = None


class ReportRow(Totals, kw_only=True, omit_defaults=True):
    # As a filter, it gives this row's facts.
    id: str
    name: str
    # Of a practitioner.
    matched: bool | None = None
    npi: str | None = None
    # By claims: those in decile 10 have the first tenth of them, and those in decile 1 the last.
    decile: int | None = None


class Report(Struct):
    results: list[ReportRow]
    # Of all the rows, including any beyond these.
    count: int
    total: Totals
    # In a report by practitioner.
    unmatched: Totals | None = None
    next_cursor: str | None = None


def report(backend: Backend, asked: ReportQuery, limit: int | None = None, offset: int = 0) -> Report:
    with snapshot(backend, asked.by in _OF_PARTIES or needs_ties(asked)) as seen:
        return report_of(seen, asked, limit, offset)


def report_of(seen: Snapshot, asked: ReportQuery, limit: int | None = None, offset: int = 0) -> Report:
    measures = MEASURES if any(one.has_outcomes for one in seen.segments(asked)) else MEASURES[:3]
    sums, is_people = ", ".join(f"sum({name}) AS {name}" for name in measures), asked.by == "practitioner"
    # What has all been reversed leaves zeros.
    something = " OR ".join(f"{name} != 0" for name in measures)
    seen.rows(f"CREATE OR REPLACE TEMP TABLE summed AS FROM ({_grouped(seen, asked, sums)}) WHERE {something}")
    ((count, *total),) = seen.rows(f"SELECT count(*), {sums} FROM summed")
    other = "claims" if asked.order == "cost" else "cost"
    order = "id" if asked.by in ("month", "day") else f"{asked.order} DESC, {other} DESC, id"
    shown = f"(FROM summed ORDER BY {order} LIMIT {'ALL' if limit is None else limit} OFFSET {offset})"
    listed = ", ".join(measures)
    if is_people:
        rows = [
            ReportRow(id=id_of(id, matched), name=name, matched=matched, npi=npi or None, decile=decile, **_of(values))
            for id, name, matched, npi, decile, *values in seen.rows(_people(seen, shown, listed, order))
        ]
    else:
        rows = [
            ReportRow(id=id or NONE, name=name or id or f"No {asked.by}", **_of(values))
            for id, name, *values in seen.rows(f"SELECT id, name, {listed} FROM {shown} ORDER BY {order}")
        ]
    found = Report(rows, count, Totals(**_of(total)))
    if is_people:
        found.unmatched = Totals(**_of([*seen.rows(f"SELECT {sums} FROM summed WHERE id >= {10**9}")[0]]))
    if offset + len(rows) < count:
        found.next_cursor = str(offset + len(rows))
    return found


def _grouped(seen: Snapshot, asked: ReportQuery, sums: str) -> str:
    if asked.by in _OF_PARTIES:
        # The remainder changes no number. It tells DuckDB their range, so that it sums into an array.
        is_dense = seen.conditions(asked).keys() <= {"payer", "source"}
        party = f"party::UINTEGER % {seen.manifest.parties + 1}::UINTEGER" if is_dense else "party"
        by_party = f"(SELECT ({party}) AS party, {sums} FROM {seen.summed(asked, ['party'])} GROUP BY 1)"
        keys = "who AS id" if asked.by == "practitioner" else f"{asked.by} AS id, '' AS name"
        return f"SELECT {keys}, {sums} FROM {by_party} JOIN {seen.ties} USING (party) GROUP BY ALL"
    if dimension := _NAMED.get(asked.by):
        by_number = f"(SELECT {dimension} AS number, {sums} FROM {seen.summed(asked, [dimension])} GROUP BY ALL)"
        return f"SELECT code AS id, name, s.* FROM {by_number} s LEFT JOIN {seen.names(dimension)} USING (number)"
    # A year's sums belong to no month or day of it.
    chosen = seen.segments(asked)
    selects = []
    for length, is_year in ((4, True), (7 if asked.by == "month" else 10, False)):
        rows = seen.summed(asked, [asked.by], [one for one in chosen if (len(one.period) == 4) == is_year])
        by_day = f"(SELECT day, {sums} FROM {rows} GROUP BY day)"
        selects.append(f"SELECT left(day::VARCHAR, {length}) AS id, '' AS name, {sums} FROM {by_day} GROUP BY ALL")
    return " UNION ALL ".join(selects)


def _people(seen: Snapshot, shown: str, listed: str, order: str) -> str:
    """Those with equal claims share a decile."""
    by_claims = "SELECT claims, sum(claims) AS together FROM summed WHERE claims > 0 GROUP BY claims"
    before = "sum(together) OVER (ORDER BY claims DESC) - together"
    deciles = f"SELECT claims, 10 - 10 * ({before}) // sum(together) OVER () AS decile FROM ({by_claims})"
    names = (
        "SELECT who AS id, max(name) AS name, bool_or(matched) AS matched, max(npi) AS npi "
        f"FROM {seen.ties} WHERE who IN (SELECT id FROM shown) GROUP BY who"
    )
    return (
        f"WITH shown AS MATERIALIZED {shown} SELECT id, coalesce(nullif(name, ''), nullif(npi, ''), 'No name'), "
        f"matched, npi, decile, {listed} FROM shown JOIN ({names}) USING (id) LEFT JOIN ({deciles}) USING (claims) "
        f"ORDER BY {order}"
    )


def _of(values: list[int | None]) -> dict[str, Any]:
    claims, cost, net, *outcomes = (value or 0 for value in values)
    found: dict[str, Any] = {"claims": claims, "cost": money(cost), "net": money(net)}
    due, taken, appointments, missed = outcomes or (0, 0, 0, 0)
    if due:
        found |= {"doses_due": due, "doses_taken_rate": round(taken / due, 4)}
    if appointments:
        found |= {"appointments": appointments, "missed_rate": round(missed / appointments, 4)}
    return found
