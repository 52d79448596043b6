"""The review queue."""

import heapq
import re
from typing import Literal

from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest

from app.errors import BadInput, NotFound
from app.golden.model import Practitioner, format_id, name_of
from app.mappers.store import Store
from app.matching.ids import Group
from app.matching.reviews import Obstacle, Review
from app.matching.thresholds import probability_of
from app.pipeline.publish import build
from app.pipeline.review_shelves import id_at, place_of, places

Status = Literal["open", "unsure"]
Kind = Literal["possible match", "weak link"]


class Side(Struct):
    practitioner_id: str
    name: str
    # The record that the score is for, and all on this side, as SOURCE/RECORD_ID.
    record: str
    records: tuple[str, ...]


class ShownReview(Struct):
    id: str
    status: Status | Literal["closed"]
    # A possible match is two practitioners. A weak link is the two sides of one.
    kind: Kind
    # Why a possible match is not linked.
    obstacle: Obstacle | None
    probability: float
    left: Side
    right: Side


class ReviewPage(Struct):
    # The most likely first.
    results: list[ShownReview]
    total: int
    next_cursor: str | None


def find_review(store: Store, review_id: str) -> tuple[Review, bool]:
    """Also whether it is open."""
    if re.fullmatch("[0-9a-f]{16}", review_id):
        for table in (store.reviews, store.closed_reviews):
            if review := table.one(review_id):
                return review, table is store.reviews
    raise NotFound("There is no such review")


def page(store: Store, status: Status, kind: Kind | None, limit: int, cursor: str | None) -> ReviewPage:
    after = re.fullmatch("(-?[0-9]{1,9})_([0-9a-f]{16})", cursor) if cursor else None
    if cursor and not after:
        raise BadInput("The cursor is not one that this list gave")
    admitted = places(store, status == "unsure", [kind == "weak link"] if kind else [False, True])
    start = place_of(-int(after[1]), after[2]) if after else ""
    ids = [*map(id_at, heapq.nsmallest(limit + 1, filter(start.__lt__, admitted)))]
    stored = store.reviews.get(ids[:limit])
    # One may have closed since the shelves were read.
    found = [stored[key] for key in ids if key in stored]
    return ReviewPage(shown(store, found), len(admitted), cursor_of(found[-1]) if found and ids[limit:] else None)


def cursor_of(review: Review) -> str:
    """From which a page begins with the review after it."""
    return f"{-review.score}_{review.id}"


def mark_of(review: Review) -> str:
    """Changes when a side does, or when anything is decided about one."""
    return xxh3_64_hexdigest(json.encode((review.left, review.right, review.decided)))


def sides_of(store: Store, review: Review) -> list[Practitioner]:
    """Each side's records as one, unless they are all gone. The two sides of a weak link have no golden records."""
    groups = {0: Group(tuple(sorted(review.left))), 1: Group(tuple(sorted(review.right)))}
    return [entry.practitioner for _, entry in build(store, groups) if entry.practitioner]


def shown(store: Store, reviews: list[Review], is_open: bool = True) -> list[ShownReview]:
    nodes = store.nodes.get({ref for review in reviews for ref in review.pair})
    names = {ref: name_of(head.read_profile()) for ref, head in store.heads.get(nodes).items() if head.traits}

    def side(ref: str, refs: tuple[str, ...]) -> Side:
        return Side(format_id(nodes[ref].practitioner), names.get(ref, ""), ref, refs)

    return [
        ShownReview(
            review.id,
            "closed" if not is_open else "unsure" if review.unsure else "open",
            _kind(review),
            review.obstacle,
            probability_of(review.score),
            side(review.pair[0], review.left),
            side(review.pair[1], review.right),
        )
        for review in reviews
    ]


def _kind(review: Review) -> Kind:
    return "possible match" if review.obstacle else "weak link"
