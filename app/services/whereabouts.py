"""Where a source's record is now, and why."""

from contextlib import suppress
from typing import Literal

from msgspec import DecodeError, Struct

from app.errors import BadInput, NotFound, Unavailable
from app.golden.model import format_id
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.groups import Node
from app.mappers.stored.records import Head
from app.matching.thresholds import percent, probability_of, score_of
from app.pipeline.messages import Parcel, decode
from app.records.model import lane_of, make_ref, split_ref
from app.records.sources import check_name
from app.records.versions import day_of, to_text
from app.services import decisions
from app.services.groups import decisions_about, merges_between
from app.services.records import stored_id

State = Literal["waiting", "dead-lettered", "stored", "linked", "deleted", "retired"]
# So many of the oldest records in a lane are looked through.
_LOOKED_THROUGH = 10_000
_MOST = 50


class Tie(Struct):
    record: str
    probability: float
    # Whether the two are in one practitioner.
    together: bool


class HeldLetter(Struct):
    id: str
    status: str
    stage: str
    reason: str
    accepted_at: str


class Whereabouts(Struct):
    record: str
    state: State
    why: str
    practitioner_id: str | None = None
    # Whether search has its practitioner as it stands now. Null where the index cannot be asked.
    searchable: bool | None = False
    # The batches in which a version of it still waits to be stored.
    waiting_in: list[str] = []
    # Its scored links, best first.
    links: list[Tie] = []
    decisions: list[int] = []
    reviews: list[str] = []
    # Newest first.
    dead_letters: list[HeldLetter] = []


def locate(backend: Backend, given: str) -> Whereabouts:
    if "/" not in given:
        raise BadInput("Name the record as SOURCE/RECORD_ID")
    source, record_id = split_ref(given.strip())
    store, ref = backend.store, make_ref(check_name(source), stored_id(record_id))
    # The log first: a record leaves it only once it is in the store.
    waiting, doubt = _waiting_in(backend, ref)
    letters, head, node = _letters(store, ref), store.heads.one(ref), store.nodes.one(ref)
    held = next((one for one in letters if one.status == "open"), None)
    if head is None:
        found = _not_stored(ref, waiting, held or next(iter(letters), None), doubt)
    elif head.traits is None:
        found = _ended(ref, head)
    elif node and node.facts:
        found = _linked(backend, ref, node)
        found.searchable = found.searchable and node.revision >= head.revision
    elif held and held.stage == "match":
        found = Whereabouts(ref, "dead-lettered", f"It is stored, but matching failed on it: {held.reason}")
    else:
        found = Whereabouts(ref, "stored", "It is stored, and waits to be matched")
    found.waiting_in, found.dead_letters = waiting, letters
    return found


def _not_stored(ref: str, waiting: list[str], letter: HeldLetter | None, doubt: str) -> Whereabouts:
    if waiting:
        return Whereabouts(ref, "waiting", "It has been accepted, and waits in the log for a worker to store it")
    if letter:
        closed = "" if letter.status == "open" else f". Its letter has been {letter.status}"
        return Whereabouts(ref, "dead-lettered", f"It failed at the stage {letter.stage}: {letter.reason}{closed}")
    raise NotFound(
        f"The source {split_ref(ref)[0]} has no such record stored or dead-lettered{doubt or ', nor waiting'}"
    )


def _ended(ref: str, head: Head) -> Whereabouts:
    stamp = head.standing.current
    if stamp.retirement:
        return Whereabouts(ref, "retired", f"Its source's snapshot of {day_of(stamp.date)} lacked it")
    return Whereabouts(ref, "deleted", f"Its source deleted it on {day_of(stamp.accepted)}")


def _linked(backend: Backend, ref: str, node: Node) -> Whereabouts:
    store, number = backend.store, node.practitioner
    group, others = store.groups.one(number), store.nodes.get(node.links)
    fellows = [other for other in (group.members if group else ()) if other != ref]
    scores = {
        other: link.score
        for other, link in sorted(node.links.items(), key=lambda one: -one[1].score)
        if other in others and others[other].facts
        if (link.own_revision, link.other_revision) == (node.revision, others[other].revision)
    }
    best = next((other for other in scores if others[other].practitioner == number), None)
    if not fellows:
        why = "It stands alone, as " + ("nothing like it is linked to it" if scores else "no other record is like it")
    elif merged := merges_between(store, [ref], fellows):
        why = f"It is linked by {decisions.describe(merged[-1])}"
    elif best and scores[best] >= score_of(store.current_version().thresholds.link):
        why = f"It is linked to {best}, at {percent(probability_of(scores[best]))}"
    else:
        why = "It is linked through the practitioner's other records"
    searchable: bool | None = None
    with suppress(Unavailable):
        searchable = bool(group and backend.index.revisions([number]).get(number, 0) >= group.revision)
    # A review is noted on the two records of its best link, and is about every record on its sides.
    held = {id for one in store.nodes.get([ref, *fellows]).values() for id in one.reviews}
    return Whereabouts(
        ref,
        "linked",
        why,
        format_id(number),
        searchable,
        links=[Tie(one, probability_of(scores[one]), others[one].practitioner == number) for one in [*scores][:_MOST]],
        decisions=[one.number for one in decisions_about(store, [ref])][-_MOST:],
        reviews=sorted(id for id, one in store.reviews.get(held).items() if ref in (*one.left, *one.right))[:_MOST],
    )


def _letters(store: Store, ref: str) -> list[HeldLetter]:
    ids = sorted(store.record_letters.get([ref])[ref], reverse=True)[:_MOST]
    found = store.closed_letters.get(ids) | store.dead_letters.get(ids)
    letters = (found[id] for id in ids if id in found)
    return [HeldLetter(one.id, one.status, one.stage, one.reason, to_text(one.accepted_at)) for one in letters]


def _waiting_in(backend: Backend, ref: str) -> tuple[list[str], str]:
    """Also why it may be waiting all the same."""
    (source, record_id), log = split_ref(ref), backend.log
    try:
        lane = lane_of(source, record_id, log.lanes)
        bodies = log.unread(lane, _LOOKED_THROUGH)
        waiting = next(one.waiting for one in log.backlog() if one.lane == lane) if bodies else 0
    except Unavailable:
        return [], ". It may be waiting in the log, which cannot be read now"
    batches = []
    for body in bodies:
        with suppress(DecodeError, UnicodeError, RecursionError):
            parcel = decode(body, Parcel)
            if parcel.source == source and any(one.record_id == record_id and one.stamp for one in parcel.entries):
                batches.append(parcel.batch)
    more = waiting - len(bodies)
    return [
        *dict.fromkeys(batches)
    ], f". It may be in one of {more:,} messages that wait in the log" if more > 0 else ""
