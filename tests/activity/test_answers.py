"""Reports, leads, spend and what-if."""

import csv
from datetime import date, timedelta
from decimal import Decimal

import pytest

from app.activity import leads, spend
from app.activity.queries import Ranged, Slice
from app.activity.what_if import Scenario, project
from app.errors import BadInput, NotFound
from tests.activity.support import CLAIM
from tests.eligibility.support import ADA, BOARD, NAME, World, day
from tests.support import NPIS


def test_an_empty_masterfile_has_empty_answers(books):
    assert [books.by(by, state="MA", drug="x") for by in ("drug", "practitioner", "state", "month")] == [{}] * 4
    assert (leads.leads(books.backend, Ranged()).results, spend.spend(books.backend, Slice(), None)) == ([], [])
    with pytest.raises(NotFound):
        project(books.backend, Scenario())


def test_a_renamed_drug_keeps_its_history_under_its_latest_name(books):
    for number, (when, ndc, name) in enumerate(
        [("05", "0002-1433-80", "New"), ("01", "2143380", "Old"), ("09", "00002143380", "")]
    ):
        books.push(CLAIM | {"claim_id": number, "date": f"2024-{when}-01", "ndc": ndc, "drug": name})
    assert books.by(drug="new") == books.by(drug="00002-1433-80") == {"New": (3, 30)}


def test_deciles_divide_a_drugs_claims(books):
    counts = (50, 25, 10, 10, 5)
    books.push(*({"npi": npi, "drug": "A", "claims": count} for npi, count in zip(NPIS, counts, strict=False)))
    books.push({"npi": NPIS[4], "drug": "B", "claims": 900})
    assert [one.decile for one in books.report("practitioner", drug="A", order="claims").results] == [10, 5, 3, 3, 1]


def test_outcome_rates_are_of_the_rows_that_give_them(books):
    books.push(CLAIM | {"doses_due": 30, "doses_taken": 24}, CLAIM | {"claim_id": "2", "doses_due": 30})
    statuses = ("No-show", "attended", "completed", "kept", "cancelled", "booked")
    books.push(*({"appointment_id": at, "npi": NPIS[0], "status": one} for at, one in enumerate(statuses)))
    (found,) = books.report("practitioner").results
    assert (found.claims, found.doses_taken_rate, found.appointments, found.missed_rate) == (8, 0.8, 4, 0.25)


def found_in(books):
    page = leads.leads(books.backend, Ranged())
    return [(one.status, one.code, one.first_day, one.last_day, one.claims) for one in page.results + page.doubts]


def prescribe(books, *days, **more):
    books.push(*({"written_date": day(one), "fill_date": day(-1), "npi": NPIS[0], "cost": 1} | more for one in days))


@pytest.mark.both_back_ends
def test_leads_are_of_the_days_on_which_eligibility_says_no(books, masterfile):
    world = World(masterfile)
    world.standing(listed=ADA | {"exclusion_date": day(-50), "reinstatement_date": day(-30)}, on=-100)
    world.load("deaths", ADA | {"death_date": day(-5)})
    prescribe(books, *(days := (-51, -50, -31, -30, -6, -5)))
    assert found_in(books) == [
        ("barred", "excluded", day(-50), day(-31), 2),
        ("barred", "deceased", day(-5), day(-5), 1),
    ]
    assert [one for one in days if world.ask(one, schedule="none").status == "ineligible"] == [-50, -31, -5]


def test_a_licence_that_lapsed_and_was_renewed_gives_a_lead_for_the_gap(books, masterfile):
    world = World(masterfile)
    world.load("board", BOARD | {"license_expires": day(-60)}, on=-100)
    world.load("board", BOARD, on=-40)
    prescribe(books, -61, -59, -41, -39)
    prescribe(books, -50, state="CO")
    assert found_in(books) == [("barred", "license_expired", day(-59), day(-41), 2)]


def test_a_namesake_and_part_of_a_year_are_only_doubts(books, masterfile):
    world = World(masterfile)
    world.load("board", BOARD)
    world.load("list-a", NAME | {"exclusion_date": "2001-01-01"})
    prescribe(books, -3)
    assert found_in(books) == [("unknown", "possible_exclusion", day(-3), day(-3), 1)]
    world.load("list-b", {"npi": NPIS[1], "last_name": "Lee", "exclusion_date": "2020-06-01"})
    books.push({"npi": NPIS[1], "drug": "A", "claims": 99})
    for year in (2019, 2020, 2021):
        books.push({"npi": NPIS[1], "drug": "A", "claims": year, "year": year})
    assert sorted(one for one in found_in(books) if one[1] == "excluded") == [
        ("barred", "excluded", "2021-01-01", "2021-12-31", 2021),
        ("unknown", "excluded", "2020-01-01", "2020-12-31", 2020),
    ]
    assert leads.leads(books.backend, Ranged()).unjudged_claims == 99


def test_small_payments_are_reportable_once_one_payers_pass_the_years_limit(books, masterfile):
    masterfile.push("a", ADA | {"dea_number": "BQ1234563"})
    paid = [("2023", "A", "9.00")] * 12 + [("2023", "B", "9.99"), ("2023", "B", "10")] + [("2024", "A", "9.00")] * 12
    names = [{"npi": NPIS[0]}, {"dea": "BQ1234563"}] * 13
    rows = [
        {"date": f"{y}-05-01", "payer": by, "amount": sum} | name
        for (y, by, sum), name in zip(paid, names, strict=True)
    ]
    books.push(*rows, {"date": "2024-05-01", "physician_name": "=Evil Corp LLC", "amount": "-1"}, kind="payment")
    books.backend.settings.spend_limits = {2024: (Decimal("13.07"), Decimal("130.66"))}
    found = [*csv.reader(b"".join(spend.as_csv(spend.spend(books.backend, Slice(), None))).decode().splitlines())]
    assert [[row[0], *row[4:]] for row in found[1:]] == [
        ["2024", "true", "12", "108.00", "0", "0.00", "13.07", "130.66"],
        ["2024", "false", "1", "-1.00", "0", "0.00", "13.07", "130.66"],
        ["2023", "true", "14", "127.99", "13", "118.00", "10.00", "100.00"],
    ]
    assert not found[2][3].startswith("=")


def test_what_if_changes_the_slice_for_the_days_to_come(books):
    days = [date(2024, 1, 1) + timedelta(count) for count in range(101)]
    fills = [("A", "Rich", 30), ("A", "Poor", 10), ("B", "Rich", 60)]
    weekdays = [str(one) for one in days if one.weekday() < 5]
    books.push(
        *({"date": one, "drug": drug, "payer": payer, "net": net} for one in weekdays for drug, payer, net in fills)
    )

    def change(**asked):
        return project(books.backend, Scenario(**asked)).total.difference

    found = project(books.backend, Scenario(drug="A"))
    # April has 8 weekdays up to the 10th, and 14 after.
    assert (found.month, found.through, found.days_left) == ("2024-04", "2024-04-10", 20)
    assert (found.total.so_far, found.total.baseline, found.slice.baseline, found.mean_error) == (800, 2200, 880, 0)
    assert [one.actual for one in found.past_months] == [2100, 2100, 2300]
    assert [change(drug="A", volume=10), change(rate=-50, whole_month=True)] == [56, -1100]
    assert change(drug="A", mix={"rich": 100}, volume=100) == 14 * (2 * 60 - 40)
    with pytest.raises(BadInput, match="add up to 100"):
        change(mix={"Rich": 50, "Poor": 20})
    books.push({"date": "2024-03-29", "drug": "A", "net": 2100})
    march = project(books.backend, Scenario()).past_months[0]
    assert (march.projected, march.actual, march.error) == (2100, 4200, -0.5)
    assert project(books.backend, Scenario(through="2024-03-10")).total.baseline == 2100
