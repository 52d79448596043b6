"""Rows in Cassandra.

A step is made atomic by a journal. Its writes are stored whole; one lightweight transaction makes them the lane's
latest, or finds that another worker got there first; then they are applied, with the step's revision as their
timestamp. Whoever next begins the lane applies them again if that was not finished. A worker that wakes from a freeze
therefore either fails the transaction, or repeats writes that are older than all that has come since.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import msgspec
from cassandra.query import BatchStatement, BatchType

from app.errors import Superseded
from app.lots import Pool, in_lots
from app.mappers.cassandra import buckets, schema
from app.mappers.cassandra.session import Connection
from app.mappers.rows import COLUMNS, Rows, Spec, Step, Write
from app.mappers.store import SPECS
from app.records.versions import now

# The driver costs far more for each request than for each key, so requests carry many.
_KEYS_A_READ = 64
# Cassandra refuses a batch of several partitions at 50 KiB, by a count that adds its own overhead for each row.
_BATCH_BYTES = 36_000
_ROW_BYTES = 200
# A node writes a batch's keys one after another, and waits for the disk each time. Only batches that are in flight
# together share that wait, so many small ones cost less than a few large ones. All that is in flight, from every
# lane, must still be written within the node's limit of two seconds.
_WRITES_IN_FLIGHT = 32
_KEYS_A_BATCH = (24, 48)
# Writes up to this size that come at once share their requests. Larger ones would keep the others waiting.
_SHARED_BYTES = 4000
# Of a journal. More in flight would fill the socket, and the driver then fails every request instead of waiting.
_CHUNK_BYTES, _CHUNKS_IN_FLIGHT = 128 * 1024, 3
_SCAN_PAGE = 500

# A partition's key, what is prepared, its values, and their size.
_Statement = tuple[Any, Any, tuple[Any, ...], int]


class CassandraRows(Rows):
    def __init__(self, connection: Connection, replicas: int | None, lanes: int) -> None:
        """`replicas` and `lanes` are for a keyspace that `migrate` has yet to make."""
        self.connection, self._wanted = connection, (replicas, lanes)
        self._lanes = 0
        # For each lane, the last revision known here to be fully applied.
        self._applied: dict[str, int] = {}
        self._small_writes: Pool[list[_Statement], None] = Pool()
        self._reads: dict[tuple[str, int | None], Pool[set[Any], list[tuple[Any, ...]]]] = {}

    def migrate(self) -> None:
        schema.migrate(self.connection, *self._wanted)

    def lanes(self) -> int:
        """Fixed when the keyspace was made: with another number, two workers could hold one record at once."""
        self._lanes = self._lanes or schema.check(self.connection)
        return self._lanes

    def read(self, spec: Spec, keys: Collection[Any], limit: int | None = None) -> list[tuple[Any, ...]]:
        # Cassandra refuses an empty key, and one of more than 64 KiB. Neither can have been written.
        wanted = {key for key in keys if spec.key_type is int or 0 < len(key) < 16_000}
        if not wanted:
            return []
        if spec.name in buckets.BUCKET_OF:
            return buckets.read(self.connection, spec, self._select(spec), wanted, limit)
        if not spec.control:
            return self._read(spec, limit, [wanted])[0]
        # Each user's request reads a few of these, and mostly the same few. A shared read begins after all its calls.
        return self._reads.setdefault((spec.name, limit), Pool()).share(wanted, partial(self._read, spec, limit))

    def scan(self, spec: Spec, after: Any = None) -> Iterator[tuple[Any, ...]]:
        ranges: dict[str, list[Any]] = {"": []} if after is None else {f'WHERE token("{spec.key}") > token(?)': [after]}
        if after is not None and (bucket_of := buckets.BUCKET_OF.get(spec.name)):
            bucket = bucket_of(after)
            ranges = {
                f'WHERE bucket = ? AND "{spec.key}" > ?': [bucket, after],
                "WHERE token(bucket) > token(?)": [bucket],
            }
        for beyond, values in ranges.items():
            statement = self.connection.prepare(f"{self._select(spec)} {beyond}").bind(values)
            statement.fetch_size = _SCAN_PAGE
            with self.connection.session() as session:
                yield from session.execute(statement)

    def write(self, writes: Sequence[Write]) -> None:
        statements = self._statements(writes, now())
        if sum(length for _, _, _, length in statements) > _SHARED_BYTES:
            self._send([statements])
        elif statements:
            self._small_writes.share(statements, self._send)

    def claim(self, spec: Spec, key: Any, value: str) -> str:
        query = f'INSERT INTO {self._table(spec.name)} ("{spec.key}", value) VALUES (?, ?) IF NOT EXISTS'
        applied, *standing = self.connection.run(query, key, value)[0]
        return value if applied else str(standing[-1])

    def begin(self, lane: str) -> Step:
        found = self.connection.run(f"SELECT revision, journal, memo FROM {self._table('lanes')} WHERE lane = ?", lane)
        previous, journal, memo = found[0] if found else (0, None, None)
        if previous and self._applied.get(lane) != previous:
            chunks = self.connection.run(f"SELECT body FROM {self._table('journal')} WHERE id = ?", journal)
            if chunks:
                body = b"".join(chunk for (chunk,) in chunks)
                self._finish(lane, previous, journal, msgspec.msgpack.decode(body, type=list[Write]))
        return Step(lane, previous, max(previous + 1, now()), memo)

    def commit(self, step: Step, writes: Sequence[Write], memo: bytes) -> None:
        journal, body = uuid.uuid4(), msgspec.msgpack.encode(writes)
        add = self.connection.prepare(
            f"INSERT INTO {self._table('journal')} (id, chunk, body) VALUES (?, ?, ?) USING TIMESTAMP 1"
        )
        starts = range(0, len(body), _CHUNK_BYTES)
        chunks = ((add, [journal, start, body[start : start + _CHUNK_BYTES]]) for start in starts)
        self.connection.run_all(chunks, _CHUNKS_IN_FLIGHT)
        move = f"UPDATE {self._table('lanes')} SET revision = ?, journal = ?, memo = ? WHERE lane = ? IF revision = ?"
        if not self.connection.run(move, step.revision, journal, memo, step.lane, step.previous or None)[0][0]:
            # The journal stays: the driver may have sent this twice, and the first may be what won.
            raise Superseded(f"Another worker has taken over the lane {step.lane}")
        self._finish(step.lane, step.revision, journal, writes)

    def close(self) -> None:
        self.connection.close()

    def _read(self, spec: Spec, limit: int | None, asked: list[set[Any]]) -> list[list[tuple[Any, ...]]]:
        """The rows of each set of keys."""
        query = f'{self._select(spec)} WHERE "{spec.key}" IN ?' + (f" PER PARTITION LIMIT {limit}" if limit else "")
        prepared = self.connection.prepare(query)
        rows = self.connection.run_all((prepared, [lot]) for lot in in_lots(set().union(*asked), _KEYS_A_READ))
        return [[row for row in rows if row[0] in keys] for keys in asked]

    def _finish(self, lane: str, revision: int, journal: uuid.UUID, writes: Sequence[Write]) -> None:
        self._apply(writes, revision)
        self._applied[lane] = revision
        self._forget(journal)

    def _forget(self, journal: uuid.UUID) -> None:
        self.connection.run(f"DELETE FROM {self._table('journal')} USING TIMESTAMP 2 WHERE id = ?", journal)

    def _apply(self, writes: Sequence[Write], timestamp: int) -> None:
        self._send([self._statements(writes, timestamp)])

    def _send(self, lots: list[list[_Statement]]) -> list[None]:
        batches = _batches(chain.from_iterable(lots))
        self.connection.run_all(((batch, None) for batch in batches), _WRITES_IN_FLIGHT)
        return [None] * len(lots)

    def _statements(self, writes: Sequence[Write], timestamp: int) -> list[_Statement]:
        found: list[_Statement] = []
        for write in writes:
            spec, table = SPECS[write.table], self._table(write.table)
            columns, puts, deletes = _columns(spec), write.puts, write.deletes
            if bucket_of := buckets.BUCKET_OF.get(spec.name):
                columns = ("bucket", *columns)
                puts, deletes = ([(bucket_of(row[0]), *row) for row in rows] for rows in (puts, deletes))
            marks = ", ".join("?" * len(columns))
            put = self.connection.prepare(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) USING TIMESTAMP ?"
            )
            for row in puts:
                # A fenced row ends in its revision, which is its timestamp.
                found.append((row[0], put, row if spec.shape == "fenced" else (*row, timestamp), _length(row)))
            if deletes:
                where = " AND ".join(f"{column} = ?" for column in columns if column != "value")
                delete = self.connection.prepare(f"DELETE FROM {table} USING TIMESTAMP ? WHERE {where}")
                for row in deletes:
                    found.append((row[0], delete, (timestamp, *row), _length(row)))
        return found

    def _table(self, name: str) -> str:
        self.lanes()
        return f"{self.connection.keyspace}.{name}"

    def _select(self, spec: Spec) -> str:
        return f"SELECT {', '.join(_columns(spec))} FROM {self._table(spec.name)}"


def _columns(spec: Spec) -> tuple[str, ...]:
    """The key's name is always quoted, as it may be a word of CQL."""
    return f'"{spec.key}"', *COLUMNS[spec.shape]


def _batches(statements: Iterable[_Statement]) -> Iterator[BatchStatement]:
    """Unlogged: they save requests, and promise nothing more than their single writes would."""
    # In one batch, all the rows of a key are a single write to Cassandra, whichever their tables.
    by_key = defaultdict(list)
    for one in statements:
        by_key[one[0]].append(one)
    fewest, most = _KEYS_A_BATCH
    for lot in in_lots(by_key.values(), min(max(len(by_key) // _WRITES_IN_FLIGHT, fewest), most)):
        batch, size = _new_batch(), 0
        for _, statement, values, length in chain.from_iterable(lot):
            if size and size + length > _BATCH_BYTES:
                yield batch
                batch, size = _new_batch(), 0
            batch.add(statement, values)
            size += length
        yield batch


def _new_batch() -> BatchStatement:
    batch = BatchStatement(BatchType.UNLOGGED)
    batch.is_idempotent = True
    return batch


def _length(row: tuple[Any, ...]) -> int:
    return _ROW_BYTES + sum(len(cell) if cell.isascii() else 4 * len(cell) for cell in row if isinstance(cell, str))
