"""The durable queues before each stage."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

# Named for what their messages hold: records as accepted, records that are stored, and groups that have changed.
Topic = Literal["records", "stored", "grouped", "activity"]
TOPICS: tuple[Topic, ...] = ("records", "stored", "grouped")
# Claims and the like pass through none of those, but through a topic of their own, with one lane.
ALL_TOPICS: tuple[Topic, ...] = (*TOPICS, "activity")
Entrance = Literal["records", "activity"]


class Message(NamedTuple):
    lane: int
    body: bytes
    # How much work it is, in records.
    size: int
    # Somebody waits for this little, so a log that can lets it pass what is queued before it.
    urgent: bool = False


class Backlog(NamedTuple):
    topic: str
    lane: int
    # In messages.
    waiting: int
    # How many have been finished.
    position: int


class Log(ABC):
    # Whether it has a topic for the audit trail.
    takes_events = False

    @abstractmethod
    def migrate(self) -> None:
        """Creates what is missing."""

    @property
    @abstractmethod
    def lanes(self) -> int:
        """All of a record's versions travel in one lane, which one worker has at a time."""

    @abstractmethod
    def append(self, messages: Sequence[Message], topic: Entrance = "records") -> None:
        """Blocks until all are durable. After Unavailable, any may yet be delivered."""

    @abstractmethod
    def announce(self, letters: Sequence[tuple[str, bytes]]) -> None:
        """Adds ids and bodies to the dead-letter topic, where there is one."""

    def send_events(self, events: Sequence[tuple[str, bytes]]) -> None:
        """Adds ids and bodies to the topic of audit events, and blocks until all are durable."""
        raise NotImplementedError

    @abstractmethod
    def unread(self, lane: int, size: int) -> list[bytes]:
        """The oldest messages that wait in a lane of the first topic, of at most about this size together."""

    @abstractmethod
    def backlog(self) -> list[Backlog]:
        """Read first topic first, so that work moving on meanwhile is seen at least once."""

    def is_drained(self) -> bool:
        """Whether every message has been through every stage."""
        return not any(lane.waiting for lane in self.backlog())

    @abstractmethod
    def close(self) -> None: ...


class Work(NamedTuple):
    topic: Topic
    bodies: list[bytes]
    positions: list[int]
    # What `finish` was last given for this topic.
    passed_on: int


class Queue(Log):
    """A log with one lane and no workers of its own: any process may take a turn at any of its topics."""

    @abstractmethod
    def waiting(self) -> dict[Topic, bool]:
        """Those of TOPICS that have messages, first topic first, and whether any of them is urgent."""

    @abstractmethod
    def last_urgent(self) -> int:
        """When an urgent message was last appended, in microseconds since 1970."""

    @abstractmethod
    def turn(self, topic: Topic, wait: bool) -> AbstractContextManager[bool]:
        """Gives whether this process has the topic to itself. A process that dies gives up its turn."""

    @abstractmethod
    def peek(self, topic: Topic, size: int, urgent: bool = False) -> Work:
        """The oldest messages, or the oldest urgent ones, of about this size together."""

    def unread(self, lane: int, size: int) -> list[bytes]:
        return self.peek(TOPICS[0], size).bodies

    @abstractmethod
    def finish(self, work: Work, output: Message | None = None, revision: int = 0) -> None:
        """Atomically removes the messages, and adds the output of the step with this revision to the next topic."""
