"""The system of record: its tables, the same on every back end."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

from msgspec import Raw, Struct, json

from app.mappers.rows import Rows, Spec, Step, Write
from app.mappers.stored.access import ApiKey, AuditHead, AuditSent, Ticket, User
from app.mappers.stored.batches import Batch, ListEdition, Retry, Rhythm, Rollup, Stall, Tally, Transfer, Window
from app.mappers.stored.groups import Census, Checked, Chunk, Edition, ModelVersion, Node, Progress, Published, Seat
from app.mappers.stored.letters import DeadLetter, Replay, ShelfCount, ShelfTotal
from app.mappers.stored.records import Head, Sketch, Testimony, Version
from app.mappers.tables import ListTable, RefTable, Table
from app.matching.blocks import BlockState
from app.matching.decisions import Decision
from app.matching.ids import Group
from app.matching.reviews import Review
from app.records.following import Follow
from app.records.mapping import Drift, SourceMapping
from app.records.model import hash_of, make_ref, split_ref
from app.records.sources import Source
from app.records.versions import Stamp

SPECS = {
    spec.name: spec
    for spec in (
        # Written by the ingest step of the record's lane.
        Spec("versions", "ref", str, "list"),
        Spec("heads", "ref", str, "table"),
        Spec("alternate_keys", "alternate_key", int, "set"),
        Spec("source_records", "shelf", str, "set"),
        Spec("adverse_keys", "alternate_key", int, "set"),
        Spec("tallies", "part", str, "table"),
        # Written by the grouper's step.
        Spec("nodes", "ref", str, "table"),
        Spec("groups", "id", int, "table"),
        Spec("former_records", "id", int, "set"),
        Spec("block_states", "alternate_key", int, "table"),
        Spec("block_moves", "slot", int, "table"),
        Spec("grouped_parts", "part", str, "table"),
        Spec("reviews", "id", str, "table"),
        Spec("review_shelves", "shelf", str, "set"),
        Spec("closed_reviews", "id", str, "table"),
        Spec("census", "name", str, "table"),
        Spec("changes", "chunk", int, "table"),
        # Written by a steward's step.
        Spec("decisions", "number", int, "table"),
        Spec("record_decisions", "ref", str, "table"),
        # Written by a step that changes the model. A model is written before it.
        Spec("models", "digest", str, "table"),
        Spec("model_versions", "version", int, "table"),
        Spec("model_in_use", "name", str, "table"),
        # Written by a step that seals the audit trail.
        Spec("audit_head", "name", str, "table"),
        Spec("audit_segments", "number", int, "table"),
        Spec("audit_terms", "term", str, "set"),
        # Written by a step that takes in activity, or ties it to practitioners.
        Spec("activity_state", "name", str, "table"),
        # Written by any worker.
        Spec("practitioners", "id", int, "fenced"),
        Spec("editions", "id", int, "list"),
        Spec("agenda", "shelf", str, "set"),
        Spec("overridden_ids", "alternate_key", int, "set"),
        Spec("published_lanes", "lane", int, "fenced"),
        Spec("source_windows", "name", str, "fenced", control=True),
        Spec("rhythms", "source", str, "fenced", control=True),
        Spec("checked_sources", "source", str, "fenced", control=True),
        Spec("sources", "name", str, "table", control=True),
        Spec("mappings", "name", str, "table", control=True),
        Spec("drifts", "source", str, "list", control=True),
        Spec("taxonomy", "name", str, "table", control=True),
        Spec("follows", "source", str, "table", control=True),
        Spec("last_batches", "source", str, "table", control=True),
        Spec("batches", "id", str, "table", control=True),
        Spec("retries", "id", str, "table", control=True),
        Spec("dead_letters", "id", str, "table", control=True),
        Spec("closed_letters", "id", str, "table", control=True),
        Spec("letter_keys", "alternate_key", int, "set", control=True),
        Spec("letter_shelves", "shelf", int, "set", control=True),
        Spec("letter_marks", "shelf", int, "table", control=True),
        Spec("letter_counts", "shelf", int, "table", control=True),
        Spec("replays", "letter", str, "table", control=True),
        Spec("replayed_letters", "batch", str, "table", control=True),
        Spec("rollups", "name", str, "fenced", control=True),
        Spec("source_batches", "shelf", str, "set", control=True),
        Spec("transfers", "id", str, "table", control=True),
        Spec("snapshots", "source", str, "list", control=True),
        Spec("exclusion_lists", "month", str, "list", control=True),
        Spec("prescribing_rules", "name", str, "table", control=True),
        Spec("answers", "id", str, "table", control=True),
        Spec("answered", "shelf", str, "list", control=True),
        Spec("bulk_exports", "id", str, "table", control=True),
        Spec("record_letters", "ref", str, "set", control=True),
        Spec("audit_shelves", "shelf", str, "list", control=True),
        Spec("audit_sent", "name", str, "fenced", control=True),
        Spec("stalls", "name", str, "table", control=True),
        Spec("activity_secrets", "name", str, "table", control=True),
        Spec("activity_loads", "digest", str, "table", control=True),
        Spec("scenarios", "name", str, "table", control=True),
        Spec("users", "name", str, "table", control=True),
        Spec("tickets", "hash", str, "table", control=True),
        Spec("api_keys", "hash", str, "table", control=True),
    )
}
# A source's records are listed on this many shelves, so that none grows too long for one partition.
_SHELVES = 256
# The key of a table with one row.
ONLY = "only"


class _Owner(Struct):
    """Of a DeadLetter."""

    source: str
    record_id: str


_decode_owner = json.Decoder(_Owner).decode


class Store:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        # Is entered round each write, and gives what is to be written: more may ride along, at no cost in round trips.
        self.escort: Callable[[list[Write]], AbstractContextManager[Sequence[Write]]] = nullcontext
        self.versions: ListTable[str, Version] = ListTable(rows, SPECS["versions"], Version)
        self.heads: Table[str, Head] = Table(rows, SPECS["heads"], Head)
        self.sketches: Table[str, Sketch] = Table(rows, SPECS["heads"], Sketch)
        self.testimonies: Table[str, Testimony] = Table(rows, SPECS["heads"], Testimony)
        self.alternate_keys: RefTable[int] = RefTable(rows, SPECS["alternate_keys"])
        self.source_records: RefTable[str] = RefTable(rows, SPECS["source_records"])
        # Records that have ever held an adverse fact, and dead letters: see app/eligibility/keys.py.
        self.adverse_keys: RefTable[int] = RefTable(rows, SPECS["adverse_keys"])
        self.letter_keys: RefTable[int] = RefTable(rows, SPECS["letter_keys"])
        self.tallies: Table[str, Tally] = Table(rows, SPECS["tallies"], Tally)
        self.nodes: Table[str, Node] = Table(rows, SPECS["nodes"], Node)
        self.seats: Table[str, Seat] = Table(rows, SPECS["nodes"], Seat)
        self.groups: Table[int, Group] = Table(rows, SPECS["groups"], Group)
        # The records that were deleted while they held this id, or the NPI with this key. They may have come back.
        self.former_records: RefTable[int] = RefTable(rows, SPECS["former_records"])
        self.block_states: Table[int, BlockState] = Table(rows, SPECS["block_states"], BlockState)
        self.block_moves: Table[int, dict[int, BlockState]] = Table(rows, SPECS["block_moves"], dict[int, BlockState])
        self.practitioners: Table[int, Published] = Table(rows, SPECS["practitioners"], Published)
        self.changes: Table[int, Chunk] = Table(rows, SPECS["changes"], Chunk)
        self.editions: ListTable[int, Edition] = ListTable(rows, SPECS["editions"], Edition)
        self.checked: Table[int, Checked] = Table(rows, SPECS["practitioners"], Checked)
        # Not records, but the ids of the practitioners to whom a steward has ever given that national id.
        self.overridden_ids: RefTable[int] = RefTable(rows, SPECS["overridden_ids"])
        self.grouped_parts: Table[str, Progress] = Table(rows, SPECS["grouped_parts"], Progress)
        self.reviews: Table[str, Review] = Table(rows, SPECS["reviews"], Review)
        self.closed_reviews: Table[str, Review] = Table(rows, SPECS["closed_reviews"], Review)
        self.census: Table[str, Census] = Table(rows, SPECS["census"], Census)
        self.decisions: Table[int, Decision] = Table(rows, SPECS["decisions"], Decision)
        # The numbers of those that stand. The grouper copies them to the node.
        self.record_decisions: Table[str, tuple[int, ...]] = Table(rows, SPECS["record_decisions"], tuple[int, ...])
        # Left encoded, as reading a model needs NumPy, and most commands do not.
        self.models: Table[str, Raw] = Table(rows, SPECS["models"], Raw)
        self.model_versions: Table[int, ModelVersion] = Table(rows, SPECS["model_versions"], ModelVersion)
        self.model_in_use: Table[str, ModelVersion] = Table(rows, SPECS["model_in_use"], ModelVersion)
        self.published_lanes: Table[int, Progress] = Table(rows, SPECS["published_lanes"], Progress)
        self.windows: Table[str, Window] = Table(rows, SPECS["source_windows"], Window)
        self.rhythms: Table[str, Rhythm] = Table(rows, SPECS["rhythms"], Rhythm)
        self.checked_sources: Table[str, Checked] = Table(rows, SPECS["checked_sources"], Checked)
        self.sources: Table[str, Source] = Table(rows, SPECS["sources"], Source)
        self.mappings: Table[str, SourceMapping] = Table(rows, SPECS["mappings"], SourceMapping)
        self.drifts: ListTable[str, Drift] = ListTable(rows, SPECS["drifts"], Drift)
        self.taxonomy: Table[str, dict[str, str]] = Table(rows, SPECS["taxonomy"], dict[str, str])
        self.follows: Table[str, Follow] = Table(rows, SPECS["follows"], Follow)
        self.last_batches: Table[str, Batch] = Table(rows, SPECS["last_batches"], Batch)
        self.batches: Table[str, Batch] = Table(rows, SPECS["batches"], Batch)
        self.retries: Table[str, Retry] = Table(rows, SPECS["retries"], Retry)
        self.dead_letters: Table[str, DeadLetter] = Table(rows, SPECS["dead_letters"], DeadLetter)
        self.closed_letters: Table[str, DeadLetter] = Table(rows, SPECS["closed_letters"], DeadLetter)
        # The open letters by source and cause: see app/pipeline/letter_shelves.py.
        self.letter_shelves: RefTable[int] = RefTable(rows, SPECS["letter_shelves"])
        self.letter_marks: Table[int, str] = Table(rows, SPECS["letter_marks"], str)
        self.letter_counts: Table[int, ShelfCount] = Table(rows, SPECS["letter_counts"], ShelfCount)
        self.letter_totals: Table[int, ShelfTotal] = Table(rows, SPECS["letter_counts"], ShelfTotal)
        self.replays: Table[str, Replay] = Table(rows, SPECS["replays"], Replay)
        # The first few of each batch.
        self.replayed_letters: Table[str, list[str]] = Table(rows, SPECS["replayed_letters"], list[str])
        self.rollups: Table[str, Rollup] = Table(rows, SPECS["rollups"], Rollup)
        self.transfers: Table[str, Transfer] = Table(rows, SPECS["transfers"], Transfer)
        # Each is the stamp that the snapshot retires records by.
        self.snapshots: ListTable[str, Stamp] = ListTable(rows, SPECS["snapshots"], Stamp)
        self.exclusion_lists: ListTable[str, ListEdition] = ListTable(rows, SPECS["exclusion_lists"], ListEdition)
        # Left encoded, as their services define them.
        self.prescribing_rules: Table[str, Raw] = Table(rows, SPECS["prescribing_rules"], Raw)
        self.answers: Table[str, Raw] = Table(rows, SPECS["answers"], Raw)
        self.answered: ListTable[str, str] = ListTable(rows, SPECS["answered"], str)
        self.bulk_exports: Table[str, Raw] = Table(rows, SPECS["bulk_exports"], Raw)
        # The ids of all the letters that a record has had.
        self.record_letters: RefTable[str] = RefTable(rows, SPECS["record_letters"])
        # See app/services/audit/journal.py.
        self.audit_head: Table[str, AuditHead] = Table(rows, SPECS["audit_head"], AuditHead)
        self.audit_shelves: ListTable[str, Raw] = ListTable(rows, SPECS["audit_shelves"], Raw)
        self.audit_segments: Table[int, bytes] = Table(rows, SPECS["audit_segments"], bytes)
        self.audit_sent: Table[str, AuditSent] = Table(rows, SPECS["audit_sent"], AuditSent)
        self.stalls: Table[str, list[Stall]] = Table(rows, SPECS["stalls"], list[Stall])
        self.users: Table[str, User] = Table(rows, SPECS["users"], User)
        self.tickets: Table[str, Ticket] = Table(rows, SPECS["tickets"], Ticket)
        self.api_keys: Table[str, ApiKey] = Table(rows, SPECS["api_keys"], ApiKey)

    def write(self, *writes: Write) -> None:
        letters = [self._by_record(write) for write in writes if write.table == "dead_letters"]
        with self.escort([write for write in (*letters, *writes) if write.puts or write.deletes]) as escorted:
            self.rows.write(escorted)

    def _by_record(self, letters: Write) -> Write:
        owners = {id: _decode_owner(letter) for id, letter in letters.puts}
        refs = {id: [make_ref(one.source, one.record_id)] for id, one in owners.items() if one.record_id}
        return self.record_letters.changes(refs, {})

    def begin(self, lane: str) -> Step:
        return self.rows.begin(lane)

    def commit(self, step: Step, memo: bytes, *writes: Write) -> None:
        self.rows.commit(step, [write for write in writes if write.puts or write.deletes], memo)

    def searchable(self, parts: Collection[str]) -> set[str]:
        """Those of these parts of batches whose step of the grouper every lane has published."""
        grouped = self.grouped_parts.get(parts)
        lanes = max((progress.lanes for progress in grouped.values()), default=0)
        published = [progress.revision for progress in self.published_lanes.get(range(lanes)).values()]
        reached = min(published) if 0 < len(published) == lanes else 0
        return {part for part, progress in grouped.items() if progress.revision <= reached}

    def settings_of(self, names: Collection[str]) -> dict[str, Source]:
        """A source that nobody has set up has the defaults."""
        return {name: Source(name) for name in names} | self.sources.get(names)

    def unique_among(self, names: Collection[str]) -> set[str]:
        """Those of these sources that have one record per person."""
        return {name for name, source in self.sources.get(names).items() if source.unique}

    def current_version(self) -> ModelVersion:
        return self.model_in_use.one(ONLY) or ModelVersion()

    def refs_of(self, source: str) -> Iterator[list[str]]:
        """Every record that the source has ever sent, some at a time."""
        for start in range(0, _SHELVES, 4):
            shelves = self.source_records.get([f"{source}/{number}" for number in range(start, start + 4)])
            if refs := [ref for shelf in shelves.values() for ref in shelf]:
                yield refs


def shelf_of(ref: str) -> str:
    """By the hash that chooses its lane, so that each lane writes to few shelves."""
    return f"{split_ref(ref)[0]}/{hash_of(ref) % _SHELVES}"


def part_name(batch: str, part: int) -> str:
    return f"{batch}/{part}"


def window_name(source: str, hour: int) -> str:
    return f"{source}/{hour}"
