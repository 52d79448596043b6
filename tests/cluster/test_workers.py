"""Real workers on the real servers."""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from kafka import KafkaConsumer

from app.demo.feeds import invent_records
from app.mappers.kafka.topics import client_options
from app.mappers.log import Message
from app.services import records
from app.services.progress import status_of
from tests.changes.support import Consumer, assert_histories_lead_to_the_present, by_revision, exported
from tests.servers import namespace
from tests.support import CLINIC, NPIS, Cli, embedded_result, eventually, finished, requests_of, without_ids

pytestmark = pytest.mark.cluster


@pytest.fixture
def variables():
    """A masterfile of the test's own, with no worker yet."""
    with namespace() as found:
        yield found


def test_killed_workers_lose_nothing_and_the_result_is_the_embedded_one(cli, backend, tmp_path):
    rng = random.Random(3)
    workers = [cli.start("worker") for _ in range(2)]
    _, client = cli.serve(cli.admin_key())
    samples = list(invent_records(4000, seed=21))
    requests = requests_of(samples, 200)
    batches = []
    for number, (source, rows) in enumerate(requests):
        batches.append(client.post(f"/v1/sources/{source}/records", json=rows).raise_for_status().json()["batch_id"])
        if number in (30, 65):
            # Once the workers are at it, and with work in hand.
            finished(client, batches[-20], 120)
            time.sleep(rng.uniform(0, 0.3))
            cli.kill(workers.pop(0))
            workers.append(cli.start("worker"))
    statuses = [finished(client, batch, 180) for batch in batches]
    assert sum(status["new"] + status["dead_lettered"] for status in statuses) == len(samples)
    assert cli.json("verify")["problems"] == []
    assert without_ids(cli.export()) == embedded_result(tmp_path, samples)
    assert [worker.poll() for worker in workers] == [None, None]
    _assert_the_feed_and_its_topic_lead_to_the_export(backend)

    # Though a worker that held the table died, each record is counted once.
    def counted():
        hours = client.get("/v1/sources/registry/traffic").raise_for_status().json()["hours"]
        return sum(hour["stored"] for hour in hours)

    eventually(lambda: counted() == sum(sample.source == "registry" for sample in samples))


def _assert_the_feed_and_its_topic_lead_to_the_export(backend):
    follower = Consumer()
    assert follower.catch_up(backend.store) == exported(backend.store)
    assert_histories_lead_to_the_present(backend.store, [one for one in follower.seen if one["id"].endswith("00")])
    options = client_options(backend.settings) | {"auto_offset_reset": "earliest", "consumer_timeout_ms": 30_000}
    awaited, told = {change["cursor"] for change in follower.seen}, []
    with closing(KafkaConsumer(backend.log.topics.changes, **options)) as consumer:
        while awaited:
            message = next(consumer)
            body = json.loads(message.value)
            assert (body["format"], body["change"]["id"]) == (1, message.key.decode())
            awaited.discard(body["change"]["cursor"])
            told.append(body["change"])
    assert by_revision(told) == follower.held


def test_one_new_person_sent_to_several_workers_at_once_is_one_practitioner(cli, backend):
    workers = [cli.start("worker") for _ in range(3)]
    _, client = cli.serve(cli.admin_key())
    eventually(lambda: _members(backend) == len(workers))

    def push(source, number):
        row = {"record_id": number, "full_name": "Rita Quillfeather", "npi": NPIS[number], **CLINIC}
        return client.post(f"/v1/sources/source-{source}/records", json=row).raise_for_status().json()["batch_id"]

    with ThreadPoolExecutor(8) as pool:
        for number in range(25):
            for batch in list(pool.map(push, range(8), [number] * 8)):
                finished(client, batch)
    assert [len(one["records"]) for one in cli.export()] == [8] * 25
    assert cli.json("verify")["problems"] == []


def _members(backend):
    with backend.log._administering() as admin:
        group = admin.describe_groups([backend.settings.namespace])[backend.settings.namespace]
    return len(group["members"]) if group["group_state"] == "Stable" else 0


def test_dead_letters_reach_their_topic_and_junk_in_the_log_blocks_nothing(cli, backend):
    backend.log.append([Message(lane, b"\xffjunk", 1) for lane in range(backend.log.lanes)])
    worker = cli.start("worker")
    _, client = cli.serve(cli.admin_key())
    batch = client.post("/v1/sources/a/records", json=[{"city": "Boston"}, {"full_name": "Rita Ashgrove"}]).json()
    assert finished(client, batch["batch_id"])["done"] == 1
    letters = eventually(lambda: len(found := cli.json("dead-letters", "list")) == 2 and found)

    options = client_options(backend.settings)
    consumer = KafkaConsumer(backend.log.topics.dead_letters, **options, auto_offset_reset="earliest")
    announced = {}
    while len(announced) < 2:
        letter = json.loads(next(consumer).value)["letter"]
        announced[letter["id"]] = letter["raw"]
    consumer.close()
    assert announced == {letter["id"]: letter["raw"] for letter in letters}

    fixable = next(letter["id"] for letter in letters if letter["source"] == "a")
    assert cli.json("dead-letters", "replay", fixable, "--set", "full_name=Omar Tellwright")["done"] == 1
    assert cli.json("search", "telwright")[0]["last_name"] == "Tellwright"
    cli.run("status", "--check")
    worker.terminate()
    assert worker.wait(30) == 0


def test_trimming_deletes_what_is_finished_and_a_new_worker_goes_on_from_there(cli, masterfile):
    log, worker = masterfile.backend.log, cli.start("worker")
    masterfile.push("a", {"record_id": 1, "full_name": "Rita Ashgrove"})
    eventually(log.is_drained)
    cli.kill(worker)
    waiting = records.push(masterfile.backend, "a", b'{"record_id": 1, "full_name": "Rita Fenwick"}', "json")
    log.trim()
    (lane,) = (one for one in log.backlog() if one.waiting)
    assert [offset for offset, _ in log.read(log.topics.records, lane.lane, 0, 2)] == [1]
    cli.start("worker")
    assert masterfile.settle(waiting).changed == 1


def test_messages_that_faust_drops_are_fetched_again(variables, masterfile, tmp_path):
    requests = requests_of(invent_records(100, seed=2), 20)
    batches = [records.push(masterfile.backend, source, json.dumps(rows).encode(), "json") for source, rows in requests]
    forgetful = Cli(tmp_path, variables, [sys.executable, Path(__file__).with_name("forgetful_worker.py")])
    try:
        forgetful.start()
        eventually(lambda: not any(status_of(masterfile.store, batch).pending for batch in batches), 120)
        eventually(masterfile.backend.log.is_drained)
    finally:
        forgetful.end_all()
    assert masterfile.problems() == []
