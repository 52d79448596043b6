"""One request or command, as the trail sees it. Routes and commands know nothing of it: what runs them does this."""

import re
import secrets
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar

from app.golden.model import parse_id
from app.records.model import make_ref
from app.services.audit.envelope import Envelope, Level, Outcome, in_parts, stamp
from app.services.audit.journal import Journal
from app.services.audit.mentions import Mentions

# The parameters that are ids. No other is ever recorded, as it may be a search text or a secret.
_NAMING = (
    *("what", "source", "name", "number", "id", "review_id", "identifier"),
    *("practitioner", "one", "other", "record", "ref"),
)
# Ten digits are an NPI, which is a record's content.
_PLAIN = re.compile(r"(?![0-9]{10}$)[\w.~-]{1,90}", re.ASCII)
_REF = re.compile(r"[\w.-]{1,64}/.{1,200}", re.ASCII)
_LEVELS: dict[Outcome, Level] = {"refused": "warning", "failed": "error"}
current: ContextVar[Visit | None] = ContextVar("visit", default=None)


class Visit:
    def __init__(self, journal: Journal, mentions: Mentions, component: str, action: str) -> None:
        self._journal, self._mentions, self.component, self.action = journal, mentions, component, action
        self.actor: str | None = None
        self.role: str | None = None
        self.address: str | None = None
        self.parameters: Mapping[str, object] = {}
        # Its answer may hold anybody, so is not read for ids.
        self.everyone = False
        # Its answer is the trail itself. To read that somebody was seen is not to see them.
        self.blind = False
        # Each of its batches has its event in the batch's own write.
        self.rides = False
        # Whether it has an event that says "ok".
        self.recorded = False
        self._request, self._started = secrets.token_hex(8), time.monotonic()
        self._batches: list[str] = []
        self._told: set[str] = set()

    def begin(self) -> None:
        """Before a change, so that none is made that the trail does not know of."""
        self._journal.record(self.events("begun"))

    def show(self, output: bytes, status: int | None = None) -> None:
        """Before each piece of output is given. Raises Unavailable if it must not be."""
        named = self.named_in(output)
        if not self.recorded or self._batches or any(named):
            self._journal.record(self.events("ok", status, *named))
            self.recorded = True

    def showing(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Each must end with a whole row."""
        for chunk in chunks:
            self.show(chunk)
            yield chunk

    def fail(self, outcome: Outcome, status: int | None, count: int = 1) -> None:
        self._journal.record(self.events(outcome, status, count=count))

    def note_batch(self, id: str) -> bool:
        """Whether it is news."""
        if news := id not in self._told:
            if self.rides:
                self._told.clear()  # a follower makes batches without end
            self._told.add(id)
            self._batches.append(id)
        return news

    def named_in(self, output: bytes) -> tuple[set[str], set[str]]:
        """The practitioners and records that have yet to be recorded."""
        if self.everyone or self.blind:
            return set(), set()
        practitioners, records = self._mentions.among(output)
        if self.parameters and not self.recorded:
            refs = self._refs()
            holders = self._mentions.holders(refs)[0]
            numbers = [number for text in self._named() if (number := parse_id(text))]
            practitioners, records = practitioners | holders | self._mentions.issued(numbers), records | refs
        practitioners, records = practitioners - self._told, records - self._told
        self._told |= practitioners | records
        return practitioners, records

    def events(
        self,
        outcome: Outcome,
        status: int | None = None,
        practitioners: Collection[str] = (),
        records: Collection[str] = (),
        count: int = 1,
    ) -> list[Envelope]:
        (id, moment), batches, self._batches = stamp(), self._batches, []
        # Until the request has proved good, what it names may be any text at all.
        named = [text for text in self._named() if _PLAIN.fullmatch(text) and (outcome == "ok" or parse_id(text))]
        whole = Envelope(
            id=id,
            time=moment,
            level=_LEVELS.get(outcome, "info"),
            component=self.component,
            action=self.action,
            actor=self.actor and self.actor[:100],
            role=self.role,
            address=self.address and self.address[:50],
            outcome=outcome,
            status=status,
            target=" ".join(named[:3]) or None,
            batches=batches,
            records=sorted(records),
            practitioners=sorted(practitioners),
            everyone=self.everyone and outcome in ("begun", "ok"),
            count=0 if self.recorded and outcome == "ok" and not self.rides else count,
            request=self._request,
            elapsed_ms=round((time.monotonic() - self._started) * 1000, 1),
        )
        return [*in_parts(whole)]

    def _named(self) -> list[str]:
        given = self.parameters
        return [str(given[name]).strip() for name in _NAMING if name in given and isinstance(given[name], str | int)]

    def _refs(self) -> set[str]:
        """Those that were asked about, which need not be stored."""
        given = self.parameters
        whole = [make_ref(str(given.get("source")), str(given["record_id"]).strip())] if "record_id" in given else []
        return {text for text in (*whole, *self._named()) if _REF.fullmatch(text) and text.isprintable()}


def shown(chunks: Iterable[bytes]) -> Iterable[bytes]:
    """For what a command writes to a file. What it prints is seen to already."""
    visit = current.get()
    return visit.showing(chunks) if visit else chunks
