"""Files as publishers and people give them."""

import csv
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.activity.cells import read_count, read_number
from app.activity.reading import Repeats
from app.errors import BadInput
from app.records.standardize.text import Invalid
from tests.activity.support import CLAIM, sums
from tests.support import NPIS

PART_D = f"""\
Prscrbr_NPI,Prscrbr_Last_Org_Name,Prscrbr_First_Name,Prscrbr_State_Abrvtn,Prscrbr_Type,Brnd_Name,Gnrc_Name,Tot_Clms,\
Tot_Drug_Cst,Tot_Benes,GE65_Tot_Clms,GE65_Tot_Drug_Cst
{NPIS[0]},Quillfeather,Ada,MA,Cardiology,Eliquis,Apixaban,30,1500.25,,*,
{NPIS[1]},Harrowgate,Ben,ZZ,Family Practice,Eliquis,Apixaban,12,400.5,11,12,400.5
"""


def test_part_d_loaded_twice_totals_what_the_file_does(cli, public_data):
    path = public_data / "formats" / "part-d-2013.tab"
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    expected = sum(int(row["TOTAL_CLAIM_COUNT"]) for row in rows), sum(Decimal(row["TOTAL_DRUG_COST"]) for row in rows)
    assert [cli.json("activity", "load", path, "--source", "cms")["new"] for _ in range(2)] == [len(rows), 0]
    for by in ("drug", "practitioner", "specialty", "state"):
        found = json.loads(cli.run("activity", "report", "--by", by, "--json").stdout, parse_float=Decimal)
        assert (sum(row["claims"] for row in found), sum(row["cost"] for row in found)) == expected
        assert all(row["name"] for row in found)


def test_part_d_counts_for_its_year_and_a_new_edition_corrects_it(books):
    books.load(PART_D, "MUP_DPR_RY24_P04_V10_DY22_NPIBN.csv")
    books.load(PART_D, "renamed.csv")
    books.load(PART_D.replace("400.5", "410.5"), "revised.csv", as_of="2022-12-31")
    books.load(PART_D.replace(",30,", ",31,"), "PartD_Prescriber_PUF_NPI_Drug_16.txt")
    assert books.by("month") == {"2016": sums(43, "1900.75"), "2022": sums(42, "1910.75")}
    books.load(PART_D.replace("400.5", "420.5"), "part-d-2022.csv")
    in_2022 = {"start": "2022-01-01", "end": "2022-12-31"}
    assert books.by("state", **in_2022) == {"MA": sums(30, "1500.25"), "No state": sums(12, "420.5")}
    assert books.total(start="2022-06-01") == (0, 0)


def test_a_file_that_is_read_another_way_is_not_counted_twice(books):
    books.load(PART_D + f"{NPIS[2]},Lee,Cy,MA,Urology,Flomax,,many,1,,,\n")
    assert [*books.by("month")] == ["No month"]
    for year in ("2019", "2021"):
        books.load(PART_D + f"{NPIS[2]},Lee,Cy,MA,Urology,Flomax,,many,1,,,\n", as_of=f"{year}-12-31")
        assert books.by("month") == {year: sums(42, "1900.75")}
    (letter,) = books.letters()
    books.replay(letter, Tot_Clms="3")
    assert books.by("month") == {"2021": sums(45, "1901.75")}
    assert books.masterfile.problems() == []


def test_open_payments_load_as_they_come(books):
    header = (
        "Change_Type,Teaching_Hospital_Name,Covered_Recipient_NPI,Covered_Recipient_First_Name,"
        "Covered_Recipient_Last_Name,Recipient_State,Covered_Recipient_Specialty_1,"
        "Applicable_Manufacturer_or_Applicable_GPO_Making_Payment_Name,Total_Amount_of_Payment_USDollars,"
        "Date_of_Payment,Record_ID,Payment_Publication_Date\n"
    )
    paid = f"{NPIS[0]},ADA,QUILLFEATHER,MA,Allopathic & Osteopathic Physicians|Dermatology,Norquist"
    books.load(f"{header}CHANGED,,{paid},21.50,03/04/2023,7,01/30/2025\n")
    books.load(
        f"{header}NEW,,{paid},12.50,03/14/2023,7,06/28/2024\nNEW,Mercy Hospital,,,,OH,,Norquist,5,03/04/2023,8,\n"
    )
    assert books.by("practitioner", kind="payment") == {"ADA QUILLFEATHER": sums(1, "21.5"), "Mercy Hospital": (1, 5)}
    assert books.by("specialty", state="ma") == {"Dermatology": sums(1, "21.5")}


@pytest.mark.parametrize(
    "text",
    [
        'Claims for March\n\nFill Date,NPI,Drug,Cost ($)\n03/02/2024,{0},A,"$1,234.50"\n3/13/24,{0},B,(12.00)\n',
        "fill date;npi;drug;cost\n02/03/2024;{0};A;1.234,50\n13/03/2024;{0};B;-12\n",
        'date\tprescriber_npi\tdrug\tamount\n"Mar 2, 2024"\t{0}.0\tA\t1234.4999999999998\n20240313\t{0}\tB\t12.00-\n',
        '{{"date":"2024-03-02","npi":{0},"drug":"A","cost":1234.5}}\n{{"date":45364,"npi":{0},"drug":"B","cost":-12}}\n',
    ],
)
def test_claims_as_people_save_them(books, text):
    assert books.load(text.format(NPIS[0])).done == 2
    assert books.by("day", practitioner=NPIS[0]) == {"2024-03-02": sums(1, "1234.5"), "2024-03-13": (1, -12)}


def test_a_row_of_totals_is_not_counted(books):
    assert books.load("npi,drug,cost\n,Zinc,1\n,ZINC.,\uff12\n,,3\nTotal,,3\n").dead_lettered == 2
    assert [*books.by().values()] == [(2, 3)]


def test_what_is_no_activity_is_refused(books):
    for text in ("colour,size\nred,2\n", '{"colour": "red"}'):
        with pytest.raises(BadInput, match="two columns of activity"):
            books.load(text)
    books.load("colour,size\nred,2\n", columns=("colour=drug", "size=cost"))
    assert books.by() == {"red": (1, 2)}


@given(st.integers(-(10**12), 10**12), st.sampled_from(["{:.2f}", "${:,.2f}", "{:,.2f} USD"]), st.booleans())
def test_an_amount_is_read_exactly_in_either_notation(cents, form, is_european):
    amount = Decimal(cents).scaleb(-2)
    text = form.format(amount) if cents % 2 or cents >= 0 else f"({form.format(-amount)})"
    assert read_number(text.translate(str.maketrans(",.", ".,")) if is_european else text) == amount


@pytest.mark.parametrize("text", ["abc", "1.2.3", "12,34,56.0", "NaN", "1e30", "0.00001", "--5", "€5", "5%"])
def test_a_doubtful_amount_is_refused(text):
    with pytest.raises(Invalid):
        read_number(text)


def test_only_the_file_decides_an_ambiguous_number():
    assert [read_number("1.234", mark) for mark in ".,"] == [Decimal("1.234"), 1234]
    assert [*map(read_count, ("1,234", "1.234", "12.0", "*"))] == [1234, 1234, 12, 0]


@given(st.lists(st.lists(st.integers(-3, 3), max_size=8), max_size=8))
def test_repeats_are_counted_across_lots(lots):
    repeats, keys = Repeats(), [key for lot in lots for key in lot]
    assert [count for lot in lots for count in repeats.count(lot)] == [
        keys[:at].count(key) for at, key in enumerate(keys)
    ]


def test_nothing_of_a_patient_is_kept_anywhere(books, cli, tmp_path):
    private = ["Zebedee", "Wrackham", "MRN55512", "1961-07-19", "RX77123", "Elmhurst"]
    row = f"Zebedee,Wrackham,MRN55512,1961-07-19,RX77123,9 Elmhurst Road,{NPIS[0]},2024-03-05,Apixaban"
    header = "first_name,last_name,patient_id,dob,rx_number,address,npi,date,drug,cost"
    (path := tmp_path / "claims.csv").write_text(f"Patient Zebedee\n{header}\n{row},5\n{row},five\n,,,,,,,,{row},5\n")
    books.send(
        CLAIM | {"patient": {"name": "Zebedee"}, "claim_id": "RX77123", "note": "Wrackham"}, "Zebedee", source="b"
    )
    waiting = b"".join(books.backend.log.peek("activity", 10).bodies)
    said = cli.run("activity", "load", path, "--source", "plan")
    assert "2 dead-lettered" in said.stdout and "may be the patient's: first_name, last_name" in said.stderr
    books.replay(books.letters()[-2], cost="x", patient_name="Zebedee")
    stored = [one.read_bytes() for one in (tmp_path / "data").rglob("*") if one.is_file()]
    assert books.total() == (2, 15) and waiting
    for kept in (*stored, waiting, said.stderr.encode()):
        assert [text for text in private if text.encode() in kept] == []


def test_bare_names_are_the_practitioners_only_where_nothing_else_could_be_meant(books):
    books.load("first_name,last_name,drug,cost\nAda,Quillfeather,A,1\n")
    books.load("first_name,last_name,member_id,drug,cost\nZebedee,Wrackham,7,A,2\n")
    books.load(f"first_name,last_name,npi,drug,cost\nZebedee,Wrackham,{NPIS[0]},A,4\n")
    assert books.by("practitioner") == {"Ada Quillfeather": (1, 1), "No name": (1, 2), NPIS[0]: (1, 4)}
