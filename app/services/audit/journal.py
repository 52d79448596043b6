"""Where events are first made durable: one row each, on the open shelf.

A keeper opens a new shelf, closes the old one SHELF_SECONDS later, and then seals it into segments (see keeper.py). A
writer that has seen a shelf open within the lease knows that it is not closed yet; a slower one looks again. So no
event that was confirmed can be passed over, however the machines' clocks differ.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Raw, json

from app.errors import Unavailable
from app.lots import Pool
from app.mappers.rows import Write
from app.mappers.store import ONLY, SPECS, Store
from app.mappers.stored.access import AuditHead
from app.services.audit.envelope import Envelope

SHELF_SECONDS = 5.0
_LEASE_SECONDS, _FRESH_SECONDS = 4.0, 2.0
_encode = json.Encoder().encode
log = logging.getLogger(__name__)


def head_of(store: Store) -> AuditHead:
    return store.audit_head.one(ONLY) or AuditHead()


def _age(since: tuple[float, float]) -> float:
    """By two clocks: one stands still while the machine is suspended, and the other can be set back."""
    return max(time.monotonic() - since[0], time.time() - since[1])


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pool: Pool[Sequence[Envelope], None] = Pool()
        # The open shelf, and when it was known to be.
        self._lease = 0, (0.0, 0.0)

    def record(self, events: Sequence[Envelope]) -> None:
        """Returns once they are durable. Those that come at once share a write."""
        self._pool.share(events, self._write)

    def renew(self) -> None:
        """Whoever does this every second saves requests from having to."""
        asked = time.monotonic(), time.time()
        self._lease = head_of(self._store).open, asked

    @contextmanager
    def rows_of(self, events: Sequence[Envelope]) -> Iterator[Write]:
        """For the caller to write, inside the block."""
        if _age(self._lease[1]) > _FRESH_SECONDS:
            self.renew()
        shelf, since = self._lease
        yield self._store.audit_shelves.changes((str(shelf), one.id, Raw(_encode(one))) for one in events)
        if _age(since) > _LEASE_SECONDS and head_of(self._store).closed > shelf:
            raise Unavailable("The store was too slow to take an audit event")
        if log.isEnabledFor(logging.INFO):
            for one in events:
                log.info(one)

    def _write(self, lots: list[Sequence[Envelope]]) -> list[None]:
        with self.rows_of([one for lot in lots for one in lot]) as rows:
            self._store.rows.write([rows])
        return [None] * len(lots)


def shelved(store: Store, shelves: Iterable[int]) -> list[tuple[str, str, str]]:
    """Each event's shelf, id and JSON."""
    return [*store.rows.read(SPECS["audit_shelves"], [*map(str, shelves)])]
