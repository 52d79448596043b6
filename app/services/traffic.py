"""What each source has been sending."""

from msgspec import Struct

from app.mappers.store import Store, window_name
from app.pipeline.traffic import HOUR
from app.records.versions import now, to_text
from app.services.sources import find_source

MAX_HOURS = 24 * 31


class Hour(Struct):
    start: str
    stored: int
    dead_lettered: int
    # Of the stored records, the share with a valid value in each field.
    fill_rates: dict[str, float]


class Traffic(Struct):
    source: str
    # Newest first. Hours in which nothing was processed are left out.
    hours: list[Hour]


def traffic_of(store: Store, source: str, hours: int) -> Traffic:
    find_source(store, source)
    windows = store.windows.get([window_name(source, now() // HOUR - back) for back in range(hours)])
    return Traffic(
        source,
        [
            Hour(
                to_text(window.hour * HOUR),
                window.stored,
                window.dead_lettered,
                {field: round(count / window.stored, 4) for field, count in sorted(window.filled.items())},
            )
            for window in sorted(windows.values(), key=lambda window: -window.hour)
        ],
    )
