"""Which of a record's versions is current. The answer depends on their stamps alone, never on arrival."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from operator import attrgetter

from msgspec import Struct

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000


class Stamp(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Orders versions: by the date they speak for, then acceptance, then content. Times are microseconds, UTC."""

    date: int
    accepted: int
    digest: str  # empty for a deletion

    @property
    def deletion(self) -> bool:
        return not self.digest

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
        return not stamp.deletion and stamp.accepted > self.current.accepted and stamp.date >= self.current.date


def settle(stamps: Iterable[Stamp]) -> Standing:
    """A deletion hides all that was accepted before it, whatever its date; the latest of the rest is current."""
    ordered = sorted(stamps)
    deletion = max((stamp for stamp in ordered if stamp.deletion), key=attrgetter("accepted"), default=None)
    if deletion:
        ordered = [stamp for stamp in ordered if stamp.accepted > deletion.accepted] or [deletion]
    current = since = ordered.pop()
    while ordered and ordered[-1].digest == current.digest:
        since = ordered.pop()
    return Standing(current, since)


def now() -> int:
    return time.time_ns() // 1000


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def to_text(micros: int) -> str:
    return to_datetime(micros).isoformat().replace("+00:00", "Z")
