import io
import zipfile
from datetime import date, datetime

import pytest

from app.errors import BadInput, TooLarge
from tests.files.support import RECORDS, TABLE, records, tables, xls, xlsx, zipped

CODES = [["Code", "Description"], ["LB", "Licensing board"], ["ME", "Medicare"]]


@pytest.mark.parametrize("save", [xlsx, xls])
def test_cells_are_text_as_a_person_saw_them(save):
    cells = [2637783145, 0.1 + 0.2, date(1965, 1, 2), datetime(2024, 3, 4, 5, 6), True, "007", " ", 1.2e20]  # noqa: DTZ001
    (row,) = records(save(List=[["npi", *"abcdefg"], cells]), "named.csv")
    assert list(row.values()) == ["2637783145", "0.3", "1965-01-02", "2024-03-04T05:06:00", "TRUE", "007", "1.2E+20"]


@pytest.mark.parametrize("save", [xlsx, xls])
def test_positions_are_the_sheets_own(save):
    (feed,) = tables(save(List=[[], [], *([None, None, *row] for row in TABLE)]))
    assert [(row.position, row.raw) for row in feed.rows] == [(4, RECORDS[0]), (5, RECORDS[1])]


def test_every_sheet_is_read_or_noted():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    fields = [["NPI", "The number"], ["Last name", "As licensed"], ["City", "Of the practice"], ["Zip", "Its code"]]
    notes = []
    content = xlsx(
        hide,
        About=[["Excluded provider"], ["Write to us if you think that an entry is wrong"]],
        A=TABLE,
        Codes=CODES,
        Blank=[],
        Fields=fields,
        Old=TABLE,
        New=TABLE[:1],
        B=TABLE,
    )
    assert [feed.name for feed in tables(content, notes=notes)] == ["A", "B"]
    assert [note.partition(" is left out: ")[0] for note in notes] == ["About", "Codes", "Fields", "Old", "New"]


def test_a_sheet_of_practitioners_without_a_header_stops_the_file():
    with pytest.raises(BadInput, match=r"^More: No header"):
        tables(xlsx(List=TABLE, More=[["Odile", "Ma", 2637783145]]))


def test_a_workbook_with_no_table():
    with pytest.raises(BadInput, match="holds no table to read; Codes is left out"):
        tables(xlsx(Codes=CODES))


def test_a_cell_merged_over_rows_is_in_each():
    rows = [["Name", "License"], ["Odile Ma", "A1234"], [None, "B5678"], [None, "C9012"]]
    found = records(xlsx(lambda book: book["List"].merge_cells("A2:A3"), List=rows))
    assert [row.get("Name") for row in found] == ["Odile Ma", "Odile Ma", None]


def test_a_formulas_error_is_kept():
    assert records(xlsx(List=[["Name", "NPI"], ["Odile Ma", "#REF!"]])) == [{"Name": "Odile Ma", "NPI": "#REF!"}]


@pytest.mark.parametrize("corner", ["XFD1048576", "T1048576"])
def test_a_small_workbook_that_spans_too_many_cells(corner):
    def stretch(book):
        book["List"][corner] = "x"

    with pytest.raises(TooLarge, match="20,000,000 cells"):
        tables(xlsx(stretch, List=TABLE))


def test_a_range_that_is_only_claimed_costs_nothing():
    with zipfile.ZipFile(io.BytesIO(xlsx(List=TABLE))) as book:
        parts = {name: book.read(name).replace(b'"A1:C3"', b'"A1:XFD1048576"') for name in book.namelist()}
    assert records(zipped(parts)) == RECORDS


@pytest.mark.parametrize("save", [xlsx, xls])
def test_a_workbook_that_is_cut_short(save):
    with pytest.raises(BadInput, match="cut short"):
        tables(save(List=TABLE * 100)[:3000])


def test_an_encrypted_workbook():
    content = xls(List=TABLE)
    # The record after the first becomes FILEPASS, with RC4.
    interface = b"\xe1\x00\x02\x00\xb0\x04"
    with pytest.raises(BadInput, match="encrypted"):
        tables(content.replace(interface, b"\x2f\x00\x02\x00\x01\x00"))
