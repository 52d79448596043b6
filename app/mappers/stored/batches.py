"""What each source has sent, and how far it has come."""

from msgspec import Struct

from app.golden.source_checks import Delivery


class Window(Struct):
    """What one source sent in one hour."""

    source: str
    # Since 1970.
    hour: int
    stored: int = 0
    dead_lettered: int = 0
    # How many of the stored records had each field.
    filled: dict[str, int] = {}
    # The last step of each lane that has been counted.
    lanes: dict[int, int] = {}

    @property
    def revision(self) -> int:
        return self.stored + self.dead_lettered


class Rhythm(Struct):
    """A source's latest deliveries, oldest first."""

    revision: int
    deliveries: list[Delivery]


class Batch(Struct):
    id: str
    source: str
    accepted_at: int
    # A file's name, "REST", or what else made the batch.
    origin: str
    # These count only what is already durable.
    accepted: int = 0
    parts: int = 0
    # Accepted, but dead-lettered before the log, so in no part.
    unreadable: int = 0
    # While a file is being loaded: a digest of it and of how it is read, and how many of its rows are durable.
    file: str = ""
    rows: int = 0


class ListEdition(Struct):
    """A delivery of an exclusion list. It counts once its batch is done."""

    source: str
    date: int
    batch: str


class Retry(Struct):
    """What the first request with an Idempotency-Key was, so that a retry is stamped and divided like it."""

    accepted_at: int
    digest: str


class Tally(Struct, omit_defaults=True):
    """What became of the records in one part of a batch. The first four add up to their number."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    dead_lettered: int = 0
    # Kept as a version, but behind one with a later date.
    older: int = 0
    # Shares its id and date with a differing record of the same batch.
    conflicting: int = 0
    versions: int = 0


class Rollup(Struct):
    """The records stored and dead-lettered in one day, by hour, source or shelf of sources."""

    parts: dict[str, tuple[int, int]] = {}

    @property
    def totals(self) -> tuple[int, int]:
        return sum(part[0] for part in self.parts.values()), sum(part[1] for part in self.parts.values())

    @property
    def revision(self) -> int:
        return sum(self.totals)


class Transfer(Struct):
    """How far an upload to the console has been loaded."""

    rows: int
    share: float


class Stall(Struct, array_like=True):
    """A lane that had work waiting at this position, and when that was first seen."""

    topic: str
    lane: int
    position: int
    since: int
