"""Where the Parquet files are, and DuckDB to read them with. A file is written once, and counts once it is listed."""

import json
import os
import secrets
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.activity.model import Manifest
from app.errors import BadInput, Unavailable
from app.records.versions import now
from app.settings import Settings

if TYPE_CHECKING:
    import duckdb

# How long a file outlives its listing, for readers that began with the manifest before.
GRACE = 900 * 1_000_000
# So many connections at once in a process, each with this share of the cap. DuckDB does not count all that it uses.
_AT_ONCE, _SHARE = 2, 0.35
_turns = threading.BoundedSemaphore(_AT_ONCE)


def place(settings: Settings, manifest: Manifest, secret: bytes) -> None:
    """Gives a new manifest its folder, which no other masterfile will share. A URI with a password is not kept."""
    manifest.folder = manifest.folder or sha256(secret).hexdigest()[:12]
    if settings.backend == "cluster" and "@" not in settings.activity_store:
        manifest.location = _location(settings, manifest)


def _location(settings: Settings, manifest: Manifest) -> str:
    location = settings.activity_store or manifest.location or str(settings.data / "activity")
    return location.rstrip("/") if "://" in location else str(Path(location).expanduser().absolute())


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Lake:
    """One shelf of files, open for one job. Those of an object store are copied to the data folder as they are read."""

    def __init__(self, settings: Settings, manifest: Manifest, shelf: str, sql: duckdb.DuckDBPyConnection) -> None:
        self._settings, self._manifest, self.sql = settings, manifest, sql
        location, within = _location(settings, manifest), f"{manifest.folder}/{shelf}"
        self._remote: Any = None
        self._is_trimmed = False
        self._folder = Path(location, within)
        if "://" in location:
            from pyarrow import ArrowInvalid, fs

            try:
                self._remote, root = fs.FileSystem.from_uri(location)
            except ArrowInvalid:
                raise BadInput("activity_store must be a folder, or a URI such as s3://bucket/path") from None
            self._root = f"{root.rstrip('/')}/{within}"
            self._folder = (settings.data / "activity-cache" / within).expanduser().absolute()

    def shelf(self, name: str) -> Lake:
        return Lake(self._settings, self._manifest, name, self.sql)

    def rows(self, query: str) -> list[Any]:
        return self.sql.execute(query).fetchall()

    def scan(self, names: Iterable[str], options: str = "") -> str:
        """SQL for these files as one table."""
        # DuckDB takes a path for a pattern.
        paths = ("".join(f"[{one}]" if one in "[*?" else one for one in str(self.path(name))) for name in names)
        return f"read_parquet([{', '.join(map(quoted, paths))}], hive_partitioning = false{options})"

    def path(self, name: str) -> Path:
        path = self._folder / f"{name}.parquet"
        if self._remote and not path.exists():
            from pyarrow import fs

            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._is_trimmed:
                self._trim_cache()
            partial = path.with_suffix(f".{secrets.token_hex(4)}")
            fs.copy_files(f"{self._root}/{name}.parquet", str(partial), source_filesystem=self._remote)
            partial.replace(path)
        return path

    def write(self, name: str, query: str, packed: bool = True) -> int:
        """Blocks until the file is durable. Gives its number of rows. Unless `packed`, it is quicker to scan."""
        path = self._folder / f"{name}.parquet"
        made = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        options = (
            "COMPRESSION lz4_raw, ROW_GROUP_SIZE 61440" if packed else "COMPRESSION uncompressed, PARQUET_VERSION v2"
        )
        ((rows,),) = self.rows(f"COPY ({query}) TO {quoted(str(path))} (FORMAT parquet, {options})")
        if self._remote:
            from pyarrow import fs

            fs.copy_files(str(path), f"{self._root}/{name}.parquet", destination_filesystem=self._remote)
        else:
            for one in (path, path.parent, *(folder.parent for folder in made)):
                os.fsync(descriptor := os.open(one, os.O_RDONLY))
                os.close(descriptor)
        return int(rows)

    def listing(self) -> set[str]:
        if self._remote:
            from pyarrow import fs

            found = self._remote.get_file_info(fs.FileSelector(self._root, allow_not_found=True, recursive=True))
            return {one.path[len(self._root) + 1 : -len(".parquet")] for one in found if one.extension == "parquet"}
        return {path.relative_to(self._folder).with_suffix("").as_posix() for path in self._folder.rglob("*.parquet")}

    def strays(self, wanted: Collection[str], memo: bytes | None) -> tuple[dict[str, int], list[str]]:
        """Files that are not wanted: when each may go, as the next step's memo, and those to `remove` after this step.

        Its commit fails any other writer who may still have meant to list one.
        """
        known, moment = json.loads(memo or "{}"), now()
        found = {name: known.get(name, moment + GRACE) for name in self.listing().difference(wanted)}
        return {name: at for name, at in found.items() if at >= moment}, [n for n, at in found.items() if at < moment]

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / f"{name}.parquet").unlink(missing_ok=True)
            if self._remote:
                with suppress(FileNotFoundError):
                    self._remote.delete_file(f"{self._root}/{name}.parquet")

    def _trim_cache(self) -> None:
        """Of what has left the object store. A copy that is new may be another's, on its way there."""
        self._is_trimmed = True
        for path in {*self._folder.rglob("*.parquet")} - {self._folder / f"{name}.parquet" for name in self.listing()}:
            with suppress(FileNotFoundError):
                if path.stat().st_mtime * 1e6 + GRACE < now():
                    path.unlink()


def new_name(stem: str) -> str:
    return f"{stem}{now():x}{secrets.token_hex(3)}"


@contextmanager
def open_lake(settings: Settings, manifest: Manifest) -> Iterator[Lake]:
    """What does not fit in memory goes to a temporary folder."""
    # Imported here, so that a server with no activity does not hold it in memory.
    import duckdb

    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{int(settings.activity_memory_mb * _SHARE)}MiB",
        "threads": max(min(os.cpu_count() or 1, settings.activity_memory_mb // 512), 1),
        # It would fill the cap with copies of what the system has cached already.
        "enable_external_file_cache": False,
    }
    try:
        with (
            _turns,
            tempfile.TemporaryDirectory(prefix="masterfile-") as spill,
            closing(duckdb.connect(config=config | {"temp_directory": spill})) as connection,
        ):
            connection.execute("SET enable_progress_bar = false; SET perfect_ht_threshold = 19")
            yield Lake(settings, manifest, "facts", connection)
    except (OSError, duckdb.IOException, duckdb.InvalidInputException) as error:
        advice = "Every process must reach the same activity_store"
        raise Unavailable(f"The files of activity cannot be used: {str(error)[:300]}. {advice}") from error
    except duckdb.OutOfMemoryException as error:
        raise Unavailable("This needs more memory than activity_memory_mb allows") from error
