"""Finds the JVM, and holds the options that all three servers share."""

import functools
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from .errors import ServiceError

# Kafka 4 and Elasticsearch 8 need at least 17, and Cassandra 5.0 runs on nothing newer.
VERSION = "17"
_ADVICE = f"install Java {VERSION} (on Debian, openjdk-{VERSION}-jre-headless) or point JAVA_HOME at it"


@functools.cache
def home() -> Path:
    named = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=f"{named}/bin" if named else None)
    if java is None:
        raise ServiceError(f"java was not found {f'in {named}/bin' if named else 'on PATH'}: {_ADVICE}")
    report = subprocess.run([java, "-XshowSettings:properties", "-version"], capture_output=True, text=True).stderr
    properties = dict(re.findall(r"^\s+(\S+) = (.*)$", report, re.MULTILINE))
    found = properties.get("java.specification.version", "of an unknown version")
    if found != VERSION:
        raise ServiceError(f"{java} is Java {found}: {_ADVICE}")
    return Path(properties["java.home"])


def executable() -> str:
    return str(home() / "bin" / "java")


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
