import json

import pytest

from app.mappers.log import Message
from app.pipeline.runner import Runner
from app.services import records
from app.services.whereabouts import locate
from tests.events.support import ADA, BEN
from tests.rest.support import refusal


def where(client, record):
    return client.get("/v1/where", params={"record": record}).json()


def test_a_record_is_followed_through_each_stage(backend):
    batch = records.push(backend, "clinic", json.dumps(ADA).encode(), "json")
    found = [locate(backend, "clinic/1")]
    while Runner(backend, backend.log).take_turn():
        found.append(locate(backend, "clinic/1"))
    assert found[0].waiting_in == [batch.id]
    assert [(one.state, one.searchable) for one in found] == [
        ("waiting", False),
        ("stored", False),
        ("linked", False),
        ("linked", True),
    ]


@pytest.mark.both_back_ends
def test_where_records_end_up_and_why(admin, masterfile):
    masterfile.push("clinic", ADA, BEN, {"record_id": "a/3", "city": "Salem"})
    masterfile.push("board", ADA)
    masterfile.delete("clinic", "2")
    linked, held = where(admin, "clinic/1"), where(admin, "clinic/a/3")
    assert (linked["state"], linked["searchable"]) == ("linked", True)
    assert linked["practitioner_id"] == masterfile.ids()["board/1"] and "board/1" in linked["why"]
    assert held["state"] == "dead-lettered" and "no name" in held["why"]
    assert admin.delete(f"/v1/dead-letters/{held['dead_letters'][0]['id']}").status_code == 200
    assert "discarded" in where(admin, "clinic/a/3")["why"]
    assert where(admin, "clinic/2")["state"] == "deleted"
    assert "no such record" in refusal(admin.get("/v1/where?record=clinic/9"), 404)
    assert "SOURCE/RECORD_ID" in refusal(admin.get("/v1/where?record=clinic"))


def test_snapshots_decisions_and_a_long_queue_are_explained(admin, masterfile, settled, cli, backend):
    masterfile.push("clinic", ADA, {"record_id": "2", "first_name": "Ben", "last_name": "Harrowgate"})
    settled(admin.post("/v1/practitioners/P00000001/merge", json={"other": "P00000002"}))
    assert "decision 1 (same, by admin)" in cli.run("where", "clinic/2").stdout
    roster = "record_id,first_name,last_name\n1,Ada,Quillfeather\n"
    admin.post("/v1/sources/clinic/files?snapshot=true&yes=true", content=roster)
    assert where(admin, "clinic/2")["state"] == "retired"
    backend.log.append([Message(0, b"not a parcel", 10_000)] * 3)
    assert "may be in one of 2 messages" in refusal(admin.get("/v1/where?record=clinic/9"), 404)
