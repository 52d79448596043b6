"""Runs the real commands as a user would, and measures them."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

COMMAND = [sys.executable, "-m", "app"]


class Run(NamedTuple):
    seconds: float
    peak_megabytes: int
    output: str


def run(environment: dict[str, str], *arguments: object, program: Sequence[str] = COMMAND) -> Run:
    """Memory is the resident size of the command and its children together, sampled as it runs."""
    start = time.perf_counter()
    command = [*program, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = psutil.Popen(command, env=environment, stdout=output, stderr=errors)
        peak = 0
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                peak = max(peak, sum(one.memory_info().rss for one in (child, *child.children(recursive=True))))
                child.wait(0.1)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{program[-1]} {arguments[0]} failed:\n{output.read()}{errors.read()}")
        return Run(seconds, peak // 1024**2, output.read())


def embedded(folder: Path) -> dict[str, str]:
    return os.environ | {"MASTERFILE_BACKEND": "embedded", "MASTERFILE_DATA": str(folder)}


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def serving(environment: dict[str, str], *options: str) -> Iterator[httpx.Client]:
    key = run(environment, "keys", "create", f"benchmark-{time.time_ns()}", "--role", "admin").output.strip()
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", *options], env=environment, stderr=subprocess.PIPE, text=True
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
