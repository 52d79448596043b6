"""Each source's counts and fill rates, hour by hour."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import compress

from msgspec.structs import astuple

from app.mappers.store import Store, window_name
from app.mappers.stored.batches import Window
from app.pipeline.deliveries import delivery_changes
from app.pipeline.messages import Observation
from app.pipeline.rollups import rollup_changes
from app.records.model import Profile

HOUR = 3_600_000_000
_BITS = [1 << bit for bit in range(len(Profile.__struct_fields__))]


def filled_fields(profile: Profile) -> int:
    """A bit for each field that has a value."""
    return sum(compress(_BITS, astuple(profile)))


def count_fields(shapes: Mapping[int, int]) -> dict[str, int]:
    """From how many records had each `filled_fields`, how many had each field."""
    counts: Counter[str] = Counter()
    for shape, records in shapes.items():
        counts.update({field: records for bit, field in enumerate(Profile.__struct_fields__) if shape >> bit & 1})
    return {field: count for field, count in counts.items() if field not in ("kind", "findings")}


def added(window: Window | None, seen: Observation) -> Window:
    """An observation that is delivered again counts once, as each lane's come in order."""
    window = window or Window(seen.source, seen.revision // HOUR)
    if window.lanes.get(seen.lane, 0) >= seen.revision:
        return window
    return Window(
        window.source,
        window.hour,
        window.stored + seen.stored,
        window.dead_lettered + seen.dead_lettered,
        dict(Counter(window.filled) + Counter(seen.filled)),
        window.lanes | {seen.lane: seen.revision},
    )


def name_of(seen: Observation) -> str:
    return window_name(seen.source, seen.revision // HOUR)


def observe(store: Store, observations: Collection[Observation]) -> None:
    """Where there is one worker, the store itself can hold the running windows."""
    windows = store.windows.get({name_of(seen) for seen in observations})
    for seen in observations:
        windows[name_of(seen)] = added(windows.get(name_of(seen)), seen)
    save_windows(store, windows)


def save_windows(store: Store, windows: Mapping[str, Window]) -> None:
    store.write(
        store.windows.changes(windows), *delivery_changes(store, windows), rollup_changes(store, windows.values())
    )
