import pytest

from app.records.columns import target_of
from app.records.identity import identify
from app.records.model import Address, License, OtherName, Specialty
from tests.records.support import findings, name_of, person, read
from tests.support import NPIS


@pytest.mark.parametrize(
    ("column", "field", "slot"),
    [
        (" Last-Name ", "last_name", 0),
        ("Licence No.", "license_number", 0),
        ("Provider License Number State Code_15", "license_state", 14),
        ("license_2_state", "license_state", 1),
        ("Address 2", "address_2", 0),
        ("Phone 2", "phone", 1),
        ("NPI 2", "other_npis", 1),
        ("PROVLASTNAME", "last_name", 0),
        ("Prscrbr_State_Abrvtn", "state", 0),
        ("State License", "license_number", 0),
        ("Licensed State", "license_state", 0),
        ("Mailing City", "city", 1000),
        ("Office Phone #", "phone", 0),
        ("Name of Excluded Individual or Entity", "full_name", 0),
        ("First Name (individuals only)", "first_name", 0),
    ],
)
def test_columns_are_known_by_name(column, field, slot):
    assert target_of(column)[:2] == (field, slot)


@pytest.mark.parametrize(
    "column", ["colour", "Provider ID", "Group NPI", "Sanction State", "Authorized Official Last Name", ""]
)
def test_other_columns_are_kept_raw(column):
    assert target_of(column) is None


def test_two_columns_for_one_field():
    assert person(phone="617-555-0142", telephone="617-555-0143").phones == ("+16175550142", "+16175550143")
    assert person(birth_date="n/a", dob="1965-01-02").birth_date == "1965-01-02"
    assert findings(person(surname="ULVANE")) == []
    differing = person(surname="Quenovan")
    assert (differing.last_name, findings(differing)) == ("Ulvane", ["last_name:conflict"])


def test_nested_json():
    profile = read(
        name=[{"given": ["Odile", "R"], "family": "Ma"}, {"given": "Odile", "family": "Ulvane"}],
        address={"id": 7, "name": "Mercy", "line1": "12 Elm Street", "line2": "Suite 4", "zip": 2110, "state": "MA"},
        licenses=[{"number": "A12", "state": "MA", "expires": "2030-01-02"}, "B34"],
        phones=[{"number": "617-555-0142", "type": "work"}],
        specialty={"name": "cardiology"},
        other_names=[{"first": "Dilly", "last": "Ma"}],
    )
    assert name_of(profile) == "Odile|R|Ma"
    assert profile.other_names == (OtherName("Odile", "", "Ulvane"), OtherName("Dilly", "", "Ma"))
    assert profile.addresses == (Address("12 ELM ST", "STE 4", "", "MA", "02110"),)
    assert profile.licenses == (License("A12", "MA", expires="2030-01-02"), License("B34"))
    assert (profile.phones, profile.specialties) == (("+16175550142",), (Specialty("Cardiology"),))
    assert findings(profile) == []


@pytest.mark.parametrize(
    ("raw", "finding"),
    [
        ({"birth_date": ["1965-01-02", "1966-01-02"]}, "birth_date:conflict"),
        ({"phone": {"digits": "6175550142"}}, "phone:invalid"),
        ({"licenses": [f"A{number}" for number in range(1, 200)]}, "license_number:too_many"),
        ({"city": "x" * 501}, "city:too_long"),
        ({"city": "\ufdfa" * 100}, "city:too_long"),
        ({"npi": "#REF!"}, "npi:invalid"),
    ],
)
def test_a_value_that_is_not_used_leaves_a_finding(raw, finding):
    assert findings(person(**raw)) == [finding]


@pytest.mark.parametrize("placeholder", ["N/A", "NONE", "<UNAVAIL>", "=========", "PENDING", "null", "NaN", " "])
def test_a_placeholder_is_a_missing_value(placeholder):
    assert person(**dict.fromkeys(("npi", "license_number", "city", "phone"), placeholder)) == person()


@pytest.mark.parametrize(
    ("raw", "record_id"),
    [
        ({"record_id": " 007 ", "id": "9"}, "007"),
        ({"id": 12}, "12"),
        ({"id": "12.0"}, "12"),
        ({"id": '="007"'}, "007"),
        ({"NPI": NPIS[0], "Entity Type Code": "1"}, NPIS[0]),
        ({"NPI": NPIS[0], "Entity Type Code": "", "NPI Deactivation Date": "1/2/2020"}, f"{NPIS[0]}:deactivation"),
    ],
)
def test_record_ids(raw, record_id):
    assert identify(raw).record_id == record_id


@pytest.mark.parametrize("shared", [{"id": "n/a"}, {"npi": NPIS[0]}, {"address": {"id": 7}}])
def test_what_is_no_key_does_not_make_two_rows_one_record(shared):
    assert identify(shared | {"name": "Odile Ma"}).record_id != identify(shared | {"name": "Linnea Do"}).record_id


def test_the_digest_ignores_the_spelling_of_columns():
    assert identify({"Last Name": " Ma ", "zip": 2110, "fax": ""}) == identify({"ZIP": "2110", "last_name": "Ma"})
