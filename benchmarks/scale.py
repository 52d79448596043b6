"""Loads a registry with one record for each practitioner into one data folder, a file of a million at a time.

python -m benchmarks.scale [--millions 6] [--seed 11] [--folder FOLDER]
"""

import argparse
import csv
import random
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from app.demo.feeds import FEEDS
from app.demo.people import Person, invent_people
from benchmarks.embedded import time_beside, time_matches, time_searches, time_singles, time_small_commands
from benchmarks.harness import embedded, report, run, serving, size_of

_MILLION = 1_000_000
# While this one loads, searches and single records are timed.
_WATCHED = 4


def write_registry(path: Path, people: Iterable[Person], rng: random.Random) -> None:
    rows = ({"record_id": f"{rng.getrandbits(56):014x}", **FEEDS["registry"][0](one, rng)} for one in people)
    first = next(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=6)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--folder", type=Path, help="a new data folder, to be kept")
    options = parser.parse_args()
    people, rng, loads = invent_people(options.seed), random.Random(options.seed), []
    beside = None
    with tempfile.TemporaryDirectory() as name:
        data, path = options.folder or Path(name, "data"), Path(name, "registry.csv")
        environment = embedded(data)
        for millions in range(1, options.millions + 1):
            write_registry(path, islice(people, _MILLION), rng)
            with ThreadPoolExecutor() as pool:
                loading = pool.submit(run, environment, "load", path, "--source", "registry", "--unique")
                if millions == _WATCHED:
                    with serving(environment) as client:
                        beside = time_beside(client, partial(time.sleep, 75), options.seed, options.seed + 5)
                load = loading.result()
            loads.append(
                {
                    "records_a_second": round(_MILLION / load.seconds),
                    "peak_megabytes": load.peak_megabytes,
                    "disk_bytes_a_record": size_of(data) // (millions * _MILLION),
                }
            )
            print(f"Million {millions}: {loads[-1]}", file=sys.stderr)
        commands = time_small_commands(environment)
        with serving(environment) as client:
            rest = {
                "search": time_searches(client, options.seed),
                "match": time_matches(client, options.seed),
                **time_singles(client, options.seed + 1),
            }
    report({"each_million": loads, "beside_a_load": beside, "command_line": commands, "rest": rest})


if __name__ == "__main__":
    main()
