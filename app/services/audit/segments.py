"""The trail as one sequence of lines: segments of a fixed length, then the tail that is still on shelves.

A line is an event's place, which orders the whole trail, and its JSON. Each segment is listed under its events' terms.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import json

from app.errors import MasterfileError
from app.lots import in_lots
from app.mappers.rows import Write
from app.mappers.store import SPECS, Store
from app.mappers.stored.access import AuditHead
from app.services.audit.envelope import Envelope
from app.services.audit.journal import head_of, shelved

LENGTH = 256
# A place is the shelf's number and the event's id.
_SHELF, PLACE = 8, 32
EVERYONE = "everyone true"
# Items are read in rising order, and the newest segments are wanted first.
_LAST = 0xFFFFFFFF
_decode = json.Decoder(Envelope).decode


def lines_of(rows: Iterable[tuple[str, str, str]]) -> list[str]:
    return sorted(f"{int(shelf):0{_SHELF}x}{id}{body}" for shelf, id, body in rows)


def event_in(line: str) -> Envelope:
    return _decode(line[PLACE:])


def id_in(line: str) -> str:
    return line[_SHELF:PLACE]


def terms_of(one: Envelope) -> set[str]:
    return {
        *(f"{name} {getattr(one, name)}" for name in ("actor", "action", "outcome", "component") if getattr(one, name)),
        *(f"practitioner {id}" for id in one.practitioners),
        *(f"record {ref}" for ref in one.records),
        *(f"batch {id}" for id in one.batches),
        *([EVERYONE] if one.everyone else []),
    }


def snapshot(store: Store) -> tuple[int, list[str]]:
    """How many events are in segments, and the lines of all the others."""
    after = head_of(store)
    while True:
        head, tail = after, lines_of(shelved(store, range(after.sealed, after.open + 1)))
        # Shelves are emptied once they are sealed.
        if (after := head_of(store)).sealed == head.sealed:
            return head.count, tail


def read(store: Store, numbers: Sequence[int], count: int) -> list[list[str]]:
    """The lines of each segment. Any beyond the first `count` of the trail are yet to be sealed, and are left out."""
    found = store.audit_segments.get(numbers)
    if missing := {*numbers} - found.keys():
        raise MasterfileError(f"Segment {min(missing)} of the audit trail is missing from the store")
    return [zlib.decompress(found[one]).decode().split("\n")[: count - one * LENGTH] for one in numbers]


def between(store: Store, start: int, end: int) -> Iterator[str]:
    """The sealed lines at these positions."""
    for numbers in in_lots(range(start // LENGTH, -(-end // LENGTH)) if start < end else (), 16):
        for number, lines in zip(numbers, read(store, numbers, end), strict=True):
            yield from lines[max(start - number * LENGTH, 0) :]


def changes(store: Store, head: AuditHead, lines: Sequence[str]) -> list[Write]:
    """Adds lines to the end, which fills up the last segment first."""
    first = head.count // LENGTH
    lots = in_lots([*between(store, first * LENGTH, head.count), *lines], LENGTH)
    packed = {number: zlib.compress("\n".join(lot).encode()) for number, lot in enumerate(lots, first)}
    terms = {
        (term, f"{_LAST - position // LENGTH:08x}")
        for position, line in enumerate(lines, head.count)
        for term in terms_of(event_in(line))
    }
    return [store.audit_segments.changes(packed), Write("audit_terms", [*terms])]


def listed_under(store: Store, terms: Collection[str], last: int) -> Iterator[int]:
    """The segments up to `last` that have any of these terms, newest first."""
    limit = 128
    while last >= 0:
        found = defaultdict(list)
        for term, item in store.rows.read(SPECS["audit_terms"], terms, limit):
            found[term].append(_LAST - int(item, 16))
        # Below this, some term's list was cut short.
        least = max((min(some) for some in found.values() if len(some) == limit), default=0)
        yield from sorted({one for some in found.values() for one in some if least <= one <= last}, reverse=True)
        last, limit = min(last, least - 1), limit * 8
