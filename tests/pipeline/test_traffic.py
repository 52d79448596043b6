"""Each source's counts and fill rates."""

import secrets

import pytest

from app.pipeline.messages import Observation
from app.pipeline.traffic import HOUR, added
from tests.support import NPIS, eventually


@pytest.mark.both_back_ends
def test_users_read_counts_and_fill_rates(masterfile, cli):
    source = f"feed-{secrets.token_hex(4)}"
    rows = [{"record_id": 1, "full_name": "Rita Ashgrove", "npi": NPIS[0]}, {"record_id": 2, "last_name": "Fenwick"}]
    masterfile.push(source, *rows, {"city": "Boston"})
    masterfile.push(source, *rows)

    def totals():
        hours = cli.json("sources", "traffic", source)["hours"]
        return [sum(hour[count] for hour in hours) for count in ("stored", "dead_lettered")]

    eventually(lambda: totals() == [4, 1])
    assert "first_name=50% last_name=100% npi=50%" in cli.run("sources", "traffic", source).stdout


def test_an_observation_delivered_again_counts_once():
    first, other_lane = (Observation("a", lane, 5 * HOUR + lane, 2, 1, {"npi": 1}) for lane in (1, 0))
    window = added(added(added(None, first), other_lane), first)
    assert (window.hour, window.stored, window.dead_lettered, window.filled) == (5, 4, 2, {"npi": 2})
