"""What neighbours and values add to the names of columns."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from app.records.columns import FIELDS, plain_name, read_spec, target_of
from app.records.recognition.table import recognise
from tests.records.support import recognised, tables_of
from tests.support import NPIS

NAMES = ["Ann Ash", "Thomas Oak", "Mary Elm", "William Fir", "Susan Yew", "Robert Box"]
DATES = [f"3/{day}/2020" for day in range(1, 7)]
PHONES = [f"617-555-014{digit}" for digit in range(6)]
FEW = [DATES[0], *[""] * 5]
SOME_NPIS = list(NPIS[:6])


def table(columns, title=(), exclusions=False, known=None):
    columns = {"Name": NAMES} | columns
    lines = zip(*columns.values(), strict=False)
    rows = [{name: cell for name, cell in zip(columns, line, strict=True) if cell} for line in lines]
    return recognise(list(columns), rows, title, exclusions, known or {})


@pytest.mark.parametrize("field", sorted(FIELDS))
def test_a_fields_own_name_means_it(field):
    assert target_of(field)[:2] == (field, 0)


@pytest.mark.parametrize(
    ("columns", "title", "expected"),
    [
        ({"Date of Exclusion": DATES}, "", True),
        ({"Date": DATES}, "Sanctioned providers", True),
        ({"Date": DATES, "Status": ["Excluded", "Suspended"] * 3}, "", True),
        ({"Termination Date": DATES}, "Terminations", True),
        ({"Effective Date": DATES, "Reason for Exclusion": ["Fraud"] * 6}, "", True),
        ({"Effective Date": DATES, "Reason for Exclusion": ["Fraud", *["Not excluded"] * 5]}, "", False),
        ({"Date of Exclusion": FEW}, "", False),
        ({"Date of Exclusion": FEW}, "Exclusions", False),
        ({"Date of Exclusion": DATES[:1]}, "", False),
        ({"Date": DATES}, "Roster for exclusion screening", False),
        ({"Exclusion Check Date": DATES, "Exclusion Status": ["Not excluded"] * 6}, "", False),
        ({"Excluded Provider": ["N"] * 6}, "", False),
        ({"Sanctions": ["No sanctions"] * 6}, "", False),
        ({"Termination Date": FEW}, "", False),
        ({"Termination Date": ["12/31/9999"] * 6}, "", False),
        ({"Effective Date": DATES, "Termination Date": DATES}, "", False),
        ({"Termination Date": DATES, "Department": ["ICU"] * 6}, "Terminations", False),
        ({"License": ["A12"] * 6, "Status": ["Revoked", "Suspended"] * 3}, "", False),
    ],
)
def test_a_list_of_exclusions_is_told_from_a_roster(columns, title, expected):
    assert table(columns, [title]).exclusions == expected


@pytest.mark.parametrize(
    ("columns", "doubted"),
    [
        ({"Telephone": SOME_NPIS}, "Telephone"),
        ({"DOB": PHONES}, "DOB"),
        ({"Code A": SOME_NPIS, "Code B": SOME_NPIS[::-1]}, "Code A"),
        ({"NPI": SOME_NPIS, "Code": SOME_NPIS[::-1]}, "Code"),
        ({"Line": PHONES}, "Line"),
        ({"Sanction Date": FEW}, "Sanction Date"),
        ({"Expires": DATES, "License": ["A12"] * 6, "DEA": ["AB1234563"] * 6}, "Expires"),
        ({"State": ["MA"] * 6, "Practice State": ["NY"] * 6}, "Practice State"),
        ({"License Status": ["Active"] * 6, "Reinstatement Date": FEW}, "Reinstatement Date"),
    ],
)
def test_an_ambiguous_column_stays_raw_with_a_doubt(columns, doubted):
    found = table(columns)
    assert (found.specs[doubted], doubted in found.doubts) == ("", True)


@pytest.mark.parametrize("name", ["Group NPI", "Affiliated NPI", "Owner ID", "Supervising Provider NPI"])
def test_someone_elses_npi_is_not_taken(name):
    found = table({name: SOME_NPIS})
    assert (found.specs[name], found.doubts) == ("", {})


@pytest.mark.parametrize("name", ["#", "Row", "Provider ID", "Enrollment Number", "Provider Record ID", "Person"])
def test_no_id_or_key_is_guessed(name):
    assert table({name: list("123456")}).specs[name] == ""


def test_a_lists_row_counter_is_no_id():
    assert table({"ID": list("123456")}, exclusions=True).specs["ID"] == ""
    assert table({"ID": list("123456")}).specs["ID"] == "record_id"


def test_one_bad_row_overrules_no_name():
    found = table({"NPI Number": ["12"], "DOB": ["soon"]})
    assert (found.specs, found.doubts) == ({"Name": "full_name", "NPI Number": "npi", "DOB": "birth_date"}, {})


def test_the_public_files_leave_no_doubt(public_data):
    for name, column, spec in [
        ("nppes-2025-resaved.csv", "Replacement NPI", ""),
        ("doctors-and-clinicians.csv", "hosp_afl_lbn_2", "affiliation@1"),
        ("part-d-2013.tab", "NPPES_PROVIDER_LAST_ORG_NAME", "last_or_organization_name"),
        ("board-arkansas.csv", "license_id", "license_number"),
    ]:
        [(feed, rows)] = tables_of(public_data / "formats" / name)
        found, profiles = recognised(feed.columns, [row.raw for row in rows[:1000]])
        assert (found.specs[column], found.doubts, found.exclusions) == (spec, {}, False)
        assert all(profile.kind or profile.npi_deactivated for profile in profiles)


WORDS = "provider last first name npi date exclusion end state license status city address 2 # / (column 3) type"
names = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=3).map(" ".join) | st.text(max_size=8)
cells = st.text(max_size=12) | st.sampled_from([*NAMES, *DATES, *SOME_NPIS, "Excluded"]) | st.integers() | st.none()


@seed(1)
@settings(max_examples=150, deadline=None)
@given(st.lists(names, min_size=1, max_size=8, unique_by=plain_name), st.booleans(), st.data())
def test_any_table_gets_specs_that_a_user_could_type_and_that_stay(columns, exclusions, data):
    rows = data.draw(st.lists(st.dictionaries(st.sampled_from(columns), cells), max_size=7))
    found = recognise(columns, rows, (), exclusions, {})
    assert list(found.specs) == columns
    assert found.exclusions >= exclusions
    for column, spec in found.specs.items():
        if (target := read_spec(spec)) and target.field in ("record_id", "person_key"):
            assert target_of(column).field == target.field
    known = {plain_name(column): spec for column, spec in found.specs.items()}
    again = recognise(columns, rows[::-1], (), not exclusions, known)
    assert (again.specs, again.doubts) == (found.specs, {})


def test_an_owner_is_not_taken_for_the_one_who_is_excluded():
    rows = [{"Excluded Entity": name, "Ownership": owner} for name, owner in zip(NAMES, NAMES[::-1], strict=True)]
    specs = recognise(list(rows[0]), rows, [], True, {}).specs
    assert specs == {"Excluded Entity": "person_or_organization", "Ownership": ""}
