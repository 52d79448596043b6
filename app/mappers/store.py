"""The system of record: its tables, the same on every back end."""

from collections.abc import Collection, Iterator
from zlib import crc32

from app.mappers.rows import Rows, Spec, Step, Write
from app.mappers.stored import ApiKey, Batch, DeadLetter, Head, Node, Published, Retry, Tally, Version
from app.mappers.tables import ListTable, RefTable, Table
from app.matching.blocks import BlockState
from app.matching.ids import Group
from app.records.sources import Source

SPECS = {
    spec.name: spec
    for spec in (
        # Written by the ingest step of the record's lane.
        Spec("versions", "ref", str, "list"),
        Spec("heads", "ref", str, "table"),
        Spec("alternate_keys", "alternate_key", int, "set"),
        Spec("source_records", "shelf", str, "set"),
        Spec("tallies", "part", str, "table"),
        # Written by the grouper's step.
        Spec("nodes", "ref", str, "table"),
        Spec("groups", "id", int, "table"),
        Spec("block_states", "alternate_key", int, "table"),
        # Written by any publisher.
        Spec("practitioners", "id", int, "fenced"),
        Spec("searchable", "part", str, "table"),
        Spec("sources", "name", str, "table", control=True),
        Spec("last_batches", "source", str, "table", control=True),
        Spec("batches", "id", str, "table", control=True),
        Spec("retries", "batch", str, "table", control=True),
        Spec("dead_letters", "id", str, "table", control=True),
        Spec("closed_letters", "id", str, "table", control=True),
        Spec("api_keys", "hash", str, "table", control=True),
    )
}
# A source's records are listed on this many shelves, so that none grows too long for one partition.
_SHELVES = 256


class Store:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.versions: ListTable[Version] = ListTable(rows, SPECS["versions"], Version)
        self.heads: Table[str, Head] = Table(rows, SPECS["heads"], Head)
        self.alternate_keys: RefTable[int] = RefTable(rows, SPECS["alternate_keys"])
        self.source_records: RefTable[str] = RefTable(rows, SPECS["source_records"])
        self.tallies: Table[str, Tally] = Table(rows, SPECS["tallies"], Tally)
        self.nodes: Table[str, Node] = Table(rows, SPECS["nodes"], Node)
        self.groups: Table[int, Group] = Table(rows, SPECS["groups"], Group)
        self.block_states: Table[int, BlockState] = Table(rows, SPECS["block_states"], BlockState)
        self.practitioners: Table[int, Published] = Table(rows, SPECS["practitioners"], Published)
        # When each part of a batch became searchable.
        self.searchable: Table[str, int] = Table(rows, SPECS["searchable"], int)
        self.sources: Table[str, Source] = Table(rows, SPECS["sources"], Source)
        self.last_batches: Table[str, Batch] = Table(rows, SPECS["last_batches"], Batch)
        self.batches: Table[str, Batch] = Table(rows, SPECS["batches"], Batch)
        self.retries: Table[str, Retry] = Table(rows, SPECS["retries"], Retry)
        self.dead_letters: Table[str, DeadLetter] = Table(rows, SPECS["dead_letters"], DeadLetter)
        self.closed_letters: Table[str, DeadLetter] = Table(rows, SPECS["closed_letters"], DeadLetter)
        self.api_keys: Table[str, ApiKey] = Table(rows, SPECS["api_keys"], ApiKey)

    def write(self, *writes: Write) -> None:
        self.rows.write([write for write in writes if write.puts or write.deletes])

    def begin(self, lane: str) -> Step:
        return self.rows.begin(lane)

    def commit(self, step: Step, memo: bytes, *writes: Write) -> None:
        self.rows.commit(step, [write for write in writes if write.puts or write.deletes], memo)

    def settings_of(self, names: Collection[str]) -> dict[str, Source]:
        """A source that nobody has set up has the defaults."""
        return {name: Source(name) for name in names} | self.sources.get(names)

    def refs_of(self, source: str) -> Iterator[list[str]]:
        """Every record that the source has ever sent, some at a time."""
        for start in range(0, _SHELVES, 4):
            shelves = self.source_records.get([f"{source}/{number}" for number in range(start, start + 4)])
            if refs := [ref for shelf in shelves.values() for ref in shelf]:
                yield refs


def shelf_of(ref: str) -> str:
    return f"{ref.partition('/')[0]}/{(crc32(ref.encode()) >> 16) % _SHELVES}"


def part_name(batch: str, part: int) -> str:
    return f"{batch}/{part}"
