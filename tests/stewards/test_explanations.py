import pytest

from app.errors import BadInput
from app.services import explanations
from tests.stewards.support import LINKED, MAYBE, STRANGERS, TIE, row
from tests.support import CLINIC, NPIS

NAME = "Rita Ashgrove"
# Each is explained for its first two records.
WHY = {
    "evidence reaches the threshold": LINKED[:2],
    "Linked through a/3,": [
        row("1", NAME, npi=NPIS[0]),
        row("2", "R Ashgrove", CLINIC),
        row("3", NAME, CLINIC, npi=NPIS[0]),
    ],
    "Not linked, as the evidence is short": MAYBE[:2],
    "somebody else matches one of them nearly as well": TIE,
    "different NPIs": TIE[1:],
    "different generations": [row("1", "Tom Ashgrove Jr", CLINIC), row("2", "Tom Ashgrove Sr", CLINIC)],
    "birth dates differ": [row("1", NAME, CLINIC, dob="1950-01-02"), row("2", NAME, CLINIC, dob="1981-11-23")],
    "first names are unlike": STRANGERS,
    "the other an organization": [row("1", NAME), {"record_id": "2", "organization_name": "Ashgrove Clinic"}],
    "their other records speak against it": [
        row("1", "R Ashgrove", CLINIC, dea_number="AA1234563"),
        row("2", NAME, CLINIC, npi=NPIS[0]),
        row("3", "Rita B Ashgrove", npi=NPIS[0]),
        row("4", "R K Ashgrove", dea_number="AA1234563"),
    ],
    "never compared": [
        row("1", "R Ashgrove", CLINIC, sex="F", credential="MD", specialty="Cardiology", middle_name="I"),
        row("2", "R Ashgorve", CLINIC, sex="F", credential="MD", specialty="Cardiology", middle_name="I"),
    ],
}


@pytest.mark.parametrize("why", WHY)
def test_each_outcome_has_its_reason_and_the_evidence_adds_up(masterfile, steward, why):
    masterfile.push("a", *WHY[why])
    one, other = (record["record_id"] for record in WHY[why][:2])
    found, ids = steward.explain(one, other), masterfile.ids()
    assert why in found.why
    assert found.linked == found.why.startswith("Linked") == (ids[f"a/{one}"] == ids[f"a/{other}"])
    odds = 2 ** sum(line.weight for line in found.evidence)
    assert found.probability == pytest.approx(odds / (1 + odds), abs=1e-6)
    assert steward.explain(other, one).why == found.why


def test_decisions_and_settings_are_given_as_reasons(masterfile, steward):
    masterfile.push("a", *STRANGERS, *LINKED)
    steward.merge("ada", "ben")
    steward.split("c1")
    merged, parted = steward.explain("ada", "ben"), steward.explain("c1", "c2")
    assert (merged.why, merged.decisions[0].reason) == ("Linked by decision 1 (same, by maud)", "rang the practice")
    assert "a steward has decided" in parted.why and [one.number for one in parted.decisions] == [2]
    masterfile.set("a", unique=True)
    assert "one record per person" in steward.explain("c2", "c3").why


@pytest.mark.both_back_ends
def test_practitioners_are_explained_by_their_closest_records(masterfile):
    masterfile.push("a", row("1", "R Ashgrove", npi=NPIS[0]), row("2", NAME, npi=NPIS[0]), row("3", NAME))
    found = explanations.explain(masterfile.store, NPIS[0], masterfile.ids()["a/3"])
    assert (found.left, found.right) == ("a/2", "a/3")
    assert ("first name", "same", "Rita", "Rita") in [(e.comparison, e.level, e.left, e.right) for e in found.evidence]
    with pytest.raises(BadInput, match="two different records"):
        explanations.explain(masterfile.store, "a/1", "a/1")
