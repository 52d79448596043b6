import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.demo.feeds import invent_records
from app.matching.blocks import BlockState
from app.matching.candidates import candidates
from app.matching.columns import Holdings, Records
from app.matching.comparisons import LEVELS, compare
from app.matching.evidence import evidence_of
from app.matching.labels import labels_of
from app.matching.model import Model, built_in
from app.matching.pairs import Pairs
from app.matching.rarity import RARITIES, TABLES
from app.matching.sketches import pack_keys
from app.matching.training import fit
from app.matching.traits import traits_of
from app.records.standardize.profile import standardize
from app.records.versions import now

SAMPLES = [one for one in invent_records(1100, 2) if one.record.get("last_name") != "UNKNOWN"]
PROFILES = [standardize(one.record, now()) for one in SAMPLES]


def compared(places, left, right):
    traits, sources = [traits_of(PROFILES[at]) for at in places], [SAMPLES[at].source for at in places]
    return compare(Pairs(Records.of(traits, sources, {}, {"registry"}), np.array(left), np.array(right)))


@pytest.fixture(scope="module", params=["built in", "trained"])
def model(request):
    if request.param == "built in":
        return built_in()
    near = [(at, other) for at in range(len(SAMPLES)) for other in range(at + 1, min(at + 8, len(SAMPLES)))]
    some = compared(range(len(SAMPLES)), *zip(*near, strict=True))
    # As it is once stored.
    return msgspec.json.decode(msgspec.json.encode(fit(some, labels_of(some, [], {})).model), type=Model)


def test_scores_are_symmetric_and_the_same_alone_as_among_many(model):
    left, right = np.triu_indices(200, 1)
    scores = model.score(compared(range(200), left, right))
    assert (scores > 0).any()
    assert (scores == model.score(compared(range(200), right, left))).all()
    for at in np.argsort(scores)[-200::5]:
        assert model.score(compared([left[at], right[at]], [0], [1]))[0] == scores[at]


def test_the_evidence_adds_up_to_the_score(model):
    some = compared(range(100), range(99), range(1, 100))
    for at, score in enumerate(model.score(some)):
        lines = evidence_of(model, some, at, PROFILES[at], PROFILES[at + 1])
        assert round(100 * sum(line.weight for line in lines)) == score


def test_a_model_weighs_exactly_the_levels_that_exist(model):
    assert {name: {"", *weights} for name, weights in model.weights.items()} == {
        name: set(levels) for name, levels in LEVELS.items()
    }
    assert model.common.keys() <= TABLES.keys()
    assert all(RARITIES[name].keys() <= set(LEVELS[name]) for name in RARITIES)


@given(st.lists(st.tuples(st.sets(st.integers(0, 5)), st.booleans()), max_size=12), st.integers(0, 3))
def test_candidates_are_the_pairs_in_an_open_block_or_with_a_representative(records, representatives):
    holders = {key: [at for at, (keys, _) in enumerate(records) if key in keys] for key in range(6)}
    standing = {key: held[:representatives] for key, held in holders.items() if len(held) > 4}
    states = {key: BlockState(True, tuple(map(str, held))) for key, held in standing.items()}
    wanted = np.array([is_wanted for _, is_wanted in records], bool)
    held = Holdings.of([pack_keys(sorted(keys)) for keys, _ in records])
    left, right = candidates(held, wanted, states, {str(at): at for at in range(len(records))})
    expected = {
        (min(one, other), max(one, other))
        for key, members in holders.items()
        for one in standing.get(key, members)
        for other in members
        if one != other and (wanted[one] or wanted[other])
    }
    assert sorted(map(tuple, map(sorted, zip(left, right, strict=True)))) == sorted(expected)
    assert wanted[left].all()
