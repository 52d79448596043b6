import io
import json

import pytest

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.date_order import check_month_first
from app.records.readers.feed import read_feed, read_text_file
from app.records.readers.header import PRACTITIONERS
from app.records.readers.rows import Row
from tests.records.support import rows_of

HEADER = "first_name,last_name,city,zip\n"
ZOE, ODILE = "Zoë,Ulvane,Boston,02110\n", "Odile,Ma,Salem,01970\n"
CSV = HEADER + ZOE + ODILE
RECORDS = [
    {"first_name": "Zoë", "last_name": "Ulvane", "city": "Boston", "zip": "02110"},
    {"first_name": "Odile", "last_name": "Ma", "city": "Salem", "zip": "01970"},
]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def records(*arguments, **options):
    return [row.fault or row.raw for row in rows_of(*arguments, **options)]


SAVED = {
    "tabs": CSV.replace(",", "\t"),
    "semicolons": CSV.replace(",", ";"),
    "bars": CSV.replace(",", "|"),
    "spaces after commas": CSV.replace(",", ", "),
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "title": '"Roster, June\n\nName\nsep=,\n' + CSV,
    "empty rows": HEADER + "\n" + ZOE + ",,,\n" + ODILE,
    "empty last column": CSV.replace("\n", ",\n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "header again": HEADER + ZOE + HEADER + ODILE,
    "two files joined": HEADER + ZOE + "\ufeff" + HEADER.upper() + ODILE,
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how):
    assert records(SAVED[how]) == RECORDS


def test_a_header_cell_may_wrap():
    assert records('"First\nName","Last\nName"\nOdile,Ma\n') == [{"First Name": "Odile", "Last Name": "Ma"}]


def test_a_second_header_with_other_columns_is_refused():
    with pytest.raises(BadInput, match="Line 4 is a second header"):
        records(CSV + "last_name,first_name,city,zip\nLe,Hadrian,Salem,01970\n")


def test_two_columns_of_one_name():
    assert records("name,note,note,\nA Ma,b,c,d\n") == [
        {"name": "A Ma", "note": "b", "note (column 3)": "c", "column 4": "d"}
    ]
    with pytest.raises(BadInput, match="two columns named 'npi'"):
        records("npi,npi\n1,2\n")


def test_one_column_is_not_split_at_commas():
    assert records('name\nMa, Odile\n"Do, Linnea"\nname\n') == [{"name": "Ma, Odile"}, {"name": "Do, Linnea"}]


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,,2",
        "Grand Total:,2,,",
        "(2 rows affected)",
        "Generated on 6/1/2025 by ops,,,",
        "Page 1 of 1",
        ",Count,2,",
    ],
)
def test_a_footer_is_not_a_record(footer):
    assert records(CSV + footer) == [*RECORDS, "The row is a total or a note, not a record"]


@pytest.mark.parametrize("name", ["Total Care Pharmacy", "Page Ulvane", "Count Ulvane", "Run Li"])
def test_a_name_that_starts_like_a_footer_is_a_record(name):
    assert records(f"name,zip\n{name},02110\n") == [{"name": name, "zip": "02110"}]


def test_a_surname_that_is_a_footers_word_is_a_record():
    assert records("last_name,first_name\nSum,Odile\n") == [{"last_name": "Sum", "first_name": "Odile"}]


def test_a_row_of_the_wrong_width_is_faulty_and_keeps_its_cells():
    wide, short, good = rows_of(HEADER + "Zoë,Ulvane,Jr,Boston,02110\nZoë,Ulvane\n" + ODILE)
    assert (wide.position, wide.fault) == (2, "The row has 5 cells, and the header has 4")
    assert wide.raw["column 5"] == "02110"
    assert short.fault == "The row has 2 cells, and the header has 4"
    assert good == Row(4, RECORDS[1])


@pytest.mark.parametrize(("text", "form"), [(CSV[:-13], "delimited"), (JSON_LINES[:-9], "json-lines")])
def test_text_that_is_cut_short_is_refused(text, form):
    with pytest.raises(BadInput, match="cut short"):
        records(text, form)


@pytest.mark.parametrize("rest", [ODILE, '"' + ODILE, ODILE + 'Hadrian",Le,Salem,01970\n'])
def test_a_stray_quote_swallows_no_rows(rest):
    with pytest.raises(BadInput, match="quotation mark in the row at line 2"):
        records(HEADER + '"' + ZOE + rest)


def test_quotes_that_close_on_their_line_do_not_stop_the_file():
    nicknamed, padded, undoubled, last = records(
        HEADER + 'Zoë "Zo",Ulvane,,\n"Zoë" ,Ulvane,,\n"Zoë "Zo" A",Ulvane,,\n' + ODILE
    )
    assert (nicknamed["first_name"], padded["first_name"]) == ('Zoë "Zo"', "Zoë ")
    assert "not doubled" in undoubled
    assert last == RECORDS[1]


def test_a_cell_may_span_lines():
    first, second = rows_of(HEADER + 'Zoë,Ulvane,"Back Bay,\nBoston",02110\n' + ODILE)
    assert (first.raw["city"], first.position, second.position) == ("Back Bay,\nBoston", 3, 4)


def test_cells_that_span_lines_count_toward_the_limit():
    cell = '"' + ("x" * 999 + "\n") * (limits.LINE_LENGTH // 3000) + '"'
    with pytest.raises(TooLarge, match="row at line 3"):
        records(HEADER + ZOE + ",".join([cell] * 4) + "\n")


@pytest.mark.parametrize("form", ["delimited", "json", "json-lines"])
def test_text_without_line_ends_is_refused_before_it_is_all_read(form):
    stream = io.BytesIO(b"x" * 2 * limits.BODY_BYTES)
    with pytest.raises(TooLarge, match="Line 1"):
        read_feed(stream, form)
    assert stream.tell() < 1.1 * limits.BODY_BYTES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "UTF_8"])
def test_a_named_encoding(encoding):
    assert records(CSV, encoding=encoding) == RECORDS


@pytest.mark.parametrize("good_rows", [0, 5, 3000])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_wrong_encoding_names_its_line(good_rows, end):
    with pytest.raises(BadInput, match=rf"Line {good_rows + 2} is not UTF-8 text.*--encoding"):
        records((HEADER + ODILE * good_rows + ZOE).replace("\n", end).encode("cp1252"))


def test_utf_16_is_not_taken_for_utf_8():
    with pytest.raises(BadInput, match="Line 1 is not UTF-8"):
        records((HEADER + ODILE).encode("utf-16-le"))


@pytest.mark.parametrize("encoding", ["klingon", "base64", "utf\0"])
def test_an_unknown_encoding(encoding):
    with pytest.raises(BadInput, match="not a known text encoding"):
        records(CSV.encode(), encoding=encoding)


@pytest.mark.parametrize(("text", "message"), [("\n", "is empty"), ("colour,size\nred,9\n", "No header")])
def test_text_without_a_header(text, message):
    with pytest.raises(BadInput, match=message):
        records(text)


def from_file(text, name="roster.csv"):
    return [row.raw for row in read_text_file(io.BytesIO(text.encode()), name, "utf-8", PRACTITIONERS).rows]


@pytest.mark.parametrize("name", ["roster.csv", "roster.json", "roster.jsonl"])
@pytest.mark.parametrize("text", [JSON_LINES, json.dumps(RECORDS), "\n" + json.dumps(RECORDS, indent=2)])
def test_json_is_known_by_its_text_whatever_the_file_is_called(text, name):
    assert from_file(text, name) == RECORDS


def test_other_guesses():
    assert from_file(json.dumps(RECORDS[0], indent=2)) == RECORDS[:1]
    assert from_file("[name],[zip]\nMa,1\n") == [{"[name]": "Ma", "[zip]": "1"}]


def test_a_stated_form_is_held_to():
    with pytest.raises(BadInput, match="cannot be read"):
        records(JSON_LINES, "json")


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"npi": "1", "npi": "2"}', "gives the key 'npi' twice"),
        ('{"address": {"zip": 1, "zip": 2}}', "gives the key 'zip' twice"),
        ('{"npi": 1,}', "not JSON"),
        ('{"npi": 1e999}', "cannot be held"),
        ("[1]", "not a JSON object"),
        ('{"a":' * 9 + "1" + "}" * 9, "nests deeper"),
        pytest.param('{"a":' + "[" * 5000 + "]" * 5000 + "}", "nests deeper", id="deep"),
        pytest.param("[" * 400_000 + "]" * 400_000, "nests deeper", id="deeper than the stack"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_json_line_leaves_its_neighbours(line, fault):
    bad, *good = rows_of(f"{line}\n{JSON_LINES}", "json-lines")
    assert fault in bad.fault
    assert bad.raw == line
    assert [row.raw for row in good] == RECORDS


def test_a_key_repeated_with_its_value_is_harmless():
    assert records('[{"npi": "1", "npi": "1"}]', "json") == [{"npi": "1"}]


def dated(*dates, column="dob"):
    return [Row(line, {column: date}) for line, date in enumerate(dates, 2)]


def test_dates_that_tell_nothing_get_a_note():
    assert "dob at line 3 is 01/02/1965, which is read as month" in check_month_first(dated("3/3/1965", "01/02/1965"))
    assert check_month_first(dated("01/02/1965", "01/25/1965")) == ""
    assert check_month_first(dated("1965-01-02")) == ""


def test_one_mistyped_date_refuses_nothing():
    assert check_month_first(dated("13/01/1965", "01/25/1965", "01/26/1965")) == ""


@pytest.mark.parametrize(
    "rows",
    [
        dated(*["01/02/1965"] * 2000, "25/01/1965"),
        dated("01/25/2024", column="updated_at") + dated("25.01.1965"),
        dated([{"expires": "25/01/2030"}], column="licenses"),
    ],
    ids=["late", "in one column", "nested"],
)
def test_day_first_dates_are_refused(rows):
    with pytest.raises(BadInput, match="--date-order dmy"):
        check_month_first(rows)
