"""The open reviews in the queue's order, so that a page or a count reads none that it does not show."""

from collections.abc import Iterable, Sequence
from itertools import chain

from app.mappers.rows import Write
from app.mappers.store import SPECS, Store
from app.matching.reviews import Review

_SPEC = SPECS["review_shelves"]
# Far above any score.
_CEILING = 10**9


def place_of(score: int, review_id: str) -> str:
    """Sorts the most likely first."""
    return f"{_CEILING - score:010}{review_id}"


def id_at(place: str) -> str:
    return place[10:]


def shelf_changes(before: Iterable[Review], after: Iterable[Review]) -> Write:
    old, new = ({_row(review) for review in some} for some in (before, after))
    return Write(_SPEC.name, [*new - old], [*old - new])


def places(store: Store, unsure: bool, linked: Sequence[bool] = (False, True)) -> list[str]:
    """In no order. `linked` says whether possible matches are wanted, weak links, or both."""
    shelves = [_shelf(unsure, one, digit) for one in linked for digit in "0123456789abcdef"]
    return [*chain.from_iterable(store.rows.read_sets(_SPEC, shelves).values())]


def are_in_order(store: Store) -> bool:
    """Whether the shelves hold each open review in its place, and nothing else."""
    expected = sum(hash(_row(review)) for _, review in store.reviews.scan())
    return expected == sum(map(hash, store.rows.scan(_SPEC)))


def _row(review: Review) -> tuple[str, str]:
    return _shelf(bool(review.unsure), not review.obstacle, review.id[0]), place_of(review.score, review.id)


def _shelf(unsure: bool, linked: bool, digit: str) -> str:
    return f"{unsure:d}{linked:d}{digit}"
