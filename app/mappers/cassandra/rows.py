"""Rows in Cassandra.

A step is made atomic by a journal. Its writes are stored whole; one lightweight transaction makes them the lane's
latest, or finds that another worker got there first; then they are applied, with the step's revision as their
timestamp. Whoever next begins the lane applies them again if that was not finished. A worker that wakes from a freeze
therefore either fails the transaction, or repeats writes that are older than all that has come since.
"""

import uuid
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec
from cassandra.query import BatchStatement, BatchType

from app.errors import Superseded
from app.lots import in_lots
from app.mappers.cassandra import schema
from app.mappers.cassandra.session import Connection
from app.mappers.rows import COLUMNS, Rows, Spec, Step, Write
from app.mappers.store import SPECS
from app.records.versions import now

# The driver costs far more for each request than for each key, so requests carry many.
_KEYS_A_READ = 64
# Cassandra refuses a batch of several partitions at 50 KiB, by a count that adds its own overhead for each row.
_BATCH_BYTES = 36_000
_ROW_BYTES = 200
_CHUNK_BYTES = 512 * 1024
_SCAN_PAGE = 500


class CassandraRows(Rows):
    def __init__(self, connection: Connection, replicas: int | None, lanes: int) -> None:
        """`replicas` and `lanes` are for a keyspace that `migrate` has yet to make."""
        self.connection, self._wanted = connection, (replicas, lanes)
        self._lanes = 0
        # For each lane, the last revision known here to be fully applied.
        self._applied: dict[str, int] = {}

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
        query = f"{self._select(spec)} WHERE {spec.key} IN ?" + (f" PER PARTITION LIMIT {limit}" if limit else "")
        prepared = self.connection.prepare(query)
        return self.connection.run_all((prepared, [lot]) for lot in in_lots(wanted, _KEYS_A_READ))

    def scan(self, spec: Spec, after: Any = None) -> Iterator[tuple[Any, ...]]:
        beyond = "" if after is None else f" WHERE token({spec.key}) > token(?)"
        statement = self.connection.prepare(self._select(spec) + beyond).bind([] if after is None else [after])
        statement.fetch_size = _SCAN_PAGE
        with self.connection.session() as session:
            yield from session.execute(statement)

    def write(self, writes: Sequence[Write]) -> None:
        self._apply(writes, None)

    def claim(self, spec: Spec, key: Any, value: str) -> str:
        query = f"INSERT INTO {self._table(spec.name)} ({spec.key}, value) VALUES (?, ?) IF NOT EXISTS"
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
        self.connection.run_all((add, [journal, start, body[start : start + _CHUNK_BYTES]]) for start in starts)
        move = f"UPDATE {self._table('lanes')} SET revision = ?, journal = ?, memo = ? WHERE lane = ? IF revision = ?"
        if not self.connection.run(move, step.revision, journal, memo, step.lane, step.previous or None)[0][0]:
            # The journal stays: the driver may have sent this twice, and the first may be what won.
            raise Superseded(f"Another worker has taken over the lane {step.lane}")
        self._finish(step.lane, step.revision, journal, writes)

    def close(self) -> None:
        self.connection.close()

    def _finish(self, lane: str, revision: int, journal: uuid.UUID, writes: Sequence[Write]) -> None:
        self._apply(writes, revision)
        self._applied[lane] = revision
        self._forget(journal)

    def _forget(self, journal: uuid.UUID) -> None:
        self.connection.run(f"DELETE FROM {self._table('journal')} USING TIMESTAMP 2 WHERE id = ?", journal)

    def _apply(self, writes: Sequence[Write], timestamp: int | None) -> None:
        self.connection.run_all((batch, None) for batch in self._batches(writes, timestamp or now()))

    def _batches(self, writes: Sequence[Write], timestamp: int) -> Iterator[BatchStatement]:
        """Unlogged: they save requests, and promise nothing more than their single writes would."""
        batch, size = _new_batch(), 0
        for statement, values, length in self._statements(writes, timestamp):
            if size and size + length > _BATCH_BYTES:
                yield batch
                batch, size = _new_batch(), 0
            batch.add(statement, values)
            size += length
        if size:
            yield batch

    def _statements(self, writes: Sequence[Write], timestamp: int) -> Iterator[tuple[Any, tuple[Any, ...], int]]:
        for write in writes:
            spec, table = SPECS[write.table], self._table(write.table)
            columns = (spec.key, *COLUMNS[spec.shape])
            marks = ", ".join("?" * len(columns))
            put = self.connection.prepare(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) USING TIMESTAMP ?"
            )
            for row in write.puts:
                # A fenced row ends in its revision, which is its timestamp.
                yield put, row if spec.shape == "fenced" else (*row, timestamp), _length(row)
            if write.deletes:
                item = " AND item = ?" if "item" in columns else ""
                delete = self.connection.prepare(f"DELETE FROM {table} USING TIMESTAMP ? WHERE {spec.key} = ?{item}")
                for row in write.deletes:
                    yield delete, (timestamp, *row), _length(row)

    def _table(self, name: str) -> str:
        self.lanes()
        return f"{self.connection.keyspace}.{name}"

    def _select(self, spec: Spec) -> str:
        return f"SELECT {', '.join((spec.key, *COLUMNS[spec.shape]))} FROM {self._table(spec.name)}"


def _new_batch() -> BatchStatement:
    batch = BatchStatement(BatchType.UNLOGGED)
    batch.is_idempotent = True
    return batch


def _length(row: tuple[Any, ...]) -> int:
    return _ROW_BYTES + sum(len(cell) if cell.isascii() else 4 * len(cell) for cell in row if isinstance(cell, str))
