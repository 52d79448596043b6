"""The fault run: three workers and three Cassandra nodes, while everything that can fail does."""

import os
import signal
import threading
import time

import httpx
import pytest

from app.demo.feeds import invent_records
from deploy.local import Services
from tests.servers import namespace
from tests.support import Cli, embedded_result, requests_of, without_ids

pytestmark = pytest.mark.faults
RECORDS = 50_000


@pytest.fixture
def services(tmp_path):
    started = Services(tmp_path / "services")
    try:
        started.up(nodes=3, port_offset=200)
        yield started
    finally:
        started.down(wipe=True)


@pytest.fixture
def cli(tmp_path, services):
    with namespace(services) as variables:
        command = Cli(tmp_path, variables)
        yield command
        command.end_all()


class Workers:
    """Starts a worker again when it ends, as a service manager would."""

    def __init__(self, cli, count):
        self._cli, self._done = cli, threading.Event()
        self.running = [cli.start("worker") for _ in range(count)]
        self.ended = []
        self._thread = threading.Thread(target=self._keep, daemon=True)
        self._thread.start()

    def _keep(self):
        while not self._done.wait(1):
            for place, worker in enumerate(self.running):
                if worker.poll() is not None:
                    self.ended.append(worker)
                    self.running[place] = self._cli.start("worker")

    def stop_keeping(self):
        self._done.set()
        self._thread.join()


class Partner:
    """Sends each request until it gets a 202."""

    def __init__(self, client, requests):
        self._client, self._requests = client, requests
        self.batches, self.refusals = [], 0

    def push(self, until, seconds):
        deadline = time.monotonic() + seconds
        while len(self.batches) < min(until, len(self._requests)) and time.monotonic() < deadline:
            source, rows = self._requests[len(self.batches)]
            headers = {"Idempotency-Key": str(len(self.batches))}
            answer = self._client.post(f"/v1/sources/{source}/records", json=rows, headers=headers)
            if answer.status_code == 503:
                assert answer.headers["Retry-After"]
                self.refusals += 1
                time.sleep(1)
            else:
                self.batches.append(answer.raise_for_status().json()["batch_id"])

    def wait(self, batches, seconds=600):
        deadline, statuses = time.monotonic() + seconds, []
        while len(statuses) < len(batches):
            assert time.monotonic() < deadline, "the pipeline has stopped"
            answer = self._client.get(f"/v1/batches/{batches[len(statuses)]}")
            if answer.status_code != httpx.codes.SERVICE_UNAVAILABLE and not answer.json()["pending"]:
                statuses.append(answer.json())
            else:
                time.sleep(0.2)
        return statuses


def test_nothing_accepted_is_lost_and_the_result_is_the_embedded_one(cli, services, tmp_path):
    samples = list(invent_records(RECORDS, seed=33))
    requests = requests_of(samples, 400)
    workers = Workers(cli, 3)
    partner = Partner(cli.serve(cli.admin_key())[1], requests)

    def signal_worker(place, number):
        return lambda: os.kill(workers.running[place].pid, number)

    def stop(*names):
        return lambda: services.stop(*names, kill=True)

    def start(*names):
        return lambda: services.start(*names)

    # What happens, how many seconds it lasts at least, and what ends it.
    faults = [
        ("a worker is killed", signal_worker(0, signal.SIGKILL), 0, None),
        ("a worker is frozen", signal_worker(1, signal.SIGSTOP), 20, signal_worker(1, signal.SIGCONT)),
        ("Kafka is killed", stop("kafka-1"), 15, start("kafka-1")),
        ("two workers are killed", lambda: [signal_worker(n, signal.SIGKILL)() for n in (1, 2)], 0, None),
        ("a Cassandra node is killed", stop("cassandra-2"), 0, None),
        ("a second Cassandra node is killed", stop("cassandra-3"), 15, start("cassandra-2", "cassandra-3")),
        ("another worker is frozen", signal_worker(0, signal.SIGSTOP), 20, signal_worker(0, signal.SIGCONT)),
        ("search is killed", stop("search"), 15, start("search")),
        ("a worker is asked to stop", signal_worker(2, signal.SIGTERM), 0, None),
    ]
    share, began = len(requests) // (2 * len(faults) + 1), time.monotonic()
    for name, begin, seconds, end in faults:
        # Each fault finds the pipeline working, with more in hand. So the one before it has been got over.
        before = len(partner.batches)
        partner.push(before + share, 120)
        partner.wait(partner.batches[: before + 1][-share:])
        print(f"{time.monotonic() - began:4.0f} s, {len(partner.batches)} requests accepted: {name}")
        begin()
        until = time.monotonic() + seconds
        partner.push(len(partner.batches) + share, seconds or 60)
        time.sleep(max(until - time.monotonic(), 0))
        if end:
            end()
    partner.push(len(requests), 300)
    statuses = partner.wait(partner.batches)
    workers.stop_keeping()

    letters = cli.json("dead-letters", "list")
    print(f"{time.monotonic() - began:4.0f} s: done, with {partner.refusals} refusals and {len(letters)} dead letters")
    print("workers ended with", [worker.returncode for worker in workers.ended])
    assert sum(status["new"] + status["dead_lettered"] for status in statuses) == RECORDS
    nameless = {sample.record["record_id"] for sample in samples if sample.record.get("last_name") == "UNKNOWN"}
    assert {letter["record_id"] for letter in letters} == nameless
    assert partner.refusals
    assert cli.json("verify")["problems"] == []
    assert without_ids(cli.export()) == embedded_result(tmp_path, samples)
