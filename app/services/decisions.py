"""The ledger of stewards' decisions. They are made one at a time, and each is checked against those before it."""

import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from app.errors import BadInput, Conflict, NotFound, Superseded, Unavailable
from app.golden.overrides import is_text
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.matching.decisions import Action, Decision
from app.pipeline.intake import new_batch
from app.pipeline.prompts import prompt
from app.records.versions import now, to_text
from app.services.groups import decisions_about, merges_between, records_named
from app.services.progress import Waiter

REASON_LENGTH = 2000
_PATIENCE_SECONDS = 20


class Author(Struct):
    name: str
    reason: str = ""


class ShownDecision(Struct):
    number: int
    action: Action
    # Records, as SOURCE/RECORD_ID.
    left: tuple[str, ...]
    right: tuple[str, ...]
    field: str | None
    value: Any
    review: str | None
    undoes: int | None
    undone_by: int | None
    by: str
    at: str
    reason: str


class DecisionPage(Struct):
    # Newest first.
    results: list[ShownDecision]
    next_cursor: str | None


class Unsettled(Exception):
    """From a draft: what it goes by does not yet show an earlier decision. It is tried again once that is in."""


def shown(one: Decision) -> ShownDecision:
    return ShownDecision(
        one.number,
        one.action,
        one.left,
        one.right,
        one.field or None,
        getattr(one.profile, one.field) or None if one.profile else None,
        one.review or None,
        one.undoes or None,
        one.undone_by or None,
        one.by,
        to_text(one.at),
        one.reason,
    )


def describe(one: Decision) -> str:
    return f"decision {one.number} ({one.action}, by {one.by})"


def find_decision(store: Store, number: int) -> Decision:
    found = store.decisions.one(number) if 0 < number < 2**62 else None
    if found is None:
        raise NotFound(f"There is no decision {number}")
    return found


def standing_decisions(store: Store) -> list[Decision]:
    return [one for _, one in sorted(store.decisions.scan()) if not one.undoes and not one.undone_by]


def page(store: Store, about: str | None, limit: int, before: int | None) -> DecisionPage:
    """All of them, or those that stand for a practitioner or record."""
    if about:
        found = [
            one
            for one in reversed(decisions_about(store, records_named(store, about)))
            if not before or one.number < before
        ]
    else:
        last = min(_count(store.begin("decisions").memo), before - 1 if before else 2**62)
        wanted = store.decisions.get(range(max(last - limit, 1), last + 1))
        found = [wanted[number] for number in sorted(wanted, reverse=True)]
    return DecisionPage([*map(shown, found[:limit])], str(found[limit - 1].number) if len(found) > limit else None)


def make(backend: Backend, author: Author, draft: Callable[[], Decision]) -> tuple[Decision, Batch]:
    """`draft` looks at the store, and raises where the decision cannot be made. No other is made in between.

    Once the decision is stored, the grouper's next step takes it in, even if the batch is never sent.
    """
    if not 0 < len(author.name.strip()) <= 100 or not author.name.isprintable():
        raise BadInput("Name who decides, in up to 100 printable characters")
    if len(author.reason) > REASON_LENGTH:
        raise BadInput(f"A reason may have {REASON_LENGTH:,} characters")
    if not is_text(author.reason):
        raise BadInput("The reason is not valid UTF-8")
    store, deadline = backend.store, time.monotonic() + _PATIENCE_SECONDS

    def attempt() -> Decision:
        step = store.begin("decisions")
        decision = replace(draft(), number=_count(step.memo) + 1, by=author.name, at=now(), reason=author.reason)
        written = {decision.number: decision}
        if decision.undoes:
            written[decision.undoes] = replace(find_decision(store, decision.undoes), undone_by=decision.number)
        before = store.record_decisions.get(decision.refs)
        standing = {ref: decision.applied_to(before.get(ref, ())) for ref in decision.refs}
        store.commit(
            step, b"%d" % decision.number, store.decisions.changes(written), store.record_decisions.changes(standing)
        )
        return decision

    while True:
        try:
            decision = attempt()
        except Unsettled:
            if time.monotonic() > deadline:
                raise Unavailable("The workers have not yet caught up with an earlier decision") from None
            batch = prompt(backend, new_batch("", "decision"), [])
            Waiter(backend).until_searchable(batch, deadline=deadline)
        except Superseded:
            if time.monotonic() > deadline:
                raise
        else:
            return decision, prompt(backend, new_batch("", "decision"), decision.refs[:1])


def undo(backend: Backend, author: Author, number: int) -> tuple[Decision, Batch]:
    def draft() -> Decision:
        earlier = find_decision(backend.store, number)
        if earlier.undoes:
            raise BadInput(f"Decision {number} is itself an undo: make decision {earlier.undoes} again instead")
        if earlier.undone_by:
            raise Conflict(f"Decision {number} has already been undone, by decision {earlier.undone_by}")
        # A merge names whole practitioners, so a later one holds together the two sides of an earlier one.
        merges = merges_between(backend.store, earlier.left, earlier.right) if earlier.action == "same" else []
        if merges and merges[-1].number > number:
            raise Conflict(f"The records would stay together under {describe(merges[-1])}: undo that first")
        return Decision("undo", earlier.left, earlier.right, undoes=number)

    return make(backend, author, draft)


def _count(memo: bytes | None) -> int:
    return int(memo or 0)
