import gzip

import pytest

from app.rest import bodies
from tests.feeds.support import as_csv, renamed, roster
from tests.rest.support import nothing_stored, refusal

FILES, MAPPING = "/v1/sources/clinic/files", "/v1/sources/clinic/mapping"


@pytest.mark.both_back_ends
def test_a_partner_previews_and_uploads_a_compressed_file(client_as, masterfile):
    feed, body = client_as("feed"), gzip.compress(as_csv(roster(30)).encode())
    (table,) = feed.post(f"{FILES}/preview", content=body).json()["tables"]
    assert (table["columns"]["Last Name"], table["rows"][0]["record_id"]) == ("last_name", "r0")
    assert nothing_stored(masterfile.backend)
    refusal(feed.get(MAPPING), 404)
    assert feed.post(f"{FILES}?name=roster.csv.gz", content=body).json()["load"]["new"] == len(masterfile.ids()) == 30
    assert feed.get(MAPPING).json()["origin"] == "roster.csv.gz"

    few = as_csv(roster(3))
    assert "retire 27 of the 30" in refusal(feed.post(f"{FILES}?snapshot=true", content=few), 409)
    assert feed.post(f"{FILES}?snapshot=true&yes=true", content=few).json()["load"]["retired"] == 27


def test_an_administrator_mends_a_drifted_feed(admin, masterfile):
    admin.post(FILES, content=as_csv(roster(3)))
    answer = admin.post(FILES, content=as_csv(renamed(roster(3), "DOB", "Zork"))).json()
    assert answer["load"]["held"] == 3
    assert "The column 'DOB' is missing" in answer["notes"]
    changed = admin.patch(MAPPING, json={"columns": {"Zork": "birth_date"}})
    assert changed.json()["mapping"]["version"] == 3
    replayed = admin.post("/v1/dead-letters/replay", json={"stage": "drift"}).json()
    masterfile.settle(masterfile.store.batches.one(replayed["batches"][0]["batch_id"]))
    assert all(one.birth_date for one in masterfile.everyone())


def test_an_upload_that_cannot_be_loaded_stores_nothing_and_frees_its_place(admin, backend, monkeypatch):
    monkeypatch.setattr(bodies, "FILE_BYTES", 1000)
    for _ in range(3):
        refusal(admin.post(FILES, content=b"x" * 1001), 413)
        refusal(admin.post(FILES, content=b"PK\x03\x04 and then nothing"), 400)
        refusal(admin.post(FILES, files={"file": as_csv(roster(1)).encode()}), 415)
    assert nothing_stored(backend)
    assert admin.post(FILES, content=as_csv(roster(1))).status_code == 200
