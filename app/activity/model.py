"""Facts, the message that carries them, and what the store says of their files. See docs/formats.md."""

import secrets
from decimal import Decimal
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

from app.mappers.store import SPECS, Store
from app.mappers.tables import Table
from app.pipeline.messages import Message

Kind = Literal["prescription", "claim", "appointment", "payment"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# What a fact's day is: that of writing it, the row's own, the last of a year that it sums, or its file's, if any.
Basis = Literal["written", "day", "year", "file"]
# Facts hold these as numbers. A party is all that a row says of its practitioner.
Dimension = Literal["party", "drug", "pharmacy", "payer", "source"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
OUTCOMES = ("doses_due", "doses_taken", "appointments", "missed")
MEASURES = ("claims", "cost", "net", *OUTCOMES)
# Money is held in whole ten-thousandths, as prices are not always whole cents.
PLACES = 4
_CENT = Decimal("0.01")
Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Day = Annotated[str, Meta(pattern=r"^([0-9]{4}-[0-9]{2}-[0-9]{2})?$")]


def money(units: int) -> Decimal:
    """Exact, with two places unless it needs more."""
    amount = Decimal(units).scaleb(-PLACES)
    return amount.quantize(_CENT) if units % 100 == 0 else amount


class Fact(Struct, array_like=True, gc=False):
    # Together its key. Facts with neighbouring ids share a block, by which earlier versions are found.
    block: Whole
    key: Whole
    # With the time of acceptance between them, its stamp: of two versions, the one with the greater stands.
    dated: Whole
    position: Whole
    # A reversal has no day, and every measure 0.
    kind: Kind
    day: Day = ""
    written: Day = ""
    basis: Basis = "file"
    # Places among its parcel's mentions, from 1. 0 is none.
    party: Whole = 0
    drug: Whole = 0
    pharmacy: Whole = 0
    payer: Whole = 0
    claims: Whole = 0
    cost: Whole = 0
    net: Whole = 0
    doses_due: Whole = 0
    doses_taken: Whole = 0
    # Those that are known to have been kept or missed.
    appointments: Whole = 0
    missed: Whole = 0


class Mention(Struct, frozen=True, array_like=True, gc=False):
    dimension: Dimension
    code: str
    # For a party, its cells as JSON.
    name: str


class Facts(Message):
    """Intake to the activity stage: one part of a batch."""

    batch: str
    part: int
    source: str
    accepted: Whole
    facts: list[Fact] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    # The dead letters that these replay.
    letters: list[str] = field(default_factory=list)
    # Takes back what the source was accepted with at this time.
    withdraws: Whole = 0


class Segment(Struct, frozen=True):
    """Files that are written together, and never changed."""

    name: str
    kind: Kind
    # A month, a year for facts that sum one, or empty for those with no date.
    period: str
    rows: int
    # Whether it has rollups beside its facts.
    rolled: bool
    has_outcomes: bool


class Manifest(Struct):
    """Replacing it is what makes files count."""

    # The place of the files, which on the cluster is kept for processes that are not told it, and a folder there.
    location: str = ""
    folder: str = ""
    # Each period's oldest first.
    segments: list[Segment] = []
    # For each dimension, the files that number and name its members.
    names: dict[Dimension, list[str]] = {}
    parties: int = 0
    # When a file that it no longer lists may first be removed.
    sweep_at: int = 0
    format: Literal[1] = 1


class Ties(Struct):
    """The file that says who the first so many parties are, as of a position in the change feed."""

    file: str = ""
    parties: int = 0
    position: int = 0
    model: int = 0
    # The manifest's, whose numbers for parties they are.
    folder: str = ""
    format: Literal[1] = 1


def manifests(store: Store) -> Table[str, Manifest]:
    return Table(store.rows, SPECS["activity_state"], Manifest)


def secret_of(store: Store) -> bytes:
    """Ids are short and often consecutive, so a hash without a secret would not hide them."""
    table: Table[str, str] = Table(store.rows, SPECS["activity_secrets"], str)
    return bytes.fromhex(table.one("key") or table.claim("key", secrets.token_hex()))


def manifest_of(store: Store) -> Manifest:
    return manifests(store).one("manifest") or Manifest()
