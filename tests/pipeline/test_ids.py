"""Ids are stable."""

import pytest

from app.errors import NotFound
from app.services.practitioners import find
from tests.support import CLINIC, NPIS

pytestmark = pytest.mark.both_back_ends

MAIDEN = {"record_id": "maiden", "full_name": "Rita Ashgrove", "license_number": "48213", "license_state": "MA"}
MARRIED = {"record_id": "married", "full_name": "Rita Quillfeather", "npi": NPIS[0]}
BRIDGE = MAIDEN | MARRIED | {"record_id": "bridge", "other_names": "Rita Ashgrove"}


@pytest.fixture
def apart(masterfile):
    masterfile.push("a", MAIDEN)
    masterfile.push("a", MARRIED)
    assert masterfile.ids() == {"a/maiden": "P00000001", "a/married": "P00000002"}
    return masterfile


def test_after_a_merge_the_older_id_survives_and_the_other_redirects(apart):
    apart.push("a", BRIDGE)
    assert set(apart.ids().values()) == {"P00000001"}
    assert find(apart.store, "P00000002").id == "P00000001"
    assert [found.id for found in apart.search("rita")] == ["P00000001"]


@pytest.mark.parametrize("undo", ["delete", "correct"])
def test_a_split_gives_back_the_ids_held_before_the_merge(apart, undo):
    apart.push("a", BRIDGE)
    apart.push("b", MARRIED | {"record_id": "latecomer"})
    if undo == "delete":
        apart.delete("a", "bridge")
    else:
        apart.push("a", {"record_id": "bridge", "full_name": "Omar Tellwright"})
    ids = apart.ids()
    assert (ids["a/maiden"], ids["a/married"], ids["b/latecomer"]) == ("P00000001", "P00000002", "P00000002")
    assert ids.get("a/bridge") == (None if undo == "delete" else "P00000003")
    assert apart.problems() == []


def test_a_chain_of_merges_comes_apart_into_its_first_ids(apart):
    third = {"record_id": "third", "full_name": "Rita Quillfeather", "dea_number": "AQ1234563", "state": "TX"}
    apart.push("a", third)
    before = apart.ids()
    assert before["a/third"] == "P00000003"
    apart.push("a", third | MARRIED | {"record_id": "second-bridge"})
    apart.push("a", BRIDGE)
    assert find(apart.store, "P00000003").id == "P00000001"
    apart.delete("a", "bridge")
    assert find(apart.store, "P00000003").id == "P00000002"
    apart.delete("a", "second-bridge")
    assert apart.ids() == before


def test_failing_that_the_part_with_the_npi_keeps_the_id(masterfile):
    masterfile.push("a", MAIDEN, MAIDEN | {"record_id": "maiden-too"}, MARRIED, BRIDGE)
    masterfile.delete("a", "bridge")
    assert masterfile.ids() == {"a/married": "P00000001", "a/maiden": "P00000002", "a/maiden-too": "P00000002"}


def test_failing_that_the_part_with_most_records_keeps_the_id(masterfile):
    person = {"full_name": "Rita Quillfeather", **CLINIC}
    masterfile.push("a", *(person | {"record_id": name} for name in "abc"))
    masterfile.push("a", {"record_id": "a", "full_name": "Omar Tellwright"})
    assert masterfile.ids() == {"a/a": "P00000002", "a/b": "P00000001", "a/c": "P00000001"}


def test_a_record_corrected_into_someone_else_does_not_take_the_id_along(masterfile):
    rita, omar = {"full_name": "Rita Quillfeather", **CLINIC}, {"full_name": "Omar Tellwright", **CLINIC}
    masterfile.push("a", rita | {"record_id": "a"}, rita | {"record_id": "b"})
    masterfile.push("a", omar | {"record_id": "c"})
    masterfile.push("a", omar | {"record_id": "a"})
    assert masterfile.ids() == {"a/b": "P00000001", "a/a": "P00000002", "a/c": "P00000002"}


def test_the_only_record_deleted_leaves_no_orphan_and_its_id_returns_with_it(masterfile):
    record = MARRIED | {"updated_at": "2016-01-01"}
    masterfile.push("a", record)
    masterfile.delete("a", "married")
    assert (masterfile.everyone(), masterfile.search("rita"), masterfile.problems()) == ([], [], [])
    with pytest.raises(NotFound, match="deleted"):
        find(masterfile.store, "P00000001")
    masterfile.push("a", {"record_id": "other", "full_name": "Omar Tellwright"})
    assert masterfile.push("a", record).new == 1
    assert masterfile.ids() == {"a/married": "P00000001", "a/other": "P00000002"}
