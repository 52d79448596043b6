"""Embedded, a few records do not wait behind many, and many do not starve behind a stream of few."""

import json

import pytest

from app.demo.feeds import invent_records
from app.pipeline import runner
from app.pipeline.intake import new_batch
from app.pipeline.prompts import prompt
from app.services import records
from app.services.progress import status_of


@pytest.fixture
def worker(backend, monkeypatch):
    monkeypatch.setattr(runner, "TURN_RECORDS", 100)
    return runner.Runner(backend, backend.log)


def push(backend, source, rows):
    return records.push(backend, source, json.dumps(rows).encode(), "json")


def push_bulk(backend, batches):
    rows = [sample.record for sample in invent_records(400 * batches, 3) if sample.source == "registry"]
    return [push(backend, "registry", rows[start : start + 101]) for start in range(0, 101 * batches, 101)]


def push_one(backend, number=0):
    return push(backend, "clinic", [{"record_id": str(number), "first_name": "Ada", "last_name": "Quill"}])


def pending(backend, batches):
    return [status_of(backend.store, batch).pending for batch in batches]


def test_one_record_passes_the_batches_before_it(backend, worker):
    bulk = push_bulk(backend, 3)
    worker.take_turn()
    one = push_one(backend)
    for _ in range(3):
        worker.take_turn()
    assert pending(backend, [one, *bulk]) == [0, 101, 101, 101]


def test_turns_are_short_for_a_while_after_a_single_record(backend, monkeypatch):
    monkeypatch.setattr(runner, "_SHORT_TURN_RECORDS", 100)
    bulk, worker = push_bulk(backend, 3), runner.Runner(backend, backend.log)
    push_one(backend)
    for _ in range(6):
        worker.take_turn()
    assert pending(backend, bulk) == [0, 101, 101]
    monkeypatch.setattr(runner, "_CALM_MICROSECONDS", 0)
    for _ in range(3):
        worker.take_turn()
    assert pending(backend, bulk) == [0, 0, 0]


def test_a_stream_of_single_records_does_not_starve_a_batch(backend, worker):
    bulk = push_bulk(backend, 1)
    for number in range(12):
        push_one(backend, number)
        worker.take_turn()
    assert pending(backend, bulk) == [0]


def test_what_waits_for_everything_before_it_is_not_hurried_along_with_one_record(backend, worker):
    bulk = push_bulk(backend, 2)
    marker = prompt(backend, new_batch("", "waiting"), [])
    for number in range(40):
        push_one(backend, number)
        worker.take_turn()
        if backend.store.searchable([f"{marker.id}/0"]):
            break
    assert backend.store.searchable([f"{marker.id}/0"])
    assert pending(backend, bulk) == [0, 0]
