"""A screening as CSV or as one JSON document, made as it is read."""

import csv
import io
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from itertools import count

from msgspec import json

from app.eligibility.model import Reason
from app.records.columns import plain_name
from app.services.exports import marking_failure
from app.services.extracts.text import as_text
from app.services.screening.corrections import FIELDS
from app.services.screening.results import Result
from app.services.screening.runs import Screening

_COLUMNS = (
    *("match", "practitioner_id", "confidence", "matched_by", "candidates", "exclusion_status", "license_status"),
    *("findings", "license_reasons", "changes", *FIELDS, "line", "date", "list_date"),
)


def report(screening: Screening, as_json: bool) -> Generator[bytes]:
    chunks = _json(screening) if as_json else _csv(screening)
    return marking_failure(next(chunks), chunks)


def _csv(screening: Screening) -> Iterator[bytes]:
    theirs = list(screening.roster.columns)
    dates = screening.terms.day, max(screening.lists.values(), default="")
    pending = [[*theirs, *_named_apart(theirs)]]
    for lot in screening.lots():
        yield _lines([*pending, *([*_own_cells(one, theirs), *_our_cells(one), *dates] for one in lot)])
        pending = []
    yield _lines(pending)


def _lines(rows: Iterable[Sequence[str | None]]) -> bytes:
    """They end in CRLF: with LF, the writer would leave a cell with a lone CR unquoted, and so split its row."""
    text = io.StringIO()
    csv.writer(text).writerows([cell and as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _json(screening: Screening) -> Iterator[bytes]:
    about = {"date": screening.terms.day, "lists": screening.lists, "notes": screening.notes}
    pending = json.encode(about)[:-1] + b',"results":[\n'
    for number, lot in enumerate(screening.lots()):
        yield (b",\n" if number else pending) + b",\n".join(map(json.encode, lot))
        pending = b""
    yield pending + b'\n],"summary":' + json.encode(screening.summary) + b"}\n"


def _named_apart(theirs: Collection[str]) -> list[str]:
    """A roster may be an earlier report."""
    taken = set(map(plain_name, theirs))
    choices = ([f"mf{number if number > 1 else ''}_{name}" for name in _COLUMNS] for number in count(1))
    return next(names for names in choices if taken.isdisjoint(map(plain_name, names)))


def _own_cells(result: Result, columns: Sequence[str]) -> list[str | None]:
    cells = map(result.row.get, columns)
    return [cell if cell is None or isinstance(cell, str) else json.encode(cell).decode() for cell in cells]


def _our_cells(result: Result) -> tuple[str | None, ...]:
    return (
        result.match,
        result.practitioner_id,
        None if result.confidence is None else _share(result.confidence),
        result.matched_by,
        "; ".join([f"{id} ({_share(probability)})" for id, probability in result.candidates.items()]),
        result.exclusion_status,
        result.license_status,
        _reasons(result.findings),
        _reasons(result.license_reasons),
        "; ".join([f"{name} {change}" for name, change in result.changes.items()]),
        *map(result.corrected.get, FIELDS),
        result.line,
    )


def _share(probability: float) -> str:
    """Never rounded to certainty."""
    return f"{min(probability, 0.9999):.4f}"


def _reasons(reasons: Sequence[Reason]) -> str:
    return " | ".join(
        f"{one.code}: {one.message}" + (f" [{one.source}/{one.record_id}, {one.dated}]" if one.source else "")
        for one in reasons
    )
