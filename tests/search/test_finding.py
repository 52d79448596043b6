"""What any index must find, and in what order."""

from tests.support import CLINIC, NPIS

PEOPLE = {
    "smith": {
        "full_name": "William Henry Smith",
        "specialty": "Cardiology",
        "credential": "MD",
        "npi": NPIS[0],
        **CLINIC,
    }
    | {"phone": "617-555-0142", "license_number": "MD040417", "license_state": "RI", "email": "whs@clinic.example"},
    "other smith": {"full_name": "Greta Smith", "specialty": "Cardiology", "city": "Denver", "state": "CO"},
    "third smith": {"full_name": "Otto Smith", "specialty": "Dermatology", "city": "Boston", "state": "MA"},
    "munoz": {"first_name": "José", "last_name": "Muñoz-Albarracín", "license_number": "036-118842"},
    "obrien": {"first_name": "Siobhan", "last_name": "O'Brien", "other_names": "Siobhan Larkspur"},
    "spaced": {"first_name": "Anneke", "last_name": "van der Berg"},
    "joined": {"first_name": "Marisol", "last_name": "Delacruz", "license_number": "77310", "license_state": "TX"},
    "short": {"first_name": "Minh", "last_name": "Ng"},
    "clinic": {"organization_name": "St. Brendan's Heart & Lung Institute, LLC"},
}


def firsts(masterfile, people, searches):
    """Takes the searches that should find each record first. Gives those that do not."""
    masterfile.push("clinic", *({"record_id": id, **person} for id, person in people.items()))
    found = {
        (id, text): [one.records[0].record_id for one in masterfile.search(text)]
        for id, texts in searches.items()
        for text in texts
    }
    return {search: ids for search, ids in found.items() if ids[:1] != [search[0]]}


def test_names_as_people_type_them(masterfile):
    searches = {
        "smith": [
            *("william smith", "SMITH, WILLIAM", "wiliam smtih", "willaim smyth", "wil smi", "bill smith"),
            *("w smith", "W.H. Smith", "W.Smith", "Dr. Smith, M.D.", "henry smith", "william smoht"),
        ],
        "munoz": ["jose munoz", "Albarracin", "munozalbarracin", "MUÑOZ ALBARRACÍN", "Jose\u0301"],
        "obrien": ["obrien", "O\u2019Brien", "o brien", "o'brian", "siobhan larkspur", "larkspr"],
        "spaced": ["vanderberg", "van der berg", "vander berg", "anneke berg"],
        "joined": ["de la cruz", "marisol dela cruz"],
        "short": ["ng", "minh nh"],
        "clinic": ["st brendans", "brendan heart institute", "heart and lung", "the lung institue"],
    }
    assert firsts(masterfile, PEOPLE, searches) == {}


def test_specialties_and_places(masterfile):
    searches = {
        "smith": ["cardiology smith boston", "cardiologists in massachusetts", "heart doctor 02110", "smith harbour"],
        "other smith": ["smith cardio denvr", "smith co"],
        "third smith": ["skin boston"],
    }
    assert firsts(masterfile, PEOPLE, searches) == {}


def test_numbers_however_they_are_written(masterfile):
    npi = NPIS[0]
    searches = {
        "smith": [
            *(npi, f"NPI:{npi}", f"{npi[:4]} {npi[4:7]} {npi[7:]}", "whs@clinic.example", "02110-1234"),
            *("6175550142", "(617) 555-0142", "+1 617.555.0142", "tel:+16175550142", "1-617-555-0142 ext. 12"),
            *("MD040417", "40417", "0040417", "md 040417", "MD-40417", "RI 40417", "licence #40417 rhode island"),
        ],
        "munoz": ["036-118842", "036118842", "36118842", "036 118842"],
        "joined": ["77310", "TX77310", "PA 77310"],
    }
    assert firsts(masterfile, PEOPLE, searches) == {}
    assert masterfile.search(npi[:9] + str(9 - int(npi[9]))) == []


def test_the_closest_comes_first(masterfile):
    names = [
        *("Ann Lee-Park", "Anna Lee", "Ann Leeds", "Ann Lee", "James Thomas", "Thomas James", "Ida Doctor", "Ida Fenn"),
        *("John Ames Rook", "John Jude Rook", "Paul K Wren", "Karl Wren", "Bill Marsh", "William Marsh"),
        *("Eve Barter", "Eve Carter", "Eve Crater"),
    ]
    people = {name: {"full_name": name, "npi": npi} for name, npi in zip(names, NPIS, strict=False)}
    people["Ida Doctor"] = {"first_name": "Ida", "last_name": "Doctor", "npi": NPIS[-1]}
    people["on the road"] = {"last_name": "Vane", "npi": NPIS[-2], "address": "4 Boston Road", "city": "Salem"}
    people["in the city"] = {"last_name": "Vane", "npi": NPIS[-3], **CLINIC}
    searches = {name: [name] for name in names} | {
        "Thomas James": ["thomas james", "dr thomas james", "james, thomas"],
        "James Thomas": ["james thomas", "thomas, james"],
        "John Jude Rook": ["john j rook"],
        "Karl Wren": ["k wren"],
        "Eve Carter": ["eve carter", "eve cartr", "eve carte"],
        "in the city": ["vane boston"],
    }
    assert firsts(masterfile, people, searches) == {}


def test_query_syntax_is_only_text(masterfile):
    searches = {"short": ['"minh ng', "+minh -ng", "minh* (ng)", "minh~ ^ng", "minh\0ng", "[minh] {ng}\\", "@minh"]}
    assert firsts(masterfile, PEOPLE, searches) == {}
    for text in ("*", "*:*", "/.*/", "kind:person", "smith OR ng", "'; --", "北" * 200, "\udcff"):
        assert masterfile.search(text) == [], text
