"""Training and changing the model, on generated feeds."""

import math
from collections import defaultdict
from itertools import combinations

import pytest

from app.demo.feeds import invent_records
from app.errors import BadInput, NotFound
from app.matching.labels import labels_of
from app.pipeline import disputes
from app.pipeline.link import score_records
from app.pipeline.rules import current_rules
from app.services import models, relinking, reviews
from app.services.evaluation import evaluate
from app.services.models import ThresholdChange
from app.services.verify import verify
from tests.stewards.support import LINKED, MAYBE, STRANGERS, WEAK
from tests.support import requests_of

SAMPLES = list(invent_records(1700, 7))


def load(masterfile, samples=SAMPLES[:1200]):
    for source, rows in requests_of(samples, 10_000):
        masterfile.push(source, *rows)


def members(ids):
    found = defaultdict(set)
    for ref, number in ids.items():
        found[number].add(ref)
    return found


def set_thresholds(masterfile, dry_run=False, **change):
    return relinking.set_thresholds(masterfile.backend, ThresholdChange(**change), dry_run, print)


def roll_back(masterfile, number=None):
    return relinking.roll_back(masterfile.backend, number, False, print)


def assert_foretold(changes, before, after):
    """By comparing each record's id before and after."""
    merges = {frozenset(refs) for refs in members(after).values() if len({before[ref] for ref in refs}) > 1}
    parts = {number: members({ref: after[ref] for ref in refs}) for number, refs in members(before).items()}
    splits = {number: sorted(map(sorted, own.values())) for number, own in parts.items() if len(own) > 1}
    assert {frozenset(one.records) for one in changes.merges} == merges
    assert {one.practitioner: sorted(one.parts) for one in changes.splits} == splits
    assert (changes.practitioners_before, changes.practitioners) == (len(members(before)), len(members(after)))


def test_too_little_data_keeps_the_built_in_model(masterfile):
    for rows in ([], LINKED):
        if rows:
            masterfile.push("a", *rows)
        outcome = masterfile.train()
        assert "Too little data" in outcome.note and "the built-in model stays" in outcome.note
        assert (outcome.version.version, outcome.version.trained, outcome.changes) == (0, False, None)
    assert models.training_advice(masterfile.store) is None


@pytest.mark.both_back_ends
def test_training_does_as_foretold_keeps_ids_and_decisions_and_rolls_back(masterfile, steward):
    load(masterfile)
    masterfile.push("a", *STRANGERS, *LINKED)
    steward.merge("ada", "ben")
    steward.split("c1")
    steward.override("c1", "middle_name", "Isolde")
    store, golden, before, queue = masterfile.store, masterfile.everyone(), masterfile.ids(), steward.queue()

    foretold = masterfile.train(dry_run=True).changes
    assert (masterfile.everyone(), steward.queue()) == (golden, queue)
    assert [one.version for one in models.list_versions(store).results] == [0]

    outcome, after = masterfile.train(), masterfile.ids()
    assert (outcome.version.version, outcome.version.trained, outcome.changes) == (1, True, foretold)
    assert foretold.merges and foretold.reviews == len(steward.queue())
    assert_foretold(foretold, before, after)
    for number, refs in members(after).items():
        if all(members(before)[before[ref]] <= refs for ref in refs):
            assert number == min(before[ref] for ref in refs)
    assert after["a/ada"] == after["a/ben"] and after["a/c1"] != after["a/c2"]
    assert [one.id for one in masterfile.search("Isolde Winterbourne")] == [after["a/c1"]]
    assert "in use already" in masterfile.train().note

    assert not roll_back(masterfile).version.trained
    assert (masterfile.ids(), steward.queue(), masterfile.problems()) == (before, queue, [])
    assert [one.id for one in masterfile.search("Isolde Winterbourne")] == [before["a/c1"]]


@pytest.mark.parametrize("late", ["survey", "Forecasting"])
def test_scores_from_the_survey_stand_only_where_feeds_have_changed_nothing_since(masterfile, monkeypatch, late):
    def and_then_feeds(*arguments):
        result = real(*arguments)
        load(masterfile, SAMPLES[1::3])
        for source, record, _ in SAMPLES[:90:9]:
            masterfile.delete(source, record["record_id"])
        load(masterfile, [one._replace(record=one.record | {"zip": "", "last_name": "Ash"}) for one in SAMPLES[2::45]])
        return result

    def counted(backend, rules, refs):
        scored_again.update(refs)
        return score_records(backend, rules, refs)

    real, scored_again, store = getattr(relinking, late), set(), masterfile.store
    load(masterfile, SAMPLES[::3] + SAMPLES[2::3])
    monkeypatch.setattr(relinking, late, and_then_feeds)
    monkeypatch.setattr(disputes, "score_records", counted)
    set_thresholds(masterfile, link=0.99, review_from=0.01, review_to=0.999999)

    nodes = {ref: node for ref, node in store.nodes.scan() if node.facts and node.rules == 1}
    assert len(nodes.keys() - scored_again) > 20
    for one in score_records(masterfile.backend, current_rules(store), list(nodes)).records:
        stored = {(other, link.other_revision, link.score) for other, link in nodes[one.ref].links.items()}
        assert stored == set(one.links)
    monkeypatch.undo()
    after = relinking.relink(masterfile.backend, print).changes
    assert (after.merges, after.splits, after.reviews) == ([], [], len(list(store.reviews.scan())))


def test_training_is_advised_with_enough_records_and_again_as_they_grow(masterfile):
    load(masterfile)
    assert "enough records to train" in models.training_advice(masterfile.store)
    masterfile.train()
    assert models.training_advice(masterfile.store) is None
    load(masterfile, SAMPLES[1200:])
    assert "run `masterfile train` again" in models.training_advice(masterfile.store)


def test_standing_verdicts_are_labels_for_training(masterfile, steward, monkeypatch):
    def noted(compared, decisions, places):
        labels, refs = labels_of(compared, decisions, places), {at: ref for ref, at in places.items()}
        for left, right, label in zip(compared.pairs.left, compared.pairs.right, labels, strict=True):
            seen[" ".join(sorted((refs[left][2:], refs[right][2:])))] = None if math.isnan(label) else label
        return labels

    seen = {}
    monkeypatch.setattr(relinking, "labels_of", noted)
    masterfile.push("a", *MAYBE, *WEAK)
    steward.decide(steward.queue()["bare east"], "same")
    steward.decide(steward.queue()["bare west"], "different")
    steward.undo(steward.split("w1"))
    masterfile.train()
    assert seen == {"bare east": 1, "bare west": 0, "east west": 0, "w1 w2": None}


@pytest.mark.both_back_ends
def test_thresholds_regroup_as_foretold_and_roll_back_one_change_at_a_time(masterfile, steward):
    masterfile.push("a", *MAYBE[:2], *WEAK)
    before, queue = masterfile.ids(), steward.queue()
    foretold = set_thresholds(masterfile, True, link=0.95).changes
    assert masterfile.ids() == before
    assert set_thresholds(masterfile, link=0.95).version.thresholds.review_to == 0.95
    assert masterfile.groups() == [["bare"], ["east"], ["w1"], ["w2"]]
    assert_foretold(foretold, before, masterfile.ids())
    set_thresholds(masterfile, link=0.2, review_to=0.2)
    assert (masterfile.groups(), steward.queue()) == ([["bare", "east"], ["w1", "w2"]], {})

    assert [roll_back(masterfile).version.thresholds.link for _ in range(2)] == [0.95, 0.7]
    assert (masterfile.ids(), steward.queue()) == (before, queue)
    with pytest.raises(BadInput, match="nothing to roll back"):
        roll_back(masterfile)
    with pytest.raises(NotFound, match="no model version 9"):
        roll_back(masterfile, 9)
    with pytest.raises(BadInput, match="must hold the link threshold"):
        set_thresholds(masterfile, review_from=0.8)
    assert verify(masterfile.backend).ok


def test_evaluation_agrees_with_counting_every_pair(masterfile):
    load(masterfile, SAMPLES[:600])
    # Some labels are wrong, some records have none, and some that are labelled are not stored.
    people = {
        f"{one.source}/{one.record['record_id']}": str(one.person.number - (at % 7 == 0))
        for at, one in enumerate(SAMPLES[20:620])
    }
    ids = masterfile.ids()
    true = {frozenset(pair) for pair in combinations(people, 2) if people[pair[0]] == people[pair[1]]}
    linked = {frozenset(pair) for pair in combinations(people.keys() & ids, 2) if ids[pair[0]] == ids[pair[1]]}
    queue = reviews.page(masterfile.store, "open", None, 1000, None).results
    held = {frozenset((a, b)) for one in queue for a in one.left.records for b in one.right.records}

    found = evaluate(masterfile.store, people)
    right = len(true & linked)
    shares = right / len(linked), right / len(true), 2 * right / (len(true) + len(linked))
    assert (found.precision, found.recall, found.f1) == pytest.approx(shares, abs=1e-5)
    assert (found.false_pairs, found.missed_pairs) == (len(linked - true), len(true - linked))
    assert (found.records, found.missing_records, found.reviews) == (600, len(people.keys() - ids), len(queue))
    assert found.missed_pairs_in_review == len(held & true - linked) > 0
    assert found.false_pairs_in_review == len(held & linked - true)
