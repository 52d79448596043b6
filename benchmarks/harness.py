"""Runs the real commands as a user would, and measures them."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

COMMAND = [sys.executable, "-m", "app"]


class Run(NamedTuple):
    seconds: float
    peak_megabytes: int
    output: str


def run(environment: dict[str, str], *arguments: object) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], env=environment, stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"masterfile {arguments[0]} failed:\n{output}")
    return Run(time.perf_counter() - start, usage.ru_maxrss // (1024**2 if sys.platform == "darwin" else 1024), output)


def embedded(folder: Path) -> dict[str, str]:
    return os.environ | {"MASTERFILE_BACKEND": "embedded", "MASTERFILE_DATA": str(folder)}


@contextmanager
def serving(environment: dict[str, str]) -> Iterator[httpx.Client]:
    key = run(environment, "keys", "create", f"benchmark-{time.time_ns()}", "--role", "admin").output.strip()
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0"], env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            url = server.stderr.readline().split()[-1]
            with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=300) as client:
                client.get("/readyz").raise_for_status()
                yield client
        finally:
            server.terminate()


def wait_for_batch(client: httpx.Client, batch_id: str, pause: float = 0.005) -> None:
    while client.get(f"/v1/batches/{batch_id}").raise_for_status().json()["pending"]:
        time.sleep(pause)


def milliseconds(seconds: Sequence[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=20)
    return {"median_ms": round(cuts[9] * 1000, 1), "p95_ms": round(cuts[18] * 1000, 1)}


def report(figures: dict[str, object]) -> None:
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(json.dumps({"machine": machine, **figures}, indent=2))
