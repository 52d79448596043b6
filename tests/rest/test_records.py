import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from app.errors import Unavailable
from app.records import limits
from tests.rest.support import ADA, BEN, CSV, NDJSON, RECORDS, nothing_stored, refusal

LINES = f"{json.dumps(ADA)}\n{json.dumps(BEN)}\n"
TABLE = "record_id,first_name,last_name\n1,Ada,Quillfeather\n2,Ben,Harrowgate\n"


def test_every_form_of_body_gives_the_same_records(admin, settled):
    assert settled(admin.post(RECORDS, json=ADA))["new"] == 1
    assert settled(admin.post(RECORDS, json=[ADA, BEN]))["new"] == 1
    for media_type, body in {
        "application/x-ndjson": LINES.rstrip().encode(),
        "Text/CSV; charset=UTF-8": TABLE.encode("utf-8-sig"),
        'text/csv; charset="utf-16"': TABLE.encode("utf-16"),
        "text/tab-separated-values": TABLE.replace(",", "\t").encode(),
        "application/x-www-form-urlencoded": json.dumps([ADA, BEN]).encode(),
    }.items():
        status = settled(admin.post(RECORDS, content=body, headers={"Content-Type": media_type}))
        assert (status["accepted"], status["unchanged"]) == (2, 2), media_type


def test_a_body_in_a_named_charset(admin, settled, masterfile):
    body = "record_id,last_name\n1,Muñoz\n".encode("cp1252")
    assert "charset" in refusal(admin.post(RECORDS, content=body, headers=CSV))
    settled(admin.post(RECORDS, content=body, headers={"Content-Type": "text/csv; charset=windows-1252"}))
    assert masterfile.only().last_name == "Muñoz"


def test_a_malformed_body_is_refused_whole(admin, backend):
    array = json.dumps([ADA, BEN])
    for body, headers in [
        *((text, {}) for text in ("", "null", "12", array[:-1], array + "]", LINES, "[" * 100_000, b"[\xff]")),
        (LINES[:-9], NDJSON),
        (TABLE, NDJSON),
        (TABLE + "3,Cy", CSV),
        (TABLE + '3,"Cy,Thornbury\n', CSV),
        ("colour,size\nred,4\n", CSV),
        (b"\x00\x01\x02", CSV),
    ]:
        refusal(admin.post(RECORDS, content=body, headers=headers))
    assert nothing_stored(backend)


def test_a_body_of_another_type_is_refused(admin, backend):
    for media_type in ("application/xml", *(f"text/csv; charset={name}" for name in ("x", "hex", "unicode_escape"))):
        refusal(admin.post(RECORDS, content=TABLE, headers={"Content-Type": media_type}), 415)
    refusal(admin.post(RECORDS, content=gzip.compress(TABLE.encode()), headers=CSV | {"Content-Encoding": "gzip"}), 415)
    assert nothing_stored(backend)


def test_limits_on_a_request(admin, settled, backend):
    full = json.dumps(ADA).ljust(limits.BODY_BYTES)
    assert f"{limits.BODY_BYTES:,}" in refusal(admin.post(RECORDS, content=full + " "), 413)
    too_many = limits.BODY_RECORDS + 1
    assert f"{limits.BODY_RECORDS:,}" in refusal(admin.post(RECORDS, json=[{}] * too_many), 413)
    assert f"{limits.BODY_RECORDS:,}" in refusal(
        admin.post(RECORDS, content="npi\n" + "1\n" * too_many, headers=CSV), 413
    )
    assert nothing_stored(backend)
    assert settled(admin.post(RECORDS, content=full))["new"] == 1


@pytest.mark.parametrize("form", ["array", "lines"])
def test_bad_records_do_not_block_their_neighbours(admin, settled, masterfile, form):
    def nested(depth):
        return '{"last_name": "Deep", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    bad = [
        "7",
        "null",
        "{}",
        '{"last_name": "Huge", "x": 1e999}',
        nested(limits.RECORD_DEPTH + 1),
        json.dumps({"last_name": "Long", "notes": "x" * limits.RECORD_BYTES}),
        json.dumps({"last_name": "Odd", "record_id": "r" * (limits.RECORD_ID_LENGTH + 1)}),
        json.dumps({"last_name": "Odd", "record_id": "a\0b"}),
    ]
    items = [json.dumps(ADA), *bad, nested(limits.RECORD_DEPTH), json.dumps(BEN)]
    body, headers = (f"[{','.join(items)}]", {}) if form == "array" else ("\n".join(items), NDJSON)
    status = settled(admin.post(RECORDS, content=body, headers=headers))
    assert [status[name] for name in ("accepted", "done", "dead_lettered", "pending")] == [len(items), 3, len(bad), 0]
    letters = admin.get("/v1/dead-letters").json()["results"]
    assert sorted(letter["position"] for letter in letters) == list(range(2, len(bad) + 2))
    assert masterfile.problems() == []


def test_a_retry_keeps_its_first_stamp(admin, settled, masterfile):
    once = {"Idempotency-Key": "monday"}
    first = settled(admin.post(RECORDS, json=ADA, headers=once))
    settled(admin.post(RECORDS, json=ADA | {"last_name": "Larkspur"}))
    assert settled(admin.post(RECORDS, json=ADA, headers=once)) == first
    assert masterfile.only().last_name == "Larkspur"
    refusal(admin.post(RECORDS, json=BEN, headers=once), 409)
    refusal(admin.delete(f"{RECORDS}/1", headers=once), 409)
    assert settled(admin.post("/v1/sources/rival/records", json=BEN, headers=once))["new"] == 1
    for key in ("", "k" * (limits.IDEMPOTENCY_KEY_LENGTH + 1)):
        refusal(admin.post(RECORDS, json=ADA, headers={"Idempotency-Key": key}))


def test_a_retried_deletion_spares_what_came_since(admin, settled, masterfile):
    once = {"Idempotency-Key": "gone"}
    masterfile.push("clinic", ADA)
    first = settled(admin.delete(f"{RECORDS}/1", headers=once))
    assert masterfile.everyone() == []
    masterfile.push("clinic", ADA)
    assert settled(admin.delete(f"{RECORDS}/1", headers=once)) == first
    assert masterfile.only().first_name == "Ada"


def test_concurrent_retries_are_one_batch(admin, settled, masterfile):
    def push(_):
        return admin.post(RECORDS, json=[ADA, BEN, 7, {}], headers={"Idempotency-Key": "storm"})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(push, range(8)))
    assert len({answer.text for answer in answers}) == 1
    status = settled(answers[0])
    assert (status["accepted"], status["new"], status["dead_lettered"]) == (4, 2, 2)
    assert len(admin.get("/v1/dead-letters").json()["results"]) == 2
    assert len(admin.get(f"{RECORDS}/1").json()["versions"]) == 1
    assert masterfile.problems() == []


def test_an_outage_is_a_503_and_the_retry_counts_once(admin, settled, backend, monkeypatch):
    append, once = backend.log.append, {"Idempotency-Key": "storm"}

    def append_unacknowledged(messages):
        append(messages)
        raise Unavailable("broker-7 did not answer")

    with monkeypatch.context() as outage:
        outage.setattr(backend.log, "append", append_unacknowledged)
        response = admin.post(RECORDS, json=ADA, headers=once)
    assert "broker-7" not in refusal(response, 503)
    assert int(response.headers["Retry-After"]) > 0
    assert settled(admin.post(RECORDS, json=ADA, headers=once))["new"] == 1
    assert len(admin.get(f"{RECORDS}/1").json()["versions"]) == 1


def test_versions_are_shown_as_received(admin, settled):
    settled(admin.post(RECORDS, json=ADA | {"shoe": 38}))
    assert settled(admin.post(f"{RECORDS}?as_of=2019-05-01", json=ADA | {"last_name": "Larkspur"}))["older"] == 1
    versions = admin.get(f"{RECORDS}/1").json()["versions"]
    assert [(one["current"], one["record"]) for one in versions] == [
        (True, ADA | {"shoe": 38}),
        (False, ADA | {"last_name": "Larkspur"}),
    ]
    settled(admin.delete(f"{RECORDS}/1"))
    record = admin.get(f"{RECORDS}/1").json()
    assert (record["deleted"], record["practitioner_id"], len(record["versions"])) == (True, None, 3)


def test_the_current_version_is_not_one_that_a_deletion_hid(admin, settled):
    settled(admin.post(f"{RECORDS}?as_of=2022-01-01", json=ADA))
    settled(admin.delete(f"{RECORDS}/1"))
    settled(admin.post(f"{RECORDS}?as_of=2020-01-01", json=ADA))
    assert [one["date"][:4] for one in admin.get(f"{RECORDS}/1").json()["versions"] if one["current"]] == ["2020"]


def test_an_as_of_date_must_be_plain_and_past(admin, backend):
    for date in ("", "yesterday", "01/02/2020", "2020-13-01", "2999-01-01", "0000-00-00"):
        assert "as-of" in refusal(admin.post(RECORDS, params={"as_of": date}, json=ADA))
    assert nothing_stored(backend)


def test_any_id_that_can_be_sent_can_be_read_and_deleted(admin, settled, masterfile):
    ids = ["a/b//c/", "née 北京", "50%25?x=1#y", "../up", " padded ", "12.0", "r" * limits.RECORD_ID_LENGTH]
    assert settled(admin.post(RECORDS, json=[ADA | {"record_id": id} for id in ids]))["new"] == len(ids)
    for id in ids:
        path = f"{RECORDS}/{quote(id, safe='')}"
        assert admin.get(path).json()["versions"][0]["record"]["record_id"] == id
        assert settled(admin.delete(path))["changed"] == 1
    assert masterfile.everyone() == []


def test_an_id_that_cannot_be_is_not_deleted(admin, backend):
    for id in ("%20", "a%00b", "r" * (limits.RECORD_ID_LENGTH + 1)):
        refusal(admin.delete(f"{RECORDS}/{id}"))
    refusal(admin.delete(f"{RECORDS}/"), 404)
    assert nothing_stored(backend)
