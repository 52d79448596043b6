"""Accuracy on the labelled public sets, with default settings and no labels."""

import pytest

# The sources with one record per person, and the fewest wrong pairs that Splink makes when tuned with the truth.
SETS = {
    "obgyn": ({"medicare_2013", "medicare_2018", "medicare_2023", "registry"}, 613),
    "nppes-dac": ({"registry"}, 42),
    "jempi": (set(), None),
}


@pytest.mark.both_back_ends
@pytest.mark.parametrize("name", SETS)
def test_the_built_in_model_is_precise_and_a_trained_one_beats_splink(cli, public_data, name):
    unique, splink = SETS[name]
    truth = public_data / "match" / name / "truth.csv"
    for path in sorted(set(truth.parent.glob("*.csv")) - {truth}):
        cli.run("load", path, "--source", path.stem, *["--unique"] * (path.stem in unique))
    before = cli.json("evaluate", truth)
    assert before["precision"] >= 0.997
    assert before["recall"] >= 0.9
    cli.run("train")
    after = cli.json("evaluate", truth)
    assert after["precision"] >= 0.997
    assert after["missing_records"] == 0
    if splink:
        assert after["false_pairs"] + after["missed_pairs"] < splink
    else:
        assert after["f1"] >= 0.995
