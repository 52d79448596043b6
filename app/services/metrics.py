"""The metrics: their names, and the values of those that describe the whole masterfile."""

import logging
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from app.errors import Unavailable
from app.mappers.backend import Backend
from app.mappers.store import ONLY
from app.mappers.stored.batches import Stall
from app.pipeline.letter_shelves import count_open
from app.pipeline.rollups import rollup_name
from app.records.versions import DAY, end_of, now
from app.services.audit.journal import head_of
from app.services.audit.keeper import unsent
from app.services.vitals import Monitor

Name = Literal[
    "requests_total",
    "request_seconds",
    "eligibility_answers_total",
    "records_total",
    "lag_messages",
    "lane_stalled_seconds",
    "dead_letters",
    "reviews",
    "audit_events_total",
    "audit_unsent_events",
    "reachable",
]


class Metric(NamedTuple):
    kind: Literal["counter", "gauge", "histogram"]
    about: str
    # Each has few values, and none that a client can choose.
    labels: tuple[str, ...] = ()


PREFIX = "masterfile_"
METRICS: dict[Name, Metric] = {
    "requests_total": Metric("counter", "Requests that this server has answered.", ("action", "status")),
    "request_seconds": Metric("histogram", "Until this server's answer began.", ("action",)),
    "eligibility_answers_total": Metric("counter", "Eligibility answers that this server has made.", ("status",)),
    "records_total": Metric("counter", "Records that the workers have stored or dead-lettered.", ("outcome",)),
    "lag_messages": Metric("gauge", "Messages that wait in a topic.", ("topic",)),
    "lane_stalled_seconds": Metric("gauge", "How long a lane has had work and not moved.", ("topic", "lane")),
    "dead_letters": Metric("gauge", "Open dead letters."),
    "reviews": Metric("gauge", "Open reviews."),
    "audit_events_total": Metric("counter", "Audit events that have been sealed."),
    "audit_unsent_events": Metric("gauge", "Sealed audit events that Kafka has yet to confirm."),
    "reachable": Metric("gauge", "Whether a part answered. If not, its metrics are left out.", ("part",)),
}
# No masterfile is older.
_FIRST_DAY = end_of("2025-01-01") // DAY
log = logging.getLogger(__name__)


class Sample(NamedTuple):
    name: Name
    value: float
    labels: tuple[str, ...] = ()


class Gauges:
    """Read from the log and the store, so every process of every server gives the same."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._monitor = backend, Monitor(backend)
        # The first day that may still change, and the totals of all before it.
        self._settled = _FIRST_DAY, 0, 0

    def read(self) -> Iterator[Sample]:
        parts: dict[str, Callable[[], Iterator[Sample]]] = {"store": self._of_store, "log": self._of_log}
        for part, read in parts.items():
            try:
                yield from [*read(), Sample("reachable", 1, (part,))]
            except Unavailable as error:
                log.warning("%s", error)
                yield Sample("reachable", 0, (part,))

    def _of_store(self) -> Iterator[Sample]:
        store, today = self._backend.store, now() // DAY
        first, stored, dead = self._settled
        rollups = store.rollups.get([*map(rollup_name, range(first, today + 1))])
        for day in range(first, today + 1):
            if day == today - 7:
                self._settled = day, stored, dead
            if found := rollups.get(rollup_name(day)):
                stored, dead = stored + found.totals[0], dead + found.totals[1]
        yield Sample("records_total", stored, ("stored",))
        yield Sample("records_total", dead, ("dead_lettered",))
        yield Sample("dead_letters", count_open(store))
        yield Sample("reviews", self._monitor.reviews())
        yield Sample("audit_events_total", head_of(store).count)
        yield Sample("audit_unsent_events", len(unsent(self._backend)))

    def _of_log(self) -> Iterator[Sample]:
        store, lanes, moment = self._backend.store, self._backend.log.backlog(), now()
        # In the store, as the next scrape may reach another process.
        known = store.stalls.one(ONLY) or []
        began = {(one.topic, one.lane, one.position): one.since for one in known}
        stalls = []
        for topic in dict.fromkeys(lane.topic for lane in lanes):
            yield Sample("lag_messages", sum(lane.waiting for lane in lanes if lane.topic == topic), (topic,))
        for topic, lane, waiting, position in lanes:
            since = began.get((topic, lane, position), moment) if waiting else moment
            stalls += [Stall(topic, lane, position, since)] if waiting else []
            yield Sample("lane_stalled_seconds", max(moment - since, 0) / 1e6, (topic, str(lane)))
        if stalls != known:
            store.write(store.stalls.changes({ONLY: stalls}))
