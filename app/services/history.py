"""What was published for a practitioner, when and why.

The grouper's events say what happened, and each names the one before it. The editions say what was published. A
publisher that is behind builds one record for several events, which then make one entry.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

from msgspec import Struct

from app.errors import BadInput, NotFound, Unavailable
from app.golden.differences import Difference, differences
from app.golden.model import Practitioner, format_id, parse_id, redact
from app.mappers.store import Store
from app.mappers.stored.groups import Edition, Event, EventType, Published
from app.matching.decisions import Action
from app.pipeline.editions import pack, unpack
from app.pipeline.failures import outlast
from app.pipeline.feed import Placed, event_at
from app.records.model import split_ref
from app.records.versions import to_text
from app.services.changes import placed_at
from app.services.practitioners import locate

MAX_PAGE = 200
# Daily confirmations leave events that changed nothing. A page ends early rather than read more than this.
_MOST_STEPS = 500
_PATIENCE_SECONDS = 3


class Cause(Struct, omit_defaults=True, frozen=True):
    type: Literal["record", "settings", "decision", "model"]
    source: str | None = None
    record_id: str | None = None
    decision: int | None = None
    action: Action | None = None
    undoes: int | None = None
    # Readers are given neither.
    by: str | None = None
    reason: str | None = None
    model_version: int | None = None


class HistoryEntry(Struct):
    type: EventType
    at: str
    causes: list[Cause]
    fields: list[Difference]
    merged_into: str | None
    merged_from: list[str]
    split_from: list[str]
    split_into: list[str]


class HistoryPage(Struct):
    id: str
    # The ids that now redirect to this one. Each has a history of its own.
    merged_ids: list[str]
    # Newest first.
    results: list[HistoryEntry]
    next_cursor: str | None


def number_of(store: Store, identifier: str, own: bool) -> int:
    """By id or NPI. Unless `own`, an id that was merged gives the one that it was merged into."""
    return (own and parse_id(identifier)) or locate(store, identifier)[0]


def page(store: Store, number: int, limit: int, cursor: str | None, redacted: bool) -> HistoryPage:
    current = store.practitioners.one(number)
    if current is None:
        raise NotFound(f"There is no practitioner {format_id(number)}")
    position = current.position
    if cursor:
        position, _, event = placed_at(store, cursor)
        if event.id != number or position > current.position:
            raise BadInput(f"The cursor is not one that the history of {format_id(number)} gave")
    entries: list[HistoryEntry] = []
    for events, fields in islice(_steps(store, _editions(store, number, current), position, redacted), _MOST_STEPS):
        position = events[0].event.previous
        if fields or any(_is_notable(placed.event, redacted) for placed in events):
            entries.append(_entry(store, events, fields, redacted))
        if len(entries) == limit:
            break
    group = store.groups.one(number)
    merged = sorted(claim.id for claim in (group.claims if group else ()) if claim.id != number)
    next_cursor = _event(store, position).cursor if position else None
    return HistoryPage(format_id(number), [*map(format_id, merged)], entries, next_cursor)


def whole(store: Store, number: int, redacted: bool = False) -> HistoryPage:
    found = page(store, number, MAX_PAGE, None, redacted)
    while found.next_cursor:
        older = page(store, number, MAX_PAGE, found.next_cursor, redacted)
        found.results += older.results
        found.next_cursor = older.next_cursor
    return found


def _editions(store: Store, number: int, current: Published) -> list[Edition]:
    """Oldest first, ending in `current`, which a publisher may be replacing just now."""
    kept = store.editions.get([number]).get(number, [])
    return [*(edition for edition in kept if edition.position < current.position), pack(current)]


def _steps(
    store: Store, editions: Sequence[Edition], position: int, redacted: bool
) -> Iterator[tuple[list[Placed], list[Difference]]]:
    """Back from a position: the events of each publication, oldest first, and what it changed."""

    def shown(index: int) -> Practitioner | None:
        found = unpack(editions[index]) if index >= 0 else None
        return redact(found) if found and redacted else found

    while position:
        index = bisect_left(editions, position, key=lambda edition: edition.position)
        edition, floor = editions[index], editions[index - 1].position if index else 0
        # Its publisher may not have seen the edition before it.
        since = edition.since if edition.since > floor else edition.position
        fields = differences(shown(index - 1), shown(index)) if position == since else []
        events = [_event(store, position)]
        while (position := events[-1].event.previous) > floor and fields:
            events.append(_event(store, position))
        yield events[::-1], fields


def _event(store: Store, position: int) -> Placed:
    """A publisher may have seen a group of a step whose other rows are still being written."""
    return outlast(partial(_written, store, position), _PATIENCE_SECONDS)


def _written(store: Store, position: int) -> Placed:
    placed = event_at(store, position)
    if placed is None:
        raise Unavailable("The latest change to this practitioner has not been stored whole yet")
    return placed


def _is_notable(event: Event, redacted: bool) -> bool:
    """Whether to show it though no field changed. Readers are not told of a decision about what they cannot see."""
    moved = event.merged_from or event.split_from or event.split_into
    return bool(event.type != "updated" or moved or (event.decisions and not redacted))


def _entry(store: Store, placed: Sequence[Placed], fields: list[Difference], redacted: bool) -> HistoryEntry:
    events = [one.event for one in placed]
    merged_into = events[-1].merged_into

    def ids(field: str) -> list[str]:
        return [*map(format_id, sorted({number for event in events for number in getattr(event, field)}))]

    return HistoryEntry(
        next((event.type for event in reversed(events) if event.type != "updated"), "updated"),
        to_text(placed[-1].revision),
        list(dict.fromkeys(cause for event in events for cause in _causes(store, event, redacted))),
        fields,
        format_id(merged_into) if merged_into else None,
        ids("merged_from"),
        ids("split_from"),
        ids("split_into"),
    )


def _causes(store: Store, event: Event, redacted: bool) -> Iterator[Cause]:
    yield from (Cause("record", *split_ref(ref)) for ref in event.records)
    yield from (Cause("settings", source) for source in event.settings)
    for number, one in sorted(store.decisions.get(event.decisions).items()):
        by, reason = (None, None) if redacted else (one.by, one.reason or None)
        yield Cause("decision", decision=number, action=one.action, undoes=one.undoes or None, by=by, reason=reason)
    if event.model is not None:
        yield Cause("model", model_version=event.model)
