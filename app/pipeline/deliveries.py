"""Sums each source's hourly windows into its latest deliveries, and checks those."""

from collections import Counter
from collections.abc import Collection, Mapping

from app.golden.source_checks import PAUSE_HOURS, Delivery, run_source_checks
from app.mappers.rows import Write
from app.mappers.store import Store, window_name
from app.mappers.stored.batches import Rhythm, Window
from app.mappers.stored.groups import Checked

# Six weeks of a daily feed.
_KEPT = 42
_LONGEST_HOURS = 24


def delivery_changes(store: Store, changed: Mapping[str, Window]) -> list[Write]:
    """What follows from these windows. Deliveries are summed afresh, so a window may be given any number of times."""
    sources = {window.source for window in changed.values()}
    rhythms = {source: Rhythm(0, []) for source in sources} | store.rhythms.get(sources)
    touched = []
    for window in sorted(changed.values(), key=lambda window: window.hour):
        rhythm = rhythms[window.source]
        rhythm.revision = max(rhythm.revision + 1, *window.lanes.values())
        touched.append((window.source, _delivery_for(window.hour, rhythm.deliveries)))
    names = [[window_name(source, hour) for hour in range(one.first, one.last + 1)] for source, one in touched]
    windows = store.windows.get({name for some in names for name in some} - changed.keys()) | dict(changed)
    for (_, delivery), some in zip(touched, names, strict=True):
        _sum(delivery, [windows[name] for name in some if name in windows])
    for rhythm in rhythms.values():
        del rhythm.deliveries[:-_KEPT]
    checked = {source: Checked(one.revision, run_source_checks(one.deliveries)) for source, one in rhythms.items()}
    return [store.rhythms.changes(rhythms), store.checked_sources.changes(checked)]


def _delivery_for(hour: int, deliveries: list[Delivery]) -> Delivery:
    """Extends one to take in the hour, or adds one. Lanes report out of step, so it need not be the latest hour."""
    for one in sorted(deliveries, key=lambda one: max(one.first - hour, hour - one.last)):
        first, last = min(one.first, hour), max(one.last, hour)
        if one.first - PAUSE_HOURS <= hour <= one.last + PAUSE_HOURS and last - first < _LONGEST_HOURS:
            one.first, one.last = first, last
            return one
    deliveries.append(new := Delivery(hour, hour))
    deliveries.sort(key=lambda one: one.first)
    return new


def _sum(delivery: Delivery, windows: Collection[Window]) -> None:
    delivery.stored = sum(window.stored for window in windows)
    delivery.rejected = sum(window.dead_lettered for window in windows)
    delivery.filled = dict(sum((Counter(window.filled) for window in windows), Counter[str]()))
