"""What the grouper and the publishers write."""

from typing import Literal

from msgspec import Raw, Struct

from app.golden.checks import CheckFinding
from app.golden.model import Practitioner
from app.mappers.stored.records import NULL
from app.matching.constraints import Facts
from app.matching.thresholds import Thresholds

EventType = Literal["created", "updated", "merged", "split", "deleted"]


class Link(Struct, frozen=True, array_like=True, gc=False):
    own_revision: int
    other_revision: int
    score: int


class Node(Struct, array_like=True, omit_defaults=True, gc=False):
    """A record as the grouper knows it. Nothing else writes one."""

    revision: int = 0
    # None once deleted, and while only another record's link has named it.
    facts: Facts | None = None
    practitioner: int = 0
    links: dict[str, Link] = {}
    # The version of the rules that it was last scored by.
    rules: int = 0
    # Those that stand for it, and the reviews whose best link is one of its own.
    decisions: tuple[int, ...] = ()
    reviews: tuple[str, ...] = ()


class Seat(Struct, array_like=True, gc=False):
    """A Node, read for where it stands."""

    revision: int = 0
    facts: Raw = NULL
    practitioner: int = 0
    links: Raw = NULL
    rules: int = 0
    decisions: Raw = NULL
    reviews: tuple[str, ...] = ()


class Census(Struct, frozen=True):
    records: int = 0
    practitioners: int = 0


class ModelVersion(Struct):
    """A model and thresholds that have been in use. The default is the built-in model, before any change."""

    version: int = 0
    # Of the model's JSON. Empty for the built-in one.
    digest: str = ""
    thresholds: Thresholds = Thresholds()
    # How many records the model was trained on.
    records: int = 0
    origin: str = "built in"
    # The version that a rollback returns to.
    follows: int | None = None
    made_at: int = 0
    # False until every record is grouped as this version says.
    relinked: bool = True


class Published(Struct, omit_defaults=True, gc=False):
    """With neither a practitioner nor `merged_into`, the id is retired."""

    revision: int
    practitioner: Practitioner | None = None
    merged_into: int = 0
    # Those that will apply later included.
    check_findings: list[CheckFinding] = []
    # Alternate keys of the identifiers that someone else might hold too.
    contested: tuple[int, ...] = ()
    # Positions in the feed: of the event that it was built for, and of the one for which it first had these values.
    position: int = 0
    since: int = 0
    # Whether an edition already has these values, with the origins that they first had.
    kept: bool = False


class Edition(Struct, array_like=True, gc=False):
    """A Published that has been replaced."""

    since: int
    position: int
    # JSON, compressed by zlib. It is null for an id that was merged or retired.
    practitioner: bytes


class Event(Struct, array_like=True, omit_defaults=True, gc=False):
    """What one step of the grouper did to one id."""

    id: int
    type: EventType
    # The position of the id's event before this one, if any.
    previous: int = 0
    # Why: the refs that changed, sources that were read again, decisions' numbers, or the model's version.
    records: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    decisions: tuple[int, ...] = ()
    model: int | None = None
    merged_into: int = 0
    merged_from: tuple[int, ...] = ()
    # The ids that it took some records from, and gave some to.
    split_from: tuple[int, ...] = ()
    split_into: tuple[int, ...] = ()


class Chunk(Struct, array_like=True, gc=False):
    """Of the feed. Its events are all of one step."""

    revision: int
    events: list[Event]


class Checked(Struct, omit_defaults=True, gc=False):
    """What the checks found in a source. Also a Published, read without its golden record."""

    revision: int
    check_findings: list[CheckFinding] = []
    contested: tuple[int, ...] = ()


class Progress(Struct, array_like=True, gc=False):
    """A step of the grouper: the one that took in a part of a batch, or the last that a lane has published."""

    revision: int
    # How many lanes publish.
    lanes: int
    # For a lane: where the feed ended after that step.
    position: int = 0
