"""Extracts, streamed: of everyone, of those who pass filters, as of a date, or of what has changed since a cursor."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from app.errors import BadInput
from app.golden.model import Practitioner, format_id, redact
from app.lots import in_lots
from app.mappers.store import Store
from app.search.document import passes
from app.services import changes
from app.services.extracts.tables import TABLES, Table
from app.services.extracts.text import Lots, as_text, write_delimited, write_json_lines
from app.services.practitioners import everyone, read_filters

__all__ = ["FORMATS", "Export", "Format", "Request", "as_text", "export"]

Format = Literal["csv", "tsv", "jsonl", "parquet"]
# Small lots are freed before the garbage collector looks at them, which doubles the speed.
_LOT, _LOTS_A_CHUNK = 50, 10
# An open quotation is neither CSV nor JSON, so a reader that misses the failure still cannot take the file as whole.
_BROKEN_OFF = b'"THE EXPORT FAILED HERE, AND IS INCOMPLETE'


class _Format(NamedTuple):
    write: Callable[[Mapping[str, Any], Lots], Iterator[bytes]]
    media_type: str
    nests: bool


def _write_parquet(types: Mapping[str, Any], lots: Lots) -> Iterator[bytes]:
    # Arrow is slow to import.
    from app.services.extracts.parquet import write_parquet

    return write_parquet(types, lots)


FORMATS = {
    "csv": _Format(partial(write_delimited, ","), "text/csv; charset=utf-8", False),
    "tsv": _Format(partial(write_delimited, "\t"), "text/tab-separated-values; charset=utf-8", False),
    "jsonl": _Format(write_json_lines, "application/x-ndjson", True),
    "parquet": _Format(_write_parquet, "application/vnd.apache.parquet", True),
}


class Request(NamedTuple):
    what: str
    format: str | None = None
    filters: Mapping[str, str] = {}
    # Names, with commas between.
    columns: str | None = None
    since: str | None = None
    as_of: str | None = None
    redacted: bool = False


class Export(NamedTuple):
    # Each takes a short time to make, and may be empty.
    chunks: Generator[bytes]
    format: str
    # None for the past, to which today's changes cannot be applied.
    cursor: str | None


def export(store: Store, request: Request) -> Export:
    """Refuses a bad request at once. The store is read as the chunks are taken."""
    table, form = TABLES[request.what], request.format or ("jsonl" if request.what == "practitioners" else "csv")
    nests = FORMATS[form].nests
    names = _chosen(table, request.columns) if request.columns is not None else table.nested if nests else table.flat
    if request.since is not None:
        if request.as_of is not None:
            raise BadInput("An export is either as of a date or since a cursor, not both")
        names = names if table.owner in names else (table.owner, *names)
    types = {name if nests else table.headings.get(name, name): table.columns[name].type for name in names}
    rows = _Rows(table, names, read_filters(request.filters), request.redacted)
    # Taken first, so that whatever changes during the export is in the next one too.
    cursor = changes.latest_cursor(store) if request.as_of is None else None
    lots: Lots
    if cursor is None:
        # Slow to import, as it brings matching with it.
        from app.services import past

        lots = map(rows.of_all, past.everyone_on(store, past.read_day(request.as_of or "")))
    elif request.since is None:
        lots = map(rows.of_all, in_lots(everyone(store), _LOT))
    else:
        types |= {"change": str, "merged_into": str}
        changed = changes.ids_changed(store, request.since, cursor)
        lots = (rows.of_changes(store, lot) for ids in changed for lot in in_lots(ids, _LOT))
    chunks = map(b"".join, in_lots(FORMATS[form].write(types, lots), _LOTS_A_CHUNK))
    # A failure in the first chunk can still be told as an ordinary error.
    return Export(marking_failure(next(chunks, b""), chunks), form, cursor)


def _chosen(table: Table, text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip() for name in text.split(",")))
    if unknown := [name for name in names if name not in table.columns]:
        raise BadInput(f"There is no column {unknown[0][:40]!r}. This export has {', '.join(table.columns)}")
    return names


def marking_failure(first: bytes, rest: Iterator[bytes]) -> Generator[bytes]:
    yield first
    try:
        yield from rest
    except Exception:
        yield _BROKEN_OFF
        raise


class _Rows:
    def __init__(self, table: Table, names: Sequence[str], filters: Mapping[str, str], redacted: bool) -> None:
        self._rows_of, self._filters, self._redacted = table.rows(), filters, redacted
        self._readers = [table.columns[name].read for name in names]
        self._is_owner = [name == table.owner for name in names]

    def of_all(self, lot: Sequence[Practitioner]) -> list[list[Any]]:
        if self._filters:
            lot = [found for found in lot if passes(found, self._filters)]
        shown = map(redact, lot) if self._redacted else lot
        return [[read(row) for read in self._readers] for found in shown for row in self._rows_of(found)]

    def of_changes(self, store: Store, numbers: Sequence[int]) -> list[list[Any]]:
        """An id without rows gets one that is otherwise empty, so that its old rows can be dropped."""
        rows = []
        for number, entry in sorted(store.practitioners.get(numbers).items()):
            if found := entry.practitioner:
                own, change = self.of_all([found]), "updated" if passes(found, self._filters) else "filtered_out"
            else:
                own, change = [], "merged" if entry.merged_into else "deleted"
            empty = [format_id(number) if is_owner else None for is_owner in self._is_owner]
            survivor = format_id(entry.merged_into) if entry.merged_into else None
            rows += [[*row, change, survivor] for row in own or [empty]]
        return rows
