"""How much work is waiting, and whether it is being done."""

import time

from app.mappers.log import Backlog, Log

_PAUSE_SECONDS = 0.5


def stuck_lanes(log: Log, seconds: float) -> list[Backlog]:
    """Those with work waiting that do not move within `seconds`. Returns as soon as all have."""
    deadline = time.monotonic() + seconds
    stuck = [lane for lane in log.backlog() if lane.waiting]
    while stuck and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
        still = {(lane.topic, lane.lane, lane.position) for lane in log.backlog() if lane.waiting}
        stuck = [lane for lane in stuck if (lane.topic, lane.lane, lane.position) in still]
    return stuck
