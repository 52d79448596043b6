"""How each source is doing. Nothing here holds a value from a record."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from app.golden.checks import CheckFinding
from app.golden.source_checks import Delivery
from app.mappers.store import Store, window_name
from app.pipeline.batch_lists import latest_batches
from app.pipeline.traffic import HOUR
from app.records.versions import DAY, now, to_datetime, to_text
from app.services.letter_groups import list_groups
from app.services.progress import BatchStatus, status_of
from app.services.trends import Count

_BATCHES = 15


class Health(NamedTuple):
    findings: list[CheckFinding]
    dead_letters: int


class FillRate(NamedTuple):
    field: str
    # In the latest delivery that stored anything, and in all those kept from before it.
    latest: float
    earlier: float | None


class ShownBatch(NamedTuple):
    origin: str
    status: BatchStatus


def hourly(store: Store, source: str, hours: int) -> list[Count]:
    """Oldest first, with the hours in which nothing came."""
    last = now() // HOUR
    counts = {hour: Count(to_text(hour * HOUR), 0, 0) for hour in range(last - hours + 1, last + 1)}
    for window in store.windows.get([window_name(source, hour) for hour in counts]).values():
        counts[window.hour] = Count(counts[window.hour].name, window.stored, window.dead_lettered)
    return [*counts.values()]


def deliveries_of(store: Store, source: str) -> list[Delivery]:
    rhythm = store.rhythms.one(source)
    return rhythm.deliveries if rhythm else []


def fill_rates(deliveries: Sequence[Delivery]) -> list[FillRate]:
    *earlier, latest = [one for one in deliveries if one.stored] or [Delivery(0, 0)]
    filled, stored = sum((Counter(one.filled) for one in earlier), Counter[str]()), sum(one.stored for one in earlier)
    rates = [
        FillRate(field, latest.filled.get(field, 0) / latest.stored, filled[field] / stored if stored else None)
        for field in {*latest.filled, *filled}
    ]
    return sorted(rates, key=lambda one: (-one.latest, one.field))


def batches_of(store: Store, source: str, deliveries: Sequence[Delivery]) -> list[ShownBatch]:
    """The latest few, newest first."""
    if not (last := store.last_batches.one(source)):
        return []
    # A batch may have been accepted the day before it was processed.
    days = {day for one in deliveries[-_BATCHES:] for day in range(one.first // 24 - 1, one.last // 24 + 1)}
    found = store.batches.get({last.id, *latest_batches(store, source, {last.accepted_at // DAY, *days}, _BATCHES)})
    newest = sorted(found.values(), key=lambda one: (-one.accepted_at, one.origin))[:_BATCHES]
    return [ShownBatch(one.origin, status_of(store, one)) for one in newest]


def health_of(store: Store, names: Sequence[str]) -> dict[str, Health]:
    checked = store.checked_sources.get(names)
    letters, moment = Counter[str](), f"{to_datetime(now()):%Y-%m-%dT%H:%M:%SZ}"
    for group in list_groups(store):
        letters[group.source] += group.count
    findings = {name: [one for one in own.check_findings if one.applies(moment)] for name, own in checked.items()}
    return {name: Health(findings.get(name, []), letters[name]) for name in names}
