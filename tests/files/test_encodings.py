import pytest

from app.errors import BadInput
from tests.files.support import CSV, RECORDS, records


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["Zoë", "O\u2019Neil", "JOSÉ ÑÁÑEZ §§°±", "É", "a\xa0b", "€" * 40])
def test_any_choice_but_utf_8_is_noted(encoding, name):
    notes = []
    assert records(CSV.replace("Zoë", name).encode(encoding), notes=notes)[0]["first_name"] == name
    assert [f"read as {encoding}" in note for note in notes] == ([] if "utf-8" in encoding else [True])


@pytest.mark.parametrize("name", ["Ã©", "Иван", "李", "Nguyễn", "÷¤¦§¨" * 9])
def test_utf_8_is_utf_8_however_odd(name):
    assert records(f"name\n{name}\n") == [{"name": name}]


def test_big_endian_text():
    assert records(f"\ufeff{CSV}".encode("utf-16-be")) == RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [2**20 - 1, 2**20 + 5000])
def test_the_first_accent_may_come_late(encoding, before):
    assert records(("name\n".ljust(before, "x") + "ë\n").encode(encoding))[0]["name"].endswith("xë")


def test_text_that_stops_being_utf_8_is_refused():
    with pytest.raises(BadInput, match="Line 7 is not UTF-8"):
        records((CSV + "Odile,Ma,01970\n" * 3).encode() + "Zoë,Le,02110\n".encode("cp1252"))


def test_a_named_encoding_is_held_to():
    notes = []
    assert records("name\nWałęsa\n".encode("cp1250"), encoding="cp1250", notes=notes) == [{"name": "Wałęsa"}]
    assert not notes
    with pytest.raises(BadInput, match="not UTF-8"):
        records(CSV.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("content", [b"name\nZo\x81\n", CSV.encode("utf-16-le")])
def test_another_encoding_must_be_named(content):
    with pytest.raises(BadInput, match="--encoding"):
        records(content)
