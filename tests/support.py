"""Ways for tests to drive a masterfile."""

import dataclasses
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import msgspec

from app.demo.people import invent_npi
from app.lots import in_lots
from app.mappers.backend import open_backend
from app.pipeline.messages import Parcel, decode
from app.services import practitioners, records, relinking
from app.services.progress import Waiter, status_of
from app.services.sources import SourceChange, change_source
from app.services.verify import verify
from app.settings import Settings

NPIS = [invent_npi(number) for number in range(1, 200)]
CLINIC = {"address": "12 Harbour Street", "city": "Boston", "state": "MA", "zip": "02110"}


class Masterfile:
    """Through the services, in this process. Each call returns once its records are searchable."""

    def __init__(self, backend):
        self.backend, self.store = backend, backend.store
        self._waiter = Waiter(backend)

    def push(self, source, *rows, **options):
        return self.settle(records.push(self.backend, source, json.dumps(rows).encode(), "json", **options))

    def delete(self, source, record_id):
        return self.settle(records.delete(self.backend, source, record_id))

    def set(self, source, **change):
        if batch := change_source(self.backend, source, SourceChange(**change))[1]:
            self.settle(batch)

    def train(self, dry_run=False):
        return relinking.train(self.backend, dry_run, print)

    def settle(self, batch):
        self._waiter.until_searchable(batch)
        return status_of(self.store, batch)

    def everyone(self):
        return list(practitioners.everyone(self.store))

    def only(self):
        (found,) = self.everyone()
        return found

    def ids(self):
        """Each record's practitioner id, by "source/record_id"."""
        return {f"{one.source}/{one.record_id}": found.id for found in self.everyone() for one in found.records}

    def groups(self):
        return sorted(sorted(one.record_id for one in found.records) for found in self.everyone())

    def search(self, text, **filters):
        return practitioners.search(self.backend, text, filters).results

    def problems(self):
        return verify(self.backend).problems


def without_ids(found):
    """Golden records in a form that two masterfiles can be compared by."""
    plain = [json.loads(msgspec.json.encode(one)) | {"id": None} for one in found]
    return sorted(plain, key=lambda one: (one["records"][0]["source"], one["records"][0]["record_id"]))


class HeldLog:
    """Holds the parcels that the intake appends, for a caller to take through the stages as it likes."""

    def __init__(self, lanes):
        self.lanes, self.queues = lanes, [[] for _ in range(lanes)]

    def standing_in(self, backend):
        return dataclasses.replace(backend, log=self)

    def append(self, messages):
        for message in messages:
            self.queues[message.lane].append(decode(message.body, Parcel))

    def announce(self, letters):
        pass


class Cli:
    def __init__(self, folder, settings, command=(sys.executable, "-m", "app")):
        self._folder, self._command = folder, command
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("MASTERFILE_")} | settings
        self._started = []

    def run(self, *arguments, status=0, stdin=None):
        done = subprocess.run(
            [*self._command, *map(str, arguments)],
            env=self.environment,
            cwd=self._folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def export(self):
        return [json.loads(line) for line in self.run("export", "practitioners").stdout.splitlines()]

    def start(self, *arguments):
        """In a process group of its own. Its output goes to the file `process.log`."""
        log = self._folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self._command, *map(str, arguments)],
                env=self.environment,
                cwd=self._folder,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def serve(self, key):
        server = self.start("serve", "--port", "0")
        line = eventually(lambda: next((one for one in server.log.read_text().splitlines() if "Serving" in one), None))
        client = httpx.Client(base_url=line.split()[-1], headers={"Authorization": f"Bearer {key}"}, timeout=60)
        client.get("/healthz").raise_for_status()
        return server, client

    def admin_key(self):
        return self.run("keys", "create", f"admin-{time.time_ns()}", "--role", "admin").stdout.strip()

    def kill(self, process):
        """With everything that it started."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def end_all(self):
        for process in self._started:
            if process.returncode is None:
                self.kill(process)


def eventually(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still not so after {seconds} seconds"
        time.sleep(0.05)
    return result


def finished(client, batch_id, seconds=60):
    def status():
        found = client.get(f"/v1/batches/{batch_id}").raise_for_status().json()
        return None if found["pending"] else found

    return eventually(status, seconds)


def requests_of(samples, size):
    """Generated records as a partner would push them: sources and rows."""
    return [
        (source, [sample.record for sample in lot if sample.source == source])
        for lot in in_lots(samples, size)
        for source in sorted({sample.source for sample in lot})
    ]


def embedded_result(folder, samples):
    """What a clean load gives."""
    with open_backend(Settings(backend="embedded", data=folder / "clean")) as backend:
        clean = Masterfile(backend)
        for source, rows in requests_of(samples, 10_000):
            clean.push(source, *rows)
        return without_ids(clean.everyone())
