"""Loads generated feeds into a new data folder, then times the command line and the REST API on it.

python -m benchmarks.embedded [--records 100000] [--seed 11]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx

from app.demo.feeds import invent_records, write_feeds
from app.lots import in_lots
from benchmarks.accuracy import before_and_after_training
from benchmarks.harness import embedded, milliseconds, report, run, serving, wait_for_batch

_PUSHED, _SINGLES, _SEARCHES = 20_000, 100, 300


def time_files(environment: dict[str, str], folder: Path, records: int, seed: int) -> dict[str, object]:
    feeds = write_feeds(folder / "feeds", records, seed)
    first = [run(environment, "load", path, "--source", source) for source, path in feeds.items()]
    size = sum(path.stat().st_size for path in (folder / "data").rglob("*") if path.is_file())
    again = [run(environment, "load", path, "--source", source) for source, path in feeds.items()]
    crosswalk = run(environment, "export", "crosswalk")
    return {
        "load_records_a_second": round(records / sum(one.seconds for one in first)),
        "load_peak_megabytes": max(one.peak_megabytes for one in first),
        "reload_records_a_second": round(records / sum(one.seconds for one in again)),
        "disk_bytes_a_record": size // records,
        **before_and_after_training(environment, folder / "feeds" / "truth.csv"),
        "export_crosswalk_seconds": round(crosswalk.seconds, 1),
        "verify_seconds": round(run(environment, "verify").seconds, 1),
        "reindex_seconds": round(run(environment, "reindex").seconds, 1),
        "show_seconds": round(statistics.median(run(environment, "show", "P00000001").seconds for _ in range(5)), 2),
        "search_seconds": round(statistics.median(run(environment, "search", "smyth").seconds for _ in range(5)), 2),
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


def time_pushes(client: httpx.Client, seed: int) -> dict[str, object]:
    samples = list(invent_records(_PUSHED + _SINGLES, seed))
    accepted, searchable = [], []
    for source, record, _ in samples[:_SINGLES]:
        start = time.perf_counter()
        batch = client.post(f"/v1/sources/{source}/records", json=record).raise_for_status().json()
        accepted.append(time.perf_counter() - start)
        wait_for_batch(client, batch["batch_id"])
        searchable.append(time.perf_counter() - start)
    by_source = defaultdict(list)
    for source, record, _ in samples[_SINGLES:]:
        by_source[source].append(record)
    bodies = [(source, json.dumps(lot)) for source, records in by_source.items() for lot in in_lots(records, 500)]
    start = time.perf_counter()
    batches = [client.post(f"/v1/sources/{source}/records", content=body).json()["batch_id"] for source, body in bodies]
    for batch_id in batches:
        wait_for_batch(client, batch_id, 0.05)
    return {
        "one_record_to_202": milliseconds(accepted),
        "one_record_to_searchable": milliseconds(searchable),
        "batches_of_500_records_a_second": round(_PUSHED / (time.perf_counter() - start)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = embedded(folder / "data")
        command_line = time_files(environment, folder, options.records, options.seed)
        with serving(environment) as client:
            rest = {
                "search": time_searches(client, options.seed),
                "match": time_matches(client, options.seed),
                "reviews": time_reviews(client),
                **time_pushes(client, options.seed + 1),
            }
    report({"records": options.records, "command_line": command_line, "rest": rest})


if __name__ == "__main__":
    main()
