"""The durable queue between accepting a record and storing it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple


class Message(NamedTuple):
    lane: int
    body: bytes
    records: int


class Log(ABC):
    @property
    @abstractmethod
    def lanes(self) -> int:
        """All of a record's versions travel in one lane, which one worker has at a time."""

    @abstractmethod
    def append(self, messages: Sequence[Message]) -> None:
        """Blocks until all are durable. After Unavailable, any of them may yet be delivered."""

    @abstractmethod
    def is_drained(self) -> bool:
        """Whether every message has been through every stage."""

    @abstractmethod
    def close(self) -> None: ...


class Queue(Log):
    """A log with one lane and no workers of its own: any process may take a turn at working it off."""

    @abstractmethod
    def turn(self) -> AbstractContextManager[object]:
        """Blocks until no other process has the turn. A process that dies gives it up."""

    @abstractmethod
    def peek(self, records: int) -> tuple[list[bytes], int]:
        """The oldest messages, holding about so many records, and the position to acknowledge them with."""

    @abstractmethod
    def acknowledge(self, position: int) -> None: ...
