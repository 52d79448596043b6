"""Payments to each practitioner in each year, and which of them must be reported."""

from collections.abc import Iterator
from decimal import Decimal

from app.activity.model import PLACES, money
from app.activity.queries import Ranged, Slice, id_of, snapshot, span_of
from app.activity.segments import facts_of
from app.lots import in_lots
from app.mappers.backend import Backend
from app.services.extracts.text import write_delimited
from app.settings import Settings

COLUMNS = (
    *("year", "practitioner_id", "npi", "name", "matched", "payments", "total"),
    *("reportable_payments", "reportable_total", "payment_limit", "annual_limit"),
)


def limits_of(settings: Settings, year: int | None) -> tuple[Decimal, Decimal]:
    """For one payment, and for a year's."""
    return settings.spend_limits.get(year or 0, (settings.spend_payment_limit, settings.spend_annual_limit))


def spend(backend: Backend, asked: Slice, year: int | None, limit: int | None = None) -> list[tuple[object, ...]]:
    """Rows of COLUMNS, the latest year and greatest total first.

    A payment is reportable from the limit for one. Smaller ones are too, once all that the same payer gave the same
    practitioner in the year is above the annual limit.
    """
    start, end = span_of(str(year)) if year else (None, None)
    ranged = Ranged(**asked.model_dump(include={*Slice.model_fields}) | {"kind": "payment"}, start=start, end=end)
    rows: list[tuple[object, ...]] = []
    with snapshot(backend, tied=True) as seen:
        chosen = seen.segments(ranged)
        for period in sorted({one.period[:4] for one in chosen}, reverse=True):
            limits = limits_of(backend.settings, int(period or 0))
            single, annual = (int(one.scaleb(PLACES)) for one in limits)
            facts = facts_of(seen.lake, [one for one in chosen if one.period[:4] == period])
            large = f"FILTER (abs(cost) >= {single})"
            by_payer = (
                f"SELECT who, sum(claims) AS count, sum(cost) AS total, coalesce(sum(claims) {large}, 0) AS large, "
                f"coalesce(sum(cost) {large}, 0) AS large_total FROM (FROM {facts} WHERE {seen.where(ranged, False)}) "
                f"JOIN {seen.ties} USING (party) GROUP BY who, payer"
            )
            found = seen.rows(
                "SELECT who, npi, name, matched, count, total, reportable, reportable_total FROM (SELECT who, "
                f"sum(count) AS count, sum(total) AS total, sum(if(total > {annual}, count, large)) AS reportable, "
                f"sum(if(total > {annual}, total, large_total)) AS reportable_total FROM ({by_payer}) GROUP BY who) "
                f"JOIN (SELECT who, max(npi) AS npi, max(name) AS name, bool_or(matched) AS matched FROM {seen.ties} "
                "GROUP BY who) USING (who) WHERE count != 0 OR total != 0 ORDER BY total DESC, name, npi, who "
                f"LIMIT {'ALL' if limit is None else limit - len(rows)}"
            )
            for who, npi, name, matched, count, total, some, part in found:
                person = id_of(who, matched) if matched else "", npi, name, matched
                rows.append((period, *person, count, money(total), some, *map(money, (part, single, annual))))
    return rows


def as_csv(rows: list[tuple[object, ...]]) -> Iterator[bytes]:
    return write_delimited(",", dict.fromkeys(COLUMNS), in_lots(rows))
