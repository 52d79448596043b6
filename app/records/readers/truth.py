"""A file of labels: which person each record is."""

from collections.abc import Callable
from typing import BinaryIO

from app.errors import BadInput
from app.records import limits
from app.records.columns import plain_name, text_of
from app.records.model import make_ref
from app.records.readers.files import read_tables
from app.records.readers.header import Expected
from app.records.readers.rows import NOT_A_RECORD, Row
from app.records.sources import check_name
from app.records.standardize.text import Invalid, clean, is_placeholder, read_digits, undo_number

_NAMES = {
    "source": ("source", "sourcename"),
    "record_id": ("recordid",),
    "person": ("person", "personid", "entityid", "clusterid", "cluster", "label", "practitionerid", "npi"),
}


def _columns(header: list[str]) -> list[str]:
    """Those of the three that it has."""
    plain = {plain_name(cell[:200]): cell for cell in header}
    found = (next((plain[name] for name in names if name in plain), None) for names in _NAMES.values())
    return [column for column in found if column]


_HEADER = Expected(lambda cells: len(_columns(cells)) == len(_NAMES), "has the columns source, record_id and person")


def read_truth(
    stream: BinaryIO, encoding: str | None = None, note: Callable[[str], None] = lambda _: None
) -> dict[str, str]:
    """Each record's person, by ref. A row with no person is left out."""
    people: dict[str, str] = {}
    for feed in read_tables(stream, "", encoding, note, expected=_HEADER):
        if len(columns := _columns(feed.columns)) < len(_NAMES):
            raise BadInput(f"No record {_HEADER.description}")
        for row in feed.rows:
            if row.fault != NOT_A_RECORD:
                _add(people, row, columns)
    return people


def _add(people: dict[str, str], row: Row, columns: list[str]) -> None:
    if row.fault:
        raise BadInput(f"Line {row.position}: {row.fault}")
    try:
        ref, person = _label(*(text_of(row.raw.get(column)) for column in columns))
    except BadInput as error:
        raise BadInput(f"Line {row.position}: {error}") from None
    if not is_placeholder(person) and people.setdefault(ref, person) != person:
        raise BadInput(f"Line {row.position} gives a record a second person")


def _label(source: str, record_id: str, person: str) -> tuple[str, str]:
    if not source or not record_id:
        raise BadInput(f"There is no {'record_id' if source else 'source'}")
    if len(record_id) > limits.RECORD_ID_LENGTH or not record_id.isprintable():
        raise BadInput(f"A record_id has up to {limits.RECORD_ID_LENGTH} printable characters")
    try:
        # Many people's NPIs round to one number.
        person = read_digits(clean(person))
    except Invalid as reason:
        raise BadInput(f"The person {reason}") from None
    return make_ref(check_name(clean(source) or source), undo_number(record_id)), person.casefold()
