"""The log, as a SQLite table that messages leave once their stage is done with them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from app.errors import Unavailable
from app.mappers.embedded.database import Database
from app.mappers.log import ALL_TOPICS, TOPICS, Backlog, Entrance, Message, Queue, Topic, Work
from app.records import limits
from app.records.versions import now

_MIGRATIONS = [
    [
        # A position adds up the sizes of the topic's messages so far, so a difference of positions is a backlog.
        "CREATE TABLE messages (topic TEXT NOT NULL, position INTEGER NOT NULL, size INTEGER NOT NULL, "
        "urgent INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (topic, position))",
        "CREATE INDEX urgent_messages ON messages (topic, position) WHERE urgent",
        "CREATE TABLE topics (topic TEXT PRIMARY KEY, passed_on INTEGER NOT NULL, finished INTEGER NOT NULL)",
        "CREATE TABLE last_urgent AS SELECT 0 AS at",
    ]
]
_BYTES_A_TURN = 16 * 1024 * 1024


class SqliteQueue(Queue):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._database = Database(folder / "log.db")

    def migrate(self) -> None:
        self._database.migrate(_MIGRATIONS)

    @property
    def lanes(self) -> int:
        return 1

    def append(self, messages: Sequence[Message], topic: Entrance = "records") -> None:
        with self._database.writing() as connection:
            if _end(connection, topic, "max") - _end(connection, topic, "min") > limits.BACKLOG_RECORDS:
                raise Unavailable(f"More than {limits.BACKLOG_RECORDS:,} records are waiting for a worker")
            _add(connection, topic, messages)
            if any(message.urgent for message in messages):
                connection.execute("UPDATE last_urgent SET at = ?", [now()])

    def announce(self, letters: Sequence[tuple[str, bytes]]) -> None:
        """The store's table is the only place that dead letters go."""

    def backlog(self) -> list[Backlog]:
        query = (
            "SELECT count(*), (SELECT coalesce(max(finished), 0) FROM topics WHERE topic = :topic) "
            "FROM messages WHERE topic = :topic"
        )
        with self._database.reading() as connection:
            return [
                Backlog(topic, 0, *connection.execute(query, {"topic": topic}).fetchall()[0]) for topic in ALL_TOPICS
            ]

    def waiting(self) -> dict[Topic, bool]:
        # One statement, so that a message moving between topics is seen in one of them.
        some = "EXISTS (SELECT 1 FROM messages WHERE topic = ?{}{})"
        kinds = (f"{some.format(at, '')} + {some.format(at, ' AND urgent')}" for at in range(1, len(TOPICS) + 1))
        with self._database.reading() as connection:
            found = connection.execute(f"SELECT {', '.join(kinds)}", TOPICS).fetchall()[0]
        return {topic: count > 1 for topic, count in zip(TOPICS, found, strict=True) if count}

    def last_urgent(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute("SELECT at FROM last_urgent").fetchall()[0][0])

    @contextmanager
    def turn(self, topic: Topic, wait: bool) -> Iterator[bool]:
        gate, lock = (FileLock(self._folder / f"{topic}.{name}", -1 if wait else 0) for name in ("gate", "lock"))
        with ExitStack() as held:
            try:
                # Whoever waits holds the gate, so that busy workers cannot take turn after turn ahead of them.
                with gate:
                    held.enter_context(lock)
            except Timeout:
                pass
            yield lock.is_locked

    def peek(self, topic: Topic, size: int, urgent: bool = False) -> Work:
        bodies: dict[int, bytes] = {}
        length = 0
        query = f"SELECT position, size, body FROM messages WHERE topic = ?{' AND urgent' * urgent} ORDER BY 1"
        with self._database.reading() as connection:
            passed_on = connection.execute("SELECT passed_on FROM topics WHERE topic = ?", [topic]).fetchall()
            rows = connection.execute(query, [topic])
            while size > 0 and length < _BYTES_A_TURN and (row := rows.fetchone()):
                bodies[row[0]], size, length = row[2], size - row[1], length + len(row[2])
            rows.close()
        return Work(topic, [*bodies.values()], [*bodies], passed_on[0][0] if passed_on else 0)

    def finish(self, work: Work, output: Message | None = None, revision: int = 0) -> None:
        with self._database.writing() as connection:
            done = [(work.topic, position) for position in work.positions]
            connection.executemany("DELETE FROM messages WHERE topic = ? AND position = ?", done)
            connection.execute(
                "INSERT INTO topics VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
                "SET passed_on = excluded.passed_on, finished = finished + excluded.finished",
                [work.topic, revision, len(work.bodies)],
            )
            if output:
                _add(connection, TOPICS[TOPICS.index(work.topic) + 1], [output])

    def close(self) -> None:
        self._database.close()


def _end(connection: sqlite3.Connection, topic: Topic, which: str) -> int:
    return connection.execute(f"SELECT {which}(position) FROM messages WHERE topic = ?", [topic]).fetchall()[0][0] or 0


def _add(connection: sqlite3.Connection, topic: Topic, messages: Sequence[Message]) -> None:
    position = _end(connection, topic, "max")
    for message in messages:
        position += max(message.size, 1)
        row = topic, position, message.size, message.urgent, message.body
        connection.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", row)
