"""Fetches each server with Maven, once, into a cache outside the checkout."""

import fcntl
import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import java
from .errors import ServiceError

log = logging.getLogger(__name__)

POMS = Path(__file__).parent / "poms"


def fetch(name: str) -> Path:
    """Return the folder of files that poms/NAME.xml lists. Blocks while they download."""
    pom = (POMS / f"{name}.xml").read_bytes()
    cache = _cache()
    folder = cache / f"{name}-{hashlib.sha256(pom).hexdigest()[:12]}"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            log.info("%s: downloading into %s", name, folder)
            _download(name, pom, folder)
    return folder


def _cache() -> Path:
    if os.geteuid() == 0:
        # Elasticsearch runs as another user, who cannot enter root's home.
        cache = Path("/var/cache/masterfile-services")
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "masterfile-services"
    cache.mkdir(parents=True, exist_ok=True)
    cache.chmod(0o755)
    return cache


def _download(name: str, pom: bytes, folder: Path) -> None:
    maven = shutil.which("mvn")
    if maven is None:
        raise ServiceError("mvn was not found on PATH: install Maven 3.10")
    # The folder gets its name last, so an interrupted download is never taken for a whole one.
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        Path(staging, "pom.xml").write_bytes(pom)
        result = subprocess.run(
            [maven, "--batch-mode", "--quiet", "--strict-checksums"],
            cwd=staging,
            env={**os.environ, "JAVA_HOME": str(java.home())},
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise ServiceError(f"Maven could not download {name}:\n{result.stdout}{result.stderr}")
        files = Path(staging, "files")
        for path in (files, *files.rglob("*")):
            path.chmod(0o755 if path.is_dir() or os.access(path, os.X_OK) else 0o644)
        files.rename(folder)
