"""Loading a file."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from msgspec import Struct, json
from xxhash import xxh3_128

from app.errors import BadInput, Conflict
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.stored import Batch
from app.pipeline.intake import Intake, new_batch
from app.pipeline.mappings import mapping_of
from app.pipeline.runner import TURN_RECORDS
from app.records.readers.rows import Row
from app.records.versions import now
from app.services.feeds import keep_mapping, report_drifts
from app.services.guard import Guard
from app.services.plans import File, Plan, TablePlan, tables_in
from app.services.previews import Preview, preview
from app.services.progress import LoadStatus, Waiter, status_of
from app.services.snapshots import retirement
from app.services.sources import SourceChange, change_source

_LOT_BYTES = 16 * 1024 * 1024
_encode = json.Encoder().encode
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


class _Loaded(Struct):
    # One for each table.
    batches: list[Batch] = []
    retired: int = 0
    held: int = 0
    # Rows that an interrupted load of the same file had stored.
    resumed_after: int = 0


@contextmanager
def open_file(path: Path, encoding: str | None = None) -> Iterator[File]:
    """One that can be read twice, even from a pipe."""
    with path.open("rb") as stream:
        if stream.seekable():
            yield File(stream, path.name, encoding)
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield File(copy, path.name, encoding)


def dry_run(backend: Backend, files: Sequence[File], options: Options) -> Preview:
    plan = _plan(backend, files, options)
    found = preview(plan)
    if options.snapshot:
        found.would_retire = len(retirement(backend.store, options.source, plan, options.as_of or now()).record_ids)
    return found


def load(backend: Backend, files: Sequence[File], options: Options, helped: bool = True) -> LoadStatus:
    """Returns once the records are searchable. Little is queued ahead, so pushed records do not wait behind a file.

    Unless `helped`, no second process is started for a large file.
    """
    store, name, waiter = backend.store, options.source, Waiter(backend)
    while True:
        plan, accepted_at, retiring = _plan(backend, files, options), now(), list[str]()
        if options.snapshot:
            waiter.until_now()
            retiring, question = retirement(store, name, plan, options.as_of or accepted_at)
            if question and not options.agrees(question):
                raise Conflict(f"{question}. Nothing was loaded. If that is right, load it again with --yes")
        source, rereading = change_source(backend, name, options.settings)
        if rereading:
            options.say(f"The settings of {name} changed, so its {rereading.accepted:,} records are read again")
            waiter.until_searchable(rereading)
        if keep_mapping(backend, source, plan.before, [table.fit for table in plan.tables.values()], files[0].name):
            break
    for note in plan.notes:
        options.say(note)
    with ExitStack() as stack:
        loading = _Loading(
            backend, waiter, options, plan, lambda: stack.enter_context(waiter.helped()) if helped else None
        )
        loaded = loading.run(files, accepted_at, retiring)
    return LoadStatus.of(
        [status_of(store, batch) for batch in loaded.batches], loaded.held, loaded.retired, loaded.resumed_after
    )


def _plan(backend: Backend, files: Sequence[File], options: Options) -> Plan:
    source = options.settings.applied_to(backend.store.settings_of([options.source])[options.source])
    return Plan(files, source, mapping_of(backend.store, source.name), options.snapshot, options.accept_drift)


class _Loading:
    def __init__(
        self, backend: Backend, waiter: Waiter, options: Options, plan: Plan, get_help: Callable[[], None]
    ) -> None:
        self._backend, self._waiter, self._options, self._plan, self._get_help = (
            backend,
            waiter,
            options,
            plan,
            get_help,
        )
        self._ahead: deque[tuple[Batch, range]] = deque()
        self._loaded, self._rows, self._is_corrupt = _Loaded(), 0, False

    def run(self, files: Sequence[File], accepted_at: int, retiring: list[str]) -> _Loaded:
        store, options, loaded = self._backend.store, self._options, self._loaded
        mark, last = self._mark(files), store.last_batches.one(options.source)
        # Only if nothing has come since: otherwise the user means the whole file to replace that.
        if last and last.file == mark:
            accepted_at, loaded.resumed_after = last.accepted_at, last.rows
            options.say(f"Resuming an interrupted load after its first {last.rows:,} rows")
            self._waiter.until_now()
        try:
            for place, feed in enumerate(tables_in(files, [])):
                if table := self._plan.tables.get(place):
                    origin = ": ".join(filter(None, (files[0].name if len(files) == 1 else "", table.name)))
                    loaded.batches.append(new_batch(options.source, origin, accepted_at=accepted_at))
                    loaded.batches[-1].file = mark
                    self._load_table(table, feed.rows, loaded.batches[-1])
        except BadInput as fault:
            self._wait(0)
            raise BadInput(
                f"{fault}. The {self._rows:,} records before that are loaded; loading them again is safe"
            ) from None
        if retiring and self._is_corrupt:
            options.say("Nothing was retired, as the file's rows are held")
        elif retiring:
            loaded.retired = len(retiring)
            batch = new_batch(options.source, f"{files[0].name}: retired", accepted_at=accepted_at)
            intake = Intake(self._backend, self._plan.namer, batch, options.as_of)
            for record_ids in in_lots(retiring, TURN_RECORDS):
                for record_id in record_ids:
                    intake.add_deletion(record_id)
                self._flush(intake)
        self._wait(0)
        if (last := store.last_batches.one(options.source)) and last.file == mark:
            last.file = ""
            store.write(store.last_batches.changes({options.source: last}))
        return loaded

    def _load_table(self, table: TablePlan, rows: Iterator[Row], batch: Batch) -> None:
        options, store = self._options, self._backend.store
        intake = Intake(self._backend, self._plan.namer, batch, options.as_of)
        guard = Guard(store, intake, table.fit, options.accept_drift)
        self._rows += sum(1 for _ in islice(rows, max(self._loaded.resumed_after - self._rows, 0)))
        try:
            for lot in _lots(rows):
                guard.pass_on(lot)
                if self._rows + len(lot) >= TURN_RECORDS + self._loaded.resumed_after > self._rows:
                    self._get_help()
                batch.rows = self._rows = self._rows + len(lot)
                self._flush(intake)
                options.on_progress(self._rows)
        finally:
            report_drifts(store, options.source, batch.origin, guard.drifts())
        if not batch.accepted:
            batch.rows = self._rows
            intake.flush()
        for drift in guard.drifts():
            options.say(drift.message)
        self._loaded.held += guard.held
        self._is_corrupt |= bool(guard.corruption)

    def _flush(self, intake: Intake) -> None:
        parts = intake.batch.parts
        self._ahead.append((intake.batch, range(parts, intake.flush().parts)))
        self._wait(_LOTS_AHEAD)

    def _wait(self, lots: int) -> None:
        while len(self._ahead) > lots:
            self._waiter.until_searchable(*self._ahead.popleft())

    def _mark(self, files: Sequence[File]) -> str:
        """The same only for the same bytes, read in the same way."""
        reading = files[0].encoding, self._options.as_of, self._options.accept_drift, list(self._plan.tables)
        digest = xxh3_128(_encode(reading))
        for file in files:
            file.stream.seek(0)
            while chunk := file.stream.read(_LOT_BYTES):
                digest.update(chunk)
        return digest.hexdigest()


def _lots(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Where the file breaks off, the rows before that are given first."""
    lot: list[Row] = []
    size = 0
    try:
        for row in rows:
            lot.append(row)
            size += len(_encode(row.raw))
            if len(lot) == TURN_RECORDS or size > _LOT_BYTES:
                yield lot
                lot, size = [], 0
    except BadInput:
        yield lot
        raise
    if lot:
        yield lot
