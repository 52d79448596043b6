"""Following a table in a partner's database.

A page takes two steps of the source's lane. The first, after reading, reserves the times at which the page is
accepted; the second, once it is durable, moves the position. A follower that dies between them leaves the page to be
read again. One that freezes, and wakes after its successor, can only add versions that are already out of date.
"""

import logging
import math
import time
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from app.errors import Conflict, Superseded
from app.mappers.backend import Backend
from app.mappers.relational.database import Database
from app.mappers.relational.pages import Page, read_page
from app.mappers.rows import Step
from app.mappers.stored.batches import Batch
from app.pipeline.failures import outlast
from app.pipeline.intake import new_batch
from app.records.following import Bookmark, Change, Round, in_rounds
from app.records.model import split_ref
from app.records.readers.json_records import check_record
from app.records.readers.rows import Feed
from app.records.versions import now
from app.services.feeds import accept
from app.services.follows import find_follow, open_bookmark
from app.services.progress import Waiter
from app.services.snapshots import is_implausible

_PAGE = 2000
# How long a page in hand is left to its follower, before another takes it over.
_GRACE_SECONDS = 5.0
_IDLE_STEP_MICROS = 60_000_000
log = logging.getLogger(__name__)


class Follower:
    def __init__(
        self, backend: Backend, database: Database, source: str, prune: bool = False, force: bool = False
    ) -> None:
        self._backend, self._database, self._source = backend, database, source
        self._prune, self._force = prune, force
        self._waiter = Waiter(backend)
        self.page_size, self.grace = _PAGE, _GRACE_SECONDS

    def run(self, interval: float | None, patience: float = math.inf) -> Iterator[Batch]:
        """Gives each batch once it is searchable. Without an interval, ends on catching up."""
        # A follower that was killed may have left work in the log.
        outlast(self._waiter.until_now, patience)
        while True:
            batches, caught_up = outlast(self.turn, patience)
            for batch in batches:
                outlast(partial(self._waiter.until_searchable, batch), patience)
                yield batch
            if caught_up:
                if interval is None:
                    return
                time.sleep(interval)

    def turn(self) -> tuple[list[Batch], bool]:
        """Takes in one page. Gives its batches, and whether nothing is left."""
        store = self._backend.store
        follow = find_follow(store, self._source)
        step, bookmark = open_bookmark(store, self._source)
        if bookmark.busy and now() - step.previous < self.grace * 1e6:
            time.sleep(0.1)
            return [], False
        if bookmark.position.phase == "sweeping":
            self._waiter.until_now()
        with self._database.capture(follow) as capture:
            page = read_page(capture, bookmark.position, self.page_size)
        if page.present is not None:
            page.changes.extend(Change(gone, None, None) for gone in self._missing_from(page.present))
        caught_up = page.current and page.position.phase == "following"
        unmoved = replace(page.position, mark="") == replace(bookmark.position, mark="")
        if caught_up and unmoved and not page.changes and now() - step.previous < _IDLE_STEP_MICROS:
            return [], True
        try:
            batches = self._take_in(step, bookmark, page)
        except Superseded:
            return [], False
        if page.restarted:
            log.warning(
                "%s is copied again: pruning, a restore or a paused trigger may have lost changes", self._source
            )
        if self._prune:
            with self._database.capture(follow) as capture:
                capture.prune(page.position.mark)
        return batches, caught_up

    def _take_in(self, step: Step, bookmark: Bookmark, page: Page) -> list[Batch]:
        store, start = self._backend.store, max(step.revision, bookmark.accepted)
        if page.restarted or not bookmark.position.mark:
            bookmark = replace(bookmark, own_dates=store.last_batches.one(self._source) is None)
        rounds, dated = in_rounds(page.changes, bookmark, start)
        batches = []
        if rounds:
            # Changes that are read again get the same dates, but a copied row may not be read again.
            copies = any(change.changed_at is None for change in page.changes)
            bookmark = replace(bookmark, accepted=start + len(rounds), dated=dated if copies else bookmark.dated)
            store.commit(step, msgspec.json.encode(replace(bookmark, busy=True)))
            batches = [self._accept(one, start + number) for number, one in enumerate(rounds)]
            reserved, step = step.revision, store.begin(step.lane)
            if step.previous != reserved:
                # Or two followers, each slower than the other's grace, would undo each other's work for ever.
                self.grace *= 2
                raise Superseded("Another follower has taken over")
        store.commit(step, msgspec.json.encode(replace(bookmark, position=page.position, dated=dated, busy=False)))
        return batches

    def _accept(self, changes: Round, accepted_at: int) -> Batch:
        source = self._backend.store.settings_of([self._source])[self._source]
        rows = [check_record(position, record, "") for position, record in enumerate(changes.records, 1)]
        columns = list(dict.fromkeys(column for record in changes.records for column in record))
        batch = new_batch(self._source, "database", accepted_at=accepted_at)
        intake = accept(self._backend, source, Feed(columns, rows, iter(())), rows, batch, None)
        for record_id in changes.deleted:
            intake.add_deletion(record_id)
        return intake.flush()

    def _missing_from(self, present: set[str]) -> list[str]:
        store = self._backend.store
        missing: list[str] = []
        for refs in store.refs_of(self._source):
            absent = store.heads.get([ref for ref in refs if split_ref(ref)[1] not in present])
            missing += [split_ref(ref)[1] for ref, head in absent.items() if head.traits]
        if not self._force and is_implausible(len(missing), len(present) + len(missing)):
            raise Conflict(
                f"The table has {len(present):,} rows, and lacks {len(missing):,} records of {self._source}. "
                "To delete those, follow it with --force"
            )
        return missing
