"""A table in a partner's database that a source follows, and how far it has been read."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from app.records import limits
from app.records.columns import plain_name
from app.records.identity import identify
from app.records.standardize.dates import read_moment
from app.records.standardize.text import Invalid
from app.records.versions import to_micros, to_text

# What a change holds: the whole row, or only its key.
Mode = Literal["row", "id"]


class Follow(Struct, frozen=True):
    table: str
    schema: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


class Window(Struct, frozen=True):
    """The changes committed between two marks, while they are read a page at a time."""

    goal: str
    # The ids of the changes that are left lie within these.
    first: int
    last: int


class Position(Struct, frozen=True):
    # Which change table this is a position in, and which unbroken stretch of its history.
    installation: str = ""
    timeline: str = ""
    # All that was committed by this mark has been read. Only the database's own mapper can interpret it.
    mark: str = ""
    window: Window | None = None
    # Sweeping deletes the source's records that the table lacks.
    phase: Literal["copying", "sweeping", "following"] = "copying"
    # The key of the last row copied, as JSON.
    copied_to: str | None = None
    copied: int = 0


class Bookmark(Struct, frozen=True):
    """What each step of a source's follower leaves for the next."""

    position: Position = Position()
    # No later page is accepted before this time, and no later change is dated before `dated`.
    accepted: int = 0
    dated: int = 0
    # A follower has read the page at `position`, and is handing it on.
    busy: bool = False
    # Copied rows keep their own dates only in a source that was empty. Otherwise they might lose to what it holds.
    own_dates: bool = False
    format: int = 1


class Change(NamedTuple):
    record_id: str
    # None for a deletion.
    row: dict[str, Any] | None
    # By the database's clock, in microseconds. None for a row that was copied.
    changed_at: int | None


class Round(NamedTuple):
    """At most one change of each record."""

    records: list[dict[str, Any]]
    deleted: list[str]


def in_rounds(changes: Iterable[Change], bookmark: Bookmark, now: int) -> tuple[list[Round], int]:
    """Accepted one after another, these leave each record as its last change did. Also gives the next `dated`.

    Versions are ordered by date first, so no change is dated before an earlier one, whatever any clock said.
    """
    rounds: list[Round] = []
    seen: Counter[str] = Counter()
    dated = bookmark.dated
    for record_id, row, changed_at in changes:
        if seen[record_id] == len(rounds):
            rounds.append(Round([], []))
        own = rounds[seen[record_id]]
        seen[record_id] += 1
        dated = max(dated, min(changed_at or now, now))
        if row is None:
            own.deleted.append(record_id)
        else:
            date = min(_own_date(row) or now, now) if changed_at is None and bookmark.own_dates else dated
            own.records.append({"record_id": record_id, "updated_at": to_text(date), **_renamed(row)})
    return rounds, dated


def _own_date(row: dict[str, Any]) -> int | None:
    try:
        moment = read_moment(identify(row).updated_at[: limits.VALUE_LENGTH])
    except Invalid:
        return None
    return to_micros(moment) if moment else None


def _renamed(row: dict[str, Any]) -> dict[str, Any]:
    """The table's own `record_id` and `updated_at` are kept beside the follower's."""
    kept = {}
    for column, value in row.items():
        name = column
        while plain_name(name) in ("recordid", "updatedat") or (name != column and name in row):
            name = f"table_{name}"
        kept[name] = value
    return kept
