"""The log, as a SQLite table that messages leave once they have been through every stage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from app.errors import Unavailable
from app.mappers.embedded.database import Database
from app.mappers.log import Message, Queue
from app.records import limits

# A message's position counts the records up to and including its own, so a difference of positions is a backlog.
_MIGRATIONS = [["CREATE TABLE messages (position INTEGER PRIMARY KEY, records INTEGER NOT NULL, body BLOB NOT NULL)"]]
_BYTES_A_TURN = 24 * 1024 * 1024


class SqliteQueue(Queue):
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "log.db")
        self._turn = FileLock(folder / "turn.lock")
        self._next_turn = FileLock(folder / "next-turn.lock")

    def migrate(self) -> None:
        self._database.migrate(_MIGRATIONS)

    @property
    def lanes(self) -> int:
        return 1

    def append(self, messages: Sequence[Message]) -> None:
        with self._database.writing() as connection:
            first, position = connection.execute(
                "SELECT coalesce((SELECT min(position) FROM messages), 0), "
                "coalesce((SELECT max(position) FROM messages), 0)"
            ).fetchone()
            if position - first > limits.BACKLOG_RECORDS:
                raise Unavailable(f"More than {limits.BACKLOG_RECORDS:,} records are waiting for a worker")
            for message in messages:
                position += message.records
                connection.execute("INSERT INTO messages VALUES (?, ?, ?)", [position, message.records, message.body])

    def is_drained(self) -> bool:
        with self._database.reading() as connection:
            return not connection.execute("SELECT 1 FROM messages LIMIT 1").fetchall()

    @contextmanager
    def turn(self) -> Iterator[None]:
        # Whoever waits holds the second lock, so a busy worker cannot take turn after turn ahead of them.
        if self._turn.is_locked:
            self._turn.acquire()
        else:
            with self._next_turn.acquire(poll_interval=0.01):
                self._turn.acquire(poll_interval=0.01)
        try:
            yield
        finally:
            self._turn.release()

    def peek(self, records: int) -> tuple[list[bytes], int]:
        bodies: list[bytes] = []
        position = size = 0
        with self._database.reading() as connection:
            cursor = connection.execute("SELECT position, records, body FROM messages ORDER BY position")
            while records > 0 and size < _BYTES_A_TURN and (row := cursor.fetchone()):
                position, held, body = row
                bodies.append(body)
                records, size = records - held, size + len(body)
            cursor.close()
        return bodies, position

    def acknowledge(self, position: int) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM messages WHERE position <= ?", [position])

    def close(self) -> None:
        self._database.close()
