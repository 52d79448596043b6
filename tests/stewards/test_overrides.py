import pytest

from app.errors import BadInput
from app.golden.model import Origin
from app.golden.overrides import read_override
from tests.stewards.support import LINKED, STRANGERS, row


@pytest.mark.both_back_ends
def test_the_latest_override_beats_every_source_until_it_is_undone(masterfile, steward):
    masterfile.push("a", *LINKED)
    first = steward.override("c1", "last_name", "Lindqvist")
    second = steward.override("c2", "last_name", "Okonkwo")
    masterfile.push("a", LINKED[0] | {"full_name": "Cora Winterborne"})
    found = masterfile.only()
    assert (found.last_name, found.provenance["last_name"]) == ("Okonkwo", Origin("steward", "2", "override", 1))
    assert masterfile.search("Okonkwo") == masterfile.search("Winterbourne") == [found]
    steward.undo(second)
    assert masterfile.only().last_name == "Lindqvist"
    steward.undo(first)
    assert masterfile.only().provenance["last_name"].source == "a"


def test_no_text_removes_a_single_value(masterfile, steward):
    masterfile.push("a", row("1", "Ada Tellwright", death_date="2020-05-06"))
    steward.override("1", "death_date", "")
    found = masterfile.only()
    assert (found.death_date, found.provenance["death_date"].rule) == (None, "override")


def test_a_list_value_comes_first_and_is_not_doubled(masterfile, steward):
    phones = "617-555-0142; 617-555-0143"
    masterfile.push("a", STRANGERS[0] | {"phone": phones})
    addresses = masterfile.only().addresses
    steward.override("ada", "phone", "(617) 555-0143")
    steward.override("ada", "phone", "617 555 0199")
    steward.override("ada", "address", "12 Harbour St")
    found = masterfile.only()
    assert found.phones == ("+16175550199", "+16175550143", "+16175550142")
    assert [origin.source for origin in found.provenance["phones"]] == ["steward", "steward", "a"]
    assert found.addresses == addresses


def test_an_override_follows_its_records_through_a_merge_and_its_undoing(masterfile, steward):
    masterfile.push("a", *STRANGERS)
    steward.override("ben", "middle_name", "Lee")
    merge = steward.merge("ada", "ben")
    assert masterfile.only().middle_name == "Lee"
    steward.undo(merge)
    assert {one.first_name: one.middle_name for one in masterfile.everyone()} == {"Ada": None, "Ben": "Lee"}


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        *((field, "1", "cannot be overridden") for field in ("npi", "license", "dea", "exclusion", "colour")),
        ("birth_date", "2199-01-01", "in the future"),
        ("sex", "q", "not M, F or X"),
        ("phone", "12", "digits"),
        ("phone", " ", "cannot empty"),
        ("last_name", "unknown", "placeholder"),
        ("last_name", "Ashgrove Jr", "also holds a suffix"),
        ("last_name", "Ashgrove, MD", "also holds a credential"),
        ("first_name", "Mary A.", "also holds a middle_name"),
        ("affiliation", "Caf\udce9", "UTF-8"),
    ],
    ids=ascii,
)
def test_bad_overrides_are_refused_with_their_cause(field, value, cause):
    with pytest.raises(BadInput, match=cause):
        read_override(field, value)
