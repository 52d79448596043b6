"""The past is kept, and the current version does not depend on arrival."""

import json

import pytest

from app.errors import Conflict
from app.services import records
from tests.support import NPIS

pytestmark = pytest.mark.both_back_ends


def rita(city, **more):
    return {"record_id": "1", "full_name": "Rita Quillfeather", "npi": NPIS[0], "city": city, **more}


def city(masterfile):
    return masterfile.only().addresses[0].city


def test_counts_say_what_each_record_did(masterfile):
    masterfile.push("a", rita("Boston"), rita("Boston", record_id="2"))
    status = masterfile.push("a", rita("Salem"), rita("Boston", record_id="2"), rita("Boston", record_id="3"), {})
    assert (status.changed, status.unchanged, status.new, status.dead_lettered, status.pending) == (1, 1, 1, 1, 0)


def test_column_order_case_spaces_and_empty_values_are_no_change(masterfile):
    masterfile.push("a", rita("Boston"))
    respelt = {"City": " Boston ", "NPI": int(NPIS[0]), "Full Name": "Rita Quillfeather", "fax": None, "Record ID": 1}
    assert masterfile.push("a", respelt).unchanged == 1


def test_an_earlier_date_becomes_history(masterfile):
    masterfile.push("a", rita("Salem", updated_at="2024-01-01"))
    assert masterfile.push("a", rita("Boston", updated_at="2020-01-01")).older == 1
    assert city(masterfile) == "SALEM"
    versions = records.find_record(masterfile.store, "a", "1").versions
    assert [(one.record["city"], one.current) for one in versions] == [("Salem", True), ("Boston", False)]


def test_unchanged_content_still_records_its_date(masterfile):
    for year, place in (("2013", "Boston"), ("2023", "Boston"), ("2018", "Salem")):
        masterfile.push("a", rita(place), as_of=records.read_as_of(f"{year}-01-01"))
    assert city(masterfile) == "BOSTON"
    assert [one.record["city"] for one in records.find_record(masterfile.store, "a", "1").versions] == [
        "Boston",
        "Salem",
        "Boston",
    ]


def test_a_future_date_is_clamped_with_a_finding(masterfile):
    masterfile.push("a", rita("Boston", updated_at="2199-01-01"))
    assert [finding.code for finding in masterfile.only().findings] == ["future"]
    masterfile.push("a", rita("Salem"))
    assert city(masterfile) == "SALEM"


@pytest.mark.parametrize("order", [1, -1])
def test_two_updates_that_cross_have_a_fixed_winner_and_the_record_stays_writable(masterfile, order):
    assert masterfile.push("a", *[rita("Boston"), rita("Salem")][::order]).conflicting == 1
    assert len(records.find_record(masterfile.store, "a", "1").versions) == 2
    masterfile.push("b", rita("Boston"), rita("Salem"))
    assert len(masterfile.only().addresses) == 1
    masterfile.delete("b", "1")
    masterfile.push("a", rita("Lowell"))
    assert city(masterfile) == "LOWELL"


def test_rows_without_an_id_are_all_kept_and_load_again_unchanged(masterfile):
    rows = [{"npi": NPIS[0], "full_name": "Rita Quillfeather", "city": place, "id": "n/a"} for place in ("A", "B")]
    assert masterfile.push("a", *rows).new == 2
    assert masterfile.push("a", *rows).unchanged == 2


def test_a_retry_keeps_its_first_stamp(masterfile):
    first = masterfile.push("a", rita("Boston"), idempotency_key="k")
    masterfile.push("a", rita("Salem"))
    assert masterfile.push("a", rita("Boston"), idempotency_key="k") == first
    assert city(masterfile) == "SALEM"
    with pytest.raises(Conflict):
        masterfile.push("a", rita("Lowell"), idempotency_key="k")
    assert masterfile.push("b", rita("Lowell"), idempotency_key="k").id != first.id


def test_a_retry_after_a_crash_that_followed_the_append_counts_once(masterfile):
    body = json.dumps([rita("Boston"), "junk"]).encode()
    batch = records.push(masterfile.backend, "a", body, "json", idempotency_key="k")
    masterfile.store.write(masterfile.store.batches.changes({}, [batch.id]))
    status = masterfile.settle(records.push(masterfile.backend, "a", body, "json", idempotency_key="k"))
    assert (status.accepted, status.new, status.dead_lettered, status.pending) == (2, 1, 1, 0)
    assert masterfile.problems() == []
