"""The second pass over some files: their rows go to the log, a lot at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice

from msgspec import json
from xxhash import xxh3_128

from app.errors import BadInput
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.stored.batches import Batch
from app.pipeline.intake import Intake, new_batch
from app.pipeline.prompts import prompt
from app.pipeline.runner import TURN_RECORDS
from app.records.readers.rows import Row
from app.records.versions import retirement_by
from app.services.exclusion_lists import note_list
from app.services.feeds import report_drifts
from app.services.guard import Guard
from app.services.late_records import LateRecords, note_snapshot
from app.services.plans import File, Plan, TablePlan, tables_in
from app.services.progress import LoadStatus, Waiter, status_of
from app.services.snapshots import Retirement
from app.services.sources import SourceChange

_LOT_BYTES = 16 * 1024 * 1024
# Enough to keep every stage busy.
_LOTS_AHEAD = 2


@dataclass(frozen=True)
class Options:
    source: str
    settings: SourceChange = field(default_factory=SourceChange)
    as_of: int | None = None
    # The file is the source's whole content.
    snapshot: bool = False
    # Nothing is held, whatever it blanks or replaces.
    accept_drift: bool = False
    # Asked before a snapshot retires what seems too much.
    agrees: Callable[[str], bool] = lambda _: False
    say: Callable[[str], None] = lambda _: None
    on_progress: Callable[[int], None] = lambda _: None


class Loading:
    def __init__(self, backend: Backend, waiter: Waiter, options: Options, plan: Plan, files: Sequence[File]) -> None:
        self._backend, self._waiter, self._options, self._plan, self._files = backend, waiter, options, plan, files
        self._late = LateRecords(backend, options.source)
        # Parts that are on their way, each lot with its records that a later snapshot may retire.
        self._ahead: deque[tuple[Batch, range, list[str]]] = deque()
        self._status, self._mark = LoadStatus(options.source), _mark_of(files, options, plan)
        self._accepted_at, self._rows, self._outdated, self._is_corrupt = 0, 0, 0, False

    def run(self, accepted_at: int, retiring: Retirement | None, helped: bool) -> LoadStatus:
        """`retiring` is given for a snapshot."""
        store, options, status = self._backend.store, self._options, self._status
        self._accepted_at, last = accepted_at, store.last_batches.one(options.source)
        # Only if nothing has come since: otherwise the user means the whole file to replace that.
        if last and last.file == self._mark:
            self._accepted_at, status.resumed_after = last.accepted_at, last.rows
            options.say(f"Resuming an interrupted load after its first {last.rows:,} rows")
            self._waiter.until_now()
        with ExitStack() as helper:
            batches, listed = self._load_tables(helper if helped else None)
            for batch in batches:
                status.add(status_of(store, batch))
            if retiring:
                self._retire(retiring)
        if self._outdated:
            options.say(f"Records that a later snapshot lacked are kept as history: {self._outdated:,}")
        if listed and not self._is_corrupt:
            self._note_list(batches, listed)
        if (last := store.last_batches.one(options.source)) and last.file == self._mark:
            last.file = ""
            store.write(store.last_batches.changes({options.source: last}))
        return status

    def _load_tables(self, helper: ExitStack | None) -> tuple[list[Batch], list[Row]]:
        """Gives a batch for each, and the sample rows of an exclusion list."""
        options, batches, listed = self._options, [], []
        # The rows of a snapshot always carry its date, which is what shows that it had them.
        as_of = options.as_of or (self._accepted_at if options.snapshot else None)
        try:
            for place, feed in enumerate(tables_in(self._files, [])):
                if table := self._plan.tables.get(place):
                    origin = ": ".join(filter(None, (self._files[0].name if len(self._files) == 1 else "", table.name)))
                    intake = self._intake(origin, as_of)
                    batches.append(intake.batch)
                    listed += feed.sample if self._plan.namer.dialect.exclusions else []
                    for rows in self._load_table(table, feed.rows, intake):
                        if helper and rows - self._status.resumed_after >= TURN_RECORDS:
                            helper.enter_context(self._waiter.helped())
                            helper = None
                        self._wait(_LOTS_AHEAD)
                        options.on_progress(rows)
        except BadInput as fault:
            self._wait(0)
            raise BadInput(
                f"{fault}. The {self._rows:,} records before that are loaded; loading them again is safe"
            ) from None
        self._wait(0)
        return batches, listed

    def _load_table(self, table: TablePlan, rows: Iterator[Row], intake: Intake) -> Iterator[int]:
        """After each lot, gives how many of the load's rows are durable."""
        options, store, identify = self._options, self._backend.store, intake.namer.identify
        guard = Guard(store, intake, table.fit, options.accept_drift)
        for lot in in_lots(islice(rows, max(self._status.resumed_after - self._rows, 0))):
            self._rows += len(lot)
            found = (identify(row.raw) for row in lot if not row.fault)
            self._retire_late(self._late.among((one.record_id, intake.stamp_of(one)) for one in found))
        try:
            for lot in _lots(rows):
                guard.pass_on(lot, [identify(row.raw) for row in lot if not row.fault])
                self._is_corrupt |= bool(guard.corruption)
                self._rows += len(lot)
                lot.clear()
                self._flush(intake, self._late.among(intake.stamps()))
                yield self._rows
        finally:
            report_drifts(store, options.source, intake.batch.origin, guard.drifts())
        if not intake.batch.accepted:
            self._flush(intake, [])
        for drift in guard.drifts():
            options.say(drift.message)
        self._status.held += guard.held

    def _retire(self, retiring: Retirement) -> None:
        options, status = self._options, self._status
        if self._is_corrupt:
            options.say("Nothing was retired, as the file's rows are held")
            return
        snapshot = retirement_by(options.as_of or self._accepted_at, self._accepted_at)
        intake = self._intake(f"{self._files[0].name}: retired")
        for record_ids in in_lots(retiring.record_ids, TURN_RECORDS):
            for record_id in record_ids:
                intake.add_deletion(record_id, snapshot)
            self._flush(intake, [])
            self._wait(_LOTS_AHEAD)
        self._wait(0)
        status.retired = retiring.current
        note_snapshot(self._backend.store, options.source, snapshot, bool(status.dead_lettered or status.resumed_after))

    def _retire_late(self, record_ids: list[str]) -> None:
        intake = self._intake(f"{self._files[0].name}: retired")
        if count := self._late.add_retirements(intake, record_ids):
            self._outdated += count
            self._flush(intake, [])

    def _note_list(self, batches: list[Batch], rows: list[Row]) -> None:
        """A list counts once a batch of it has been through the stages."""
        batch = max(batches, key=lambda one: one.parts)
        if not batch.parts and self._status.resumed_after:
            self._waiter.until_searchable(prompt(self._backend, batch, []))
        note_list(self._backend.store, batch, self._options.as_of, self._plan.namer.dialect, rows)

    def _intake(self, origin: str, as_of: int | None = None) -> Intake:
        batch = new_batch(self._options.source, origin, accepted_at=self._accepted_at)
        return Intake(self._backend, self._plan.namer, batch, as_of)

    def _flush(self, intake: Intake, late: list[str]) -> None:
        batch, parts = intake.batch, intake.batch.parts
        # A load that passed over held rows would not know of them, and would retire their records.
        batch.file, batch.rows = "" if self._is_corrupt else self._mark, max(self._rows, self._status.resumed_after)
        self._ahead.append((batch, range(parts, intake.flush().parts), late))

    def _wait(self, lots: int) -> None:
        while len(self._ahead) > lots:
            batch, parts, late = self._ahead.popleft()
            self._waiter.until_searchable(batch, parts)
            self._retire_late(late)


def _mark_of(files: Sequence[File], options: Options, plan: Plan) -> str:
    """The same only for the same bytes, read in the same way."""
    reading = files[0].encoding, options.as_of, options.snapshot, options.accept_drift, list(plan.tables)
    digest = xxh3_128(json.encode(reading))
    for file in files:
        file.stream.seek(0)
        while chunk := file.stream.read(1024 * 1024):
            digest.update(chunk)
    return digest.hexdigest()


def _lots(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Where the file breaks off, the rows before that are given first."""
    lot: list[Row] = []
    size = 0
    try:
        for row in rows:
            lot.append(row)
            size += len(row.encoded())
            if len(lot) == TURN_RECORDS or size > _LOT_BYTES:
                yield lot
                lot, size = [], 0
    except BadInput:
        yield lot
        raise
    if lot:
        yield lot
