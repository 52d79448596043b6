"""Which of a record's versions is current. The answer depends on their stamps alone, never on arrival."""

import math
import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    """Orders versions: by the date they speak for, their file's date, acceptance, then content. Microseconds, UTC."""

    date: int
    accepted: int
    digest: str  # empty for a deletion
    # The date of the file that brought it, where one was given. A snapshot always has one.
    as_of: int = 0

    def __lt__(self, other: Stamp) -> bool:
        return self._rank() < other._rank()

    def __le__(self, other: Stamp) -> bool:
        return self._rank() <= other._rank()

    def _rank(self) -> tuple[int, int, int, str, int]:
        return self.date, self.as_of or self.accepted, self.accepted, self.digest, self.as_of

    @property
    def sent(self) -> int:
        return self.as_of or self.accepted

    @property
    def deletion(self) -> bool:
        return not self.digest

    @property
    def retirement(self) -> bool:
        """A deletion by a snapshot, which lacked the record."""
        return not self.digest and bool(self.as_of)

    @property
    def delivered(self) -> int:
        """When the source is known to have held this version, which may be long after its date."""
        return max(self.date, self.sent)

    @property
    def dated(self) -> bool:
        """Whether the sender gave the date."""
        return self.date != self.accepted


class Standing(Struct, frozen=True, array_like=True, gc=False):
    current: Stamp
    # Where the unbroken run of versions with the current content began.
    since: Stamp

    @property
    def day(self) -> int:
        """How recent the record is, in days since 1970. Repeating an undated record does not make it newer."""
        return (self.current if self.current.dated else self.since).date // DAY

    def is_followed_by(self, stamp: Stamp) -> bool:
        """Whether this standing and `stamp` settle the record without its older versions."""
        current = self.current
        later = stamp.accepted > current.accepted and stamp.date >= current.date
        return later and not stamp.deletion and stamp.sent >= current.sent


def settle(stamps: Iterable[Stamp], moment: float = math.inf) -> Standing:
    """How a record stood at a moment, which one of its stamps must be dated by.

    A deletion hides all that was accepted before it, whatever its date. A retirement hides all that was delivered
    before it, whenever that was accepted. The latest of the rest is current.
    """
    ordered = sorted(stamp for stamp in stamps if stamp.date <= moment)
    if ends := [stamp for stamp in ordered if stamp.deletion]:
        ordered = [
            stamp
            for stamp in ordered
            if not stamp.deletion and stamp.delivered <= moment and not any(hides(end, stamp) for end in ends)
        ] or ends[-1:]
    current = since = ordered.pop()
    while ordered and ordered[-1].digest == current.digest:
        since = ordered.pop()
    return Standing(current, since)


def standing_at(stamps: Collection[Stamp], moment: int) -> Standing | None:
    """None where the record had yet to appear, or was deleted."""
    if all(stamp.date > moment for stamp in stamps):
        return None
    standing = settle(stamps, moment)
    return None if standing.current.deletion else standing


def hides(end: Stamp, stamp: Stamp) -> bool:
    if end.retirement:
        return (stamp.delivered, stamp.sent, stamp.accepted) < (end.date, end.date, end.accepted)
    return stamp.accepted <= end.accepted


def retirement_by(date: int, accepted: int) -> Stamp:
    """What a snapshot retires records by, and is known by. It never hides the snapshot's own rows."""
    date = min(date, accepted)
    return Stamp(date, accepted, "", date)


def would_end(snapshot: Stamp, stamps: Collection[Stamp]) -> bool:
    """Whether retiring a record by this stamp hides a version that nothing had hidden by then."""
    ends = [stamp for stamp in stamps if stamp.deletion and stamp.date <= snapshot.date]
    hidden = (stamp for stamp in stamps if not stamp.deletion and hides(snapshot, stamp))
    return any(not any(hides(end, stamp) for end in ends) for stamp in hidden)


def retirements_due(stamps: Collection[Stamp], snapshots: Iterable[Stamp]) -> list[Stamp]:
    """Those of its source's snapshots that lacked a record while it was in effect, and have yet to retire it."""
    latest_first = sorted((stamp for stamp in stamps if not stamp.deletion), key=lambda stamp: -stamp.accepted)
    # The same content for the same date is stored once, under its first acceptance.
    first_sent = {stamp.as_of: stamp.accepted for stamp in latest_first}
    due: list[Stamp] = []
    for snapshot in sorted(snapshots):
        if first_sent.get(snapshot.date, math.inf) > snapshot.accepted and would_end(snapshot, [*stamps, *due]):
            due.append(snapshot)
    return due


def now() -> int:
    return time.time_ns() // 1000


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def day_of(micros: int) -> str:
    return to_datetime(micros).date().isoformat()


def end_of(day: str) -> int:
    """The last moment of an ISO date."""
    return to_micros(datetime.fromisoformat(day).replace(tzinfo=UTC)) + DAY - 1


def to_text(micros: int) -> str:
    return to_datetime(micros).isoformat().replace("+00:00", "Z")
