"""Runs Splink on generated feeds, loads the same files into a new data folder, and times commands and REST on that.

python -m benchmarks.embedded [--records 1000000] [--seed 11] [--folder FOLDER]
"""

import argparse
import csv
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import httpx

from app.demo.feeds import invent_records, write_feeds
from app.lots import in_lots
from benchmarks.accuracy import before_and_after_training
from benchmarks.harness import embedded, milliseconds, report, run, serving, size_of, wait_for_batch

_PUSHED, _SINGLES, _SEARCHES = 40_000, 100, 300
# Of which the registry has 38%.
_LOADED_BESIDE = 250_000
_HEAD_START_SECONDS = 3


def time_peer(feeds: Path) -> dict[str, float]:
    crosswalk = feeds.with_name("peer.csv")
    peer = run(dict(os.environ), feeds, crosswalk, program=[sys.executable, "-m", "benchmarks.peer"])
    truth, found = _labels(feeds / "truth.csv"), _labels(crosswalk)
    right = _pairs((person, found[record]) for record, person in truth.items())
    return {
        "seconds": round(peer.seconds, 1),
        "peak_megabytes": peer.peak_megabytes,
        "false_pairs": _pairs(found.values()) - right,
        "missed_pairs": _pairs(truth.values()) - right,
    }


def _labels(path: Path) -> dict[tuple[str, str], str]:
    with path.open(newline="", encoding="utf-8") as file:
        return {(source, record_id): label for source, record_id, label in islice(csv.reader(file), 1, None)}


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(math.comb(count, 2) for count in Counter(labels).values())


def time_files(environment: dict[str, str], folder: Path, feeds: dict[str, Path], records: int) -> dict[str, Any]:
    first = [run(environment, "load", path, "--source", source) for source, path in feeds.items()]
    size = size_of(folder / "data")
    again = [run(environment, "load", path, "--source", source) for source, path in feeds.items()]
    seconds, seconds_again = (sum(one.seconds for one in runs) for runs in (first, again))
    return {
        "load_seconds": round(seconds, 1),
        "load_records_a_second": round(records / seconds),
        "load_peak_megabytes": max(one.peak_megabytes for one in first),
        "reload_times_faster": round(seconds / seconds_again, 1),
        "disk_bytes_a_record": size // records,
        **before_and_after_training(environment, folder / "feeds" / "truth.csv"),
        "export_crosswalk_seconds": round(run(environment, "export", "crosswalk").seconds, 1),
        "verify_seconds": round(run(environment, "verify").seconds, 1),
        "reindex_seconds": round(run(environment, "reindex").seconds, 1),
        **time_small_commands(environment),
    }


def time_small_commands(environment: dict[str, str]) -> dict[str, float]:
    return {
        f"{command}_seconds": round(statistics.median(run(environment, command, text).seconds for _ in range(5)), 2)
        for command, text in (("show", "P00000001"), ("search", "smyth"))
    }


def time_searches(client: httpx.Client, seed: int) -> dict[str, object]:
    """Each asks for a known person by first name, city and a surname with a letter missing."""
    people = {sample.person for sample in invent_records(_SEARCHES * 4, seed) if sample.source == "registry"}
    seconds, found = [], 0
    for person in sorted(people, key=lambda person: person.number)[:_SEARCHES]:
        text = f"{person.first} {person.last[:2]}{person.last[3:]} {person.practice.city}"
        start = time.perf_counter()
        page = client.get("/v1/practitioners", params={"q": text, "limit": 10}).raise_for_status()
        seconds.append(time.perf_counter() - start)
        found += any(one["npi"] == person.npi for one in page.json()["results"])
    return {**milliseconds(seconds), "in_first_ten": round(found / len(seconds), 3)}


def time_matches(client: httpx.Client, seed: int) -> dict[str, object]:
    """Each sends a health plan's record of a known person, without its NPI."""
    samples = [sample for sample in invent_records(_SEARCHES * 8, seed) if sample.source == "health-plan"][:_SEARCHES]
    seconds = []
    for _, record, _ in samples:
        start = time.perf_counter()
        client.post("/v1/match", json=record | {"Provider NPI": ""}).raise_for_status()
        seconds.append(time.perf_counter() - start)
    return {**milliseconds(seconds)}


def time_reviews(client: httpx.Client) -> dict[str, object]:
    listing, showing, deciding = [], [], []
    for _ in range(20):
        start = time.perf_counter()
        page = client.get("/v1/reviews", params={"limit": 20}).raise_for_status().json()["results"]
        listing.append(time.perf_counter() - start)
        if not page:
            break
        path, start = f"/v1/reviews/{page[0]['id']}", time.perf_counter()
        client.get(path).raise_for_status()
        showing.append(time.perf_counter() - start)
        start = time.perf_counter()
        made = client.post(f"{path}/decision", json={"verdict": "different"}).raise_for_status().json()
        wait_for_batch(client, made["batch_id"])
        deciding.append(time.perf_counter() - start)
    times = {"list": listing, "show": showing, "decision_to_searchable": deciding}
    return {name: milliseconds(seconds) for name, seconds in times.items() if len(seconds) > 1}


def time_singles(
    client: httpx.Client, seed: int, pause: float = 0, go_on: Callable[[], bool] = lambda: True
) -> dict[str, object]:
    accepted, searchable = [], []
    for source, record, _ in takewhile(lambda _: go_on(), invent_records(_SINGLES, seed)):
        start = time.perf_counter()
        batch = client.post(f"/v1/sources/{source}/records", json=record).raise_for_status().json()
        accepted.append(time.perf_counter() - start)
        wait_for_batch(client, batch["batch_id"], max(pause / 10, 0.005))
        searchable.append(time.perf_counter() - start)
        time.sleep(pause)
    return {"one_record_to_202": milliseconds(accepted), "one_record_to_searchable": milliseconds(searchable)}


def push_batches(client: httpx.Client, seed: int) -> Callable[[], int]:
    """Gives what waits until they are searchable, and says at how many records a second."""
    by_source = defaultdict(list)
    for source, record, _ in invent_records(_PUSHED, seed):
        by_source[source].append(record)
    bodies = [(source, json.dumps(lot)) for source, records in by_source.items() for lot in in_lots(records, 500)]
    start = time.perf_counter()
    batches = [client.post(f"/v1/sources/{source}/records", content=body).json()["batch_id"] for source, body in bodies]

    def wait() -> int:
        for batch_id in batches:
            wait_for_batch(client, batch_id, 0.05)
        return round(_PUSHED / (time.perf_counter() - start))

    return wait


def time_beside(client: httpx.Client, bulk: Callable[[], object], seed: int, new_seed: int) -> dict[str, object]:
    """Searches, then single records, for as long as the bulk work lasts."""
    with ThreadPoolExecutor() as pool:
        work = pool.submit(bulk)
        time.sleep(_HEAD_START_SECONDS)
        searches = time_searches(client, seed)
        singles = time_singles(client, new_seed, 0.3, work.running)
        work.result()
    return {"search": searches, **singles}


def time_rest(environment: dict[str, str], folder: Path, seed: int) -> dict[str, object]:
    more = write_feeds(folder / "more", _LOADED_BESIDE, seed + 4)["registry"]
    with serving(environment) as client:
        return {
            "search": time_searches(client, seed),
            "match": time_matches(client, seed),
            "reviews": time_reviews(client),
            **time_singles(client, seed + 1),
            "batches_of_500_records_a_second": push_batches(client, seed + 2)(),
            "beside_batches": time_beside(client, push_batches(client, seed + 3), seed, seed + 5),
            "beside_a_load": time_beside(
                client, partial(run, environment, "load", more, "--source", "more"), seed, seed + 6
            ),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--folder", type=Path, help="a new folder, to be kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = options.folder or Path(name)
        environment, feeds = embedded(folder / "data"), write_feeds(folder / "feeds", options.records, options.seed)
        peer, ours = time_peer(folder / "feeds"), time_files(environment, folder, feeds, options.records)
        rest = time_rest(environment, folder, options.seed)
    peak = max(ours["load_peak_megabytes"], ours["train_peak_megabytes"])
    shares = {step: round(ours[f"{step}_seconds"] / peer["seconds"], 2) for step in ("train", "load")}
    shares["peak_memory"] = round(peak / peer["peak_megabytes"], 2)
    report(
        {"records": options.records, "splink": peer, "as_shares_of_splink": shares, "command_line": ours, "rest": rest}
    )


if __name__ == "__main__":
    main()
