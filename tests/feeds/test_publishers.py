"""Files as their publishers give them, loaded with no mapping."""

import csv

import pytest

from app.services import files
from app.services.loading import Options
from app.services.taxonomy import load_taxonomy


def load(masterfile, path, source="a"):
    with files.open_file(path) as file:
        return files.load(masterfile.backend, [file], Options(source))


def test_every_exclusion_list_gives_a_record_with_an_exclusion_for_each_of_its_rows(masterfile, public_data):
    with (public_data / "layouts" / "expected.csv").open(encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file)]
    for name in dict.fromkeys(names):
        status = load(masterfile, public_data / "layouts" / name, name)
        assert (status.new, status.dead_lettered, status.conflicting) == (names.count(name), 0, 0), name
    assert all(one.exclusions for one in masterfile.everyone())


def test_a_reinstatement_stands_beside_the_list_that_it_comes_from(masterfile, public_data):
    for name in ("leie-exclusions.csv", "leie-reinstatements.csv"):
        assert load(masterfile, public_data / "layouts" / name).new == 12
    assert sum(any(held.reinstated for held in one.exclusions) for one in masterfile.everyone()) == 12


@pytest.mark.parametrize(
    "name", ["nppes-2025-resaved.csv", "doctors-and-clinicians.csv", "part-d-2013.tab", "board-arkansas.csv"]
)
def test_a_practitioner_file_loads_whole_and_then_unchanged(masterfile, public_data, name):
    first, again = (load(masterfile, public_data / "formats" / name) for _ in range(2))
    assert (first.dead_lettered, first.conflicting, first.changed) == (0, 0, 0)
    assert again.unchanged == first.accepted > 0


def test_the_rows_of_one_clinician_are_one_practitioner(masterfile, public_data):
    load(masterfile, public_data / "formats" / "doctors-and-clinicians.csv")
    everyone = masterfile.everyone()
    assert len({one.npi for one in everyone}) == len(everyone) < len(masterfile.ids())


def test_a_fhir_role_joins_the_practitioner_of_its_own_source_that_it_refers_to(masterfile):
    person = {"resourceType": "Practitioner", "id": "7", "name": [{"family": "Ashgrove", "given": ["Rita"]}]}
    role = {"resourceType": "PractitionerRole", "id": "7", "practitioner": {"reference": "Practitioner/7"}}
    for source, rows in (("a", [role]), ("b", [role]), ("a", [person])):
        masterfile.push(source, *rows)
    assert masterfile.groups() == [["Practitioner/7", "PractitionerRole/7"], ["PractitionerRole/7"]]


def test_every_fhir_file_loads(masterfile, public_data):
    for path in sorted((public_data / "formats" / "fhir").iterdir()):
        assert load(masterfile, path, path.suffix[1:]).new
    ids = masterfile.ids()
    people = {id for ref, id in ids.items() if ref.startswith("ndjson/Practitioner/")}
    assert len(people) >= 270
    # These roles refer by an NPI that is not valid, so only their names and emails join them.
    assert len(people & {id for ref, id in ids.items() if ref.startswith("ndjson/PractitionerRole/")}) > 0.95 * len(
        people
    )


@pytest.mark.both_back_ends
def test_a_taxonomy_file_names_the_codes_of_stored_and_later_records(masterfile, public_data):
    masterfile.push("a", {"record_id": "1", "full_name": "Rita Ashgrove", "taxonomy": "2080N0001X"})
    assert not masterfile.search("neonatal")
    with files.open_file(public_data / "formats" / "nucc-taxonomy-25.1.csv") as file:
        codes, (batch,) = load_taxonomy(masterfile.backend, file)
    masterfile.settle(batch)
    masterfile.push("b", {"record_id": "1", "full_name": "Omar Tellwright", "taxonomy": "171100000X"})
    assert codes > 850
    found = [masterfile.search(word)[0].first_name for word in ("neonatal", "pediatrics", "acupuncturist")]
    assert found == ["Rita", "Rita", "Omar"]
    assert masterfile.problems() == []
