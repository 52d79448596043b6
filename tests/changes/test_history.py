"""What was published for a practitioner, when and why."""

import dataclasses
import json
from types import SimpleNamespace

import pytest

from app.pipeline.messages import Grouped
from app.pipeline.runner import Runner
from app.services import history, records, relinking
from app.services.models import ThresholdChange
from tests.changes.support import FrozenPublisher, plain
from tests.rest.support import refusal
from tests.stewards.support import STRANGERS, WEAK, row
from tests.support import CLINIC, NPIS

ONE, TWO = "P00000001", "P00000002"
RITA = row("r", "Rita Ashgrove", CLINIC, npi=NPIS[0])


def entries(client, id=ONE, **params):
    return client.get(f"/v1/practitioners/{id}/history", params=params).raise_for_status().json()["results"]


def changed(entry):
    return {one["field"]: (one["before"], one["after"]) for one in entry["fields"]}


@pytest.mark.both_back_ends
def test_a_value_is_traced_to_its_record_to_settings_and_to_a_decision(masterfile, steward, admin):
    masterfile.push("a", RITA)
    assert list(masterfile.store.editions.get([1])) == []
    masterfile.push("b", RITA | {"full_name": "Rita Fenwick", "updated_at": "2020-01-01"})
    masterfile.set("b", trust=90)
    steward.override("r", "last_name", "Quill")
    override, trust, joined, created = entries(admin, NPIS[0])
    assert (created["type"], changed(created)["last_name"]) == ("created", (None, "Ashgrove"))
    assert joined["causes"] == [{"type": "record", "source": "b", "record_id": "r"}]
    assert changed(joined).keys() == {"other_names", "records"}
    assert trust["causes"] == [{"type": "settings", "source": "b"}]
    assert trust["fields"][0] == {
        "field": "last_name",
        "before": "Ashgrove",
        "after": "Fenwick",
        "origins": [{"source": "b", "record_id": "r", "rule": "trust", "sources": 1}],
    }
    assert changed(override)["last_name"] == ("Fenwick", "Quill")
    assert override["causes"] == [
        {"type": "decision", "decision": 1, "action": "override", "by": "maud", "reason": "rang the practice"}
    ]


def test_a_merged_id_redirects_and_keeps_its_own_past_and_so_does_a_deleted_one(masterfile, steward, admin):
    masterfile.push("a", *STRANGERS)
    merge = steward.merge("ada", "ben")
    moved = admin.get(f"/v1/practitioners/{TWO}/history?limit=5")
    assert (moved.status_code, moved.headers["Location"]) == (307, f"/v1/practitioners/{ONE}/history?limit=5")
    page = admin.get(moved.headers["Location"]).json()
    assert page["merged_ids"] == page["results"][0]["merged_from"] == [TWO]
    merged, _ = entries(admin, TWO, own=True)
    assert (merged["type"], merged["merged_into"], merged["causes"][0]["action"]) == ("merged", ONE, "same")
    steward.undo(merge)
    masterfile.delete("a", "ben")
    deleted, split, *_ = entries(admin, TWO)
    assert (split["type"], split["split_from"], split["causes"][0]["undoes"]) == ("split", [ONE], 1)
    assert (deleted["type"], changed(deleted)["last_name"]) == ("deleted", ("Harrowgate", None))
    assert deleted["causes"] == [{"type": "record", "source": "a", "record_id": "ben"}]
    for unknown in ("P00000009", "P0", "nobody", NPIS[5]):
        refusal(admin.get(f"/v1/practitioners/{unknown}/history?own=true"), 404)


def test_a_change_of_model_is_named(masterfile, admin):
    masterfile.push("a", *WEAK)
    relinking.set_thresholds(masterfile.backend, ThresholdChange(link=0.9999), False, print)
    (split,) = entries(admin, TWO)
    assert (split["type"], split["causes"]) == ("split", [{"type": "model", "model_version": 1}])


def test_a_reader_learns_nothing_of_hidden_values(masterfile, steward, client_as):
    masterfile.push("a", RITA | {"birth_date": "1971-03-04", "dea_number": "AA1234563", "national_id": "512-44-8891"})
    masterfile.push("a", RITA | {"birth_date": "1971-04-03"})
    steward.override("r", "birth_date", "1972-05-06")
    steward.override("r", "middle_name", "Lee")
    assert len(entries(client_as("steward"))) == 4
    text = client_as("reader").get(f"/v1/practitioners/{ONE}/history").text
    for hidden in ("1971-", "1972-", "birth_date", "AA1234563", "dea_", "national_id", "rang the", "maud"):
        assert hidden not in text
    override, created = entries(client_as("reader"))
    assert (changed(override), created["type"]) == ({"middle_name": (None, "Lee")}, "created")


def test_confirmations_add_no_entries_and_no_more_editions_and_values_keep_their_first_origin(masterfile):
    for day in range(1, 9):
        masterfile.push("ab"[day % 2], RITA | {"updated_at": f"2024-01-0{day}", "phone": f"617-266-010{day % 2}"})
    for day in range(1, 9):
        masterfile.push("ab"[day % 2], RITA | {"updated_at": f"2024-02-0{day}", "phone": "617-266-0105"})
    store = masterfile.store
    before = history.whole(store, 1), store.editions.get([1])
    for day in range(1, 9):
        masterfile.push("ab"[day % 2], RITA | {"updated_at": f"2024-03-0{day}", "phone": "617-266-0105"})
    assert (history.whole(store, 1), store.editions.get([1])) == before
    assert {origin.source for one in before[0].results[-1].fields for origin in one.origins} == {"b"}


def test_events_that_one_publication_took_in_make_one_entry(masterfile):
    backend = masterfile.backend
    runner = Runner(backend, backend.log)
    for source in "ab":
        batch = records.push(backend, source, b'{"record_id": "r", "npi": "%s"}' % NPIS[0].encode(), "json")
        with backend.log.turn("grouped", wait=True):
            assert runner.take_turn() and runner.take_turn()
    masterfile.settle(batch)
    (entry,) = history.whole(masterfile.store, 1).results
    assert (entry.type, [cause.source for cause in entry.causes]) == ("created", ["a", "b"])


def test_a_value_that_comes_back_is_told_though_its_publisher_never_saw_it_go(masterfile):
    masterfile.push("a", RITA)
    backend = dataclasses.replace(masterfile.backend, index=SimpleNamespace(put=lambda *_: None))
    runner, frozen = Runner(backend, backend.log), []
    for name in ("Rita Fenwick", "Rita Ashgrove", "Rita Quill"):
        records.push(backend, "a", json.dumps(RITA | {"full_name": name}).encode(), "json")
        with backend.log.turn("grouped", wait=True):
            assert runner.take_turn() and runner.take_turn()
        frozen.append(publisher := FrozenPublisher(backend, Grouped([1])))
        if name == "Rita Ashgrove":
            frozen[0].wake()
            frozen[0].wake()
    # The last keeps the edition that it saw, and dies. Then the second stores what it took for no change.
    for one in (publisher, frozen[1], frozen[1]):
        one.wake()
    told = [changed(entry)["last_name"][1] for entry in plain(history.whole(backend.store, 1))["results"]]
    assert told == ["Ashgrove", "Fenwick", "Ashgrove"]


def test_pages_add_up_though_more_is_published_meanwhile(masterfile, admin, monkeypatch):
    monkeypatch.setattr(history, "_MOST_STEPS", 3)
    for day in range(1, 10):
        masterfile.push("a", RITA | {"updated_at": f"2024-01-0{day}", "phone": f"617-266-010{min(day, 5)}"})
    whole, found, params = plain(history.whole(masterfile.store, 1))["results"], [], {"limit": 2}
    while params.get("cursor", True):
        page = admin.get(f"/v1/practitioners/{ONE}/history", params=params).json()
        found, params["cursor"] = found + page["results"], page["next_cursor"]
        masterfile.push("a", RITA | {"phone": f"617-266-02{len(found):02}"})
    assert found == whole and len(whole) == 5
    masterfile.push("a", STRANGERS[1])
    foreign = admin.get("/v1/changes?cursor=latest").json()["next_cursor"]
    assert "history of P00000001" in refusal(admin.get(f"/v1/practitioners/{ONE}/history?cursor={foreign}"))


def test_the_commands(masterfile, steward, cli):
    masterfile.push("a", *STRANGERS)
    masterfile.push("a", STRANGERS[0] | {"full_name": "Ada Fenwick", "phone": "617-266-0101"})
    steward.merge("ada", "ben")
    done = cli.run("history", TWO)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"last_name Tellwright -> Fenwick a/ada", "phones + +16172660101 a/ada", "records + a/ben"} <= set(lines)
    assert "because decision 1 (same, by maud): rang the practice" in lines and f"merged into {ONE}" in done.stderr
    assert [entry["type"] for entry in cli.json("history", TWO, "--own")["results"]] == ["merged", "created"]
    first = cli.json("changes", "--limit", 4)
    rest = cli.run("changes", "--cursor", first["next_cursor"]).stdout
    assert first["more"] and rest.split()[1:] == [TWO, "merged", "into", ONE]
    assert cli.run("changes", "--json", "--cursor", "junk", status=1).stdout == ""
