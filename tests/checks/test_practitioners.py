"""Each check of a practitioner, and how users list what they find."""

import pytest
from msgspec.structs import replace

from app.mappers.rows import Write
from app.pipeline.agenda import all_rows
from app.services import decisions, stewardship
from tests.checks.support import checks, day, listed, noon
from tests.support import NPIS

RITA = {"record_id": "rita", "full_name": "Rita Ashgrove"}
BEN = {"record_id": "ben", "full_name": "Ben Harrowgate"}
LICENCE = {"license_number": "70412", "license_state": "MA"}
DEA = {"dea_number": "AQ1234563", "dea_state": "MA"}


@pytest.mark.parametrize(
    ("ours", "theirs", "shared"),
    [
        ({"npi": NPIS[0]}, {}, True),
        ({"npi": "1234567893"}, {}, True),
        ({"national_id": "483920175"}, {}, True),
        (DEA, {}, True),
        ({"dea_number": "AQ1234563-001"}, {}, False),
        (LICENCE, {"license_number": "MD070412"}, True),
        (LICENCE, {"license_state": "IL"}, False),
        (LICENCE | {"license_type": "MD"}, {"license_type": ""}, True),
        (LICENCE | {"license_type": "MD"}, {"license_type": "RN"}, False),
        ({"email": "desk@example.org"}, {}, False),
    ],
)
def test_a_shared_identifier_opens_and_closes_for_the_holder_who_did_not_change(masterfile, ours, theirs, shared):
    masterfile.push("a", RITA | ours)
    masterfile.push("b", BEN | ours | theirs)
    rita, ben = (masterfile.ids()[ref] for ref in ("a/rita", "b/ben"))
    found = [(one.practitioner_id, one.shared_with) for one in listed(masterfile.store)]
    assert found == ([(rita, (ben,)), (ben, (rita,))] if shared else [])
    masterfile.push("a", RITA)
    assert listed(masterfile.store) == []


def test_an_identifier_with_many_holders_names_a_few(masterfile):
    masterfile.set("a", unique=True)
    masterfile.push("a", *(RITA | {"record_id": str(number), "npi": NPIS[0]} for number in range(150)))
    found = listed(masterfile.store)
    assert len({one.practitioner_id for one in found}) == len(found) == 150
    assert all(len(one.shared_with) == 10 and one.message.endswith("and 139 more") for one in found)


@pytest.mark.parametrize(
    ("fields", "check", "first_day"),
    [
        (LICENCE | {"license_expires": day(30)}, "expired_license", 31),
        (DEA | {"dea_expires": day(-1)}, "expired_dea", 0),
        ({"updated_at": day(-60)}, "unverified", 30),
        ({"npi": NPIS[0], "death_date": day(-3)}, "active_after_death", -2),
    ],
)
def test_a_finding_falls_due_on_its_day_with_nothing_written(masterfile, fields, check, first_day):
    masterfile.push("a", RITA | fields)
    assert checks(masterfile.store, noon(first_day - 1)) == []
    assert [(one.check, one.since) for one in listed(masterfile.store, noon(first_day))] == [(check, day(first_day))]


def test_a_record_sent_again_verifies_only_up_to_the_date_it_states(masterfile):
    masterfile.push("a", RITA | {"updated_at": day(-200)})
    masterfile.push("a", RITA | {"updated_at": day(-200)})
    assert checks(masterfile.store) == ["unverified"]
    masterfile.push("a", RITA | {"updated_at": day(-10)})
    assert [checks(masterfile.store, noon(offset)) for offset in (79, 80)] == [[], ["unverified"]]


def test_a_steward_settles_a_birth_date_until_that_is_undone(masterfile):
    for source, born in (("a", "1960-03-04"), ("b", "1960-04-03"), ("c", "1900-01-01")):
        masterfile.push(source, RITA | {"npi": NPIS[0], "birth_date": born})
    assert [one.message for one in listed(masterfile.store)] == ["2 different birth dates come from a, b"]
    acting = masterfile.backend, decisions.Author("maud")
    decision, batch = stewardship.override(*acting, NPIS[0], "birth_date", "1960-03-04")
    masterfile.settle(batch)
    assert checks(masterfile.store) == []
    masterfile.settle(decisions.undo(*acting, decision.number)[1])
    assert checks(masterfile.store) == ["conflicting_birth_dates"]


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ({"zip": "60601", "state": "MA"}, ["zip_state_mismatch"]),
        ({"zip": "02110", "state": "MA"}, []),
        ({"zip": "60601"}, []),
        ({"zip": "99999", "state": "MA"}, []),
        ({"zip": "60601", "state": "HE", "country": "Germany"}, []),
    ],
)
def test_a_zip_code_must_be_in_its_state(masterfile, address, found):
    masterfile.push("a", RITA | address)
    assert checks(masterfile.store) == found


@pytest.mark.parametrize("damage", ["findings", "agenda", "contested"])
def test_verify_notices_findings_that_differ_from_a_check_of_the_whole_store(masterfile, damage):
    store = masterfile.store
    masterfile.push("a", RITA | DEA, BEN | DEA)
    assert masterfile.problems() == []
    if damage == "agenda":
        store.write(Write("agenda", deletes=list(all_rows(store))))
    else:
        lost = {"check_findings": []} if damage == "findings" else {"contested": ()}
        store.write(store.practitioners.changes({id: replace(one, **lost) for id, one in store.practitioners.scan()}))
    assert ["finding" in problem for problem in masterfile.problems()] == [True, True]
