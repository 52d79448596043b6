"""Everything is explained: each golden value names its record and rule."""

import msgspec
import pytest

from app.golden.model import Origin, redact
from tests.support import CLINIC, NPIS

pytestmark = pytest.mark.both_back_ends

RITA = {"record_id": "1", "npi": NPIS[0], "first_name": "Rita", "last_name": "Quillfeather"}


def test_one_source_is_trusted_for_first_names_and_another_for_middle_names(masterfile):
    masterfile.push("board", RITA | {"first_name": "Margaret", "middle_name": "Anne"})
    masterfile.push("plan", RITA | {"first_name": "Peggy", "middle_name": "Ann"})
    masterfile.set("board", field_trust={"middle_name": 90})
    masterfile.set("plan", field_trust={"first_name": 90})
    found = masterfile.only()
    assert (found.first_name, found.provenance["first_name"]) == ("Peggy", Origin("plan", "1", "trust", 1))
    assert (found.middle_name, found.provenance["middle_name"]) == ("Anne", Origin("board", "1", "trust", 1))
    masterfile.set("plan", trust=10, field_trust={"first_name": None})
    assert masterfile.only().first_name == "Margaret"
    assert masterfile.problems() == []


def test_a_surname_follows_the_latest_word_and_a_birth_date_the_most_common(masterfile):
    for source in ("a", "b"):
        masterfile.push(source, RITA | {"updated_at": "2015-01-01", "birth_date": "1970-02-03"})
    masterfile.push("c", RITA | {"updated_at": "2024-01-01", "birth_date": "1970-02-08", "last_name": "Ashgrove"})
    found = masterfile.only()
    assert (found.last_name, found.provenance["last_name"].rule) == ("Ashgrove", "recency")
    assert (found.birth_date, found.provenance["birth_date"]) == ("1970-02-03", Origin("a", "1", "agreement", 2))
    assert [name.last_name for name in found.other_names] == ["Quillfeather"]
    assert masterfile.search("quillfeather") == [found]


def test_many_rows_of_one_source_are_one_vote(masterfile):
    masterfile.push("a", *(RITA | {"record_id": str(number), "sex": "M"} for number in range(5)))
    for source in ("b", "c"):
        masterfile.push(source, RITA | {"sex": "F"})
    assert masterfile.only().sex == "F"


def test_an_initial_yields_to_the_name_it_stands_for_and_capitals_to_mixed_case(masterfile):
    masterfile.push("a", RITA | {"first_name": "R", "last_name": "MCKAY", "middle_name": "J"})
    masterfile.push("b", RITA | {"last_name": "McKay", "middle_name": "June", "updated_at": "2010-01-01"})
    found = masterfile.only()
    assert (found.name, found.other_names) == ("Rita June McKay", ())


def test_a_second_source_that_repeats_the_first_doubles_nothing(masterfile):
    first = {"credential": "M.D.", "phone": "617-555-0101", "license_number": "0048213", "license_state": "MA"}
    second = {"credential": "MD", "phone": "(617) 555 0101", "license_number": "MD48213", "license_state": "Mass."}
    masterfile.push("a", RITA | CLINIC | first | {"taxonomy": "207RC0000X", "dea_number": "AQ1234563"})
    masterfile.push("b", RITA | second | {"specialty": "Cardiovascular Disease", "city": "BOSTON", "state": "MA"})
    masterfile.push("c", RITA | second | {"license_status": "Suspended", "dea_number": "aq1234563", "dea_state": "MA"})
    found = masterfile.only()
    lists = (found.credentials, found.phones, found.licenses, found.addresses, found.specialties)
    assert [len(values) for values in (*lists, found.dea_registrations)] == [1] * 6
    assert (found.licenses[0].status, found.addresses[0].street) == ("suspended", "12 HARBOUR ST")


def test_every_value_has_an_origin_among_the_records(masterfile):
    masterfile.push("a", RITA | CLINIC | {"email": "r@example.org", "exclusion_date": "2020-01-01", "sex": "F"})
    masterfile.push("b", RITA | {"city": "Salem", "exclusion_date": "2021-01-01", "npi_deactivated": "2022-01-01"})
    found = masterfile.only()
    derived = {"id", "kind", "npi_active", "records", "findings", "provenance"}
    values = {field: value for field, value in msgspec.structs.asdict(found).items() if value and field not in derived}
    assert values.keys() == found.provenance.keys()
    for field, value in values.items():
        origins = found.provenance[field] if isinstance(value, tuple) else [found.provenance[field]]
        assert len(origins) == (len(value) if isinstance(value, tuple) else 1)
        assert {origin.source for origin in origins} <= {"a", "b"}


def test_a_deactivated_npi_is_valid_and_not_active_whoever_is_trusted(masterfile):
    masterfile.set("nppes", trust=0)
    masterfile.push("a", RITA)
    assert masterfile.only().npi_active is True
    masterfile.push("nppes", {"NPI": NPIS[0], "NPI Deactivation Date": "03/03/2021"})
    assert (masterfile.only().name, masterfile.only().npi_active) == ("Rita Quillfeather", False)
    masterfile.push("a", RITA | {"npi_reactivated": "2022-01-01"})
    assert masterfile.only().npi_active is True


def test_redacting_leaves_no_trace_of_birth_date_dea_number_or_national_id(masterfile):
    masterfile.push("a", RITA | {"birth_date": "1970-02-03", "dea_number": "AB1234563", "national_id": "778821345"})
    whole, redacted = (msgspec.json.encode(one).decode() for one in (masterfile.only(), redact(masterfile.only())))
    for secret in ("1970", "AB1234563", "778821345"):
        assert secret in whole
        assert secret not in redacted
        assert masterfile.search(secret) == []
