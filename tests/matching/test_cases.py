"""Hard cases, each as the records and the people that they should come to."""

import pytest

from tests.support import CLINIC, NPIS

ELSEWHERE = {"city": "Denver", "state": "CO", "zip": "80203"}
NPI, OTHER_NPI = {"npi": NPIS[0]}, {"npi": NPIS[1]}
LICENSE = {"license_number": "48213", "license_state": "MA"}


def named(name, *more, **fields):
    return {"full_name": name, **{key: value for extra in more for key, value in extra.items()}, **fields}


SAME = {
    "NPI and name": (named("John Smith", NPI, CLINIC), named("John Smith", NPI, ELSEWHERE)),
    "nickname": (named("Robert Quillfeather", CLINIC), named("Bob Quillfeather", CLINIC)),
    "typo in the surname": (named("Rita Quillfeather", CLINIC), named("Rita Quilfeather", CLINIC)),
    "typo in the first name": (named("Margaret Ashgrove", CLINIC), named("Margraet Ashgrove", CLINIC)),
    "accents and case": (named("José Muñarro", CLINIC), named("JOSE MUNARRO", CLINIC)),
    "initial": (named("Rita Quillfeather", CLINIC), named("R. Quillfeather", CLINIC)),
    "swapped fields": (named("Rita Ashgrove", CLINIC), {"first_name": "Ashgrove", "last_name": "Rita", **CLINIC}),
    "double surname": (named("Rita Ashgrove", CLINIC), named("Rita Ashgrove-Tellwright", CLINIC)),
    "maiden name as middle name": (named("Rita Ashgrove", CLINIC), named("Rita Ashgrove Tellwright", CLINIC)),
    "double surname as one word": (named("Rita Ashgrove", CLINIC), named("Rita Tellwrightashgrove", CLINIC)),
    "maiden name as middle name, in the next town": (
        named("Rita Ashgrove, MD", CLINIC, specialty="Cardiology"),
        named("Rita Ashgrove Tellwright, MD", specialty="Cardiology", city="Quincy", state="MA", zip="02169"),
    ),
    "given names divided otherwise": (
        {"first_name": "Mary Ann", "last_name": "Ashgrove", **CLINIC},
        {"first_name": "Mary", "middle_name": "A", "last_name": "Ashgrove", **CLINIC},
    ),
    "given names run together": (named("Annmarie Ashgrove", CLINIC), named("Ann Marie Ashgrove", CLINIC)),
    "initials run together": (named("Rita Bea Wren Ashgrove", CLINIC), named("Rita BW Ashgrove", CLINIC)),
    "swapped fields and a nickname": (
        named("Robert Ashgrove", NPI),
        {"first_name": "Ashgrove", "last_name": "Bob", **NPI},
    ),
    "goes by the middle name at one practice": (
        named("John Alaric Ashgrove", CLINIC),
        named("Alaric Ashgrove", CLINIC),
    ),
    "a rare name in the next town": (named("Rita Quillfeather", CLINIC), named("Rita Quillfeather", zip="02169")),
    "day and month changed round": (
        named("Rita Ashgrove", dob="1970-03-04", sex="F"),
        named("Rita Ashgrove", dob="1970-04-03", sex="F"),
    ),
    "a slip in the national id": (
        named("John Smith", national_id="4821937706", state="MA"),
        named("John Smith", national_id="4821937760", state="MA"),
    ),
    "a garbled name, with birth date and national id": (
        named("Alice Ashgrove", dob="1970-03-04", national_id="4821937706"),
        named("Lxce Ashgrove", dob="1970-03-04", national_id="4821937706"),
    ),
    "changed surname, one NPI": (named("Mary Ashgrove", NPI), named("Mary Tellwright", NPI)),
    "goes by the middle name": (named("John Alaric Ashgrove", NPI), named("Alaric Ashgrove", NPI)),
    "licence padded and prefixed": (
        named("John Smith", LICENSE),
        named("John Smith", license_number="MD0048213", license_state="Massachusetts"),
    ),
    "DEA number": (named("John Smith", dea_number="AS1234563"), named("J Smith", dea_number="AS1234563")),
    "two DEA numbers": (
        named("Rita Ashgrove", CLINIC, dea_number="AA1234563"),
        named("Rita Ashgrove", CLINIC, dea_number="F91234563"),
    ),
    "an NPI and nothing else": (named("John Smith", NPI), NPI),
    "one NPI, two birth dates": (
        named("John Smith", NPI, dob="1960-01-02"),
        named("John Smith", NPI, dob="1971-08-09"),
    ),
    "filler NPI beside a real one": (
        named("Rita Ashgrove", NPI, CLINIC),
        named("Rita Ashgrove", CLINIC, npi="1234567893"),
    ),
    "organization": (
        {"organization_name": "Harbour Family Clinic, LLC", **CLINIC},
        {"organization_name": "HARBOUR FAMILY CLINIC", **CLINIC},
    ),
}
DIFFERENT = {
    "two NPIs": (named("Rita Quillfeather", NPI, CLINIC), named("Rita Quillfeather", OTHER_NPI, CLINIC)),
    "a common name alone": (named("John Smith"), named("John Smith")),
    "a common name in one city": (named("John Smith", city="Boston", state="MA"),) * 2,
    "father and son": (named("Tobias Ashgrove Jr", CLINIC), named("Tobias Ashgrove Sr", CLINIC)),
    "born decades apart": (
        named("Tobias Ashgrove", CLINIC, dob="1950-03-04"),
        named("Tobias Ashgrove", CLINIC, dob="1981-10-22"),
    ),
    "spouses at one practice": (named("Mark Ashgrove", CLINIC), named("Mary Ashgrove", CLINIC)),
    "siblings with like names": (named("Rohan Ashgrove", CLINIC), named("Roshin Ashgrove", CLINIC)),
    "brother and sister": (named("Daniel Ashgrove", CLINIC, sex="M"), named("Danielle Ashgrove", CLINIC, sex="F")),
    "a common name in the next town": (named("John Smith", CLINIC), named("John Smith", zip="02169")),
    "a dentist and a nurse": (named("Rita Ashgrove, DDS", state="MA"), named("Rita Ashgrove, RN", state="MA")),
    "a spouse's NPI and an initial": (named("R Ashgrove", NPI, CLINIC), named("Omar Ashgrove", NPI, CLINIC)),
    "twins with ids in sequence": (
        named("Mark Ashgrove", CLINIC, dob="1980-01-01", national_id="4821937706"),
        named("Mary Ashgrove", CLINIC, dob="1980-01-01", national_id="4821937707"),
    ),
    "a surname that is a colleague's first name": (named("J Thomas", CLINIC), named("Thomas Jellicoe", CLINIC)),
    "twins": (named("Mark Ashgrove", CLINIC, dob="1980-01-01"), named("Luke Ashgrove", CLINIC, dob="1980-01-01")),
    "colleagues": (named("Rita Ashgrove", CLINIC), named("Rita Tellwright", CLINIC)),
    "the clinic's NPI": (named("Rita Ashgrove", NPI, CLINIC), named("Omar Tellwright", NPI, CLINIC)),
    "a spouse's NPI": (named("Rita Ashgrove", NPI, CLINIC), named("Omar Ashgrove", NPI, CLINIC)),
    "one NPI, two men": (named("John Smith", NPI, sex="M"), named("John Brown", NPI, sex="M")),
    "filler NPI": (named("John Smith", CLINIC, npi="1111111112"), named("John Smith", ELSEWHERE, npi="1111111112")),
    "filler NPI and a first name": (named("Mary Ashgrove", npi="1234567893"), named("Mary Brown", npi="1234567893")),
    "a hospital's DEA number": (named("John Smith", dea_number="F91234563-001AB"),) * 2,
    "one licence number in two professions": (named("Rita Ashgrove", LICENSE), named("Omar Tellwright", LICENSE)),
    "a person and their company": (
        named("Rita Ashgrove", NPI, CLINIC),
        {"organization_name": "Ashgrove", **NPI, **CLINIC},
    ),
}


def push(masterfile, rows, source="feed"):
    masterfile.push(source, *(row | {"record_id": str(number)} for number, row in enumerate(rows)))
    return masterfile.groups()


@pytest.mark.parametrize("case", SAME)
def test_one_person(masterfile, case):
    assert push(masterfile, SAME[case]) == [["0", "1"]]


@pytest.mark.parametrize("case", DIFFERENT)
def test_two_people(masterfile, case):
    assert push(masterfile, DIFFERENT[case]) == [["0"], ["1"]]


@pytest.mark.parametrize(
    "rows",
    [
        [named("John Ashgrove", CLINIC), named("Jane Ashgrove", CLINIC), named("J Ashgrove", CLINIC)],
        [
            named("Rita Ashgrove", NPI, CLINIC),
            named("Rita Ashgrove", OTHER_NPI, CLINIC),
            named("Rita Ashgrove", CLINIC),
        ],
        [named("Rita Ashgrove", NPI), named("Omar Tellwright", NPI), NPI],
    ],
)
def test_a_record_that_ties_between_two_people_joins_neither(masterfile, rows):
    assert push(masterfile, rows) == [["0"], ["1"], ["2"]]
    masterfile.delete("feed", "1")
    assert masterfile.groups() == [["0", "2"]]


@pytest.mark.both_back_ends
def test_an_npi_that_unlike_names_share_joins_only_those_whose_names_agree(masterfile):
    rows = [named(name, NPI) for name in ("Mary Ashgrove", "Mary Tellwright", "Mary Ashgrove", "Omar Fenwick")]
    assert push(masterfile, rows) == [["0", "2"], ["1"], ["3"]]
    masterfile.delete("feed", "3")
    assert masterfile.groups() == [["0", "1", "2"]]


@pytest.mark.both_back_ends
def test_a_source_with_one_record_per_person_is_never_joined_to_itself(masterfile):
    assert push(masterfile, [named("Rita Quillfeather", CLINIC)] * 2) == [["0", "1"]]
    masterfile.set("feed", unique=True)
    assert masterfile.groups() == [["0"], ["1"]]
    masterfile.set("feed", unique=False)
    assert masterfile.groups() == [["0", "1"]]


def test_a_record_without_a_middle_name_does_not_join_namesakes_whose_middle_names_differ(masterfile):
    rows = [
        named("Rita Alder Ashgrove", CLINIC),
        named("Rita Ashgrove", CLINIC),
        named("Rita Brook Ashgrove", state="MA"),
    ]
    assert push(masterfile, rows) == [["0", "1"], ["2"]]
    masterfile.delete("feed", "0")
    assert masterfile.groups() == [["1", "2"]]


def test_an_identifier_becomes_shared_when_the_record_that_made_its_holders_alike_goes(masterfile):
    push(masterfile, [named(name, NPI) for name in ("R Quill", "Robert Quill", "Bob Quill")] + [NPI])
    assert masterfile.groups() == [["0", "1", "2", "3"]]
    masterfile.delete("feed", "1")
    assert masterfile.groups() == [["0"], ["2"], ["3"]]


def test_one_npi_under_unlike_first_names_of_one_family_goes_to_review(masterfile):
    assert push(masterfile, [named("Radek Ashgrove", NPI, CLINIC), named("Radoslaw Ashgrove", NPI, CLINIC)]) == [
        ["0"],
        ["1"],
    ]
    assert [review.obstacle for _, review in masterfile.store.reviews.scan()] == ["first name"]


def test_many_placeholder_names_make_no_giant_group(masterfile):
    rows = [{"first_name": "UNKNOWN", "last_name": "N/A", "npi": npi, **CLINIC} for npi in NPIS]
    assert len(push(masterfile, rows)) == len(NPIS)
    assert not any(node.links for _, node in masterfile.store.nodes.scan())
