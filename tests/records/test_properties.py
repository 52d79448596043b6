import csv
import io
import json
from contextlib import suppress

import msgspec
import pytest
import usaddress
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from app.errors import BadInput
from app.records.columns import _TARGETS, Dialect
from app.records.identity import identify
from app.records.model import Profile
from app.records.readers.feed import read_text_file
from app.records.readers.header import PRACTITIONERS
from app.records.standardize import full_names, street_lines
from app.records.standardize.contacts import parse_phone, read_phone
from app.records.standardize.identifiers import is_filler, is_filler_npi, read_dea, read_npi, with_check_digit
from app.records.standardize.profile import Unusable, standardize
from app.records.standardize.text import Invalid
from tests.records.support import ACCEPTED, rows_of
from tests.support import NPIS

FIELDS = sorted({target.field for target in _TARGETS.values()})
PIECES = [
    *" ,.;|/-:()\"'#&@+0",
    *(" ", ", ", "Dr", "Jr", "MD", "M.D.", "Do", "van", "Null", "Test", "aka", "LLC", "Torvane", "YSOLDE", "V", "李"),
    *("12", "2024", "99", "02110", "1.5E+09", "Jan", "T", "EST", "Suite", "St", "PO Box", "MA", "II", "2N", "n/a"),
    *("&amp;", "&#0;", "½", "²", "٣", "ß", "\u0301", "\n", "AU1234563", "1234567893", "617-555-0142"),
    *("dba ", " aka ", " or ", "Owner", "DO", "3/4/2015", "2020-10-22", "42067"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=20)
columns = st.sampled_from([*FIELDS, "name", "surname", "phone 2", "licenses", "number", "value"]) | st.text(max_size=5)
scalars = st.one_of(texts, texts, st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False))
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(columns, inner), max_leaves=5)
records = st.dictionaries(columns, texts | values, max_size=12)
digits = st.sampled_from("0123456789")


def reading_of(raw):
    try:
        return standardize(raw, ACCEPTED)
    except Unusable as reason:
        return str(reason)


@settings(max_examples=400)
@given(records)
def test_any_object_is_read_or_refused_whatever_the_order_of_its_columns(raw):
    backwards = dict(reversed(raw.items()))
    reading = reading_of(raw)
    assert reading == reading_of(backwards)
    assert msgspec.json.decode(msgspec.json.encode(reading), type=Profile | str) == reading
    assert identify(raw) == identify(backwards)
    assert identify(raw).record_id


@settings(max_examples=300)
@given(texts)
def test_no_text_in_any_field_loses_an_identified_record(text):
    for field in FIELDS:
        assert standardize({field: text, "dea_number_9": "F91234563"}, ACCEPTED).dea_registrations


@given(st.text("abc", min_size=1), st.text("xyz", min_size=1))
def test_other_content_has_another_digest(one, other):
    assert identify({"name": one, "note": other}).digest != identify({"name": other, "note": one}).digest


cells = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)


@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_a_table_is_read_as_it_was_written(table, separator, encoding):
    text = io.StringIO()
    rows = [("Ma", *row) for row in table]
    header = ("last_name", "city", "note")
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([header, *rows])
    expected = [{column: cell for column, cell in zip(header, row, strict=True) if cell} for row in rows]
    assert [row.raw for row in rows_of(text.getvalue(), encoding=encoding)] == expected


@given(st.lists(st.dictionaries(columns, texts | st.integers(-99, 99) | st.lists(texts)), max_size=4))
def test_json_is_read_as_it_was_written(raws):
    lines = "".join(json.dumps(raw, ensure_ascii=False) + "\n" for raw in raws)
    assert [row.raw for row in rows_of(lines, "json-lines")] == raws
    assert [row.raw for row in rows_of(json.dumps(raws, indent=1), "json")] == raws


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'",\t\n\r{}[]: \0é', "name", "npi", "zip", "name,zip\n"]), max_size=20).map("".join))
def test_any_text_gives_rows_or_a_message(text):
    with suppress(BadInput):
        rows = read_text_file(io.BytesIO(text.encode()), "any.csv", "utf-8", PRACTITIONERS).rows
        assert all(row.fault or isinstance(row.raw, dict) for row in rows)


def accepts(reader, text):
    try:
        return reader(text) == text
    except Invalid:
        return False


@given(st.sampled_from("12"), st.text(digits, min_size=8, max_size=8))
def test_just_one_check_digit_completes_an_npi(first, rest):
    body = first + rest
    total = 24 + sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(body))
    assert [last for last in range(10) if accepts(read_npi, f"{body}{last}")] == [-total % 10]


@given(st.integers(1, 999_999))
def test_just_one_check_digit_completes_a_dea_number(number):
    body = f"{number:06}"
    total = sum(int(digit) * (1 + at % 2) for at, digit in enumerate(body))
    assert [last for last in range(10) if accepts(read_dea, f"AB{body}{last}")] == [total % 10]


numbers = st.integers(0, 99_999).map(str)
street_words = st.sampled_from(["N", "ELM", "ST", "HWY", "STE", "2ND", "1/2", "4B", "BOX", "#", "BOSTON,", "MA"])


@given(st.lists(numbers | numbers.map("{},".format) | street_words, min_size=1, max_size=7))
def test_an_address_is_labelled_as_its_shape_is(tokens):
    assert street_lines.labels_of(tokens) == tuple(usaddress.TAGGER.tag(usaddress.tokens2features(tokens)))


name_words = st.sampled_from(
    ["Ysolde", "Torvane", "QUILLON", "Emeric,", "Q.", "van", "Do", "Jr.,", "MD", "(Izzy)", "Dr"]
)


@settings(max_examples=200)
@given(st.lists(name_words, min_size=1, max_size=5).map(" ".join))
def test_a_name_is_parsed_as_its_shape_is(text):
    assert "\n".join(full_names._parse(text)) == full_names._parse_shape(text)


@pytest.mark.parametrize("piece", ["a", "a ", "1 ", "(", "a,", "MD ", "&a", "<a ", "1-", "#1 "])
def test_the_longest_values_are_read(piece):
    raw = dict.fromkeys(FIELDS, piece * (500 // len(piece))) | {"dea_number_9": "F91234563"}
    assert standardize(raw, ACCEPTED).dea_registrations


@seed(1)
@settings(max_examples=60, deadline=None)
@given(texts)
def test_no_text_in_any_field_loses_an_exclusion(text):
    for field in FIELDS:
        assert standardize({field: text, "dea_number_9": "F91234563"}, ACCEPTED, Dialect(exclusions=True)).exclusions


@seed(1)
@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(NPIS[:5]), min_size=1), st.sampled_from([" ", ";", ", ", "/", " & ", "\n", " and "]))
def test_a_cells_npis_are_kept_once_each_in_their_order(npis, between):
    profile = standardize({"npi": between.join(npis)}, ACCEPTED)
    assert (profile.npi, *profile.other_npis) == tuple(dict.fromkeys(npis))


@given(st.from_regex(r"\(?[2-9][0-9]{2}\)?[ -]?[0-9]{3}[ -]?[0-9]{4}", fullmatch=True))
def test_ten_digits_are_read_as_the_parser_reads_them(text):
    code, digits = parse_phone(text, "US")
    assert is_filler(digits) or read_phone(text) == f"+{code}{digits}"


@given(
    st.sampled_from("12"),
    st.sampled_from(["1" * 8, "12345678", "34567890", "98765432"]) | st.text("019", min_size=8, max_size=8),
)
def test_an_npi_is_filler_where_its_middle_digits_are(first, middle):
    assert is_filler_npi(read_npi(with_check_digit(first + middle))) == is_filler(middle)
