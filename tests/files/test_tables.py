"""Headers and rows, which sheets and delimited text share."""

import csv
import io

import pytest

from app.errors import BadInput
from app.records.columns import target_of
from app.records.readers.rows import NOT_A_RECORD
from tests.files.support import RECORDS, TABLE, records, tables, xlsx

NPI = "2637783145"


def as_csv(rows):
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


@pytest.fixture(params=[as_csv, lambda rows: xlsx(List=rows)], ids=["csv", "xlsx"])
def save(request):
    return request.param


def test_titles_empty_rows_and_page_breaks(save):
    top = [["Provider names and NPI numbers"], ["Last updated:", "06/02/2026"], [], TABLE[0]]
    (feed,) = tables(save([*top, TABLE[1], [" "], *top, TABLE[2], ["Total", "2"]]))
    assert feed.title == ("Provider names and NPI numbers", "Last updated: 06/02/2026")
    assert (feed.columns, feed.has_header) == (TABLE[0], True)
    assert [(row.position, row.fault or row.raw) for row in feed.rows] == [
        (5, RECORDS[0]),
        (11, RECORDS[1]),
        (12, NOT_A_RECORD),
    ]


@pytest.mark.parametrize("header", [["Quién", "Dónde", "Desde"], ["Barred party", "Home town", "Effective"]])
def test_a_header_of_unknown_names_is_found_by_its_shape(save, header):
    rows = [["Ma, Odile", "Salem", "2020-01-02"], ["First State Provider Group", "Last Chance City", "2021-03-04"]]
    (feed,) = tables(save([["Name"], header, *rows]))
    assert (feed.columns, len(feed.rows)) == (header, 2)


@pytest.mark.parametrize("first", [NPI, "N/A", ""])
def test_a_record_is_not_taken_for_a_missing_header(save, first):
    with pytest.raises(BadInput, match="No header"):
        tables(save([["Odile", "Ma", first], *[["Hadrian", "Le", NPI]] * 3]))


@pytest.mark.parametrize(
    ("upper", "lower", "columns"),
    [
        (
            ["Name", "", "License", ""],
            ["First", "Last", "Number", "State"],
            "first_name last_name license_number license_state",
        ),
        (["NPI", "Name", "", "City"], ["", "First", "Last", ""], "npi first_name last_name city"),
        (
            ["First", "Last", "License", "Birth"],
            ["Name", "Name", "Number", "Date"],
            "first_name last_name license_number birth_date",
        ),
    ],
)
def test_a_header_of_two_rows(save, upper, lower, columns):
    (feed,) = tables(save([upper, lower, ["Ma", "Odile", "A12345", "Salem"], upper, lower]))
    assert [target_of(column).field for column in feed.columns] == columns.split()
    assert len(feed.rows) == 1


@pytest.mark.parametrize("second", [["NPI", "Organization Name", "City", "State"], ["zip", "last_name", "first_name"]])
def test_a_second_table_is_not_read_under_the_first_header(save, second):
    with pytest.raises(BadInput, match="Line 5 is a second header"):
        tables(save([*TABLE, [], second, [NPI, "Harbour Clinic", "Salem", "MA"]]))


def test_two_columns_of_one_name_lose_no_cell(save):
    notes = []
    found = records(
        save([["Name", "State", "Source", "State", "Source"], ["Odile Ma", "MA", "a", "NH", "b"]]), notes=notes
    )
    assert found == [
        {"Name": "Odile Ma", "State": "MA", "Source": "a", "State (column 4)": "NH", "Source (column 5)": "b"}
    ]
    assert len(notes) == 1
    assert "Two columns are named 'State'" in notes[0]


def test_rows_that_are_no_data(save):
    rows = [["#", "Name", "NPI"], ["", "M"], ["1", "Odile Ma"], ["2"], ["* Those who were reinstated are not listed"]]
    assert records(save(rows)) == [NOT_A_RECORD, {"#": "1", "Name": "Odile Ma"}, NOT_A_RECORD]


def test_an_npi_alone_is_no_counter(save):
    assert records(save([["NPI", "Name"], [NPI]])) == [{"NPI": NPI}]


def test_other_names_in_rows_of_their_own(save):
    rows = [
        ["Name", "NPI"],
        ["Ma, Odile", NPI],
        ["a.k.a. Odile Le"],
        ["AKA: Le, Odile"],
        ["Aka Ulvane"],
        ["d/b/a Harbour"],
    ]
    (feed,) = tables(save(rows))
    assert feed.columns == ["Name", "NPI", "a.k.a."]
    assert [(row.position, row.raw["a.k.a."]) for row in feed.rows] == [(2, "Odile Le; Le, Odile"), (5, "Harbour")]


def test_a_record_of_words_that_headers_use_is_a_record(save):
    rows = [["Name", "Role", "Kind"], ["Odile Ma", "Physician", "Provider"], ["Hadrian Le", "Physician", "Provider"]]
    assert len(records(save(rows))) == 2


def test_records_above_the_header_are_not_taken_for_a_title(save):
    with pytest.raises(BadInput, match="records above the header at line 2"):
        tables(save([["Odile", "Ma", NPI], *TABLE]))
