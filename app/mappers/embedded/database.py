"""A SQLite file that several threads and processes share, and that syncs every commit."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.errors import MasterfileError, Unavailable

_BUSY_SECONDS = 60
_MANY_ROWS = 2000


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []

    def migrate(self, migrations: Sequence[Sequence[str]]) -> None:
        """`migrations[n]` takes the file from format n to n + 1."""
        with self.reading() as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                connection.execute("PRAGMA journal_mode = WAL")
        if version > len(migrations):
            raise MasterfileError(f"{self._path} has format {version}, which needs a newer Masterfile")
        for number, statements in enumerate(migrations[version:], version + 1):
            with self.writing() as connection:
                for statement in statements:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            yield getattr(self._local, "connection", None) or self._connect()
        except sqlite3.OperationalError as error:
            # A full disk, a lock held too long, or a file that cannot be opened.
            raise Unavailable(f"{self._path}: {error}") from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            raise Unavailable(f"{self._path} is damaged, and needs restoring from a backup: {error}") from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as connection:
            before = connection.total_changes
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
            if connection.total_changes - before > _MANY_ROWS:
                # A large write fills the cache with pages that the next write of another process makes useless.
                connection.execute("PRAGMA shrink_memory")

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA journal_size_limit = 268435456")
        self._local.connection = connection
        self._connections.append(connection)
        return connection
