"""Order does not matter: groups, golden values and reviews follow from the records, decisions and rules alone."""

import random
import tempfile
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.demo.feeds import invent_records
from app.mappers.backend import open_backend
from app.mappers.stored.groups import ModelVersion
from app.matching.constraints import facts_of
from app.matching.decisions import Decision
from app.matching.model import built_in
from app.matching.thresholds import Thresholds
from app.matching.traits import traits_of
from app.pipeline.group import Grouper
from app.pipeline.ingest import ingest
from app.pipeline.link import link
from app.pipeline.publish import build
from app.pipeline.rules import current_rules, save_model
from app.records.model import Profile, make_ref
from app.records.standardize.profile import standardize
from app.records.versions import now
from app.services import decisions, records, relinking
from app.services.models import put_in_use
from app.services.survey import survey
from app.settings import Settings
from tests.support import CLINIC, NPIS, HeldLog, Masterfile, requests_of, without_ids

# Few values, so that records keep meeting: namesakes, relatives, bridges, ties and shared identifiers.
CONTENT = st.fixed_dictionaries(
    {
        "first_name": st.sampled_from(["Robert", "Bob", "R", "Rita", "Rita", ""]),
        "last_name": st.sampled_from(["Quillfeather", "Quillfeather", "Quilfeather", "Ashgrove"]),
    },
    optional={
        "npi": st.sampled_from(NPIS[:3]),
        "middle_name": st.sampled_from(["A", "Alder", "Brook"]),
        "suffix": st.sampled_from(["Jr", "Sr"]),
        "zip": st.sampled_from(["02110", "02110", "60601"]),
        "phone": st.sampled_from(["617-555-0101", "617-555-0102"]),
        "dea_number": st.just("AQ1234563"),
        "birth_date": st.sampled_from(["1960-03-04", "1988-11-30"]),
        "updated_at": st.sampled_from(["2020-01-01", "2024-06-01"]),
    },
)
REFS = st.tuples(st.sampled_from(["registry", "plan", "board"]), st.sampled_from(["1", "2", "3", "4", "5"]))
FINAL = st.dictionaries(REFS, CONTENT, min_size=4, max_size=14)
DETOURS = st.lists(st.tuples(REFS, st.none() | CONTENT), max_size=12)
# An action, which of the final records it names, how many of them are on its left, and whether it is undone.
DECISIONS = st.lists(
    st.tuples(
        st.sampled_from(["same", "different", "unsure", "override"]),
        st.lists(st.integers(0, 13), min_size=2, max_size=4),
        st.integers(1, 3),
        st.booleans(),
    ),
    max_size=4,
)
# A model, and thresholds.
RULES = st.tuples(
    st.sampled_from(["built in", "eager", "trained"]),
    st.sampled_from([Thresholds(), Thresholds(0.999, 0.99, 0.999, 0), Thresholds(0.2, 0.01, 0.9999, 5)]),
)


@contextmanager
def fresh():
    with tempfile.TemporaryDirectory() as folder, open_backend(Settings(backend="embedded", data=Path(folder))) as one:
        masterfile = Masterfile(one)
        masterfile.set("registry", unique=True, field_trust={"first_name": 80})
        yield masterfile


def history(final, detours, rng):
    """Events that end in `final`: wrong versions, deletions and repeats come first, and stray records are deleted."""
    events = [(ref, content and content | {"updated_at": "2019-01-01"}) for ref, content in detours]
    events += rng.sample(sorted(final.items()), len(final) // 2)
    rng.shuffle(events)
    last = [*final.items(), *((ref, None) for ref, _ in detours if ref not in final)]
    rng.shuffle(last)
    return events + last


def send(backend, event):
    (source, record_id), content = event
    if content is None:
        return records.delete(backend, source, record_id)
    return records.push(backend, source, msgspec.json.encode(content | {"record_id": record_id}), "json")


@settings(max_examples=40)
@given(FINAL, DETOURS, st.randoms(use_true_random=False))
def test_shuffled_repeated_corrected_and_deleted_records_end_as_a_clean_load(final, detours, rng):
    with fresh() as clean, fresh() as messy:
        for batch in [send(clean.backend, event) for event in sorted(final.items())]:
            clean.settle(batch)
        for event in history(final, detours, rng):
            batch = send(messy.backend, event)
            if rng.random() < 0.6:
                messy.settle(batch)
        messy.settle(batch)
        assert without_ids(messy.everyone()) == without_ids(clean.everyone())
        assert messy.problems() == []


@settings(max_examples=25)
@given(FINAL, DETOURS, st.randoms(use_true_random=False))
def test_a_group_that_stays_as_it_is_keeps_its_id_and_no_id_is_lost_or_shared(final, detours, rng):
    with fresh() as masterfile:
        before, issued = {}, set()
        for event in history(final, detours, rng):
            masterfile.settle(send(masterfile.backend, event))
            after = {tuple(map(str, found.records)): found.id for found in masterfile.everyone()}
            assert all(after[members] == id for members, id in before.items() if members in after)
            entries = dict(masterfile.store.practitioners.scan())
            assert issued <= entries.keys()
            assert all(not entries[entry.merged_into].merged_into for entry in entries.values() if entry.merged_into)
            before, issued = after, set(entries)


@cache
def model_named(name):
    if name != "trained":
        return msgspec.structs.replace(built_in(), prior=-14 if name == "eager" else built_in().prior)
    # Under the names of the sources here, so that what is learnt of each applies.
    names = {"registry": "registry", "state-board": "board"}
    with fresh() as masterfile:
        for source, rows in requests_of(invent_records(2000, seed=3), 2000):
            masterfile.push(names.get(source, "plan"), *rows)
        masterfile.train()
        return current_rules(masterfile.store).model


def switch(store, rules, block_limit):
    digest = save_model(store, msgspec.structs.replace(model_named(rules[0]), block_limit=block_limit))
    put_in_use(store, lambda _: ModelVersion(digest=digest, thresholds=rules[1]))


def ledger(final, drawn):
    """Decisions about the final records, in a fixed order. They may contradict each other, as no steward's could."""
    refs = sorted(make_ref(*ref) for ref in final)
    facts = {make_ref(*ref): facts_of(traits_of(standardize(content, now()))) for ref, content in final.items()}
    made, undone = [], []
    for action, places, split_at, is_undone in drawn:
        named = tuple(dict.fromkeys(refs[place % len(refs)] for place in places))
        made.append(Decision(action, named[:split_at], named[split_at:], {ref: facts[ref] for ref in named}))
        if action == "override":
            made[-1].field, made[-1].profile = "last_name", Profile(last_name=f"Steward{len(made)}")
        if is_undone:
            undone.append(Decision("undo", made[-1].left, made[-1].right, undoes=len(made)))
    return made + undone


def decide(backend, decision):
    return decisions.make(backend, decisions.Author("steward"), lambda: decision)[1]


def outcome(store):
    golden = (entry.practitioner for _, entry in build(store, dict(store.groups.scan())) if entry.practitioner)
    return without_ids(golden), dict(store.reviews.scan()), store.census.one("only")


def race(masterfile, events, others, rng):
    """Runs the stages as three workers and a grouper might: in any interleaving, with messages delivered again.

    The `others` are called in order, at any moments in between.
    """
    log = HeldLog(3)
    backend, others = log.standing_in(masterfile.backend), list(others)
    for event in events:
        send(backend, event)
    grouper, stored, linked = Grouper(backend), [[] for _ in log.queues], [[] for _ in log.queues]
    passed_on = [0] * log.lanes
    while others or any(log.queues) or any(stored) or any(linked):
        if others and rng.random() < 0.1:
            others.pop(0)(backend)
        lane, stage, again = rng.randrange(log.lanes), rng.randrange(3), rng.random() < 0.15
        queue = (log.queues, stored, linked)[stage][lane]
        some = queue[: rng.randint(1, 3)]
        if not some:
            continue
        if stage == 0:
            output, revision = ingest(backend, lane, some, passed_on[lane])
            # As if the worker died between its commit and passing its output on.
            if again:
                continue
            stored[lane].append(output)
            passed_on[lane] = revision
        elif stage == 1:
            linked[lane].append(link(backend, some))
        else:
            grouper.step(some)
        if not again:
            del queue[: len(some)]


def at_once(masterfile, events, made=()):
    log = HeldLog(3)
    backend = log.standing_in(masterfile.backend)
    for event in events:
        send(backend, event)
    for decision in made:
        decide(backend, decision)
    stored, _ = ingest(backend, 0, [parcel for queue in log.queues for parcel in queue])
    Grouper(backend).step([link(backend, [stored])])


@pytest.mark.parametrize("block_limit", [2, 5, 48])
@settings(max_examples=40)
@given(FINAL, DETOURS, st.integers())
def test_racing_workers_end_as_one_step_does_even_as_blocks_cross_their_limit(block_limit, final, detours, seed):
    rng = random.Random(seed)
    with fresh() as clean, fresh() as messy:
        for masterfile in (clean, messy):
            switch(masterfile.store, ("built in", Thresholds()), block_limit)
        at_once(clean, final.items())
        race(messy, history(final, detours, rng), [], rng)
        assert outcome(messy.store) == outcome(clean.store)


@pytest.mark.parametrize("block_limit", [3, 48])
@settings(max_examples=60)
@given(FINAL, DETOURS, DECISIONS, st.lists(RULES, min_size=2, max_size=3), st.integers())
def test_decisions_and_new_models_may_come_at_any_moment(block_limit, final, detours, drawn, rules, seed):
    """Only the last change of model is followed by relinking, from a survey that feeds have since outdated."""
    rng, made, surveys = random.Random(seed), ledger(final, drawn), []
    events = history(final, detours, rng)
    cut, decided = rng.randint(0, len(events)), rng.randint(0, len(made))
    deciding = [partial(decide, decision=decision) for decision in made]
    training = [lambda backend, one=one: switch(backend.store, one, block_limit) for one in rules[1:]]
    training.insert(len(training) - 1, lambda backend: surveys.append(survey(backend.store, block_limit)))
    turns = [iter(deciding[:decided])] * decided + [iter(training)] * len(training)
    rng.shuffle(turns)
    with fresh() as clean, fresh() as messy:
        switch(clean.store, rules[-1], block_limit)
        at_once(clean, final.items(), made)
        switch(messy.store, rules[0], block_limit)
        race(messy, events[:cut], map(next, turns), rng)
        relinking.relink(messy.backend, print, surveys[0])
        race(messy, events[cut:], deciding[decided:], rng)
        assert outcome(messy.store) == outcome(clean.store)


def test_generated_feeds_give_the_same_result_and_model_in_any_order_and_batch_size():
    samples = list(invent_records(1500, seed=5))
    with fresh() as clean, fresh() as messy:
        for source in dict.fromkeys(sample.source for sample in samples):
            clean.push(source, *(sample.record for sample in samples if sample.source == source))
        random.Random(1).shuffle(samples)
        for start in range(0, len(samples), 170):
            some = samples[start : start + 200]
            for source in {sample.source for sample in some}:
                messy.push(source, *(sample.record for sample in some if sample.source == source))
        assert len(clean.everyone()) < 750
        assert without_ids(messy.everyone()) == without_ids(clean.everyone())
        assert clean.train().changes.merges
        messy.train()
        assert messy.store.current_version().digest == clean.store.current_version().digest
        assert without_ids(messy.everyone()) == without_ids(clean.everyone())


@pytest.mark.both_back_ends
def test_one_person_in_more_records_than_a_block_holds_is_still_one_person(masterfile):
    person = {"first_name": "Rita", "last_name": "Quillfeather", "npi": NPIS[0], **CLINIC}
    for start in range(0, 300, 60):
        masterfile.push("claims", *({"record_id": str(number), **person} for number in range(start, start + 60)))
    assert len(masterfile.only().records) == 300
    assert masterfile.only().id == "P00000001"
    assert sum(len(node.links) for _, node in masterfile.store.nodes.scan()) < 300 * 2 * 10
    assert masterfile.problems() == []
