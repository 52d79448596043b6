"""What a steward can decide, and what is refused."""

from collections.abc import Collection, Sequence

from app.errors import BadInput, Conflict
from app.golden.model import format_id
from app.golden.overrides import ONLY_OF, read_override
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.matching.decisions import Decision, Verdict
from app.services.decisions import Author, Unsettled, describe, make
from app.services.groups import (
    BARRIERS,
    decisions_about,
    facts_together,
    find_ref,
    group_of,
    merges_between,
    records_named,
)
from app.services.reviews import find_review, mark_of


def decide(
    backend: Backend, author: Author, review_id: str, verdict: Verdict, seen: str = ""
) -> tuple[Decision, Batch]:
    """`seen` is the review's mark when the steward looked at it."""
    store = backend.store

    def draft() -> Decision:
        review, is_open = find_review(store, review_id)
        _require_settled(store, (*review.left, *review.right))
        if find_review(store, review_id) != (review, is_open):
            raise Unsettled
        if not is_open:
            raise Conflict(f"The review is closed: {_why_closed(store, review.pair)}")
        if any(earlier.number > review.decided for earlier in decisions_about(store, (*review.left, *review.right))):
            raise Unsettled
        if seen and seen != mark_of(review):
            raise Conflict("Another decision or record has changed this review since you opened it: reload it")
        return _with_facts(store, Decision(verdict, review.left, review.right, review=review_id))

    return make(backend, author, draft)


def merge(backend: Backend, author: Author, one: str, other: str) -> tuple[Decision, Batch]:
    """Each is an id or NPI, or a record, which stands for its whole practitioner."""
    store = backend.store

    def draft() -> Decision:
        (number, left), (other_number, right) = _whole(store, one), _whole(store, other)
        if number == other_number:
            raise Conflict(f"They are one practitioner already, {format_id(number)}")
        if refusal := _firm_refusal(store, left, right):
            raise Conflict(f"{format_id(number)} and {format_id(other_number)} cannot be merged: {refusal}")
        return _with_facts(store, Decision("same", left, right))

    return make(backend, author, draft)


def split(backend: Backend, author: Author, practitioner: str, refs: Sequence[str]) -> tuple[Decision, Batch]:
    """Says that these records are somebody else than the practitioner's others."""
    store = backend.store

    def draft() -> Decision:
        number, members = _whole(store, practitioner)
        leaving = {find_ref(store, ref) for ref in refs}
        if strangers := leaving.difference(members):
            raise Conflict(f"{min(strangers)} is not a record of {format_id(number)}")
        staying = tuple(ref for ref in members if ref not in leaving)
        if not leaving or not staying:
            raise BadInput(f"Name some of the records of {format_id(number)}, but not all")
        if merges := merges_between(store, leaving, staying):
            raise Conflict(f"That contradicts {describe(merges[-1])}: undo it first")
        return Decision("different", staying, tuple(sorted(leaving)))

    return make(backend, author, draft)


def rule_out(backend: Backend, author: Author, practitioner: str, other: str) -> tuple[Decision, Batch]:
    """Says that a record, such as a namesake's exclusion, is not this practitioner's, wherever it is now."""
    store = backend.store

    def draft() -> Decision:
        (number, members), ref = _whole(store, practitioner), find_ref(store, other)
        _require_settled(store, [ref])
        staying = tuple(one for one in members if one != ref)
        if not staying:
            raise BadInput(f"{ref} is the only record of {format_id(number)}")
        if merges := merges_between(store, [ref], staying):
            raise Conflict(f"That contradicts {describe(merges[-1])}: undo it first")
        return Decision("different", staying, (ref,))

    return make(backend, author, draft)


def override(backend: Backend, author: Author, practitioner: str, field: str, value: str) -> tuple[Decision, Batch]:
    golden_field, profile = read_override(field, value)

    def draft() -> Decision:
        number, members = _whole(backend.store, practitioner)
        kind = facts_together(backend.store, members).kind or "person"
        if ONLY_OF.get(field, kind) != kind:
            raise BadInput(f"{format_id(number)} is {'a' if kind == 'person' else 'an'} {kind}, and has no {field}")
        return _with_facts(backend.store, Decision("override", members, field=golden_field, profile=profile))

    return make(backend, author, draft)


def _with_facts(store: Store, decision: Decision) -> Decision:
    if decision.binds:
        decision.facts = {ref: node.facts for ref, node in store.nodes.get(decision.refs).items() if node.facts}
    return decision


def _whole(store: Store, name: str) -> tuple[int, tuple[str, ...]]:
    found = group_of(store, records_named(store, name)[0])
    _require_settled(store, found[1])
    # The grouper may have taken a step since the name was looked up.
    if group_of(store, records_named(store, name)[0]) != found:
        raise Unsettled
    return found


def _require_settled(store: Store, refs: Collection[str]) -> None:
    decided = store.record_decisions.get(refs)
    if any(node.decisions != decided[ref] for ref, node in store.nodes.get(decided).items()):
        raise Unsettled


def _firm_refusal(store: Store, left: Collection[str], right: Collection[str]) -> str | None:
    for earlier in decisions_about(store, left):
        if earlier.action == "different" and earlier.spans(left, right):
            return f"{describe(earlier)} says that they are different people; undo it first"
    barrier = facts_together(store, left).firm_barrier(facts_together(store, right))
    return barrier and BARRIERS[barrier]


def _why_closed(store: Store, pair: tuple[str, str]) -> str:
    nodes = store.nodes.get(pair)
    if not all(node.facts for node in nodes.values()):
        return "one of its records has been deleted"
    (number, left), (other_number, right) = (group_of(store, ref) for ref in pair)
    verdicts = [one for one in decisions_about(store, (*left, *right)) if one.action in ("same", "different")]
    direct = [one for one in verdicts if one.spans(pair[:1], pair[1:])]
    # Failing that, a merge with somebody else may be what has ruled this one out.
    causes = direct[:1] or [one for one in verdicts if one.action == "same"][-1:]
    since = f", since {describe(causes[0])}" if causes else ""
    if number == other_number:
        return f"they are one practitioner, {format_id(number)}{since}"
    names = f"{format_id(number)} and {format_id(other_number)}"
    if barrier := facts_together(store, left).barrier(facts_together(store, right)):
        return f"{names} cannot be one practitioner, as {BARRIERS[barrier]}{since}"
    return f"the evidence between {names} has changed"
