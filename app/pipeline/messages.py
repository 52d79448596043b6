"""What travels between the stages. Each is JSON with a format number: see docs/formats.md."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from app.errors import MasterfileError
from app.mappers.stored.letters import DeadLetter
from app.mappers.stored.records import NULL
from app.matching.blocks import BlockState
from app.matching.constraints import Facts
from app.pipeline.feed import Change
from app.records.versions import Stamp

# A batch of up to so many does not wait behind larger ones.
URGENT_RECORDS = 100


class Message(Struct, kw_only=True):
    format: Literal[1] = 1


class Entry(Struct, array_like=True, gc=False):
    position: int
    record_id: str
    # None to read the stored record again, as after a change to its source's settings.
    stamp: Stamp | None
    raw: Raw = NULL
    # The dead letter that this replays.
    letter: str = ""


class Scored(Struct, array_like=True, gc=False):
    ref: str
    revision: int
    facts: Facts | None
    keys: tuple[int, ...]
    # The other record, its revision, and the score.
    links: list[tuple[str, int, int]]


class Surveyed(Struct):
    """The scores that relinking found for some records, which spare the grouper finding them again."""

    # As in Linked. The records' facts are left out, as the grouper has them.
    records: list[Scored]
    blocks: dict[int, BlockState]
    rules: int


class Parcel(Message):
    """Intake to ingest: one part of a batch, all for one lane."""

    batch: str
    part: int
    source: str
    origin: str
    as_of: int | None
    entries: list[Entry]
    # Records of any source for the grouper to look at again.
    regroup: list[str] = []
    # How many of the batch's rows became dead letters before the log, for the source's counts.
    refused: int = 0
    surveyed: list[Surveyed] = []


class Observation(Struct):
    """What one step of one lane saw of one source."""

    source: str
    lane: int
    revision: int
    stored: int
    dead_lettered: int
    filled: dict[str, int]


class Observed(Message):
    """Ingest to the table of windows."""

    observations: list[Observation]


class Stored(Message):
    """Ingest to link."""

    # Records that matching must look at again.
    relink: list[str] = []
    # Records whose groups and golden values may have changed, though their links have not.
    refresh: list[str] = []
    # Records that have not changed, but may be grouped otherwise under a new decision or model.
    regroup: list[str] = []
    # Keys that a record has given up.
    vacated: list[int] = []
    # The parts of batches that are done once all this has been published.
    parts: list[str] = []
    observations: list[Observation] = []
    surveyed: list[Surveyed] = []

    @classmethod
    def joining(cls, messages: Sequence[Stored]) -> Stored:
        lists = zip(*((one.relink, one.refresh, one.regroup, one.vacated, one.parts) for one in messages), strict=True)
        joined = cls(*(list(dict.fromkeys(chain(*same))) for same in lists))
        joined.observations = [seen for one in messages for seen in one.observations]
        joined.surveyed = [some for one in messages for some in one.surveyed]
        return joined


class Linked(Message):
    """Link to group."""

    records: list[Scored] = []
    # The states that the records' keys were seen in, where they were not open.
    blocks: dict[int, BlockState] = {}
    # Records that the grouper must score itself.
    rescore: list[str] = []
    refresh: list[str] = []
    regroup: list[str] = []
    vacated: list[int] = []
    parts: list[str] = []
    # The version of the rules that the records were scored by.
    rules: int = 0
    # The batches that it comes of, where their parts travel in a later message.
    batches: list[str] = []
    surveyed: list[Surveyed] = []

    def all_batches(self) -> set[str]:
        return {*self.batches, *(part.rpartition("/")[0] for part in self.parts)}


class Grouped(Message):
    """Group to publish."""

    ids: list[int] = []
    lane: int = 0
    # The grouper's step that this completes for its lane, if any.
    revision: int = 0
    # The events of these ids lie after the first of these positions in the feed, and up to the second.
    after: int = 0
    until: int = 0


class Announcement(Message):
    """On the dead-letter topic."""

    letter: DeadLetter


class Changed(Message):
    """On the topic of changes. It has one of the two."""

    change: Change | None = None
    # Without its golden record, which no message could hold. Kept apart, so as not to be taken for a removal.
    oversized: Change | None = None


class _Header(Struct):
    format: int


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message)


def decode[M: Message](body: bytes, kind: type[M]) -> M:
    """Raises msgspec.DecodeError for what is no message at all."""
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError:
        if (found := msgspec.json.decode(body, type=_Header).format) > 1:
            raise MasterfileError(f"A message has format {found}, which needs a newer Masterfile") from None
        raise
