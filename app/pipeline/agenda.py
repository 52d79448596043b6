"""The agenda says which practitioners have findings, by check and by the date from which they apply.

It only points: the findings are stored with the golden record, under its fence. An entry names the revision that it
was made for, and is removed only for a later one. So however publishers race or die, none removes an entry that is
needed, and one that is left over is passed by.

A shelf holds the entries of one check, one month and one run of ids, in order of date. Two more kinds of row list each
check's months, and the runs.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from app.golden.checks import CheckFinding
from app.lots import in_lots
from app.mappers.rows import Write
from app.mappers.store import SPECS, Store
from app.mappers.stored.groups import Checked, Published
from app.records.versions import DAY, day_of

SHARED = "shared_identifier"
_SPEC = SPECS["agenda"]
_RUN = 4096
_RUNS = "runs"
# Stands for the month of whatever already applied when it was found, and sorts before every other.
_ALREADY = "0"
_FIRST_FEW = 32


class Place(NamedTuple):
    """Orders one check's entries."""

    month: str
    run: int
    since: str
    id: int


def month_of(finding: CheckFinding, revision: int) -> str:
    return finding.since[:7] if finding.since > _date_of(revision // DAY) else _ALREADY


def entries_of(number: int, found: Checked | Published) -> list[tuple[str, str]]:
    """Shelves and items."""
    run, tail = number // _RUN, f" {number} {found.revision}"
    entries = [(f"{one.check}/{month_of(one, found.revision)}/{run}", one.since + tail) for one in found.check_findings]
    if found.contested:
        entries.append((f"{SHARED}/{_ALREADY}/{run}", tail))
    return entries


def listings_of(shelf: str) -> tuple[tuple[str, str], ...]:
    """The rows by which a reader finds the shelf."""
    check, month, run = shelf.split("/")
    return (check, month), (_RUNS, run)


def agenda_changes(before: Mapping[int, Published], after: Mapping[int, Published]) -> Write:
    added, removed = [], []
    for number, new in after.items():
        old = before.get(number)
        if old is None or old.revision <= new.revision:
            added += entries_of(number, new)
        if old is not None and old.revision < new.revision:
            removed += entries_of(number, old)
    listings = {row for shelf in {shelf for shelf, _ in added} for row in listings_of(shelf)}
    return Write(_SPEC.name, [*listings, *added], removed)


def all_rows(store: Store) -> Iterator[tuple[str, str]]:
    return store.rows.scan(_SPEC)


def due(store: Store, check: str, moment: str, start: Place | None) -> Iterator[Place]:
    """In order, from `start` itself. What is not yet due is not read, but for the first few entries of a shelf."""
    listed = list(store.rows.read(_SPEC, [check, _RUNS]))
    runs = sorted(int(item) for key, item in listed if key == _RUNS)
    months = sorted(item for key, item in listed if key == check and item <= moment)
    shelves = ((month, run) for month in months for run in runs if not start or (month, run) >= start[:2])
    for lot in in_lots(shelves, 256):
        names = {f"{check}/{month}/{run}": (month, run) for month, run in lot}
        tops: dict[str, list[str]] = {}
        for name, item in store.rows.read(_SPEC, names, _FIRST_FEW):
            tops.setdefault(name, []).append(item)
        for name in filter(tops.__contains__, names):
            items = tops[name]
            if len(items) == _FIRST_FEW and items[-1].partition(" ")[0] <= moment:
                items = [item for _, item in store.rows.read(_SPEC, [name])]
            parts = (item.split(" ") for item in items)
            places = {Place(*names[name], since, int(number)) for since, number, _ in parts if since <= moment}
            yield from sorted(place for place in places if not start or place >= start)


@lru_cache(maxsize=1024)
def _date_of(day: int) -> str:
    return day_of(day * DAY)
