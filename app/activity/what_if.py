"""Projects a month's net revenue from its claims so far, and what a change to a slice of them would do."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from msgspec import Struct
from pydantic import Field

from app.activity.model import Kind, Segment, money
from app.activity.queries import NONE, Ranged, Slice, Snapshot, needs_ties, snapshot, span_of
from app.errors import BadInput, NotFound
from app.mappers.backend import Backend
from app.records.versions import day_of, now

_WINDOW, _TESTED_MONTHS = 56, 12
_DAY = timedelta(1)
METHOD = (
    f"Each day still to come is the mean of the same weekday in the {_WINDOW} days up to the last day counted. The "
    "error is that of the same projection, made on the same day of earlier months, against what they came to. It knows "
    "nothing of holidays, seasons, or claims that arrive late."
)
_Days = Mapping[date, int]


class Scenario(Slice):
    """The filters choose the slice that changes. `kind` and `source` also choose what is projected."""

    month: str | None = Field(None, pattern=r"^(19|20)[0-9]{2}-(0[1-9]|1[0-2])$", description="By default the current.")
    through: date | None = Field(None, description="The last day to count. By default, the last that has claims.")
    volume: float = Field(0, ge=-100, le=10_000, description="Per cent more claims.")
    rate: float = Field(0, ge=-100, le=10_000, description="Per cent more net revenue for each claim.")
    mix: dict[Annotated[str, Field(max_length=400)], Annotated[float, Field(ge=0, le=100)]] = Field(
        {}, max_length=50, description="Payers' per cent of the claims. The others share the rest as they do now."
    )
    whole_month: bool = Field(False, description="Change the days that have passed too.")


class Outlook(Struct):
    so_far: Decimal
    baseline: Decimal
    scenario: Decimal
    difference: Decimal


class PayerShare(Struct):
    id: str
    name: str
    net_per_claim: Decimal
    # Of the slice's claims that change.
    baseline_share: float
    scenario_share: float


class Trial(Struct):
    month: str
    projected: Decimal
    actual: Decimal
    error: float


class Projection(Struct):
    month: str
    kind: Kind
    through: str
    days_left: int
    total: Outlook
    slice: Outlook
    payers: list[PayerShare]
    method: str
    # Of the total's baseline. The mean is of the errors' sizes, and null where no earlier month can be tested.
    past_months: list[Trial]
    mean_error: float | None


def project(backend: Backend, asked: Scenario) -> Projection:
    with snapshot(backend, needs_ties(asked)) as seen:
        dated = [one for one in seen.manifest.segments if "-" in one.period]
        kind = asked.kind or ("claim" if any(one.kind == "claim" for one in dated) else "prescription")
        dated = [one for one in dated if one.kind == kind]
        rows = seen.summed(Ranged(source=asked.source), ["day"], dated)
        days = dict(
            seen.rows(f"SELECT day, sum(net) FROM {rows} GROUP BY day HAVING sum(claims) != 0 OR sum(net) != 0")
        )
        # A mistyped year must not become the month to project.
        known = [day for day in days if day <= (asked.through or date.fromisoformat(day_of(now())))]
        if not known:
            raise NotFound(f"There are no {kind}s with dates to project from")
        began, through = min(known), min(asked.through or date.max, max(known))
        first, last = span_of(asked.month or f"{through + _DAY:%Y-%m}")
        through = min(through, last)
        if through < began or (first - through).days > _WINDOW:
            raise BadInput(f"The {kind}s run from {began} to {max(known)}, which says nothing of {first:%Y-%m}")
        payers = _by_payer(seen, asked, dated, min(first, through - (_WINDOW - 1) * _DAY), through)

    def parts(series: _Days) -> tuple[int, Fraction]:
        return _parts(series, began, first, through)

    def changing(series: _Days) -> Fraction:
        so_far, to_come = parts(series)
        return to_come + so_far * asked.whole_month

    volumes = {payer: (changing(claims), changing(net)) for payer, (claims, net) in payers.items()}
    mixed, shares = _mixed({payer: sums for payer, sums in volumes.items() if sums[0] > 0}, asked.mix)
    before = sum((net for _, net in volumes.values()), Fraction())
    after = (before + mixed) * (1 + _exact(asked.volume)) * (1 + _exact(asked.rate))
    own: dict[date, int] = defaultdict(int)
    for _, net in payers.values():
        for day, amount in net.items():
            own[day] += amount
    trials = _trials(days, began, first, max((through - first).days + 1, 0), max(known))
    error = round(sum(abs(one.error) for one in trials) / len(trials), 4) if trials else None
    total, part = (_outlook(*parts(series), after - before) for series in (days, own))
    left = (last - max(through, first - _DAY)).days
    return Projection(f"{first:%Y-%m}", kind, str(through), left, total, part, shares, METHOD, trials, error)


def _by_payer(
    seen: Snapshot, asked: Scenario, segments: Sequence[Segment], start: date, end: date
) -> dict[tuple[str, str], tuple[_Days, _Days]]:
    """The slice's claims and net revenue each day, by the payer's id and name."""
    ranged = Ranged(**asked.model_dump(include={*Slice.model_fields}), start=start, end=end)
    rows = seen.summed(ranged, ["day", "payer"], [one for one in seen.segments(ranged) if one in segments])
    sums = f"(SELECT day, payer AS number, sum(claims) AS claims, sum(net) AS net FROM {rows} GROUP BY ALL)"
    found: dict[tuple[str, str], tuple[Counter[date], Counter[date]]] = defaultdict(lambda: (Counter(), Counter()))
    for code, name, day, claims, net in seen.rows(
        f"SELECT code, name, day, claims, net FROM {sums} LEFT JOIN {seen.names('payer')} USING (number)"
    ):
        series = found[code or NONE, name or code or "No payer"]
        series[0][day], series[1][day] = claims, net
    return {**found}


def _parts(series: _Days, began: date, first: date, through: date) -> tuple[int, Fraction]:
    """A month's sum so far, and what is still to come."""
    window = [day for back in range(_WINDOW) if (day := through - back * _DAY) >= began]
    month = [first + count * _DAY for count in range(span_of(f"{first:%Y-%m}")[1].day)]
    to_come = Fraction()
    for weekday, times in Counter(day.weekday() for day in month if day > through).items():
        alike = [day for day in window if day.weekday() == weekday] or window
        to_come += Fraction(times * sum(series.get(day, 0) for day in alike), len(alike))
    return sum(series.get(day, 0) for day in month if day <= through), to_come


def _mixed(
    payers: Mapping[tuple[str, str], tuple[Fraction, Fraction]], mix: Mapping[str, float]
) -> tuple[Fraction, list[PayerShare]]:
    """What moving claims between payers adds, each paying what it now does for one."""
    claims, given = sum(count for count, _ in payers.values()), {}
    for text, share in mix.items():
        named = [payer for payer in payers if text.strip().upper() in map(str.upper, payer)]
        if len(named) != 1:
            raise BadInput(f"{text!r} is not the id or name of one payer with claims in the days and slice that change")
        given[named[0]] = _exact(share)
    rest, others = 1 - sum(given.values()), sum(count for payer, (count, _) in payers.items() if payer not in given)
    if rest < 0 or (given and rest and not others):
        raise BadInput("The payers' shares must add up to 100, or to less where there are other payers")
    added, shares = Fraction(), []
    for payer, (count, net) in sorted(payers.items(), key=lambda one: (-one[1][0], one[0])):
        part = given[payer] if payer in given else rest * count / others
        added += part * claims * net / count - net
        shares.append(PayerShare(*payer, money(_cents(net / count)), _share(count / claims), _share(part)))
    return added, shares


def _trials(days: _Days, began: date, first: date, passed: int, latest: date) -> list[Trial]:
    trials = []
    for _ in range(_TESTED_MONTHS):
        first, last = span_of(f"{first - _DAY:%Y-%m}")
        through = first + (passed - 1) * _DAY
        actual = _parts(days, began, first, last)[0] if began <= first and last <= latest else 0
        # With less than a week behind it, or nothing left to project, a month tests nothing.
        if actual and (through - began).days >= 6 and through < last:
            so_far, to_come = _parts(days, began, first, through)
            projected = so_far + _cents(to_come)
            trials.append(
                Trial(f"{first:%Y-%m}", money(projected), money(actual), _share(Fraction(projected, actual) - 1))
            )
    return trials


def _outlook(so_far: int, to_come: Fraction, change: Fraction) -> Outlook:
    baseline = so_far + _cents(to_come)
    return Outlook(*map(money, (so_far, baseline, baseline + _cents(change), _cents(change))))


def _cents(units: Fraction) -> int:
    return round(units / 100) * 100


def _exact(percent: float) -> Fraction:
    return Fraction(str(percent)) / 100


def _share(part: Fraction) -> float:
    return round(float(part), 4)
