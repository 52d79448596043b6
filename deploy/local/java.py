"""Finds the JVMs, and holds the options that all three servers share."""

import functools
import os
import shlex
import shutil
from pathlib import Path

from .errors import ServiceError

CURRENT = 25
# Cassandra 5.0 runs on nothing newer.
FOR_CASSANDRA = 17


@functools.cache
def home(version: int = CURRENT) -> Path:
    variable = f"JAVA{version}_HOME"
    homes = [Path(named) for name in (variable, "JAVA_HOME") if (named := os.environ.get(name))]
    if on_path := shutil.which("java"):
        homes.append(Path(on_path).resolve().parents[1])
    for one in (*homes, *sorted(Path("/usr/lib/jvm").glob("*"))):
        if _version_in(one) == str(version) and (one / "bin" / "java").exists():
            return one
    raise ServiceError(f"Java {version} was not found: install it, or point {variable} at it")


def _version_in(folder: Path) -> str | None:
    release = folder / "release"
    lines = release.read_text().splitlines() if release.is_file() else []
    return next((line.split('"')[1].split(".")[0] for line in lines if line.startswith("JAVA_VERSION=")), None)


def executable(version: int = CURRENT) -> str:
    return str(home(version) / "bin" / "java")


def options(heap_mb: int, is_busy: bool = False) -> list[str]:
    """Options for a JVM that shares a few cores with the other servers and the application."""
    return [
        f"-Xms{heap_mb}m",
        f"-Xmx{heap_mb}m",
        # Concurrent collectors buy short pauses with spare cores, and there are none.
        "-XX:+UseSerialGC",
        # Unless a server is busy, the optimizing compiler takes more CPU than its faster code gives back.
        *([] if is_busy else ["-XX:TieredStopAtLevel=1"]),
        "-XX:ReservedCodeCacheSize=128m",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:-UsePerfData",
        "-Djava.net.preferIPv4Stack=true",
        *shlex.split(os.environ.get("SERVICES_JAVA_OPTIONS", "")),
    ]
