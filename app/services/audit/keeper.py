"""Seals the journal's shelves into segments, and passes sealed events to Kafka. Every worker has a keeper.

Each change is a step of one lane, so of keepers that race, one goes on. The head moves last: a keeper that dies before
that has changed nothing that a reader looks at, and the next one seals the same shelves to the same positions.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from app.errors import Superseded, Unavailable
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.rows import Write
from app.mappers.store import ONLY, SPECS, Store
from app.mappers.stored.access import AuditHead, AuditSent
from app.services.audit import segments
from app.services.audit.journal import SHELF_SECONDS, head_of, shelved

_LANE = "audit"
# How many times as long another keeper is given to finish sealing.
_PATIENCE = 12
log = logging.getLogger(__name__)


def seal(store: Store, head: AuditHead) -> None:
    """Opens a new shelf, and seals all before the one that was open. `head` must have stood for SHELF_SECONDS."""
    turned = replace(head, open=head.open + 1, closed=head.open)
    _step(store, head, store.audit_head.changes({ONLY: turned}))
    rows = shelved(store, range(turned.sealed, turned.closed))
    if rows:
        _step(store, turned, *segments.changes(store, turned, segments.lines_of(rows)))
    done = replace(turned, sealed=turned.closed, count=turned.count + len(rows))
    _step(store, turned, store.audit_head.changes({ONLY: done}))
    store.write(Write("audit_shelves", deletes=[row[:2] for row in rows]))


def _step(store: Store, expected: AuditHead, *writes: Write) -> None:
    step = store.begin(_LANE)
    if head_of(store) != expected:
        raise Superseded("Another process is sealing the audit trail")
    store.commit(step, b"", *writes)


def unsent(backend: Backend) -> range:
    """The positions of the sealed events that Kafka has yet to confirm."""
    if not backend.log.takes_events:
        return range(0)
    sent = backend.store.audit_sent.one(ONLY)
    return range(sent.revision if sent else 0, head_of(backend.store).count)


def forward(backend: Backend) -> None:
    """At least once: the position moves only after Kafka has confirmed."""
    store, waiting = backend.store, unsent(backend)
    position = waiting.start
    for lines in in_lots(segments.between(store, waiting.start, waiting.stop)):
        backend.log.send_events([(segments.id_in(line), line[segments.PLACE :].encode()) for line in lines])
        position += len(lines)
        store.write(store.audit_sent.changes({ONLY: AuditSent(position)}))


class Keeper:
    def __init__(self, backend: Backend, seconds: float = SHELF_SECONDS) -> None:
        self._backend, self._seconds = backend, seconds
        self._head: AuditHead | None = None
        self._seen_at = 0.0

    def tend(self) -> None:
        """Does what is due. It goes by how long it has itself seen the head stand, and so by nobody else's clock."""
        store = self._backend.store
        head = head_of(store)
        if head != self._head:
            self._head, self._seen_at = head, time.monotonic()
        if time.monotonic() - self._seen_at < self._seconds * (_PATIENCE if head.sealed < head.closed else 1):
            return
        with suppress(Superseded):
            if self._has_events(range(head.sealed, head.open + 1)):
                seal(store, head)
            forward(self._backend)

    def catch_up(self) -> None:
        """Returns once all that has been recorded so far is sealed."""
        store = self._backend.store
        last = head_of(store).open
        while self._has_events(range(head_of(store).sealed, last + 1)):
            self.tend()
            time.sleep(self._seconds / 20)

    def keep_until(self, stop: threading.Event) -> None:
        while not stop.wait(1):
            try:
                self.tend()
            except Unavailable as error:
                log.warning("The audit trail waits to be sealed or sent: %s", error)
                stop.wait(self._seconds)
            except Exception:
                log.exception("The audit trail could not be sealed")
                stop.wait(self._seconds * _PATIENCE)

    def _has_events(self, shelves: range) -> bool:
        return any(self._backend.store.rows.read(SPECS["audit_shelves"], [*map(str, shelves)], 1))


@contextmanager
def keeping(backend: Backend) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=Keeper(backend).keep_until, args=[stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # One that is waiting for a server can be left: what it has not finished is done again.
        thread.join(SHELF_SECONDS)
