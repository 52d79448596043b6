"""A source is judged against its own rhythm."""

import random
import secrets

import pytest

from app.pipeline.messages import Observation
from app.pipeline.traffic import HOUR, observe
from app.records.versions import now
from tests.checks.support import listed
from tests.support import eventually

# Hours at which each kind of feed sends, and how many records.
RHYTHMS = {
    "all day": [(hour, (20 if hour // 24 % 7 > 4 else 200) * (1 + hour % 24 // 8)) for hour in range(24 * 16)],
    "office hours": [(day * 24 + hour, 50) for day in range(19) if day % 7 < 5 for hour in range(9, 17)],
    "nightly": [(day * 24 + day % 3, 1000) for day in range(50)],
    "monthly": [(day * 24 + hour, 4000) for day in (0, 31, 59, 90, 120, 151) for hour in (23, 24)],
}


class Feed:
    """Hours count from a start that leaves the last of `sends` a little before now."""

    def __init__(self, store, sends):
        self.name, self._store = f"feed-{secrets.token_hex(4)}", store
        self._start = now() // HOUR - sends[-1][0] - 24

    def send(self, hour, stored, rejected=0, npis=0.9, lane=0):
        filled = {"last_name": stored, "npi": int(stored * npis)}
        observe(self._store, [Observation(self.name, lane, (self._start + hour) * HOUR, stored, rejected, filled)])

    def found(self, hour):
        return [one.check for one in listed(self._store, (self._start + hour) * HOUR) if one.source == self.name]


def usual(store, rhythm):
    feed = Feed(store, RHYTHMS[rhythm])
    for hour, records in RHYTHMS[rhythm]:
        feed.send(hour, records, records // 100)
    return feed, hour


@pytest.mark.parametrize(
    ("rhythm", "quiet_hours"), [("all day", 4), ("office hours", 100), ("nightly", 40), ("monthly", 47 * 24)]
)
def test_a_feed_that_keeps_its_rhythm_has_no_finding_until_it_stops(backend, rhythm, quiet_hours):
    rng, feed = random.Random(1), Feed(backend.store, RHYTHMS[rhythm])
    for hour, records in RHYTHMS[rhythm]:
        assert feed.found(hour) == []
        feed.send(hour, int(records * rng.uniform(0.8, 1.2)), rng.randint(0, records // 40), rng.uniform(0.85, 0.95))
        assert feed.found(hour) == []
    assert feed.found(hour + quiet_hours) == ["source_silent"]
    feed.send(hour + quiet_hours, records)
    assert feed.found(hour + quiet_hours) == []


@pytest.mark.parametrize("hours", [[0], [0, 5, 24, 30, 48], [0, 24, 48, 72, 2000]])
def test_loads_made_once_or_now_and_then_are_never_missed(backend, hours):
    feed = Feed(backend.store, [(hours[-1], 0)])
    for hour in hours:
        feed.send(hour, 50_000 // (hour + 1))
    assert feed.found(100_000) == []


def test_a_small_delivery_is_a_finding_once_it_is_over_and_until_a_full_one(backend):
    feed, last = usual(backend.store, "nightly")
    feed.send(last + 24, 100)
    assert (feed.found(last + 25), feed.found(last + 27)) == ([], ["volume_fell"])
    feed.send(last + 48, 300)
    assert feed.found(last + 48) == ["volume_fell"]
    feed.send(last + 49, 700)
    assert feed.found(last + 49) == feed.found(last + 60) == []


def test_a_correction_between_monthly_files_is_no_fall(backend):
    feed, last = usual(backend.store, "monthly")
    feed.send(last + 240, 3, rejected=2, npis=0)
    assert feed.found(last + 300) == []
    feed.send(last + 720, 500)
    assert feed.found(last + 730) == ["volume_fell"]


def test_a_fall_in_fill_rate_and_a_rise_in_rejects_stay_open_until_put_right(backend):
    feed, last = usual(backend.store, "nightly")
    for hour in (last + 24, last + 48, last + 72):
        feed.send(hour, 800, rejected=200, npis=0.3)
        assert feed.found(hour) == ["fill_rate_fell", "rejects_rose"]
    feed.send(last + 96, 1000)
    assert feed.found(last + 96) == []


def test_a_lasting_change_becomes_the_usual_after_ten_deliveries(backend):
    feed, last = usual(backend.store, "monthly")
    found = []
    for hour in range(last + 720, last + 720 * 12, 720):
        feed.send(hour, 1000, npis=0)
        found.append(feed.found(hour + 5))
    assert found == [["volume_fell", "fill_rate_fell"]] * 10 + [[]]


def test_observations_may_be_repeated_and_lanes_out_of_step(backend):
    feed = Feed(backend.store, [(2, 0)])
    for hour, lane in ((1, 0), (0, 1), (1, 0), (2, 1), (0, 1)):
        feed.send(hour, 10, lane=lane)
    assert [one.stored for one in backend.store.rhythms.one(feed.name).deliveries] == [30]


@pytest.mark.both_back_ends
def test_pushed_records_are_judged_against_earlier_deliveries(masterfile):
    sends = [(day * 24, 40) for day in range(4)]
    feed = Feed(masterfile.store, sends)
    for hour, records in sends:
        feed.send(hour, records)
    named = [{"record_id": number, "last_name": f"Ash{'grove' * (number % 3)}"} for number in range(25)]
    masterfile.push(feed.name, *named, *({"record_id": number, "city": "Salem"} for number in range(25, 40)))
    expected = [
        "0% of records have npi, against at least 90% as a rule",
        "38% of records were rejected, against at most 0% as a rule",
    ]
    eventually(lambda: [one.message for one in listed(masterfile.store, source=feed.name)] == expected, 20)
    assert masterfile.problems() == []
