import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import BadInput, Conflict
from app.services import files, records
from app.services.loading import Options
from app.services.mappings import find_mapping
from tests.feeds.support import as_csv, as_file, correct, load, roster
from tests.support import NPIS


@pytest.mark.both_back_ends
def test_a_correction_is_a_new_version_under_which_stored_records_are_read_again(masterfile):
    load(masterfile, [row | {"Zork": "" if at else "Harbour"} for at, row in enumerate(roster(3, ids=False))])
    before = masterfile.ids()
    correct(masterfile, {"Zork": "affiliation", "phone": "fax", "NPI": ""})
    assert masterfile.ids() == before
    assert all(one.faxes and not one.phones and not one.npi for one in masterfile.everyone())
    assert [one.affiliations for one in masterfile.everyone() if one.affiliations] == [("Harbour",)]
    first, second = (find_mapping(masterfile.store, "a", version) for version in (1, None))
    assert (second.version, second.origin) == (2, "corrected by maud")
    assert [next(one.field for one in found.columns if one.name == "Phone") for found in (first, second)] == [
        "phone",
        "fax",
    ]
    assert masterfile.problems() == []


def test_no_correction_changes_a_records_id(masterfile):
    rows = roster(3, ids=False)
    load(masterfile, rows)
    correct(masterfile, {"First Name": "middle_name", "NPI": ""})
    assert load(masterfile, rows).unchanged == 3
    for change in ({"columns": {"Phone": "record_id"}}, {"key": ["Phone"]}):
        with pytest.raises(Conflict, match="new source"):
            correct(masterfile, **change)


@pytest.mark.parametrize(("columns", "cause"), [({"Phone": "telefon"}, "not a field"), ({"Fone": "fax"}, "no column")])
def test_a_slip_in_a_correction_is_refused(masterfile, columns, cause):
    load(masterfile, roster(1))
    with pytest.raises(BadInput, match=cause):
        correct(masterfile, columns)


def test_a_mapping_and_key_may_be_given_before_the_first_load(masterfile):
    rows = [{"Ref": "7", "Wer": "Ada Quillfeather", "Phone": "617-555-0101"}]
    correct(masterfile, {"Wer": "full_name"}, key=["Ref"])
    load(masterfile, rows)
    assert load(masterfile, [rows[0] | {"Wer": "Ada Tellwright"}]).changed == 1
    assert masterfile.only().last_name == "Tellwright"


@pytest.mark.both_back_ends
def test_without_an_id_an_edited_row_replaces_its_record_however_the_file_is_saved(masterfile):
    rows = roster(4, ids=False)
    load(masterfile, rows)
    saved = [row | {"NPI": row["NPI"] + ".0", "DOB": "{1}/{2}/{0}".format(*row["DOB"].split("-"))} for row in rows]
    saved[0] |= {"Phone": "617-555-0199", "City": "Salem", "Last Name": rows[0]["Last Name"].upper()}
    status = load(masterfile, saved[::-1])
    assert (status.new, status.changed, len(masterfile.ids())) == (0, 4, 4)
    preview = files.dry_run(masterfile.backend, [as_file(rows)], Options("a")).tables[0]
    assert {"NPI", "Last Name"} <= set(preview.key_columns)
    assert f"a/{preview.rows[0].record_id}" in masterfile.ids()


def test_differing_rows_that_share_a_key_are_all_kept_in_any_order(masterfile):
    rows = roster(60, ids=False)
    rows += [rows[0] | {"Phone": f"617-555-010{number}"} for number in range(3)] + rows[:2]
    assert load(masterfile, rows).new == 63
    random.Random(1).shuffle(rows)
    assert load(masterfile, rows).unchanged == 65
    assert masterfile.settle(records.push(masterfile.backend, "a", as_csv(rows).encode(), "delimited")).unchanged == 65


def test_rows_pushed_one_by_one_do_not_overwrite_a_namesake_or_a_colleague(masterfile):
    masterfile.push("a", {"record_id": "1", "first_name": "Odile", "last_name": "Ma"})
    for row in (
        {"last_name": "Ashgrove", "npi": NPIS[0]},
        {"first_name": "Rita", "last_name": "Ashgrove", "npi": NPIS[0]},
        {"first_name": "Omar", "last_name": "Ashgrove", "npi": NPIS[0]},
        {"first_name": "John", "last_name": "Smith", "phone": "617-555-0101"},
        {"first_name": "John", "last_name": "Smith", "phone": "303-555-0102"},
        {"first_name": "John", "last_name": "Smith", "city": "Boston"},
        {"first_name": "John", "last_name": "Smith", "city": "Denver"},
    ):
        assert masterfile.push("a", row).new == 1


def test_two_exclusions_of_one_person_and_a_reinstatement_are_three_records(masterfile):
    person = {"last_name": "Ashgrove", "first_name": "Rita", "npi": NPIS[0], "reinstatement_date": ""}
    for dates in ({"exclusion_date": "2015-01-20"}, {"exclusion_date": "2021-06-18"}):
        assert load(masterfile, [person | dates]).new == 1
    assert load(masterfile, [person | {"exclusion_date": "2015-01-20", "reinstatement_date": "2019-03-01"}]).new == 1


@pytest.mark.both_back_ends
def test_racing_first_pushes_lose_no_column(masterfile):
    def push(number):
        body = f'{{"record_id": "{number}", "last_name": "Ashgrove", "extra {"abcdef"[number]}": "x"}}'
        return records.push(masterfile.backend, "a", body.encode(), "json")

    with ThreadPoolExecutor(6) as pool:
        for batch in list(pool.map(push, range(6))):
            masterfile.settle(batch)
    assert len(find_mapping(masterfile.store, "a").columns) == 8


def test_only_the_rows_of_an_evident_exclusion_list_are_excluded_without_a_date(masterfile):
    rows = [{"Provider Name": row["Last Name"] + ", Ada", "Exclusion Date": "2019-03-01"} for row in roster(5)]
    load(masterfile, [*rows, {"Provider Name": "Ashgrove, Rita", "Exclusion Date": ""}])
    assert all(one.exclusions for one in masterfile.everyone())
    with pytest.raises(BadInput, match="do not look like any"):
        load(masterfile, roster(5))
    masterfile.push("b", {"last_name": "Tellwright", "exclusion_date": "2019-03-01"})
    masterfile.push("b", {"last_name": "Harrowgate"})
    assert [one.last_name for one in masterfile.everyone() if not one.exclusions] == ["Harrowgate"]
