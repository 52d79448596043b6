import csv

import numpy as np
import pytest

from app.demo.feeds import invent_records
from app.matching.comparisons import COMPARISONS
from app.matching.model import built_in
from app.matching.pairs import Pairs
from app.matching.traits import traits_of
from app.records.standardize.profile import standardize
from app.records.versions import now
from benchmarks.accuracy import accuracy


def test_scores_are_symmetric_and_the_same_alone_as_among_many():
    traits = [traits_of(standardize(one.record, now())) for one in invent_records(150, 2) if len(one.record) > 10]
    left, right = np.triu_indices(len(traits), 1)
    scores = built_in().score(Pairs(traits, left, right, {}))
    assert (scores > 0).any()
    assert (scores == built_in().score(Pairs(traits, right, left, {}))).all()
    for at in np.argsort(scores)[-20:]:
        pair = Pairs([traits[left[at]], traits[right[at]]], np.array([0]), np.array([1]), {})
        assert built_in().score(pair)[0] == scores[at]


def test_the_built_in_model_weighs_exactly_the_levels_that_exist():
    nothing = Pairs([], np.array([], np.int64), np.array([], np.int64), {})
    levels = {name: set(compare(nothing)) for name, compare in COMPARISONS.items()}
    assert levels == {name: set(weights) for name, weights in built_in().weights.items()}


@pytest.mark.parametrize(("folder", "unique"), [("nppes-dac", {"registry"}), ("jempi", set())])
def test_the_built_in_model_is_precise_on_public_records(cli, public_data, folder, unique):
    truth = public_data / "match" / folder / "truth.csv"
    with truth.open() as file:
        sources = {row["source"] for row in csv.DictReader(file)}
    for source in sources:
        cli.run("load", truth.with_stem(source), "--source", source, *["--unique"] * (source in unique))
    found = accuracy(truth, cli.run("export", "crosswalk").stdout)
    assert found["precision"] >= 0.997
    assert found["recall"] >= 0.75
