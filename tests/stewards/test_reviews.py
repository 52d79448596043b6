from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from threading import Barrier

import pytest

from app.errors import BadInput, Conflict, NotFound
from app.mappers.rows import Write
from app.mappers.store import SPECS
from app.services import explanations, reviews, stewardship
from tests.stewards.support import MAYBE, TIE, WEAK


@pytest.mark.parametrize("order", [*permutations(range(3))], ids=str)
def test_a_tie_is_linked_to_neither_and_reviewed_in_any_order(masterfile, order):
    for at in order:
        masterfile.push("a", TIE[at])
    assert masterfile.groups() == [["j"], ["jane"], ["john"]]
    found = reviews.page(masterfile.store, "open", None, 10, None).results
    assert [(one.left.record, one.right.record, one.obstacle) for one in found] == [
        ("a/j", "a/jane", "rival"),
        ("a/j", "a/john", "rival"),
    ]


@pytest.mark.both_back_ends
def test_accepting_one_side_of_a_tie_refuses_the_other_until_it_is_undone(masterfile, steward):
    masterfile.push("a", *TIE)
    ids, queue = masterfile.ids(), steward.queue()
    accepted = steward.decide(queue["j jane"], "same")
    assert (masterfile.groups(), steward.queue()) == ([["j", "jane"], ["john"]], {})
    steward.override("john", "phone", "617-555-0142")
    with pytest.raises(Conflict, match=r"different NPIs, since decision 1 \(same, by maud\)"):
        steward.decide(queue["j john"], "same")

    steward.undo(accepted)
    assert (masterfile.ids(), steward.queue()) == (ids, queue)
    steward.decide(queue["j john"], "same")
    assert (masterfile.groups(), masterfile.problems()) == ([["j", "john"], ["jane"]], [])


def test_refusing_one_side_of_a_tie_leaves_the_other_to_link(masterfile, steward):
    masterfile.push("a", *TIE)
    steward.decide(steward.queue()["j jane"], "different")
    assert (masterfile.groups(), steward.queue()) == ([["j", "john"], ["jane"]], {})


@pytest.mark.both_back_ends
@pytest.mark.parametrize(
    ("rows", "pairs", "refused", "sizes"),
    [(TIE, ("j jane", "j john"), 1, [1, 2]), (MAYBE, ("bare east", "bare west"), 0, [3])],
    ids=["two people", "one person"],
)
def test_stewards_who_race_to_accept_two_matches_leave_one_owner(masterfile, steward, rows, pairs, refused, sizes):
    masterfile.push("a", *rows)
    queue, start = steward.queue(), Barrier(2)

    def accept(pair):
        start.wait()
        return stewardship.decide(*steward.acting, queue[pair], "same")

    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(accept, pair) for pair in pairs]
    assert [type(call.exception()) for call in calls if call.exception()] == [Conflict] * refused
    assert masterfile.problems() == []
    assert (sorted(map(len, masterfile.groups())), steward.queue()) == (sizes, {})


@pytest.mark.both_back_ends
@pytest.mark.parametrize("pair", [("bare", "east"), ("east", "bare")], ids="-".join)
def test_a_merge_from_either_direction_closes_the_review(masterfile, steward, pair):
    masterfile.push("a", *MAYBE[:2])
    (review,), oldest = steward.queue().values(), min(masterfile.ids().values())
    steward.merge(*pair)
    assert (masterfile.only().id, steward.queue()) == (oldest, {})
    assert explanations.review_detail(masterfile.store, review).review.status == "closed"
    with pytest.raises(Conflict, match=f"one practitioner, {oldest}, since decision 1"):
        steward.decide(review, "different")


def test_different_closes_a_review_for_good(masterfile, steward):
    masterfile.push("a", *MAYBE[:2])
    (review,) = steward.queue().values()
    steward.decide(review, "different")
    masterfile.push("a", MAYBE[0] | {"state": "MA"})
    assert (masterfile.groups(), steward.queue()) == ([["bare"], ["east"]], {})
    with pytest.raises(Conflict, match="decided that they are different people, since decision 1"):
        steward.decide(review, "same")


def test_unsure_puts_a_review_aside_and_it_can_still_be_settled(masterfile, steward):
    masterfile.push("a", *MAYBE[:2])
    queue = steward.queue()
    unsure = steward.decide(queue["bare east"], "unsure")
    assert (steward.queue(), steward.queue("unsure"), len(masterfile.groups())) == ({}, queue, 2)
    steward.undo(unsure)
    assert (steward.queue(), steward.queue("unsure")) == (queue, {})
    steward.decide(queue["bare east"], "unsure")
    steward.decide(queue["bare east"], "same")
    assert (steward.queue("unsure"), masterfile.groups()) == ({}, [["bare", "east"]])


@pytest.mark.parametrize(("verdict", "groups"), [("same", [["w1", "w2"]]), ("different", [["w1"], ["w2"]])])
def test_a_weak_link_is_confirmed_or_broken(masterfile, steward, verdict, groups):
    masterfile.push("a", *WEAK)
    (review,) = reviews.page(masterfile.store, "open", "weak link", 10, None).results
    assert review.left.practitioner_id == review.right.practitioner_id == masterfile.only().id
    steward.decide(review.id, verdict)
    assert (masterfile.groups(), steward.queue()) == (groups, {})


def test_deleting_a_record_closes_its_review(masterfile, steward):
    masterfile.push("a", *MAYBE[:2])
    (review,) = steward.queue().values()
    masterfile.delete("a", "bare")
    detail = explanations.review_detail(masterfile.store, review)
    assert (detail.review.status, detail.explanation, len(detail.practitioners)) == ("closed", None, 1)
    with pytest.raises(Conflict, match="has been deleted"):
        steward.decide(review, "same")
    with pytest.raises(NotFound):
        steward.decide("0" * 16, "same")


def test_pages_go_by_likelihood_and_skip_nothing_as_reviews_close(masterfile, steward):
    masterfile.push("a", *TIE, *MAYBE, *WEAK)
    whole = reviews.page(masterfile.store, "open", None, 100, None).results
    assert [one.probability for one in whole] == sorted((one.probability for one in whole), reverse=True)
    first = reviews.page(masterfile.store, "open", None, 3, None)
    steward.decide(first.results[0].id, "unsure")
    rest = reviews.page(masterfile.store, "open", None, 3, first.next_cursor)
    assert (first.results + rest.results, first.total, rest.total, rest.next_cursor) == (whole, 6, 5, None)
    with pytest.raises(BadInput, match="cursor"):
        reviews.page(masterfile.store, "open", None, 3, "3")


def test_verify_notices_a_review_that_the_queue_has_lost(masterfile):
    masterfile.push("a", *TIE)
    assert masterfile.problems() == []
    row = next(masterfile.store.rows.scan(SPECS["review_shelves"]))
    masterfile.store.write(Write("review_shelves", deletes=[row]))
    assert masterfile.problems() == ["The review queue does not list exactly the open reviews"]
