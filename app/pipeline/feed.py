"""The feed: what each step of the grouper did to each id, in order, written by the step itself.

A step fills chunks of its own, so a position is a chunk's number and a place in it, and positions have gaps. The feed
holds no golden records. Each change is given with the one that is stored when it is read, and is read only once every
lane has published its step, so the order in which publishers run does not matter.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from app.errors import Unavailable
from app.golden.model import Practitioner, format_id
from app.lots import in_lots
from app.mappers.store import Store
from app.mappers.stored.groups import Chunk, Event, EventType, Published
from app.records.versions import to_text

CHUNK = 256
# The cursor before the first change.
START = "0"


class Change(Struct):
    """What happened to an id, and what the id stands for now."""

    # Resumes after this change.
    cursor: str
    type: EventType
    id: str
    at: str
    merged_into: str | None
    merged_from: list[str]
    # The ids that it took some records from, and gave some to.
    split_from: list[str]
    split_into: list[str]
    # Of `practitioner`, which may be later than the change. Null there means that the id stands for nobody.
    revision: int
    practitioner: Practitioner | None


class Placed(NamedTuple):
    position: int
    # Of the grouper's step.
    revision: int
    event: Event

    @property
    def cursor(self) -> str:
        """With the revision, it fits no other masterfile, nor this one restored to an earlier state."""
        return f"{self.position}-{self.revision:x}"


def first_after(position: int) -> int:
    """Where a step begins, if the one before ended here. No event has the position 0."""
    return (position // CHUNK + 1) * CHUNK


def chunks_of(events: list[Event], first: int, revision: int) -> dict[int, Chunk]:
    return {number: Chunk(revision, lot) for number, lot in enumerate(in_lots(events, CHUNK), first // CHUNK)}


def published_position(store: Store) -> int:
    """Of the last change that every lane has published."""
    first = store.published_lanes.one(0)
    others = store.published_lanes.get(range(1, first.lanes)) if first else {}
    if first is None or len(others) < first.lanes - 1:
        return 0
    return min(progress.position for progress in (first, *others.values()))


def event_at(store: Store, position: int) -> Placed | None:
    chunk, place = store.changes.one(position // CHUNK), position % CHUNK
    return Placed(position, chunk.revision, chunk.events[place]) if chunk and place < len(chunk.events) else None


def between(store: Store, after: int, until: int) -> Iterator[Placed]:
    """In order, including `until`."""
    if after >= until:
        return
    for numbers in in_lots(range(max(after // CHUNK, 1), until // CHUNK + 1), 32):
        chunks = store.changes.get(numbers)
        for number in numbers:
            if number not in chunks:
                raise Unavailable(f"Chunk {number} of the change feed is missing from the store")
            for position, event in enumerate(chunks[number].events, number * CHUNK):
                if after < position <= until:
                    yield Placed(position, chunks[number].revision, event)


def change_of(placed: Placed, stored: Mapping[int, Published]) -> Change:
    event = placed.event
    # There is none where the golden record could not be built.
    entry = stored.get(event.id) or Published(0)
    return Change(
        placed.cursor,
        event.type,
        format_id(event.id),
        to_text(placed.revision),
        format_id(event.merged_into) if event.merged_into else None,
        [*map(format_id, event.merged_from)],
        [*map(format_id, event.split_from)],
        [*map(format_id, event.split_into)],
        entry.revision,
        entry.practitioner,
    )
