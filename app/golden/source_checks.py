"""Checks of one source, against its own earlier deliveries. A new one is a function listed in SOURCE_CHECKS."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from app.golden.checks import CheckFinding, Found
from app.records.versions import DAY, to_text

# A delivery is over after this many hours in which nothing came.
PAUSE_HOURS = 2
# Fewer earlier deliveries say nothing of what is usual, and a share of fewer records is mostly chance.
_ENOUGH_DELIVERIES = 3
_ENOUGH_RECORDS = 20
# A change that has lasted longer, in deliveries, is the new usual.
_LONGEST_FAULT = 10
_WEEK_HOURS = 7 * 24


class Delivery(Struct, array_like=True):
    """What a source sent in a run of hours with no long pause. A feed that never pauses makes one a day."""

    # Hours since 1970.
    first: int
    last: int
    stored: int = 0
    rejected: int = 0
    # How many of the stored records had each field.
    filled: dict[str, int] = {}

    @property
    def records(self) -> int:
        return self.stored + self.rejected


class _Fault(NamedTuple):
    usual: float
    # The hour at which it began.
    start: int


def source_silent(deliveries: Sequence[Delivery]) -> Found:
    if _has_rhythm(deliveries):
        longest = _high(later.first - earlier.last for earlier, later in pairwise(deliveries))
        last = deliveries[-1].last
        message = f"Nothing has come since {_time(last)[:10]}, and it seldom pauses for more than {_span(longest)}"
        yield CheckFinding(message, _time(last + int(1.5 * longest) + PAUSE_HOURS + 1))


def volume_fell(deliveries: Sequence[Delivery]) -> Found:
    """A delivery can be called small only once it is over. Until then, the verdict on the one before it stands."""
    if message := _shortfall(deliveries):
        over = _time(deliveries[-1].last + PAUSE_HOURS + 1)
        if earlier := _shortfall(deliveries[:-1]):
            yield CheckFinding(earlier, _time(deliveries[-2].last + 1), over)
        yield CheckFinding(message, over)


def fill_rate_fell(deliveries: Sequence[Delivery]) -> Found:
    def fell(one: Delivery, rate: float, usual: float) -> bool:
        return rate < 0.75 * usual and _is_beyond_chance(rate, usual, one.stored)

    sizeable = [one for one in deliveries if one.stored >= _ENOUGH_RECORDS]
    for field in sorted({field for one in sizeable for field in one.filled}):
        rates = [one.filled.get(field, 0) / one.stored for one in sizeable]
        if fault := _fault(sizeable, rates, _low, fell):
            message = f"{rates[-1]:.0%} of records have {field}, against at least {fault.usual:.0%} as a rule"
            yield CheckFinding(message, _time(fault.start))


def rejects_rose(deliveries: Sequence[Delivery]) -> Found:
    def rose(one: Delivery, rate: float, usual: float) -> bool:
        return rate > min(2 * usual, (1 + usual) / 2) and _is_beyond_chance(rate, usual, one.records)

    sizeable = [one for one in deliveries if one.records >= _ENOUGH_RECORDS]
    rates = [one.rejected / one.records for one in sizeable]
    if fault := _fault(sizeable, rates, _high, rose):
        message = f"{rates[-1]:.0%} of records were rejected, against at most {fault.usual:.0%} as a rule"
        yield CheckFinding(message, _time(fault.start))


SOURCE_CHECKS: tuple[Callable[[Sequence[Delivery]], Found], ...] = (
    source_silent,
    volume_fell,
    fill_rate_fell,
    rejects_rose,
)


def run_source_checks(deliveries: Sequence[Delivery]) -> list[CheckFinding]:
    """`deliveries` are oldest first, and the last may still be under way."""
    return [
        CheckFinding(found.message, found.since, found.until, check.__name__)
        for check in SOURCE_CHECKS
        for found in check(deliveries)
    ]


def _has_rhythm(deliveries: Sequence[Delivery]) -> bool:
    """It must have been seen over a weekend. Loads that are made now and then have no rhythm."""
    if len(deliveries) <= _ENOUGH_DELIVERIES or deliveries[-1].first - deliveries[0].first < _WEEK_HOURS:
        return False
    return _high(_intervals(deliveries)) <= 4 * median(_intervals(deliveries))


def _fault(
    deliveries: Sequence[Delivery],
    values: Sequence[float],
    usual_of: Callable[[Iterable[float]], float],
    is_wrong: Callable[[Delivery, float, float], bool],
) -> _Fault | None:
    """Whether the latest few are all wrong by those before them, so that a fault is not excused by its repeating."""
    for start in range(max(_ENOUGH_DELIVERIES, len(values) - _LONGEST_FAULT), len(values)):
        usual = usual_of(values[:start])
        if all(is_wrong(deliveries[at], values[at], usual) for at in range(start, len(values))):
            return _Fault(usual, deliveries[start].first)
    return None


def _shortfall(deliveries: Sequence[Delivery]) -> str:
    if not _has_rhythm(deliveries):
        return ""
    # A correction between two monthly files is counted with the file before it.
    period = 0.8 * median(_intervals(deliveries[:-1]))
    volumes = [sum(one.records for one in deliveries if 0 <= upto.first - one.first < period) for upto in deliveries]
    if fault := _fault(deliveries, volumes, _low, lambda _, came, usual: usual >= _ENOUGH_RECORDS and came < usual / 2):
        day = _time(deliveries[-1].first)[:10]
        return f"{volumes[-1]:,} records came on {day}, against at least {fault.usual:,.0f} as a rule"
    return ""


def _intervals(deliveries: Sequence[Delivery]) -> list[int]:
    return [later.first - earlier.first for earlier, later in pairwise(deliveries)]


def _low(values: Iterable[float]) -> float:
    """The least, but for one in ten: so weekends count as usual, and an earlier fault does not."""
    ordered = sorted(values)
    return ordered[len(ordered) // 10]


def _high(values: Iterable[float]) -> float:
    return -_low(-value for value in values)


def _is_beyond_chance(rate: float, usual: float, records: int) -> bool:
    """By five points, five records and four standard errors."""
    return bool(abs(rate - usual) >= max(0.05, 5 / records, 4 * (usual * (1 - usual) / records) ** 0.5))


def _time(hour: int) -> str:
    return to_text(hour * DAY // 24)


def _span(hours: float) -> str:
    return "an hour" if hours < 2 else f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
