"""Each source's counts and fill rates, in tumbling windows of an hour."""

import faust
import msgspec

from app.mappers.stored import Window
from app.pipeline.activity import HOUR, added
from app.pipeline.messages import Observation

_KEPT_SECONDS = 2 * 86_400


class ActivityTable:
    def __init__(self, app: faust.App) -> None:
        table = app.Table("activity", partitions=1, default=dict)
        # An observation is sent with its own time as the message's, so it falls in its own window however late.
        self._table = table.tumbling(HOUR // 1_000_000, expires=_KEPT_SECONDS).relative_to_stream()

    def add(self, seen: Observation) -> Window:
        """Call it while the observation's event is the current one."""
        held = self._table[seen.source].current()
        window = added(msgspec.convert(held, Window, str_keys=True) if held else None, seen)
        self._table[seen.source] = msgspec.to_builtins(window, str_keys=True)
        return window
