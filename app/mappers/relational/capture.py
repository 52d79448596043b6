"""What following asks of each kind of database.

Keys are JSON arrays and rows are JSON objects, both written by the database with one expression for triggers and
for reads. So a row gives the same record however it arrives.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from sqlalchemy import Connection

from app.errors import BadInput
from app.records.following import Follow, Mode, Window

# PostgreSQL cuts a name at 63 bytes, and this leaves room for what goes around the table's.
_NAME_BYTES = 40


class Installation(NamedTuple):
    """What the DDL left in the state table."""

    # New each time the DDL is applied.
    token: str
    mode: Mode
    key: list[str]


class Logged(NamedTuple):
    id: int
    changed_at: int
    key: str


class Found(NamedTuple):
    key: str
    row: str


class Lag(NamedTuple):
    changes: int
    oldest: int | None


class Capture(ABC):
    """One table and its change table, on one connection. A mark stands for all that was committed at some moment."""

    def __init__(self, connection: Connection, follow: Follow) -> None:
        self._connection, self._follow = connection, follow

    @abstractmethod
    def creation(self, mode: Mode, key: Sequence[str], reader: str | None) -> list[str]:
        """Statements that make the change table and triggers. An empty key means the primary key."""

    @abstractmethod
    def removal(self) -> list[str]: ...

    @abstractmethod
    def begin(self, reading_table: bool) -> Installation:
        """Every later read sees the database as it is now. Raises BadInput if changes are not being captured."""

    @abstractmethod
    def mark(self) -> str: ...

    @abstractmethod
    def timeline(self) -> str:
        """Changes where the change table may have missed something, as in a failover or while a trigger was off."""

    @abstractmethod
    def has_all_since(self, mark: str) -> bool:
        """False if a change after the mark may have been pruned, or the database has gone back to before it."""

    @abstractmethod
    def window(self, mark: str) -> Window | None:
        """From the mark until now. None if nothing has changed."""

    @abstractmethod
    def changes(self, mark: str, window: Window, limit: int) -> list[tuple[Logged, Found | None]]:
        """By id, which for any one row is the order of its commits. Each has its row as logged, or as it is now."""

    @abstractmethod
    def rows_after(self, key: str | None, limit: int) -> list[Found]: ...

    @abstractmethod
    def keys(self) -> Iterator[str]: ...

    @abstractmethod
    def lag(self, mark: str, window: Window | None) -> Lag: ...

    @abstractmethod
    def prune(self, mark: str) -> None:
        """Deletes changes that were read by the mark. Called without `begin`."""

    def _choose_key(self, wanted: Sequence[str], unique: Sequence[list[str]], primary: list[str]) -> list[str]:
        key = list(wanted) or primary
        if not key:
            raise BadInput(f"{self._follow} has no primary key: name unique columns with --key")
        if sorted(key) not in map(sorted, unique):
            raise BadInput(f"The key ({', '.join(key)}) of {self._follow} must be NOT NULL, and have a unique index")
        return key

    def _no_table(self) -> BadInput:
        return BadInput(f"The database has no table {self._follow}. Its name must be given in its exact case")

    def _not_captured(self, why: str) -> BadInput:
        return BadInput(f"Changes to {self._follow} are not captured: {why}. Apply what `masterfile follow ddl` prints")


def own_name(table: str, part: str) -> str:
    """The name of something that the DDL makes for this table."""
    stem = table.encode()
    if len(stem) > _NAME_BYTES:
        table = f"{stem[: _NAME_BYTES - 9].decode(errors='ignore')}_{crc32(stem):08x}"
    return f"masterfile_{table}_{part}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
