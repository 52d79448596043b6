"""Looks events up, newest first."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct, json

from app.errors import BadInput
from app.golden.model import format_id
from app.lots import in_lots
from app.mappers.store import Store
from app.pipeline.feed import event_at
from app.records.versions import end_of, to_micros
from app.services import practitioners
from app.services.audit import segments
from app.services.audit.envelope import Envelope
from app.services.audit.segments import EVERYONE, LENGTH, PLACE

MAX_PAGE = 1000
# A page ends early, with a cursor, once so many segments have been read for it.
_MOST_SEGMENTS = 256
# The trail is in the order of time, to within so many microseconds between one machine's clock and another's.
_SKEW = 60_000_000
_MOST_STEPS, _MOST_BATCHES = 10_000, 200
_NEVER = 2**57


class EventFilter(Struct):
    # An id or NPI.
    practitioner: str | None = None
    actor: str | None = None
    action: str | None = None
    outcome: str | None = None
    component: str | None = None
    # As SOURCE/RECORD_ID.
    record: str | None = None
    batch: str | None = None
    since: str | None = None
    until: str | None = None


class EventPage(Struct):
    # Newest first.
    results: list[Envelope]
    # A page may be short, or empty, and still have one.
    next_cursor: str | None
    # The ids that stand, or have stood, for the practitioner asked about.
    practitioner_ids: list[str]


# An event must have one of its terms, and be no later than the time that goes with it.
_Choice = dict[str, int]


def page(store: Store, wanted: EventFilter, limit: int, cursor: str | None = None) -> EventPage:
    if cursor and not re.fullmatch(f"[0-9a-f]{{{PLACE}}}", cursor):
        raise BadInput("The cursor is not one that a list of events gave")
    since, until = _read_time(wanted.since, "since") or 0, _read_time(wanted.until, "until") or _NEVER
    choices, ids = _choices(store, wanted)
    # Most lines can be passed over without being decoded.
    clues = [re.compile("|".join(re.escape(_clue(term)) for term in choice)).search for choice in choices]
    found: list[Envelope] = []
    ended: set[str | None] = set()
    for read, lines in enumerate(_lots(store, choices, cursor or "g", since, until)):
        for line in reversed(lines):
            if line >= (cursor or "g") or not since <= _time_of(line) <= until or not all(one(line) for one in clues):
                continue
            event = segments.event_in(line)
            if not _satisfies(event, _time_of(line), choices) or (event.outcome == "begun" and event.request in ended):
                continue
            if len(found) == limit:
                return EventPage(found, cursor, ids)
            found.append(event)
            ended.add(event.request)
            cursor = line[:PLACE]
        if read == _MOST_SEGMENTS:
            return EventPage(found, lines[0][:PLACE], ids)
    return EventPage(found, None, ids)


def matching(store: Store, wanted: EventFilter, at_a_time: int = MAX_PAGE) -> Iterator[Envelope]:
    cursor = None
    while True:
        found = page(store, wanted, at_a_time, cursor)
        yield from found.results
        if not (cursor := found.next_cursor):
            return


def _choices(store: Store, wanted: EventFilter) -> tuple[list[_Choice], list[str]]:
    names = ("batch", "actor", "action", "outcome", "component")
    choices = [{f"{name} {value}": _NEVER} for name in names if (value := _given(wanted, name))]
    ids: dict[int, int] = {}
    if ref := _given(wanted, "record"):
        if "/" not in ref:
            raise BadInput("Name the record as SOURCE/RECORD_ID")
        versions = sorted(store.versions.get([ref]).get(ref, []), key=lambda one: -one.stamp.accepted)
        batches = (f"batch {one.batch}" for one in versions[:_MOST_BATCHES])
        choices.append(dict.fromkeys([f"record {ref}", *batches], _NEVER))
    if identifier := _given(wanted, "practitioner"):
        number = practitioners.locate(store, identifier)[0]
        ids, group = _former_ids(store, number), store.groups.one(number)
        refs = (f"record {ref}" for ref in (group.members if group else ()))
        named = {f"practitioner {format_id(one)}": until for one, until in ids.items()}
        choices.append(named | dict.fromkeys([EVERYONE, *refs], _NEVER))
    return choices, [*map(format_id, sorted(ids))]


def _given(wanted: EventFilter, name: str) -> str:
    text: str = (getattr(wanted, name) or "").strip()
    if len(text) > 300 or not text.isprintable():
        raise BadInput(f"The {name} may have up to 300 printable characters")
    return text


def _former_ids(store: Store, number: int) -> dict[int, int]:
    """Each id that has held some of this practitioner's records, and until when."""
    ids: dict[int, int] = {}
    waiting, steps = [(number, _NEVER)], 0
    while waiting:
        number, until = waiting.pop()
        if ids.get(number, 0) >= until:
            continue
        ids[number], group = until, store.groups.one(number)
        position = group.position if group else 0
        while position and (steps := steps + 1) < _MOST_STEPS and (placed := event_at(store, position)):
            if placed.revision <= until:
                # Search and golden records follow the grouper's step, which is what is timed.
                waiting += [(other, min(until, placed.revision + _SKEW)) for other in placed.event.split_from]
                waiting += [(other, until) for other in placed.event.merged_from]
            position = placed.event.previous
    return ids


def _clue(term: str) -> str:
    name, _, value = term.partition(" ")
    return '"everyone":true' if name == "everyone" else json.encode(value).decode()


def _satisfies(event: Envelope, moment: int, choices: Collection[_Choice]) -> bool:
    terms = segments.terms_of(event)
    return all(any(moment <= choice[term] for term in terms.intersection(choice)) for choice in choices)


def _lots(store: Store, choices: Sequence[_Choice], before: str, since: int, until: int) -> Iterator[list[str]]:
    """The tail, and then each segment that may have something wanted."""
    count, tail = segments.snapshot(store)
    yield tail
    numbers = range(-(-count // LENGTH))

    def is_too_late(number: int) -> bool:
        first = segments.read(store, [number], count)[0][0]
        return first >= before or _time_of(first) > until + _SKEW

    last = (len(numbers) if (before, until) == ("g", _NEVER) else bisect_right(numbers, False, key=is_too_late)) - 1
    lists = [segments.listed_under(store, choice, last) for choice in choices] or [iter(range(last, -1, -1))]
    for lot in in_lots(_in_all(lists), 16):
        for lines in segments.read(store, lot, count):
            if _time_of(lines[-1]) < since - _SKEW:
                return
            yield lines


def _in_all(lists: Sequence[Iterator[int]]) -> Iterator[int]:
    """Each is in falling order."""
    with suppress(StopIteration):
        while True:
            heads = [next(one) for one in lists]
            while (least := min(heads)) < max(heads):
                heads = [head if head == least else next(one) for head, one in zip(heads, lists, strict=True)]
            yield least


def _time_of(line: str) -> int:
    return int(segments.id_in(line)[:13], 16)


def _read_time(text: str | None, name: str) -> int | None:
    """A date is the whole of that day."""
    if not text:
        return None
    try:
        # A plus sign that is not escaped arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(T.*) ", r"\1+", text.strip()))
        if name == "until" and len(text.strip()) <= 10:
            return max(end_of(moment.date().isoformat()), 1)
        return max(to_micros(moment if moment.tzinfo else moment.replace(tzinfo=UTC)), 1)
    except ValueError, OverflowError:
        raise BadInput(f"{name} must be written as 2025-01-31 or 2025-01-31T09:00:00Z") from None
