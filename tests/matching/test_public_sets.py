"""Accuracy on the labelled public sets, with default settings and no labels."""

import pytest

from tests.servers import namespace

# The sources with one record per person, and the fewest wrong pairs that Splink makes when tuned with the truth.
SETS = {
    "obgyn": ({"medicare_2013", "medicare_2018", "medicare_2023", "registry"}, 613),
    "nppes-dac": ({"registry"}, 42),
    "jempi": (set(), None),
}


@pytest.fixture
def variables(back_end, tmp_path):
    """On the cluster, a namespace of its own: emptying the shared one of so much would leave it full of tombstones."""
    if back_end == "embedded":
        yield {"MASTERFILE_BACKEND": "embedded", "MASTERFILE_DATA": str(tmp_path / "data")}
    else:
        with namespace() as own:
            yield own


@pytest.mark.parametrize(
    ("back_end", "name"),
    [*(("embedded", name) for name in SETS), pytest.param("cluster", "nppes-dac", marks=pytest.mark.cluster)],
)
def test_the_built_in_model_is_precise_and_a_trained_one_beats_splink(cli, public_data, back_end, name):
    if back_end == "cluster":
        cli.start("worker")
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
