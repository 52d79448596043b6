import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.records.fhir import flatten
from app.records.model import DeaRegistration, License, OtherName
from app.records.standardize.profile import standardize
from tests.files.support import records, tables, zipped
from tests.records.support import ACCEPTED, rows_of

NPI = {"system": "http://hl7.org/fhir/sid/us-npi", "value": "2637783145"}
ADDRESS = {"line": ["12 Elm Street", "Suite 4"], "city": "Salem", "state": "MA", "postalCode": "01970"}
DETAILS = [
    {"url": "status", "valueCode": "active"},
    {"url": "whereValid", "valueCodeableConcept": {"coding": [{"code": "MA"}]}},
]
PRACTITIONER = {
    "resourceType": "Practitioner",
    "id": "p1",
    "meta": {"lastUpdated": "2025-01-02T03:04:05Z"},
    "identifier": [
        {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "123456789"},
        {"type": {"coding": [{"code": "DL"}], "text": "Driver's license"}, "value": "S123"},
        NPI,
        {"system": "urn:oid:2.16.840.1.113883.4.814", "value": "AM1234563", "period": {"end": "2027-01-31"}},
        {"type": {"coding": [{"code": "MD"}]}, "value": "B5678", "assigner": {"display": "West Virginia Board"}},
        {"type": {"coding": [{"code": "LN"}]}, "value": "A1234"},
    ],
    "name": [
        {"use": "maiden", "family": "Ulvane"},
        {"use": "official", "family": "Ma", "given": ["Odile", "Rae"], "suffix": ["Jr", "PhD"]},
    ],
    "gender": "female",
    "birthDate": "1965-01-02",
    "telecom": [
        {"system": "phone", "value": "617-555-0100", "use": "old"},
        {"system": "phone", "value": "617-555-0142"},
        {"system": "fax", "value": "617-555-0143"},
    ],
    "address": [ADDRESS, {"text": "5 Oak Avenue, Boston, MA 02110"}],
    "qualification": [
        {
            "extension": [{"url": "http://example.org/practitioner-qualification", "extension": DETAILS}],
            "identifier": [{"system": "http://example.org/license", "value": "A1234"}],
            "code": {"coding": [{"system": "http://terminology.hl7.org/CodeSystem/v2-0360", "code": "MD"}]},
            "period": {"end": "2026-06-30"},
        }
    ],
}
PATIENT = {"resourceType": "Patient", "name": [{"family": "Le"}]}


def role(reference="Practitioner/p1", **more):
    return {"resourceType": "PractitionerRole", "id": "r1", "practitioner": {"reference": reference}, **more}


def bundle(*resources, **by_uuid):
    entries = [{"resource": resource} for resource in resources]
    entries += [{"fullUrl": f"urn:uuid:{uuid}", "resource": resource} for uuid, resource in by_uuid.items()]
    return {"resourceType": "Bundle", "entry": entries}


def test_a_practitioner():
    flat, profile = flatten(PRACTITIONER), standardize(PRACTITIONER, ACCEPTED)
    assert (flat["record_id"], flat["updated_at"]) == ("Practitioner/p1", "2025-01-02T03:04:05Z")
    assert (profile.first_name, profile.middle_name, profile.last_name, profile.suffix) == ("Odile", "Rae", "Ma", "Jr")
    assert (profile.npi, profile.national_id, profile.sex, profile.birth_date) == (NPI["value"], "", "F", "1965-01-02")
    assert profile.other_names == (OtherName("Odile", "", "Ulvane"),)
    assert set(profile.credentials) == {"MD", "PhD"}
    assert profile.licenses == (License("A1234", "MA", "MD", "active", "2026-06-30"), License("B5678", "WV"))
    assert profile.dea_registrations == (DeaRegistration("AM1234563", expires="2027-01-31"),)
    assert (profile.phones, profile.faxes) == (("+16175550142",), ("+16175550143",))
    assert [(one.street, one.unit, one.zip) for one in profile.addresses] == [
        ("12 ELM ST", "STE 4", "01970"),
        ("5 OAK AVE", "", "02110"),
    ]
    assert (profile.person_key, profile.findings) == ("Practitioner/p1", ())


@pytest.mark.parametrize(
    "reference", ["Practitioner/p1", "https://example.org/fhir/Practitioner/p1/_history/3", "urn:uuid:p1"]
)
def test_a_role_has_its_practitioners_key(reference):
    assert flatten(role(reference)) == {"record_id": "PractitionerRole/r1", "person_key": "Practitioner/p1"}
    assert standardize(role(reference), ACCEPTED).person_key == "Practitioner/p1"


@pytest.mark.parametrize(
    "resource",
    [
        role(f"Practitioner?identifier={NPI['system']}|{NPI['value']}"),
        role(practitioner={"identifier": NPI}, identifier=[NPI | {"value": "1234567893"}]),
        role("#p1", contained=[PRACTITIONER]),
    ],
)
def test_a_role_that_gives_its_practitioner_another_way(resource):
    flat = flatten(resource)
    assert (flat["npi"], flat.get("person_key")) == (NPI["value"], None)


def test_references_within_a_bundle():
    specialty = [{"coding": [{"code": "207R00000X"}]}]
    linked = role("urn:uuid:a", organization={"reference": "Organization/o"}, location=[{"reference": "urn:uuid:b"}])
    clinic = {"resourceType": "Organization", "id": "o", "name": "Harbour Clinic"}
    place = {"resourceType": "Location", "address": ADDRESS, "identifier": [NPI]}
    unnumbered = {"resourceType": "Practitioner", "name": [{"text": "Hadrian Le"}]}
    whole = bundle(PATIENT, linked | {"specialty": specialty}, clinic, a=PRACTITIONER, b=place, c=unnumbered)
    rows = rows_of(json.dumps(whole), "json")
    assert [row.position for row in rows] == [2, 4, 6]
    assert rows[0].raw.items() >= linked.items()
    assert rows[1].raw == PRACTITIONER
    assert flatten(rows[2].raw)["record_id"] == "Practitioner/c"
    profile = standardize(rows[0].raw, ACCEPTED)
    assert (profile.person_key, profile.npi, profile.affiliations) == ("Practitioner/p1", "", ("Harbour Clinic",))
    assert (profile.addresses[0].city, profile.specialties[0].taxonomy) == ("SALEM", "207R00000X")


def test_bundles_among_lines():
    lines = [bundle(bundle(role(), role()), PRACTITIONER), PATIENT, bundle(), role()]
    (feed,) = tables("\n".join(map(json.dumps, lines)))
    assert [(row.position, row.fault) for row in feed.rows] == [(1, ""), (2, ""), (3, ""), (6, "")]


def test_a_faulty_entry_leaves_its_neighbours():
    text = json.dumps(bundle(role(), 7, PRACTITIONER)).replace('"id": "r1"', '"id": "r1", "id": "r2"')
    twice, number, good = records(text)
    assert ("twice" in twice, "not a JSON object" in number, good) == (True, True, PRACTITIONER)
    assert "malformed" in records('{"resourceType": "Bundle", "entry": 7}')[0]


def test_other_resources_are_never_practitioners():
    with pytest.raises(BadInput, match="FHIR Patient resources"):
        rows_of(json.dumps(PATIENT), "json")
    notes = []
    export = zipped({"Patient.ndjson": json.dumps(PATIENT), "Practitioner.ndjson": json.dumps(PRACTITIONER)})
    assert records(export, notes=notes) == [PRACTITIONER]
    assert notes[0].startswith("Patient.ndjson is left out")


def test_a_roster_with_a_resource_type_of_its_own():
    record = {"resourceType": "Physician", "name": "Odile Ma"}
    assert records(json.dumps(record)) == [record]
    assert flatten(record) is record


def elements(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from elements(value[key])


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["value", "coding", "end"]), inner),
    max_leaves=3,
)


@settings(max_examples=200, deadline=None)
@given(st.data(), JUNK)
def test_a_malformed_resource_never_raises(data, junk):
    whole = json.loads(json.dumps(bundle(PRACTITIONER, role("#p1", contained=[PRACTITIONER]), role())))
    places = list(elements(whole))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = junk
    for row in rows_of(json.dumps(whole), "json"):
        assert row.fault or isinstance(flatten(row.raw), dict)
