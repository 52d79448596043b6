"""A background process that outlives its starter, and is found again through a pid file."""

import contextlib
import os
import pwd
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import ServiceError

PROC = Path("/proc")


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    user: pwd.struct_passwd | None = None


@dataclass(frozen=True)
class Process:
    """Leads a process group of its own. The pid file holds its start time too, since pids are reused."""

    pid_file: Path

    @property
    def pid(self) -> int | None:
        """The recorded pid, while it is still the process that was started."""
        try:
            pid, identity = self.pid_file.read_text().splitlines()
        except FileNotFoundError, ValueError:
            return None
        return int(pid) if identity and _identity(int(pid)) == identity else None

    def start(self, command: Command, log_file: Path) -> None:
        with log_file.open("ab") as log:
            child = subprocess.Popen(
                command.arguments,
                cwd=log_file.parent,
                env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", **command.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **run_as(command.user),
            )
        self.pid_file.write_text(f"{child.pid}\n{_identity(child.pid)}\n")
        # A long-lived caller, such as a test run, would otherwise collect zombies.
        threading.Thread(target=child.wait, daemon=True).start()

    def stop(self, *, kill: bool = False, grace_seconds: float = 30) -> None:
        """Block until the process and its children are gone. SIGKILL follows SIGTERM after the grace period."""
        pid = self.pid
        if pid is not None:
            if not kill:
                _signal_group(pid, signal.SIGTERM)
                _signal_group(pid, signal.SIGCONT)  # a frozen process cannot act on SIGTERM
            if kill or not _group_ends(pid, grace_seconds):
                _signal_group(pid, signal.SIGKILL)
                if not _group_ends(pid, grace_seconds):
                    raise ServiceError(f"process {pid} did not end after SIGKILL")
        self.pid_file.unlink(missing_ok=True)


def run_as(user: pwd.struct_passwd | None) -> dict[str, Any]:
    """The arguments that make subprocess drop to this user."""
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}


@dataclass(frozen=True)
class _Stat:
    group: int
    started: str


def _stat(pid: int) -> _Stat | None:
    try:
        fields = (PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].decode().split()
    except OSError:
        return None
    state, group, threads, started = fields[0], fields[2], fields[17], fields[19]
    # A dying JVM shows as a zombie while its other threads still hold its ports and file locks.
    return None if state in "ZX" and int(threads) <= 1 else _Stat(int(group), started)


def _identity(pid: int) -> str:
    stat = _stat(pid)
    return f"{(PROC / 'sys/kernel/random/boot_id').read_text().strip()} {stat.started}" if stat else ""


def _signal_group(group: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, number)


def _group_ends(group: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        stats = (_stat(int(entry.name)) for entry in PROC.glob("[0-9]*"))
        if not any(stat and stat.group == group for stat in stats):
            return True
        time.sleep(0.1)
    return False
