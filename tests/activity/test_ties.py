"""Totals follow the practitioners."""

from itertools import permutations

import pytest

from app.mappers.backend import open_backend
from app.settings import Settings
from tests.activity.support import Books
from tests.stewards.support import TIE, Steward, row
from tests.support import CLINIC, NPIS, Masterfile

DEA = "BH1234563"
ADA = row("ada", "Ada Tellwright", CLINIC, npi=NPIS[5], specialty="Cardiology")
BEN = row("ben", "Ben Harrowgate", state="CO", dea_number=DEA, specialty="Urology", email="ben@example.org")
CLAIMS = [
    {"prescriber_npi": NPIS[5], "cost": 1},
    {
        "prescriber_name": "Dr. Ada Tellwright",
        "prescriber_address": "12 Harbour St",
        "prescriber_zip": "02110",
        "cost": 2,
    },
    {"prescriber_dea": DEA, "cost": 4},
    {"prescriber_npi": NPIS[9], "cost": 8},
]


def costs(books, by="practitioner"):
    return {(one.name, one.matched): one.cost for one in books.report(by).results}


@pytest.mark.both_back_ends
def test_totals_follow_a_merge_a_split_and_a_deletion(books, masterfile):
    masterfile.push("a", ADA, BEN)
    books.push(*CLAIMS)
    apart = {("Ada Tellwright", True): 3, ("Ben Harrowgate", True): 4, (NPIS[9], False): 8}
    assert costs(books) == apart
    assert books.by("state") == {"MA": (2, 3), "CO": (1, 4), "No state": (1, 8)}
    ids, steward = masterfile.ids(), Steward(masterfile)
    merge = steward.merge("ada", "ben")
    assert costs(books) == {(masterfile.only().name, True): 7, (NPIS[9], False): 8}
    assert [books.total(practitioner=id) for id in ids.values()] == [(3, 7)] * 2
    steward.undo(merge)
    assert costs(books) == apart
    assert books.by("specialty") == {"Cardiology": (2, 3), "Urology": (1, 4), "No specialty": (1, 8)}
    masterfile.push("a", row("benji", "Benjamin Harrowgate", npi=NPIS[9], email=BEN["email"], state="CO"))
    assert sorted(costs(books).values()) == [3, 12]
    steward.split("benji")
    assert costs(books) == {("Ada Tellwright", True): 3, ("Ben Harrowgate", True): 4, ("Benjamin Harrowgate", True): 8}
    masterfile.delete("a", "ben")
    assert books.total(practitioner="unmatched") == (1, 4) and books.report("practitioner").unmatched.cost == 4
    assert masterfile.problems() == []


def test_the_order_of_loading_does_not_matter(tmp_path):
    found = []
    for number, order in enumerate(permutations(range(3))):
        with open_backend(Settings(backend="embedded", data=tmp_path / str(number))) as backend:
            books = Books(Masterfile(backend))
            for step in order:
                books.push(*CLAIMS) if step == 2 else books.masterfile.push("a", (ADA, BEN)[step])
                costs(books)
            found.append(costs(books))
    assert found == [{("Ada Tellwright", True): 3, ("Ben Harrowgate", True): 4, (NPIS[9], False): 8}] * 6


def test_a_doubtful_party_is_not_tied(books, masterfile):
    masterfile.push("a", TIE[1])
    at_clinic = {f"prescriber_{field}": value for field, value in CLINIC.items()}
    books.push(
        {"prescriber_name": "J Quillfeather", **at_clinic, "cost": 1},
        {"prescriber_name": "Osric Vantongeren", "prescriber_npi": NPIS[0], "cost": 2},
    )
    assert costs(books) == {("Jane Quillfeather", True): 1, ("Osric Vantongeren", False): 2}
    masterfile.push("a", TIE[2])
    assert costs(books) == {("J Quillfeather", False): 1, ("Osric Vantongeren", False): 2}
