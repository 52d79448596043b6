"""Times the cluster on the servers of `make services`, each part in a namespace of its own.

python -m benchmarks.cluster [--records 200000] [--workers 2] [--seed 11]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil

from app.demo.feeds import Sample, invent_records
from app.mappers.backend import open_backend
from app.mappers.elasticsearch.client import Client
from app.pipeline.group import Grouper
from app.pipeline.ingest import ingest
from app.pipeline.intake import new_batch, plain_intake
from app.pipeline.link import link
from app.pipeline.publish import publish
from app.pipeline.runner import collect_garbage_rarely
from app.records.readers.rows import Row
from benchmarks.bare import index_name
from benchmarks.harness import COMMAND, milliseconds, report, serving, wait_for_batch
from tests.servers import namespace, settings_from
from tests.support import HeldLog, requests_of

_RATE, _STEADY_SECONDS = 100, 40
_TIMED_EVERY = 50
_WARM_UP = 2000
_PROCESSES = {
    "api": "app serve",
    "worker": "app worker",
    "kafka": "kafka.Kafka",
    "cassandra": "CassandraDaemon",
    "search": "org.elasticsearch",
}
# For the bare copy, and for each stage alone.
_FEWER = 30_000


@contextmanager
def workers(variables: dict[str, str], command: list[str], count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.callback(stack.enter_context(subprocess.Popen(command, env=os.environ | variables)).terminate)
        yield


def cpu_seconds() -> Counter[str]:
    """So far, of each kind of process on this machine."""
    found: Counter[str] = Counter()
    for process in psutil.process_iter(["cmdline", "cpu_times"]):
        command = " ".join(process.info["cmdline"] or ())
        if name := next((name for name, words in _PROCESSES.items() if words in command), None):
            found[name] += process.info["cpu_times"].user + process.info["cpu_times"].system
    return found


def push_all(client: httpx.Client, samples: list[Sample]) -> list[str]:
    """About 500 records a request."""
    bodies = [(source, json.dumps(rows)) for source, rows in requests_of(samples, 2000)]
    answers = (client.post(f"/v1/sources/{source}/records", content=body) for source, body in bodies)
    return [answer.raise_for_status().json()["batch_id"] for answer in answers]


def time_bulk(client: httpx.Client, samples: list[Sample]) -> int:
    start = time.perf_counter()
    for batch in push_all(client, samples):
        wait_for_batch(client, batch, 0.25)
    return round(len(samples) / (time.perf_counter() - start))


def time_steady(client: httpx.Client, samples: list[Sample]) -> dict[str, float]:
    """One record a request, on schedule. A few are timed, from when it was due until it is seen to be searchable.

    One watcher takes them in turn, so that asking does not itself become the load. With more to watch it would fall
    behind a busy API, and its own lag would be timed.
    """
    start = time.perf_counter() + 0.1

    def push(number: int) -> str:
        time.sleep(max(start + number / _RATE - time.perf_counter(), 0))
        source, record, _ = samples[number]
        return str(client.post(f"/v1/sources/{source}/records", json=record).raise_for_status().json()["batch_id"])

    seconds = []
    with ThreadPoolExecutor(32) as pool:
        for number, batch in enumerate(pool.map(push, range(len(samples)))):
            if number % _TIMED_EVERY == 0:
                wait_for_batch(client, batch, 0.05)
                seconds.append(time.perf_counter() - start - number / _RATE)
    return milliseconds(seconds)


def time_pipeline(samples: list[Sample], count: int, seed: int) -> dict[str, object]:
    with namespace() as variables, workers(variables, [*COMMAND, "worker"], count):
        with serving(os.environ | variables) as client:
            time_bulk(client, samples[:_WARM_UP])
            before = cpu_seconds()
            bulk = time_bulk(client, samples[_WARM_UP:])
            spent = cpu_seconds() - before
            steady = time_steady(client, list(invent_records(_RATE * _STEADY_SECONDS, seed + 1)))
        return {
            "post_to_searchable_records_a_second": bulk,
            "cpu_ms_a_record": {name: round(1000 * one / (len(samples) - _WARM_UP), 2) for name, one in spent.items()},
            f"post_to_searchable_at_{_RATE}_a_second": steady,
        }


def time_bare(samples: list[Sample], count: int) -> int:
    with namespace() as variables, open_backend(settings_from(variables)) as backend:
        search, index = Client(backend.settings), index_name(backend)
        mappings = {"dynamic_templates": [{"text": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}]}
        definition = {"settings": {"refresh_interval": "200ms"}, "mappings": mappings | {"date_detection": False}}
        search.request("PUT", f"/{index}", definition)
        with (
            workers(variables, [sys.executable, "-m", "benchmarks.bare"], count),
            serving(os.environ | variables) as client,
        ):
            for begin, end in ((0, _WARM_UP), (_WARM_UP, len(samples))):
                start = time.perf_counter()
                push_all(client, samples[begin:end])
                while search.request("GET", f"/{index}/_count")["count"] < end:
                    time.sleep(0.25)
            return round((end - begin) / (time.perf_counter() - start))


def time_stages(samples: list[Sample]) -> dict[str, int]:
    """Each stage alone against the real stores, 2,000 records a step, in records a second."""
    seconds = dict.fromkeys(("ingest", "link", "group", "publish"), 0.0)

    @contextmanager
    def timing(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[stage] += time.perf_counter() - start

    collect_garbage_rarely()
    with namespace() as variables, open_backend(settings_from(variables)) as real:
        log = HeldLog(1)
        backend = log.standing_in(real)
        grouper, ingested, grouped_at = Grouper(backend), 0, 0
        for source, rows in requests_of(samples, 8000):
            intake = plain_intake(backend, new_batch(source, "benchmark"))
            for row in rows:
                intake.add(Row(0, row))
            intake.flush()
            with timing("ingest"):
                stored, ingested = ingest(backend, 0, log.queues[0], ingested)
            log.queues[0].clear()
            with timing("link"):
                linked = link(backend, [stored])
            with timing("group"):
                grouped = grouper.step([linked], grouped_at)
            grouped_at = grouped.revision
            with timing("publish"):
                publish(backend, [grouped])
    return {stage: round(len(samples) / spent) for stage, spent in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    samples = list(invent_records(_WARM_UP + options.records, options.seed))
    report(
        {
            "records": options.records,
            "workers": options.workers,
            **time_pipeline(samples, options.workers, options.seed),
            "bare_copy_records_a_second": time_bare(samples[:_FEWER], options.workers),
            "each_stage_alone_records_a_second": time_stages(samples[:_FEWER]),
        }
    )


if __name__ == "__main__":
    main()
