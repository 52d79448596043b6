"""Why two records are, or are not, one practitioner."""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from app.errors import BadInput, NotFound
from app.golden.model import Practitioner, format_id
from app.mappers.store import Store
from app.mappers.stored.groups import Node
from app.matching.columns import Records
from app.matching.comparisons import compare
from app.matching.evidence import Evidence, evidence_of
from app.matching.pairs import Pairs
from app.matching.rules import Rules
from app.matching.thresholds import probability_of, score_of
from app.pipeline.rules import current_rules
from app.records.model import split_ref
from app.services import decisions, reviews
from app.services.decisions import ShownDecision
from app.services.groups import BARRIERS, decisions_about, facts_together, group_of, merges_between, records_named

# Of a practitioner with more, the first so many stand for all.
_MOST_RECORDS = 200


class Explanation(Struct):
    # Of two practitioners, these are the two records that match best.
    left: str
    right: str
    left_practitioner_id: str
    right_practitioner_id: str
    linked: bool
    why: str
    probability: float
    threshold: float
    model_version: int
    evidence: list[Evidence]
    # Those that stand between the two.
    decisions: list[ShownDecision]


class ReviewDetail(Struct):
    review: reviews.ShownReview
    # Null once a record has been deleted.
    explanation: Explanation | None
    # The golden records: two for a possible match, and one for a weak link.
    practitioners: list[Practitioner]


def explain(store: Store, one: str, other: str) -> Explanation:
    """Each is a record, as SOURCE/RECORD_ID, or a practitioner, by id or NPI."""
    ones, others = (records_named(store, name)[:_MOST_RECORDS] for name in (one, other))
    rules, heads = current_rules(store), store.heads.get({*ones, *others})
    traits = {ref: head.traits for ref, head in heads.items() if head.traits}
    refs = sorted(traits)
    places = {ref: place for place, ref in enumerate(refs)}
    pairs = [(places[a], places[b]) for a in ones for b in others if a != b and a in places and b in places]
    if not pairs:
        raise BadInput("Name two different records, neither of them deleted")
    sources = [split_ref(ref)[0] for ref in refs]
    states = store.block_states.get({key for head in heads.values() for key in head.keys})
    records = Records.of([traits[ref] for ref in refs], sources, states, store.unique_among(set(sources)))
    compared = compare(Pairs(records, *np.array(pairs).T))
    scores = rules.model.score(compared)
    best = int(scores.argmax())
    left, right, score = refs[pairs[best][0]], refs[pairs[best][1]], int(scores[best])
    (number, ours), (other_number, theirs) = group_of(store, left), group_of(store, right)
    sides = ([left], [right]) if number == other_number else (ours, theirs)
    between = [decision for decision in decisions_about(store, sides[0]) if decision.spans(*sides)]
    if number == other_number:
        why = _why_linked(store, rules, ours, left, right, score)
    else:
        why = _why_apart(store, rules, ours, theirs, (left, right), score)
    evidence = evidence_of(rules.model, compared, best, heads[left].read_profile(), heads[right].read_profile())
    return Explanation(
        left,
        right,
        format_id(number),
        format_id(other_number),
        number == other_number,
        why,
        probability_of(score),
        rules.thresholds.link,
        rules.version,
        evidence,
        [*map(decisions.shown, between)],
    )


def review_detail(store: Store, review_id: str) -> ReviewDetail:
    review, is_open = reviews.find_review(store, review_id)
    try:
        explanation = explain(store, *review.pair)
    except NotFound:
        explanation = None
    nodes = store.nodes.get(review.pair)
    ids = dict.fromkeys(nodes[ref].practitioner for ref in review.pair if nodes[ref].facts)
    entries = store.practitioners.get(ids)
    golden = [found for number in ids if number in entries and (found := entries[number].practitioner)]
    return ReviewDetail(reviews.shown(store, [review], is_open)[0], explanation, golden)


def _why_linked(store: Store, rules: Rules, members: Sequence[str], left: str, right: str, score: int) -> str:
    if merged := merges_between(store, [left], [right]):
        return f"Linked by {decisions.describe(merged[-1])}"
    if score >= score_of(rules.thresholds.link):
        return "Linked, as the evidence reaches the threshold"
    steps = ", ".join(_path(store.nodes.get(members), left, right)) or "their other records"
    return f"Linked through {steps}, though their own evidence is short of the threshold"


def _path(nodes: Mapping[str, Node], start: str, end: str) -> list[str]:
    """The records in between, along the links whose weakest is strongest."""
    ways: dict[str, list[str]] = {}
    waiting: list[tuple[float, str, list[str]]] = [(0, start, [])]
    while waiting and end not in ways:
        _, ref, way = heapq.heappop(waiting)
        if ref in nodes and ref not in ways:
            ways[ref] = way
            for other, link in nodes[ref].links.items():
                heapq.heappush(waiting, (-link.score, other, [*way, ref]))
    return ways.get(end, [])[1:]


def _why_apart(
    store: Store, rules: Rules, ours: Sequence[str], theirs: Sequence[str], pair: tuple[str, str], score: int
) -> str:
    if barrier := facts_together(store, ours).barrier(facts_together(store, theirs)):
        return f"Not linked, as {BARRIERS[barrier]}"
    if score < score_of(rules.thresholds.link):
        return "Not linked, as the evidence is short of the threshold"
    held = {key for node in store.nodes.get(ours).values() for key in node.reviews}
    for review in store.reviews.get(held).values():
        if not set(review.pair).isdisjoint(theirs):
            if review.obstacle == "rival":
                return "Not linked, as somebody else matches one of them nearly as well"
            return "Not linked, as their other records speak against it"
    left, right = pair
    if right in store.nodes.get([left])[left].links:
        return "Not linked, as their other records speak against it"
    return "Not linked, as they share no blocking key that is rare enough to use, and so were never compared"
