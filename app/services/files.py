"""Loading a file."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from app.errors import BadInput
from app.mappers.backend import Backend
from app.mappers.stored import Batch
from app.pipeline.intake import Intake
from app.pipeline.runner import TURN_RECORDS
from app.records.columns import DATE_FIELDS, Dialect, target_of
from app.records.identity import identify
from app.records.model import Profile
from app.records.readers.date_order import check_month_first
from app.records.readers.feed import Feed, Format, read_feed
from app.records.readers.rows import Row
from app.records.sources import Source
from app.records.standardize.profile import Unusable, standardize
from app.records.versions import now
from app.services.progress import BatchStatus, Waiter, status_of

_FORMATS: dict[str, Format] = {".json": "json", ".jsonl": "json-lines", ".ndjson": "json-lines"}
_NOT_TEXT = {".xlsx", ".xls", ".ods", ".zip", ".gz", ".bz2", ".xz", ".7z", ".parquet", ".pdf"}
_PREVIEW_ROWS = 3
_LOT_BYTES = 16 * 1024 * 1024
# Enough to keep every stage busy.
_LOTS_AHEAD = 2


class PreviewRow(Struct):
    line: int
    record_id: str | None
    standardized: Profile | None
    refusal: str | None


class Preview(Struct):
    # The field that each recognised column is read as.
    columns: dict[str, str]
    kept_raw: list[str]
    record_id: str
    notes: list[str]
    rows: list[PreviewRow]


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that can be read twice, even from a pipe."""
    with path.open("rb") as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


def open_feed(path: Path, stream: BinaryIO, source: Source, encoding: str) -> tuple[Feed, list[str]]:
    """The feed, and what its user should be told. The stream is one that `open_file` gave."""
    if path.suffix.lower() in _NOT_TEXT:
        raise BadInput(f"A {path.suffix} file cannot be loaded: save or unpack it as CSV, TSV or JSON Lines")
    form, start = _FORMATS.get(path.suffix.lower(), "delimited"), stream.tell()
    feed = read_feed(stream, form, encoding, guessed=True)
    dated = any(target.field in DATE_FIELDS for target in map(target_of, feed.columns) if target)
    if not feed.sample:
        return feed, ["There are no records in it"]
    if source.date_order:
        return feed, []
    # The date that shows the order may come last, and by then the others would be stored the wrong way round.
    note = check_month_first(feed.rows if dated else feed.sample)
    if dated:
        stream.seek(start)
        feed = read_feed(stream, form, encoding, guessed=True)
    return feed, [note] if note else []


def preview(feed: Feed, notes: list[str], source: Source) -> Preview:
    targets = {column: target_of(column) for column in feed.columns}
    fields = {target.field for target in targets.values() if target}
    rows = []
    for row in feed.sample[:_PREVIEW_ROWS]:
        try:
            if row.fault:
                raise Unusable(row.fault)
            profile = standardize(row.raw, now(), Dialect({}, source.date_order))
            rows.append(PreviewRow(row.position, identify(row.raw).record_id, profile, None))
        except Unusable as reason:
            rows.append(PreviewRow(row.position, None, None, str(reason)))
    keyed = "the NPI" if {"npi", "kind"} <= fields else "a digest of the whole row, so an edited row is a new record"
    return Preview(
        {column: target.field for column, target in targets.items() if target},
        [column for column, target in targets.items() if not target],
        "its own column" if "record_id" in fields else keyed,
        notes,
        rows,
    )


def load(
    backend: Backend, feed: Feed, source: Source, name: str, as_of: int | None, on_progress: Callable[[Batch], None]
) -> BatchStatus:
    """Returns once the records are searchable. Little is queued ahead, so pushed records do not wait behind a file."""
    intake, waiter = Intake(backend, source, name, as_of), Waiter(backend)
    batch = intake.batch
    ahead: deque[range] = deque()
    fault = None
    with ExitStack() as stack:
        while fault is None:
            accepted, parts = batch.accepted, batch.parts
            fault = _add_lot(intake, feed.rows)
            if intake.flush().accepted == accepted:
                break
            if batch.accepted >= TURN_RECORDS > accepted:
                stack.enter_context(waiter.helped())
            ahead.append(range(parts, batch.parts))
            if len(ahead) > _LOTS_AHEAD:
                waiter.until_searchable(batch, ahead.popleft())
            on_progress(batch)
        waiter.until_searchable(batch, range(ahead[0].start if ahead else 0, batch.parts))
    if fault:
        raise BadInput(f"{fault}. The {batch.accepted:,} records before that are loaded; loading them again is safe")
    return status_of(backend.store, batch)


def _add_lot(intake: Intake, rows: Iterator[Row]) -> BadInput | None:
    try:
        for row in islice(rows, TURN_RECORDS):
            intake.add(row)
            if intake.pending_bytes > _LOT_BYTES:
                break
    except BadInput as fault:
        return fault
    return None
