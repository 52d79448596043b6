"""What the store holds. Each is kept as JSON, so changing one changes the stored format: see docs/formats.md."""

from typing import Any, Literal

from msgspec import Raw, Struct, json

from app.golden.checks import CheckFinding
from app.golden.model import Practitioner
from app.golden.source_checks import Delivery
from app.matching.constraints import Facts
from app.matching.sketches import unpack_keys
from app.matching.thresholds import Thresholds
from app.matching.traits import Traits
from app.records.model import Profile
from app.records.versions import Stamp, Standing

NULL = Raw(b"null")
_decode_profile = json.Decoder(Profile).decode
decode_traits = json.Decoder(Traits).decode
Role = Literal["feed", "reader", "steward", "admin"]
StaffRole = Literal["reader", "steward", "admin"]
Stage = Literal["read", "drift", "validate", "standardize", "match", "consolidate", "activity"]
EventType = Literal["created", "updated", "merged", "split", "deleted"]


class Version(Struct, array_like=True, gc=False):
    stamp: Stamp
    batch: str
    # The record as received. Null for a deletion, and where an earlier version has the same digest.
    raw: Raw


class Head(Struct, array_like=True, gc=False):
    """A record as it stands now."""

    standing: Standing
    # The step that last changed what matching sees. Links name the revisions that they were scored on.
    revision: int
    # None once deleted.
    traits: Traits | None
    # See app/matching/sketches.py. Both are empty once deleted.
    codes: bytes
    packed_keys: bytes
    # A Profile, left encoded because most readers need none of it.
    profile: Raw
    # Which of the profile's fields have values, as bits.
    filled: int = 0

    @property
    def keys(self) -> tuple[int, ...]:
        return unpack_keys(self.packed_keys)

    def read_profile(self) -> Profile:
        """Of a record that is not deleted."""
        return _decode_profile(self.profile)


class Sketch(Struct, array_like=True, gc=False):
    """A Head as matching reads it, which is ten for each record that it links."""

    standing: Raw
    revision: int
    traits: Raw
    codes: bytes
    packed_keys: bytes
    profile: Raw
    filled: int = 0
    # Never stored.
    decoded: Traits | None = None

    @property
    def keys(self) -> tuple[int, ...]:
        return unpack_keys(self.packed_keys)

    def read_traits(self) -> Traits:
        """Of a record that is not deleted."""
        self.decoded = self.decoded or decode_traits(self.traits)
        return self.decoded

    def read_profile(self) -> Profile:
        return _decode_profile(self.profile)


class Testimony(Struct, array_like=True, gc=False):
    """A Head as golden records are built from it."""

    standing: Standing
    revision: int
    traits: Raw
    codes: Raw
    packed_keys: Raw
    profile: Profile | None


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


class DeadLetter(Struct):
    id: str
    source: str
    record_id: str
    origin: str
    position: int
    accepted_at: int
    as_of: int | None
    # As first received: an object, or text where it could not be read as one.
    raw: Any
    stage: Stage
    reason: str
    attempts: int
    # The batch that brought it, then each replay that failed.
    batches: list[str]
    correction: dict[str, Any] | None = None
    status: Literal["open", "replayed", "discarded"] = "open"


class ShelfTotal(Struct):
    """How many open dead letters a shelf had, while it had this mark."""

    mark: str
    total: int


class ShelfCount(ShelfTotal):
    # For each group on it: how many, and the id of the newest.
    groups: dict[str, tuple[int, str]]


class Replay(Struct, array_like=True):
    """The latest of a dead letter."""

    batch: str
    # Empty where it still was no record.
    record_id: str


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


class AuditHead(Struct, frozen=True):
    """Where the audit trail stands. Shelves are numbered, and sealed <= closed <= open."""

    # Events are written to this shelf.
    open: int = 0
    # The first that may still take a write, and the first whose events are not in segments.
    closed: int = 0
    sealed: int = 0
    # How many events the segments hold.
    count: int = 0


class AuditSent(Struct):
    # How many of the sealed events Kafka has confirmed.
    revision: int


class Stall(Struct, array_like=True):
    """A lane that had work waiting at this position, and when that was first seen."""

    topic: str
    lane: int
    position: int
    since: int


class ApiKey(Struct):
    name: str
    role: Role
    source: str | None
    created_at: int
    revoked: bool = False


class User(Struct):
    name: str
    role: StaffRole
    # An argon2 hash, or empty.
    password: str
    # Each of their sessions and links has it too, so changing it ends them all.
    seal: str
    created_at: int
    disabled: bool = False


class Ticket(Struct):
    """A session, a sign-in link or a try at signing in, under the hash of its secret."""

    user: str
    seal: str
    expires: int
