"""A process's way into the audit trail. It escorts the store's writes, so that an event can ride with what it is of."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct, json

from app.mappers.rows import Write
from app.mappers.store import Store
from app.mappers.stored.access import Ticket
from app.services.audit.envelope import Envelope, Outcome
from app.services.audit.journal import Journal
from app.services.audit.mentions import Mentions
from app.services.audit.visits import Visit, current

# In each process and minute, so many refusals of strangers of each kind have an event each. The rest are counted.
STRANGERS = 10
_MINUTE = 60


class _Answer(Struct):
    status: str
    asked_by: str


_decode_answer = json.Decoder(_Answer).decode


class Trail:
    def __init__(self, store: Store, count_answer: Callable[[str], None] | None = None) -> None:
        """A server gives `count_answer`, and its API's eligibility answers then carry their own events."""
        self._journal, self._mentions, self._count_answer = Journal(store), Mentions(store), count_answer
        self._lock, self._minute_began = threading.Lock(), time.monotonic()
        self._strangers: Counter[str] = Counter()
        store.escort = self._escort

    def visit(self, component: str, action: str) -> Visit:
        return Visit(self._journal, self._mentions, component, action)

    def refuse_stranger(self, visit: Visit, outcome: Outcome, status: int, signing_in: bool) -> None:
        """Anybody can cause these, so they are rationed. A flood of bad keys does not hide guesses at passwords."""
        kind = "sign_in" if signing_in else "request"
        with self._lock:
            self._strangers[kind] += 1
            rationed = self._strangers[kind] > STRANGERS
        if not rationed:
            visit.fail(outcome, status)

    def tick(self) -> None:
        """For a server to call every second."""
        self._journal.renew()
        if time.monotonic() - self._minute_began >= _MINUTE:
            self.end_minute()

    def end_minute(self) -> None:
        with self._lock:
            counts, self._strangers, self._minute_began = self._strangers, Counter(), time.monotonic()
        for kind, count in counts.items():
            if count > STRANGERS:
                self.visit("console" if kind == "sign_in" else "api", kind).fail("refused", None, count - STRANGERS)

    @contextmanager
    def _escort(self, writes: list[Write]) -> Iterator[Sequence[Write]]:
        visit, events = current.get(), list[Envelope]()
        rode = False
        for write in writes:
            if write.table == "answers":
                events += self._of_answers(write, visit)
            elif visit and write.table == "batches":
                if [id for id, _ in write.puts if visit.note_batch(id)] and visit.rides:
                    events, rode = events + visit.events("ok", None, *visit.named_in(b"")), True
            elif visit and write.table == "tickets" and not visit.actor:
                for key, ticket in write.puts:
                    if key.startswith("session "):
                        visit.actor = f"@{json.decode(ticket, type=Ticket).user}"
        if not events:
            yield writes
            return
        with self._journal.rows_of(events) as rows:
            yield [*writes, rows]
        if visit and rode:
            visit.recorded = True

    def _of_answers(self, write: Write, writer: Visit | None) -> Iterator[Envelope]:
        """One thread writes the answers to all who asked at once. Each asker's have one event."""
        if self._count_answer is None:
            return
        by_asker = defaultdict(list)
        for _, body in write.puts:
            answer = _decode_answer(body)
            self._count_answer(answer.status)
            # The console shows more than the answer, and records that as it does any page.
            if not answer.asked_by.startswith("@"):
                by_asker[answer.asked_by].append(body)
        for asker, bodies in by_asker.items():
            visit = writer
            if not (visit and visit.actor == asker and (len(bodies) == 1 or visit.action == "ask_eligibility")):
                visit = self.visit("api", "get_eligibility")
                visit.actor = asker
            yield from visit.events("ok", 200, *visit.named_in("\n".join(bodies).encode()), count=len(bodies))
