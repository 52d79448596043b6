"""The interface that a database gives the Store: rows by key, and atomic steps.

Every method blocks, may be called from any thread, and raises Unavailable when the database cannot answer. A write
that raised may still have happened. A write that returned is durable, and every later read sees it.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct


class Spec(NamedTuple):
    name: str
    key: str
    key_type: type[int] | type[str]
    # See COLUMNS. Items are text, in byte order. A fenced row is written with a revision after its value.
    shape: Literal["table", "fenced", "list", "set"]
    # Written on behalf of users, who must not wait behind the pipeline's long steps.
    control: bool = False


COLUMNS = {"table": ("value",), "fenced": ("value",), "list": ("item", "value"), "set": ("item",)}


class Write(Struct, array_like=True):
    table: str
    # Whole rows.
    puts: Sequence[tuple[Any, ...]] = ()
    # Keys, with their items where the table has them.
    deletes: Sequence[tuple[Any, ...]] = ()


class Step(NamedTuple):
    """A turn at a lane: a line of steps, each of which sees all of those before it."""

    lane: str
    previous: int
    # Greater than `previous`, and about the time in microseconds.
    revision: int
    # What the previous step left for this one.
    memo: bytes | None


class Rows(ABC):
    @abstractmethod
    def migrate(self) -> None:
        """Creates the tables, or brings them to the current format."""

    @abstractmethod
    def read(self, spec: Spec, keys: Collection[Any], limit: int | None = None) -> Iterable[tuple[Any, ...]]:
        """The rows of these keys. Each key's come in item order, and `limit` takes the first so many of each."""

    def read_sets(self, spec: Spec, keys: Collection[Any], limit: int | None = None) -> dict[Any, list[str]]:
        """As `read`, for a set: each key in turn with its items, of which it may have none."""
        found: dict[Any, list[str]] = {key: [] for key in keys}
        for key, item in self.read(spec, keys, limit):
            found[key].append(item)
        return found

    @abstractmethod
    def scan(self, spec: Spec, after: Any = None) -> Iterator[tuple[Any, ...]]:
        """Every row, in bounded memory and a fixed order of keys, starting beyond the key `after`."""

    @abstractmethod
    def write(self, writes: Sequence[Write]) -> None:
        """Not atomic. A row of a fenced table never replaces one with a greater revision."""

    @abstractmethod
    def claim(self, spec: Spec, key: Any, value: str) -> str:
        """Stores `value` unless the key has one, and returns the one that stands. Of racing claims, one wins."""

    @abstractmethod
    def begin(self, lane: str) -> Step:
        """On return, all that the lane's earlier steps wrote can be read."""

    @abstractmethod
    def commit(self, step: Step, writes: Sequence[Write], memo: bytes) -> None:
        """All or nothing, for whoever next begins the lane. Other readers may see it happen row by row.

        Raises Superseded, having written nothing, if another step has committed since this one began.
        """

    @abstractmethod
    def close(self) -> None: ...
