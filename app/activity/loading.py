"""Loading a file of activity, and pushing a request's rows."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from app.activity.cells import DECIMAL_COMMA
from app.activity.columns import Layout, header_of, layout_of, read_told
from app.activity.intake import Intake, activity_batch
from app.activity.model import Kind, secret_of
from app.activity.reading import Reader, Terms
from app.errors import BadInput, TooLarge
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import SPECS
from app.mappers.stored.batches import Batch
from app.mappers.tables import Table
from app.records import limits
from app.records.readers.files import read_tables
from app.records.readers.rows import Feed, Row
from app.records.sources import DateOrder, check_name
from app.records.standardize.dates import NUMERIC
from app.records.versions import day_of, now
from app.services import dead_letters
from app.services.plans import File
from app.services.progress import BatchStatus, Waiter, status_of
from app.services.records import request_batch

# The stage takes in about so many rows a step.
_LOT, _LOTS_A_STEP = 25_000, 4
# As CMS names them: MUP_DPR_RY24_P04_V10_DY22_NPIBN.csv and PartD_Prescriber_PUF_NPI_Drug_16.txt.
_YEARS = (r"(?i)(?<![a-z])DY(\d\d)(?!\d)", r"(?<!\d)20([0-4]\d)(?!\d)", r"(?i)PUF_NPI_Drug_(\d\d)(?!\d)")
_MOST_NAMED = 12
Say = Callable[[str], None]


class Options(Struct, frozen=True):
    kind: Kind | None = None
    as_of: int | None = None
    # Each is COLUMN=FIELD.
    columns: tuple[str, ...] = ()
    date_order: DateOrder | None = None


class _Reading(Struct, frozen=True):
    """How a file was read, and when. Loading the same bytes again is the same load."""

    options: Options
    year: str
    encoding: str | None
    accepted: int
    # When the loads that read it otherwise were accepted.
    replaces: tuple[int, ...] = ()


def load(backend: Backend, source: str, file: File, options: Options, say: Say) -> BatchStatus:
    """Returns once the facts are in the reports. If it is interrupted, loading the file again finishes it."""
    store, waiter = backend.store, Waiter(backend)
    file.stream.seek(0)
    digest = hashlib.file_digest(file.stream, lambda: hashlib.sha256(f"{check_name(source)}/".encode())).hexdigest()  # type: ignore[call-overload]
    readings: Table[str, _Reading] = Table(store.rows, SPECS["activity_loads"], _Reading)
    earlier = readings.one(digest)
    reading = _reading_of(file, options, earlier)
    # Before anything is changed, as it may refuse the file.
    rows = _rows(backend, source, file, reading, say)
    if not earlier and (first := readings.claim(digest, reading)) != reading:
        reading, rows = first, _rows(backend, source, file, first, say)
    elif earlier and reading != earlier:
        say("This file was loaded before, and read another way. That load is taken back first")
        store.write(readings.changes({digest: reading}))
    batch = _batch_of(source, file, digest, reading.accepted)
    if (before := store.batches.one(batch.id)) and before.file:
        say("This file has been loaded before, so nothing changes")
        waiter.until_searchable(before)
        status = status_of(store, before)
        return replace(status, new=0, changed=0, unchanged=status.done)
    for accepted in reading.replaces:
        _take_back(backend, waiter, _batch_of(source, file, digest, accepted))
    intake = Intake(backend, batch)
    for count, lot in enumerate(in_lots(rows, _LOT), 1):
        intake.add(lot)
        intake.flush()
        if count % _LOTS_A_STEP == 0:
            waiter.until_searchable(batch, range(max(batch.parts - _LOTS_A_STEP, 0), batch.parts))
    batch.file = digest
    waiter.until_searchable(intake.flush())
    return status_of(store, batch)


def push(backend: Backend, source: str, body: File, options: Options, idempotency_key: str | None) -> Batch:
    """Returns once the batch is durable. The whole body is read first, so one that is at fault stores nothing."""
    assert isinstance(body.stream, io.BytesIO)
    request = f"activity {body.name} {body.encoding} {options} ".encode() + body.stream.getvalue()
    plain = request_batch(backend.store, check_name(source), idempotency_key, request)
    batch = activity_batch(source, plain.origin, plain.id, plain.accepted_at)
    if first := backend.store.batches.one(batch.id):
        return first
    reading = _Reading(options, "", body.encoding, batch.accepted_at)
    rows = [*islice(_rows(backend, source, body, reading, lambda _: None), limits.BODY_RECORDS + 1)]
    if len(rows) > limits.BODY_RECORDS:
        raise TooLarge(f"A request may hold {limits.BODY_RECORDS:,} rows")
    intake = Intake(backend, batch)
    intake.add(rows)
    return intake.flush()


def _reading_of(file: File, options: Options, earlier: _Reading | None) -> _Reading:
    """What is not said again stays as it was."""
    before = earlier or _Reading(Options(), "", None, 0)
    given = {name: value for name in Options.__struct_fields__ if (value := getattr(options, name))}
    reading = replace(before, options=replace(before.options, **given), encoding=file.encoding or before.encoding)
    if not (reading.year or reading.options.as_of) and next(_tables(file, reading, lambda _: None))[1].is_part_d:
        years = (f"20{found[1]}" for form in _YEARS if (found := re.search(form, file.name)))
        reading = replace(reading, year=next(years, ""))
    if reading == earlier:
        return reading
    return replace(reading, accepted=now(), replaces=(*earlier.replaces, earlier.accepted) if earlier else ())


def _batch_of(source: str, file: File, digest: str, accepted: int) -> Batch:
    return activity_batch(source, file.name, hashlib.sha256(f"{digest}{accepted}".encode()).hexdigest()[:24], accepted)


def _tables(file: File, reading: _Reading, note: Say) -> Iterator[tuple[Feed, Layout]]:
    told = read_told(reading.options.columns)
    for feed in read_tables(file.stream, file.name, reading.encoding, note, expected=header_of(told)):
        yield feed, layout_of(feed.columns, told, reading.options.kind)


def _take_back(backend: Backend, waiter: Waiter, batch: Batch) -> None:
    waiter.until_searchable(Intake(backend, activity_batch(batch.source, "withdrawal")).withdraw(batch.accepted_at))
    dead_letters.discard(backend.store, dead_letters.matching(backend.store, dead_letters.LetterFilter(batch=batch.id)))


def _rows(backend: Backend, source: str, file: File, reading: _Reading, say: Say) -> Iterator[tuple[Reader, Row]]:
    options, told = reading.options, read_told(reading.options.columns)
    order = options.date_order or backend.store.settings_of([source])[source].date_order
    evident = _date_order(_tables(file, reading, lambda _: None), say if not order else lambda _: None)
    day = day_of(options.as_of) if options.as_of else ""
    terms = Terms(source, secret_of(backend.store), reading.accepted, options.as_of, "", day, order or evident)

    def rows() -> Iterator[tuple[Reader, Row]]:
        for feed, layout in _tables(file, reading, say):
            amounts = [layout.columns[field] for field in ("cost", "net", "rebate") if field in layout.columns]
            texts = (str(row.raw.get(column)) for row in feed.sample if not row.fault for column in amounts)
            own = terms._replace(decimal_mark="," if any(map(DECIMAL_COMMA.search, texts)) else ".")
            if layout.is_part_d:
                # The date gives only the year, of which the edition that is loaded last stands.
                own = own._replace(year=day[:4] or reading.year, as_of=None)
            reader, known = Reader(own, layout), dict.fromkeys(feed.columns)
            for note in _notes(feed, layout, own):
                say(f"{feed.name}: {note}" if feed.name else note)
            for row in feed.rows:
                if not (feed.has_header or row.fault or row.raw.keys() <= known.keys()):
                    known |= dict.fromkeys(row.raw)
                    reader = Reader(own, layout_of([*known], told, layout.kind))
                yield reader, row

    return rows()


def _date_order(tables: Iterator[tuple[Feed, Layout]], say: Say) -> DateOrder | None:
    """Reads only as far as the first date that tells. Also refuses a table that is no activity."""
    doubt = ""
    for feed, layout in tables:
        if feed.sample and len(layout.columns) < 2:
            raise BadInput("The rows have fewer than two columns of activity, such as npi, drug, date and cost")
        columns = [layout.columns[field] for field in ("date", "written", "updated_at") if field in layout.columns]
        for count, row in enumerate(feed.rows if columns else ()):
            dates = [NUMERIC.match(str(row.raw.get(one)).strip()) for one in columns if not row.fault]
            for date in filter(None, dates):
                if (first := int(date[1])) != (second := int(date[2])):
                    if min(first, second) <= 12 < max(first, second) <= 31:
                        return "dmy" if first > 12 else "mdy"
                    doubt = doubt or f"{date[0]} at line {row.position}"
            if count > len(feed.sample) and not doubt and not any(dates):
                break
    if doubt:
        say(f"{doubt} is read as month/day/year. If the day comes first, load it again with --date-order dmy")
    return None


def _notes(feed: Feed, layout: Layout, terms: Terms) -> Iterator[str]:
    found = layout.columns
    yield f"Read as {layout.kind}s: {', '.join(f'{column} as {field}' for field, column in found.items())}"
    if dropped := [column for column in feed.columns if column not in (*found.values(), *layout.withheld)]:
        yield f"Not kept: {_some(dropped)}"
    if layout.withheld:
        yield f"Not kept, as they may be the patient's: {_some(layout.withheld)}. --column COLUMN=FIELD reads one"
    if "cost" not in found and "net" not in found and layout.kind != "appointment":
        yield "No column gives an amount. --column COLUMN=cost names one"
    if found.keys().isdisjoint(("date", "written", "year")):
        when = f"the year {terms.year}" if terms.year else terms.day
        yield f"The rows count for {when}" if when else "The rows have no date, so no range has them. --as-of gives one"


def _some(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - _MOST_NAMED} more" if len(columns) > _MOST_NAMED else ""
    return ", ".join(column[:60] for column in columns[:_MOST_NAMED]) + more
