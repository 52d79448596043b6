"""Each source's counts and fill rates, in tumbling windows of an hour."""

import faust
import msgspec

from app.mappers.stored.batches import Window
from app.pipeline.messages import Observation
from app.pipeline.traffic import HOUR, added, name_of

_KEPT_SECONDS = 2 * 86_400


class TrafficTable:
    def __init__(self, app: faust.App) -> None:
        table = app.Table("traffic", partitions=1, default=dict)
        # A message carries its step's time, so it falls in that step's window however late it is read.
        self._table = table.tumbling(HOUR // 1_000_000, expires=_KEPT_SECONDS).relative_to_stream()

    def add(self, seen: Observation, stored: Window | None) -> Window:
        """Call it while an event is current. `stored` is taken where the table is behind it."""
        name = name_of(seen)
        held = self._table[name].current()
        windows = filter(None, (held and msgspec.convert(held, Window, str_keys=True), stored))
        window = added(max(windows, key=lambda one: one.revision, default=None), seen)
        self._table[name] = msgspec.to_builtins(window, str_keys=True)
        return window
