"""Records' present groups, as the grouper has them."""

from collections.abc import Collection, Mapping
from functools import reduce

from app.errors import BadInput, NotFound
from app.golden.model import parse_id
from app.mappers.store import Store
from app.mappers.stored.groups import Node
from app.matching.constraints import Barrier, Facts
from app.matching.decisions import Decision
from app.matching.division import constrained
from app.records import limits
from app.records.model import make_ref, split_ref
from app.services import practitioners

BARRIERS: dict[Barrier, str] = {
    "decision": "a steward has decided that they are different people",
    "kind": "one is a person and the other an organization",
    "npi": "they have different NPIs",
    "unique source": "each has a record of a source that has one record per person",
    "generation": "they are of different generations, such as Jr and Sr",
    "birth date": "their birth dates differ",
    "first name": "their first names are unlike",
}


def find_ref(store: Store, text: str) -> str:
    """From SOURCE/RECORD_ID, which must be a current record."""
    if "/" not in text:
        raise BadInput(f"{text[:80]!r} does not name a record: write SOURCE/RECORD_ID")
    ref = text.strip()
    # Cassandra refuses to look up a key that is very long.
    node = store.nodes.one(ref) if ref.isprintable() and len(ref) <= limits.VALUE_LENGTH else None
    if not node or not node.facts:
        raise NotFound(f"There is no record {text[:300]!r}, or it has been deleted or has yet to be matched")
    return ref


def records_named(store: Store, name: str) -> tuple[str, ...]:
    """One record, by SOURCE/RECORD_ID, or all of a practitioner's, by id or NPI."""
    if "/" in name:
        return (find_ref(store, name),)
    name = name.strip()
    # Golden records lag behind the groups. Just after a split, one still lists the records that have left it.
    if members := _members(store, parse_id(name)):
        return members
    found = practitioners.find(store, name)
    return _members(store, parse_id(found.id)) or tuple(make_ref(one.source, one.record_id) for one in found.records)


def _members(store: Store, number: int | None) -> tuple[str, ...]:
    group = store.groups.one(number) if number else None
    if group and group.merged_into:
        group = store.groups.one(group.merged_into)
    return group.members if group else ()


def group_of(store: Store, ref: str) -> tuple[int, tuple[str, ...]]:
    """The id and records of the practitioner that a current record belongs to."""
    number = store.nodes.get([find_ref(store, ref)])[ref].practitioner
    group = store.groups.one(number)
    # The grouper's step may be half written.
    return number, group.members if group and ref in group.members else (ref,)


def decisions_about(store: Store, refs: Collection[str]) -> list[Decision]:
    """Those that stand, oldest first."""
    numbers = {number for held in store.record_decisions.get(refs).values() for number in held}
    return [decision for _, decision in sorted(store.decisions.get(numbers).items())]


def merges_between(store: Store, one: Collection[str], other: Collection[str]) -> list[Decision]:
    """Those that hold a record of each together, oldest first. A merge lapses for a record that is somebody else's."""
    merges = [decision for decision in decisions_about(store, one) if decision.action == "same"]
    facts = {ref: node.facts for ref, node in store.nodes.get({*one, *other}).items() if node.facts}
    held = ((merge, set(merge.holders(facts))) for merge in merges)
    return [merge for merge, refs in held if not refs.isdisjoint(one) and not refs.isdisjoint(other)]


def facts_together(store: Store, refs: Collection[str]) -> Facts:
    own = {ref: node.facts for ref, node in store.nodes.get(refs).items() if node.facts}
    unique = store.unique_among({split_ref(ref)[0] for ref in own})
    return reduce(Facts.joined, constrained(own, unique, decisions_about(store, own)).values(), Facts())


def facts_of_groups(store: Store, ids: Collection[int], in_hand: Mapping[str, Node]) -> dict[int, Facts]:
    """What each practitioner's records say together, without settings and decisions."""
    groups = store.groups.get(ids)
    nodes = store.nodes.get([ref for group in groups.values() for ref in group.members if ref not in in_hand])
    nodes.update(in_hand)
    found = dict.fromkeys(ids, Facts())
    for number, group in groups.items():
        if held := {facts for ref in group.members if ref in nodes and (facts := nodes[ref].facts)}:
            found[number] = reduce(Facts.joined, held)
    return found
