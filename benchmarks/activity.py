"""Times reports and scenarios on generated claims, by command and by REST, and loading a month of them from a file.

python -m benchmarks.activity [--rows 50000000] [--folder FOLDER]

A folder that is already built is timed again. Its history is written by the activity stage itself, but given to it as
tables, as reading so many rows from text would take most of an hour.
"""

import argparse
import csv
import json
import resource
import shutil
import statistics
import tempfile
import time
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow

from app.activity import hooks, stage
from app.activity.model import OUTCOMES, manifest_of
from app.activity.queries import span_of
from app.demo.people import invent_people
from app.mappers.backend import open_backend
from app.settings import Settings
from benchmarks.harness import embedded, report, run, serving

_MONTHS = [f"{year}-{month:02}" for year in (2023, 2024, 2025) for month in range(1, 13)]
_DRUGS, _PHARMACIES, _PAYERS, _KNOWN, _LOADED = 4000, 8000, 30, 20_000, 500_000
_AWKWARD = {"start": "2023-02-11", "end": "2025-11-19"}
_REPORTS = {
    **{f"by {by}": {"by": by} for by in ("drug", "practitioner", "specialty", "pharmacy", "state", "payer", "day")},
    "by drug, odd range": {"by": "drug", **_AWKWARD},
    "by practitioner, odd range": {"by": "practitioner", **_AWKWARD},
    "top drug by practitioner": {"by": "practitioner", "drug": "D0"},
    "top drug by state": {"by": "state", "drug": "D0"},
    "top drug by pharmacy": {"by": "pharmacy", "drug": "D0"},
    "one practitioner by drug": {"by": "drug", "practitioner": "P00000007"},
    "one pharmacy by practitioner": {"by": "practitioner", "pharmacy": "PH7"},
    "largest state by practitioner": {"by": "practitioner", "state": "TX"},
    "largest state by drug": {"by": "drug", "state": "TX"},
    "one specialty by pharmacy": {"by": "pharmacy", "specialty": "Cardiology"},
    "top payer by drug": {"by": "drug", "payer": "PLAN0"},
    "top payer by practitioner": {"by": "practitioner", "payer": "PLAN0"},
}
_SCENARIOS = {
    "what if, all": {"volume": 5},
    "what if, a drug's payer mix": {"drug": "D0", "rate": -3, "mix": {"PLAN0": 10}},
    "what if, a state": {"state": "TX", "volume": 5},
}

_ARRIVED = f"""
CREATE TEMP TABLE arrived AS SELECT 0 AS part, (hash(position // 10000) >> 1)::BIGINT AS block,
    (hash(position) >> 1)::BIGINT AS key, 1::BIGINT AS dated, 1::BIGINT AS accepted, position, 'claim' AS kind, day,
    NULL::DATE AS written, 'day' AS basis, party + 1 AS party, drug + 1 AS drug, pharmacy + 1 AS pharmacy,
    payer + 1 AS payer, -1 AS source, 1::BIGINT AS claims, cents * 100 AS cost,
    cents * (95 - payer) // 100 * 100 AS net, {", ".join(f"0::BIGINT AS {one}" for one in OUTCOMES)}
FROM drawn
"""


class World:
    """A few prescribers, drugs and payers have much of the volume. Each prescriber has favourites."""

    def __init__(self, prescribers: int) -> None:
        self.rng, self.people = np.random.default_rng(1), [*islice(invent_people(1), prescribers)]
        self._busy = self._shares(self.rng.lognormal(0, 1.3, prescribers))
        self._drugs = self._shares(1 / (np.arange(_DRUGS) + 3))
        self._payers = self._shares(1 / (np.arange(_PAYERS) + 1))
        self._favourites = self.rng.choice(_DRUGS, (prescribers, 16), p=self._drugs).astype(np.int16)
        self._prices = self.rng.lognormal(8, 1.4, _DRUGS)

    def claims(self, days: list[date], rows: int) -> dict[str, np.ndarray]:
        rng, party = self.rng, self.rng.choice(len(self.people), rows, p=self._busy)
        favourite = self._favourites[party, rng.integers(16, size=rows)]
        drug = np.where(rng.random(rows) < 0.7, favourite, rng.choice(_DRUGS, rows, p=self._drugs))
        weights = self._shares(np.array([1 if day.weekday() < 5 else 0.4 for day in days]))
        return {
            "day": np.sort(rng.choice(np.array(days, "datetime64[D]"), rows, p=weights)),
            "party": party,
            "drug": drug,
            "pharmacy": (party * 7919 + rng.geometric(0.3, rows)) % _PHARMACIES,
            "payer": rng.choice(_PAYERS, rows, p=self._payers),
            "cents": (self._prices[drug] * rng.uniform(0.7, 1.3, rows)).astype(np.int64),
        }

    def mentions(self) -> pyarrow.Table:
        """Those that the masterfile knows give only an NPI."""
        rows = [(-1, "source", "claims", "claims")]
        for at, one in enumerate(self.people, 1):
            named = {"last_name": one.last, "specialty": one.specialty, "state": one.practice.state}
            rows.append((at, "party", one.npi, json.dumps({"npi": one.npi} | (named if at > _KNOWN else {}))))
        for dimension, stem, count in (
            ("drug", "D", _DRUGS),
            ("pharmacy", "PH", _PHARMACIES),
            ("payer", "PLAN", _PAYERS),
        ):
            rows += [(at + 1, dimension, f"{stem}{at}", f"{dimension.title()} {at}") for at in range(count)]
        columns = dict(zip(("place", "dimension", "code", "name"), map(list, zip(*rows, strict=True)), strict=True))
        return pyarrow.table(columns | {"part": [0] * len(rows)})

    def _shares(self, weights: np.ndarray) -> np.ndarray:
        return weights / weights.sum()


def days_of(month: str) -> list[date]:
    first, last = span_of(month)
    return [first + timedelta(count) for count in range(last.day)]


def build(folder: Path, world: World, rows: int) -> dict[str, object]:
    """Each month comes in two steps, and so has two segments, as one that was loaded a lot at a time would."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        known = ((one.npi, one.first, one.last, one.specialty, one.practice.state) for one in world.people[:_KNOWN])
        csv.writer(file).writerows([("npi", "first_name", "last_name", "specialty", "state"), *known])
        file.flush()
        run(embedded(folder), "load", file.name, "--source", "registry", "--unique")
    mentions, done, seconds = world.mentions(), 0, []
    with open_backend(Settings(backend="embedded", data=folder)) as backend:
        for month in _MONTHS:
            start = time.perf_counter()
            for days, share in ((days_of(month)[:23], 0.76), (days_of(month)[23:], 0.24)):
                count = round(rows / len(_MONTHS) * share)
                table = pyarrow.table(world.claims(days, count) | {"position": np.arange(done, done := done + count)})

                def absorb(opened, manifest, table=table):
                    opened.sql.register("mentions", mentions)
                    opened.sql.register("drawn", table)
                    opened.sql.execute(_ARRIVED)
                    stage.absorb(opened, manifest)
                    return {}

                stage.step(backend, absorb)
            seconds.append(round(time.perf_counter() - start, 1))
        start = time.perf_counter()
        hooks.do_chores(backend)
    return {
        "seconds_to_store_first_and_last_months": [seconds[1], seconds[-1]],
        "seconds_to_tie": round(time.perf_counter() - start, 1),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def answers(folder: Path, times: int) -> dict[str, object]:
    """Medians. A report has its first 100 rows."""
    environment, figures = embedded(folder), {}
    with serving(environment) as client:
        for name, asked in (_REPORTS | _SCENARIOS).items():
            options = {{"start": "from", "end": "to"}.get(key, key): value for key, value in asked.items()}
            options |= {"mix": "{}={}".format(*min(asked["mix"].items()))} if "mix" in asked else {}
            command = ["report", "--limit=100"] if name in _REPORTS else ["what-if"]
            command += [f"--{key}={value}" for key, value in options.items()]
            runs, served = [run(environment, "activity", *command, "--json") for _ in range(times)], []
            for _ in range(times):
                is_report, path = name in _REPORTS, "/v1/activity/"
                answer = (
                    client.get(path + "report", params=asked)
                    if is_report
                    else client.post(path + "what-if", json=asked)
                )
                served.append(answer.raise_for_status().elapsed.total_seconds())
            figures[name] = (
                f"command {statistics.median(one.seconds for one in runs):.2f} s, "
                f"REST {statistics.median(served):.2f} s, {max(one.peak_megabytes for one in runs)} MB"
            )
    whole = run(environment, "activity", "report", "--by=practitioner", "--json")
    figures["every practitioner, printed"] = f"command {whole.seconds:.2f} s, {whole.peak_megabytes} MB"
    return figures


def loading(folder: Path, world: World) -> dict[str, str]:
    """A further month from CSV, into an empty masterfile and into a copy of the full one."""
    figures, drawn = {}, world.claims(days_of("2026-01"), _LOADED)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        with (path := Path(scratch, "claims.csv")).open("w") as file:
            file.write("claim_id,fill_date,prescriber_npi,ndc,pharmacy_id,payer_id,cost,member_id\n")
            for at, (day, party, drug, pharmacy, payer, cents) in enumerate(zip(*drawn.values(), strict=True)):
                cells = world.people[party % _KNOWN].npi, f"D{drug}", f"PH{pharmacy}", f"PLAN{payer}", cents / 100
                print(f"C{at:09}", day, *cells, f"M{at % 9973}", sep=",", file=file)
        # Files of activity are never changed, so the copy can share them.
        shutil.copytree(folder, Path(scratch, "full"), ignore=shutil.ignore_patterns("activity"))
        shutil.copytree(
            folder / "activity", Path(scratch, "full", "activity"), copy_function=lambda a, b: Path(b).hardlink_to(a)
        )
        for name in ("empty", "full"):
            took = run(embedded(Path(scratch, name)), "activity", "load", path, "--source", "claims")
            figures[name] = f"{_LOADED / took.seconds:,.0f} rows a second, {took.peak_megabytes} MB"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--prescribers", type=int, default=300_000)
    parser.add_argument("--times", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="Keep the masterfile here.")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, world = (asked.folder or Path(scratch, "data")).absolute(), World(asked.prescribers)
        figures = {} if folder.exists() else {"building": build(folder, world, asked.rows)}
        with open_backend(Settings(backend="embedded", data=folder)) as backend:
            manifest = manifest_of(backend.store)
        figures |= {
            "rows": sum(one.rows for one in manifest.segments),
            "gigabytes": round(sum(one.stat().st_size for one in folder.rglob("*.parquet")) / 1e9, 2),
        }
        report(figures | {"answers": answers(folder, asked.times), "loading": loading(folder, world)})


if __name__ == "__main__":
    main()
