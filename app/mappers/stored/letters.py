"""Dead letters, their counts and their replays."""

from typing import Any, Literal

from msgspec import Struct

Stage = Literal["read", "drift", "validate", "standardize", "match", "consolidate", "activity"]


class DeadLetter(Struct):
    id: str
    source: str
    record_id: str
    origin: str
    position: int
    accepted_at: int
    as_of: int | None
    # As first received: an object, or text where it could not be read as one.
    raw: Any
    stage: Stage
    reason: str
    attempts: int
    # The batch that brought it, then each replay that failed.
    batches: list[str]
    correction: dict[str, Any] | None = None
    status: Literal["open", "replayed", "discarded"] = "open"


class ShelfTotal(Struct):
    """How many open dead letters a shelf had, while it had this mark."""

    mark: str
    total: int


class ShelfCount(ShelfTotal):
    # For each group on it: how many, and the id of the newest.
    groups: dict[str, tuple[int, str]]


class Replay(Struct, array_like=True):
    """The latest of a dead letter."""

    batch: str
    # Empty where it still was no record.
    record_id: str
