import pytest

from app.records.model import OtherName
from app.records.standardize.profile import Unusable
from tests.records.support import findings, name_of, person, read
from tests.support import NPIS

FULL_NAMES = {
    "Ysolde Do": "Ysolde||Do",
    "Ysolde Do, DO": "Ysolde||Do||DO",
    "MA, YSOLDE K": "YSOLDE|K|MA",
    "Pa Torvane, PA-C": "Pa||Torvane||PA-C",
    "Do Le, MD": "Do||Le||MD",
    "Na Li": "Na||Li",
    "Null, Ysolde": "Ysolde||Null",
    "Ysolde Test": "Ysolde||Test",
    "Hospital, Ysolde": "Ysolde||Hospital",
    "Ysolde Clinic MD": "Ysolde||Clinic||MD",
    "Dr. Emeric Q. Torvane Jr., M.D., F.A.C.S.": "Emeric|Q|Torvane|Jr|MD FACS",
    "Emeric Torvane 3rd": "Emeric||Torvane|III",
    "Torvane, Emeric V": "Emeric|V|Torvane",
    "Torvane, Emeric Mac, D.O.": "Emeric|Mac|Torvane||DO",
    "Torvane, Emeric A.M.M., M.D.": "Emeric|A M M|Torvane||MD",
    "Torvane, Ysolde, Marie": "Ysolde|Marie|Torvane",
    "Torvane, General Lee": "General|Lee|Torvane",
    "Ysolde Torvane FAAOS": "Ysolde||Torvane||FAAOS",
    "Ysolde Torvane, Nurse Practitioner": "Ysolde||Torvane||NP",
    "Ysolde de la Torvane": "Ysolde||de la Torvane",
    "D`Torvane, Ysolde": "Ysolde||D'Torvane",
    "Ren&eacute;e O&amp;#39;Torvane": "Renée||O'Torvane",
    "<b>Ysolde</b>\u00a0Torvane": "Ysolde||Torvane",
    "प्रिया शर्मा": "प्रिया||शर्मा",
    "Мира Торван": "Мира||Торван",
    "李明": "||李明",
}


@pytest.mark.parametrize("text", FULL_NAMES)
def test_full_names(text):
    profile = read(full_name=text)
    assert (profile.kind, name_of(profile), findings(profile)) == ("person", FULL_NAMES[text], [])


@pytest.mark.parametrize(
    ("first", "middle", "last", "expected"),
    [
        ("Dr. Emeric Q.", "", "Torvane, Jr., MD", "Emeric|Q|Torvane|Jr|MD"),
        ("Emeric Jr", "", "Torvane DO", "Emeric||Torvane|Jr|DO"),
        ("Emeric Q", "Lee", "Torvane", "Emeric|Q Lee|Torvane"),
        ("Abu Md", "NMN", "Torvane", "Abu Md||Torvane"),
        ("Thi", "", "Van Do", "Thi||Van Do"),
        ("Li", "Na", "Wang", "Li|Na|Wang"),
        ("Nan", "", "Null", "Nan||Null"),
        ("YSOLDE", "", "NULL", "YSOLDE||NULL"),
        ("Test", "", "Torvane", "Test||Torvane"),
        ("Ysolde", "", "Hospital", "Ysolde||Hospital"),
        ("", "", "Torvane, Ysolde", "Ysolde||Torvane"),
    ],
)
def test_names_in_parts(first, middle, last, expected):
    profile = read(first_name=first, middle_name=middle, last_name=last)
    assert (profile.kind, name_of(profile), findings(profile)) == ("person", expected, [])


@pytest.mark.parametrize(
    ("raw", "field"),
    [
        ({"full_name": "Ysolde Torvane (617) 555-0142 x12"}, "full_name"),
        ({"full_name": "Torvane, Ysolde (DECEASED)"}, "full_name"),
        ({"full_name": "Ysolde Torvane, Internal Medicine"}, "full_name"),
        ({"full_name": "Ysolde Tor\ufffdvane"}, "full_name"),
        ({"first_name": "Ysolde", "middle_name": "-", "last_name": "Torvane"}, "middle_name"),
        ({"first_name": "Ysolde", "middle_name": "nan", "last_name": "Torvane"}, "middle_name"),
        ({"first_name": "Ysolde", "last_name": "Torvane yt@example.org"}, "last_name"),
    ],
)
def test_junk_is_dropped_with_a_finding(raw, field):
    profile = read(**raw)
    assert (name_of(profile), findings(profile)) == ("Ysolde||Torvane", [f"{field}:junk"])


@pytest.mark.parametrize("text", ["Test Test", "UNKNOWN, UNKNOWN", "Unknown Provider", "NULL NULL", "617-555-0142"])
def test_a_stand_in_names_nobody(text):
    with pytest.raises(Unusable, match="no name.*full_name"):  # noqa: RUF043
        read(full_name=text)
    identified = read(full_name=text, npi=NPIS[0])
    assert (name_of(identified), findings(identified)) == ("", ["full_name:junk"])


@pytest.mark.parametrize(
    ("raw", "other"),
    [
        ({"full_name": 'Ysolde "Izzy" Torvane'}, ("Izzy", "", "Torvane")),
        ({"full_name": "Ysolde Torvane aka Izzy Quill"}, ("Izzy", "", "Quill")),
        ({"first_name": "Ysolde", "last_name": "Torvane (née Quill)"}, ("Ysolde", "", "Quill")),
        ({"full_name": "Ysolde Torvane", "maiden name": "Quill"}, ("Ysolde", "", "Quill")),
        ({"full_name": "Ysolde Torvane", "other_names": "Quill, Izzy; n/a"}, ("Izzy", "", "Quill")),
        ({"full_name": "Ysolde Quill", "first_name": "Ysolde", "last_name": "Torvane"}, ("Ysolde", "", "Quill")),
    ],
)
def test_other_names(raw, other):
    profile = read(**raw)
    assert (name_of(profile), profile.other_names) == ("Ysolde||Torvane", (OtherName(*other),))


def test_a_full_name_adds_to_the_parts():
    profile = read(full_name="Ysolde K. Torvane, MD", first_name="Ysolde", last_name="Torvane")
    assert (name_of(profile), profile.other_names) == ("Ysolde|K|Torvane||MD", ())


@pytest.mark.parametrize(
    "raw",
    [
        {"organization_name": "Torvane Clinic"},
        {"full_name": "Torvane Clinic"},
        {"last_name": "Torvane Clinic", "first_name": "N/A"},
        {"kind": "2.0", "first_name": "Torvane", "last_name": "Clinic"},
    ],
)
def test_organizations(raw):
    profile = read(**raw)
    assert (profile.kind, profile.organization_name, name_of(profile)) == ("organization", "Torvane Clinic", "")


def test_a_sex_or_birth_date_marks_a_person_unless_the_name_has_a_legal_form():
    assert name_of(read(full_name="Ysolde Hospital", sex="F")) == "Ysolde||Hospital"
    assert read(full_name="Ysolde Torvane MD, L.L.C.", sex="F").kind == "organization"


def test_an_organization_beside_a_person_is_an_affiliation():
    trading = person(organization_name="Torvane Clinic", dba="Smiles")
    assert (trading.affiliations, trading.other_names) == (("Torvane Clinic",), (OtherName(last_name="Smiles"),))
    assert person(first_name="Ysolde", name="Torvane Clinic").affiliations == ("Torvane Clinic",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("M. D., Ph.D", ("MD", "PhD")),
        ("MD-PhD", ("MD", "PhD")),
        ("rn/bsn and pa c", ("RN", "BSN", "PA-C")),
        ("OTR/L", ("OTR/L",)),
        ("Doctor of Chiropractic", ("DC",)),
        ("MD (Board Certified)", ("MD", "BOARD CERTIFIED")),
        ("DC DABCO C.C.S.P.", ("DC", "DABCO", "CCSP")),
    ],
)
def test_credentials(text, expected):
    assert person(credential=text).credentials == expected


@pytest.mark.parametrize("field", ["credential", "suffix", "sex", "kind", "other_names"])
def test_a_number_where_a_word_belongs_leaves_a_finding(field):
    assert findings(person(**{field: "123"})) == [f"{field}:invalid"]
