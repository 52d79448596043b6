"""Reads the next page of a followed table, whatever its database.

Rows are copied, and records swept, only in a snapshot whose changes have all been read. So each record's states
come in the order that they had in the database, however the copy and the writers cross.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from app.errors import Conflict
from app.mappers.relational.capture import Capture, Found, Logged
from app.mappers.relational.values import read_row, record_id_of
from app.records.following import Change, Position


class Page(NamedTuple):
    changes: list[Change]
    # Where the next page starts.
    position: Position
    # Whether it reaches all that had been committed when it was read.
    current: bool
    # Whether changes were lost, so that the table is being copied again.
    restarted: bool = False
    # On the page that sweeps: the ids of all the table's rows.
    present: set[str] | None = None


def read_page(capture: Capture, position: Position, size: int) -> Page:
    token = capture.begin(reading_table=position.phase != "following").token
    if not position.mark:
        return Page([], _start(capture, token), current=False)
    if not can_continue(capture, position, token):
        return Page([], _start(capture, token), current=False, restarted=True)
    changes, position, current = _changes(capture, position, size)
    if current and position.phase == "copying":
        rows = capture.rows_after(position.copied_to, size)
        changes += [_present(row, None) for row in rows]
        position = replace(
            position,
            phase="copying" if len(rows) == size else "sweeping",
            copied_to=rows[-1].key if len(rows) == size else None,
            copied=position.copied + len(rows),
        )
    elif current and position.phase == "sweeping":
        present = set(map(record_id_of, capture.keys()))
        return Page(changes, replace(position, phase="following"), current, present=present)
    return Page(changes, position, current)


def can_continue(capture: Capture, position: Position, token: str) -> bool:
    if position.installation != token:
        # It may be a test database, whose rows must not replace the real ones unasked.
        raise Conflict(
            "This is not the change table that the source was following: the database is another, or the DDL was "
            "applied again. To copy this table over the source's records, run `masterfile follow reset`"
        )
    return position.timeline == capture.timeline() and capture.has_all_since(position.mark)


def _start(capture: Capture, token: str) -> Position:
    return Position(token, capture.timeline(), capture.mark())


def _changes(capture: Capture, position: Position, size: int) -> tuple[list[Change], Position, bool]:
    window = position.window or capture.window(position.mark)
    if window is None:
        return [], replace(position, mark=capture.mark()), True
    logged = capture.changes(position.mark, window, size)
    changes = [change for entry, found in logged for change in _meaning(entry, found)]
    if len(logged) == size:
        return changes, replace(position, window=replace(window, first=logged[-1][0].id + 1)), False
    # A window that an earlier page opened ends before this snapshot.
    return changes, replace(position, mark=window.goal, window=None), position.window is None


def _meaning(entry: Logged, found: Found | None) -> Iterator[Change]:
    record_id = record_id_of(entry.key)
    # The database may hold keys equal that are written differently, such as 1.0 and 1.00.
    if found is None or record_id_of(found.key) != record_id:
        yield Change(record_id, None, entry.changed_at)
    if found:
        yield _present(found, entry.changed_at)


def _present(found: Found, changed_at: int | None) -> Change:
    return Change(record_id_of(found.key), read_row(found.row), changed_at)
