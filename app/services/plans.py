"""The first pass over some files: how each of their tables will be read. Nothing is stored."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import BinaryIO, NamedTuple

from app.errors import BadInput
from app.pipeline.naming import Namer, Seen, with_digest
from app.records import taxonomy
from app.records.columns import DATE_FIELDS, plain_name
from app.records.layouts import Fit, fit
from app.records.mapping import SourceMapping
from app.records.model import hash_of
from app.records.readers.date_order import check_month_first
from app.records.readers.delimited import NOT_A_RECORD
from app.records.readers.files import read_tables
from app.records.readers.rows import Feed, Row
from app.records.sources import Source
from app.services.feeds import require_practitioners

_SHOWN_ROWS = 3


class File(NamedTuple):
    # It must be seekable.
    stream: BinaryIO
    name: str
    encoding: str | None = None


def tables_in(files: Sequence[File], notes: list[str]) -> Iterator[Feed]:
    """Where there are several files, each table's name says which it is in."""
    for file in files:
        for table in read_tables(file.stream, file.name, file.encoding, notes.append):
            yield table._replace(name=": ".join(filter(None, (file.name, table.name)))) if len(files) > 1 else table


class TablePlan(NamedTuple):
    name: str
    columns: list[str]
    fit: Fit
    first_rows: list[Row]


class Plan:
    def __init__(
        self, files: Sequence[File], source: Source, before: SourceMapping, snapshot: bool, accept_drift: bool
    ) -> None:
        """Raises BadInput where the file cannot be loaded. For a snapshot, every row is looked at."""
        self.before = self.mapping = before
        # By their places in the file.
        self.tables: dict[int, TablePlan] = {}
        self.notes: list[str] = []
        # For a snapshot: hashes of the rows' ids, and the first line or table that could not be read.
        self.ids, self.unread = array("Q"), ""
        self._keyed, self._source, self._snapshot = Seen(), source, snapshot
        self._longer_ids, refusals = array("Q"), []
        for place, table in enumerate(tables_in(files, self.notes)):
            label = f"{table.name}: " if table.name else ""
            siblings = [earlier.fit.layout for earlier in self.tables.values()]
            fitted = fit(self.mapping, source, table, siblings=siblings, look_again=True, forget_missing=accept_drift)
            try:
                if taxonomy.HEADER.fit(table.columns):
                    raise BadInput("It is a taxonomy, not a list of practitioners: use `masterfile taxonomy load`")
                if table.has_header:
                    require_practitioners(table, fitted.mapping, source)
            except BadInput as refusal:
                refusals.append(f"{label}{refusal}")
                self.unread = self.unread or table.name
                continue
            self.mapping = fitted.mapping
            self.tables[place] = TablePlan(table.name, table.columns, fitted, table.sample[:_SHOWN_ROWS])
            self.notes += [label + note for note in self._read_through(table, fitted)]
        if not self.tables:
            raise BadInput(refusals[0] if refusals else "There is no table in it")
        self.notes += [f"Left out {refusal}" for refusal in refusals]
        if self.mapping.exclusions and not before.exclusions:
            self.notes.append("It is read as a list of exclusions")
        self.namer = Namer(source, self.mapping)
        self.namer.learn(self._keyed)
        differing = map(self.namer.must_differ, self._keyed.keys, self._keyed.digests, strict=True)
        self.ids.extend(compress(self._longer_ids, differing))
        # They have an entry for each row, and the plan lasts as long as the load.
        del self._keyed, self._longer_ids

    def _read_through(self, table: Feed, fitted: Fit) -> Iterator[str]:
        """Reads only as much as it must. Gives what the user should be told."""
        yield from (drift.message for drift in fitted.drifts)
        for column, doubt in fitted.doubts.items():
            fix = f"masterfile mappings set {self._source.name} COLUMN=FIELD"
            yield f"{column!r}: {doubt.rstrip('.')}. To settle it: {fix}"
        if not table.sample:
            yield "There are no records in it"
        namer, key = Namer(self._source, self.mapping), self.mapping.key
        keyed = any(plain_name(column) in key for column in table.columns) if table.has_header else bool(key)
        rows = self._noted(table.rows, namer) if keyed or self._snapshot else table.rows
        targets = map(namer.dialect.target_of, table.columns)
        dated = any(target.field in DATE_FIELDS for target in targets if target)
        # The date that shows the order may come last, and by then the others would be stored the wrong way round.
        if self._source.date_order is None and (
            note := check_month_first(rows if dated else table.sample, namer.dialect)
        ):
            yield note
        if keyed or self._snapshot:
            deque(rows, 0)

    def _noted(self, rows: Iterator[Row], namer: Namer) -> Iterator[Row]:
        for row in rows:
            if not row.fault:
                found = namer.identify(row.raw)
                self._keyed.add(found)
                if self._snapshot:
                    self.ids.append(hash_of(found.record_id))
                    if found.keyed:
                        self._longer_ids.append(hash_of(with_digest(found)))
            elif row.fault != NOT_A_RECORD:
                self.unread = self.unread or f"line {row.position}"
            yield row
