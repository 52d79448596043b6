import gzip
import io
import json
import random
import tracemalloc
import zipfile
from contextlib import suppress

import pytest

from app.errors import BadInput, TooLarge
from app.records import limits
from app.records.readers.files import read_tables
from tests.files.support import CSV, RECORDS, TABLE, records, tables, xls, xlsx, zipped

PLAIN = {
    "csv": CSV.encode(),
    "json": json.dumps(RECORDS).encode(),
    "json lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "json in an envelope": json.dumps({"count": 2, "results": RECORDS}).encode(),
    "xlsx": xlsx(List=TABLE),
    "xls": xls(List=TABLE),
}


@pytest.mark.parametrize("form", PLAIN)
@pytest.mark.parametrize("pack", [bytes, lambda content: zipped({"a": gzip.compress(zipped({"b": content}))})])
def test_every_form_is_known_by_its_content(form, pack):
    assert records(pack(PLAIN[form]), "misnamed.json") == RECORDS


def test_an_object_with_a_list_of_its_own_is_no_envelope():
    record = {"name": "Odile Ma", "visits": [{"name": "Harbour Clinic"}]}
    assert records(json.dumps(record)) == [record]


def test_a_stream_can_be_read_again():
    stream = io.BytesIO(zipped({"b.csv": CSV, "a/list.xlsx": PLAIN["xlsx"]}))
    first, second = ([(feed.name, list(feed.rows)) for feed in read_tables(stream, "", None, print)] for _ in range(2))
    assert first == second
    assert [name for name, _ in first] == ["a/list.xlsx/List", "b.csv"]


def test_the_national_file_with_its_side_files():
    side = "NPI,Endpoint\n2637783145,a@example.org\n"
    left_out = {f"{kind}_pfile_20050523-20260101.csv": side for kind in ("pl", "othername", "endpoint")}
    left_out |= {
        "npidata_pfile_fileheader.csv": CSV.splitlines()[0],
        "Readme.pdf": "%PDF-1.4",
        "logo.png": b"\x89PNG\0\0\x81",
    }
    notes = []
    assert records(zipped({"npidata_pfile.csv": CSV, "__MACOSX/._x": b"\0", **left_out}), notes=notes) == RECORDS
    assert {note.partition(" is left out: ")[0] for note in notes} == set(left_out)


def test_a_header_alone_is_an_empty_table():
    assert [feed.rows for feed in tables(zipped({"a.csv": "npi,name\n"}))] == [[]]


def test_a_fault_names_its_member_once():
    with pytest.raises(BadInput, match=r"^a\.zip/b\.csv: A quotation mark in the row at line 2002"):
        tables(zipped({"a.zip": zipped({"b.csv": "name,zip\n" + "Odile Ma,01970\n" * 2000 + '"Le,1\nDo,2\n'})}))


def encrypted():
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


REFUSED = {
    "encrypted": encrypted(),
    "damaged or cut short": zipped({"a.csv": CSV})[:-30],
    "is cut short": gzip.compress(CSV.encode())[:-12],
    "Bad CRC": zipped({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b"Odile", b"Odila"),
    "other than Deflate": zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2),
    "holds no table": zipped({}),
    "is empty": b"",
    "a PDF": b"%PDF-1.7\n",
    "a web page": b"<html><table><tr><td>name",
    "a 7z archive": zipped({"a.csv": CSV, "more.7z": b"7z\xbc\xaf\x27\x1c"}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_names_the_cause(cause):
    with pytest.raises(BadInput, match=cause):
        tables(REFUSED[cause], "export.jsonl")


@pytest.mark.parametrize("content", [zipped({"a.csv": CSV}), gzip.compress(CSV.encode())], ids=["zip", "gzip"])
def test_damage_anywhere_gives_the_records_or_a_message(content):
    for place in range(4, len(content)):
        for damaged in (content[:place], content[:place] + bytes([content[place] ^ 0xFF]) + content[place + 1 :]):
            with suppress(BadInput):
                assert records(damaged) == RECORDS


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a": zipped({"b": content})})])
def test_a_file_that_unpacks_to_too_much(pack):
    with pytest.raises(TooLarge, match="200 times"):
        tables(pack(b"\n" * (limits.RATIO_FREE_BYTES + 1)))


def test_too_many_members_or_layers():
    with pytest.raises(TooLarge, match="1,000 members"):
        tables(zipped(dict.fromkeys(map(str, range(limits.ARCHIVE_MEMBERS + 1)), "")))
    content = CSV.encode()
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        content = gzip.compress(content)
    with pytest.raises(TooLarge, match="nested"):
        tables(content)


def test_a_large_member_is_streamed():
    rows = "".join(f"Odile Ma,{random.Random(row).randbytes(500).hex()}\n" for row in range(100))
    stream = io.BytesIO(zipped({"a.csv": "name,note\n" + rows * 150}, zipfile.ZIP_STORED))
    tracemalloc.start()
    try:
        assert sum(1 for feed in read_tables(stream, "", None, print) for _ in feed.rows) == 15_000
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()
