"""Cells that hold more than their field, or less."""

import pytest

from app.errors import BadInput
from app.golden.consolidate import consolidate
from app.golden.overrides import read_override
from app.golden.survivorship import Witness
from app.records.columns import Dialect
from app.records.model import Exclusion
from app.records.sources import Source
from app.records.standardize.profile import standardize
from app.search.document import document_of
from tests.records.support import ACCEPTED, findings, name_of, person, read
from tests.support import NPIS


def listed(**raw):
    return standardize({"last_name": "Ulvane", "first_name": "Odile"} | raw, ACCEPTED, Dialect(exclusions=True))


@pytest.mark.parametrize(
    ("raw", "found"),
    [
        ({"npi": f"{NPIS[1]}; {NPIS[0]} & {NPIS[1]}"}, []),
        ({"npi": f"{NPIS[1]} (north)\n{NPIS[0]}/ N/A"}, []),
        ({"npi": [NPIS[1], NPIS[0]]}, []),
        ({"npi": f"{NPIS[1]}.0", "npi 2": NPIS[0]}, []),
        ({"npi": f"{NPIS[1]}, 123456789, {NPIS[0]}"}, ["npi:invalid"]),
        ({"mixed_numbers": f"00A123456, {NPIS[1]}; X{NPIS[2]}; {NPIS[0]}"}, []),
    ],
)
def test_several_npis(raw, found):
    profile = person(**raw)
    assert (profile.npi, profile.other_npis, findings(profile)) == (NPIS[1], (NPIS[0],), found)


def test_a_person_key_makes_a_record_usable():
    assert read(person_key="12.0").person_key == "12"


@pytest.mark.parametrize(
    ("raw", "exclusion"),
    [
        ({}, Exclusion()),
        ({"exclusion_date": "see the letter", "exclusion_type": "1128a1  "}, Exclusion(exclusion_type="1128a1")),
        ({"exclusion_date": "x" * 600}, Exclusion()),
        ({"exclusion_date": "42067.5", "reinstatement_date": "2999-12-31"}, Exclusion("2015-03-04")),
        ({"exclusion_date": "3042015", "reinstatement_date": "1/1/1900"}, Exclusion("2015-03-04")),
        ({"exclusion_date": "3/4/15\n1/2/17", "reinstatement_date": "may reapply 3/4/20"}, Exclusion("2015-03-04")),
        ({"exclusion_date": "3/4/2015", "reinstatement_date": "3/4/2014"}, Exclusion("2015-03-04")),
        ({"reinstatement_date": "3/4/2020 - lifted", "exclusion_expires": "3/4/2025"}, Exclusion("", "2020-03-04")),
        ({"exclusion_period": "March 4, 2015 - March 4, 2020"}, Exclusion("2015-03-04", "2020-03-04")),
        ({"exclusion_period": "3/4/2015 - Indefinite"}, Exclusion("2015-03-04")),
    ],
)
def test_every_row_of_a_list_is_an_exclusion(raw, exclusion):
    assert listed(**raw).exclusions == (exclusion,)


@pytest.mark.parametrize("raw", [{"exclusion_date": "No"}, {"exclusion_type": "Not excluded"}, {}])
def test_a_roster_that_denies_an_exclusion_has_none(raw):
    assert person(**raw).exclusions == ()


@pytest.mark.parametrize(
    ("raw", "name", "others"),
    [
        ({"name_last_first": "TORVANE MD EMERIC Q JR"}, "EMERIC|Q|TORVANE|Jr|MD", []),
        ({"name_last_first": "DE LA TORVANE YSOLDE"}, "YSOLDE||DE LA TORVANE", []),
        ({"name_last_first": "QUILL TORVANE YSOLDE M"}, "YSOLDE|M|QUILL TORVANE", []),
        ({"name_last_first": "DO YSOLDE"}, "YSOLDE||DO", []),
        ({"name_last_first": "EMERIC Q TORVANE"}, "EMERIC|Q|TORVANE", []),
        ({"full_name": "TORVANE EMERIC Q"}, "EMERIC|Q|TORVANE", []),
        ({"full_name": "TORVANE DO, EMERIC"}, "EMERIC||TORVANE||DO", []),
        ({"full_name": "NGUYEN DO, YSOLDE"}, "YSOLDE||NGUYEN DO", []),
        ({"full_name": "Aka Torvane"}, "Aka||Torvane", []),
        ({"full_name": "Torvane, Emeric, Owner of Quill Cabs LLC"}, "Emeric||Torvane", []),
        ({"full_name": "Torvane aka Quill, Ysolde"}, "Ysolde||Torvane", ["Ysolde Quill"]),
        ({"full_name": "Torvane/Quill, Ysolde"}, "Ysolde||Torvane", ["Ysolde Quill"]),
        ({"full_name": "Torvane, Ysolde/Izzy"}, "Ysolde||Torvane", ["Izzy Torvane"]),
        ({"full_name": "Ysolde Torvane (Quill)"}, "Ysolde||Torvane", ["Ysolde Quill"]),
        ({"full_name": "Quill Dental\nTorvane, Ysolde DDS"}, "Ysolde||Torvane||DDS", [" Quill Dental"]),
        ({"full_name": "Torvane,\nYsolde"}, "Ysolde||Torvane", []),
        ({"given_names": "Ysolde Mae", "last_name": "Quill - Torvane"}, "Ysolde|Mae|Quill-Torvane", []),
        ({"first_name": "Ysolde or Izzy", "last_name": "Torvane"}, "Ysolde||Torvane", ["Izzy Torvane"]),
        ({"first_name": "Emeric", "middle_name": "Q JR", "last_name": "Torvane"}, "Emeric|Q|Torvane|Jr", []),
        ({"first_name": "Emeric", "middle_name": "J.R.", "last_name": "Torvane"}, "Emeric|J R|Torvane", []),
    ],
)
def test_names_among_other_things(raw, name, others):
    profile = read(**raw)
    assert (name_of(profile), [f"{one.first_name} {one.last_name}" for one in profile.other_names]) == (name, others)


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        ({"full_name": "Walgreens"}, "organization"),
        ({"full_name": "Emeric Torvane MD PA"}, "organization"),
        ({"full_name": "Emeric T Do, PA"}, "person"),
        ({"full_name": "Torvane"}, "person"),
        ({"person_or_organization": "Torvane"}, "organization"),
        ({"person_or_organization": "Ysolde's Orchard"}, "organization"),
        ({"person_or_organization": "Ysolde House"}, "person"),
        ({"person_or_organization": "The Nguyen"}, "person"),
        ({"last_or_organization_name": "Orlick Creek"}, "organization"),
        ({"last_or_organization_name": "Torvane", "first_name": "Ysolde"}, "person"),
        ({"last_name": "Orlick Salve & Tonic", "first_name": "Labs LLC"}, "organization"),
    ],
)
def test_people_among_organizations(raw, kind):
    assert read(**raw).kind == kind


@pytest.mark.parametrize(
    ("raw", "places"),
    [
        ({"city_state_zip": "Boston MA 2110"}, ["|BOSTON|MA|02110"]),
        ({"city": "Findlay, OH"}, ["|FINDLAY|OH|"]),
        ({"city": "Port Washington"}, ["|PORT WASHINGTON||"]),
        ({"state": "GA & FL"}, ["||GA|"]),
        ({"state": "OH", "zip": "2020-10-22"}, ["||OH|44126"]),
        ({"address": "12 Oak Ct"}, ["12 OAK CT|||"]),
        ({"address": "65828 Elm St., Chico, CA"}, ["65828 ELM ST|CHICO|CA|"]),
        ({"address": "12 Elm St\nAiken, SC 29801; Muncie, IN"}, ["12 ELM ST|AIKEN|SC|29801", "|MUNCIE|IN|"]),
    ],
)
def test_places_in_one_cell(raw, places):
    assert [f"{one.street}|{one.city}|{one.state}|{one.zip}" for one in person(**raw).addresses] == places


def test_licences_with_their_states():
    licenses = person(license_number="A1234-CA, 5678 (Oregon)\n9012-PA").licenses
    assert [(held.number, held.state) for held in licenses] == [("A1234", "CA"), ("5678", "OR"), ("9012-PA", "")]


@pytest.mark.parametrize(
    ("text", "names"),
    [("RN", ["Nursing"]), ("Licensed Practical Nurse", ["Nursing"]), ("30 - Dentist", ["Dentistry"]), ("19", [])],
)
def test_professions_have_names(text, names):
    assert [one.name for one in person(specialty=text).specialties] == names


def test_other_npis_are_shown_and_searched_but_not_overridden():
    profiles = [person(npi=f"{NPIS[0]}, {NPIS[1]}"), person(npi=NPIS[0], other_npis=f"{NPIS[2]} {NPIS[1]}")]
    golden = consolidate(
        1, [Witness(Source("list"), str(number), 0, profile) for number, profile in enumerate(profiles)]
    )
    assert (golden.npi, set(golden.other_npis)) == (NPIS[0], {NPIS[1], NPIS[2]})
    assert set(NPIS[:3]) <= set(document_of(1, 1, golden).code.split())
    with pytest.raises(BadInput, match="cannot be overridden"):
        read_override("other_npis", NPIS[3])
