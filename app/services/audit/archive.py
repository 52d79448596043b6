"""The trail as Parquet files, for SQL. The store keeps every event, so the files can always be made again.

A file is named for a fixed range of the trail's positions, and is put in place whole. So whenever a process dies, each
event is in at most one file, and what is in none is still to come.
"""

import io
import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow
import pyarrow.json
import pyarrow.parquet
from filelock import FileLock

from app.errors import Conflict
from app.mappers.store import Store
from app.services.audit import segments
from app.settings import Settings

FILE_EVENTS = 256 * segments.LENGTH
_TEXT, _TEXTS, _WHOLE = pyarrow.string(), pyarrow.list_(pyarrow.string()), pyarrow.int32()
SCHEMA = pyarrow.schema(
    {"version": _WHOLE, "id": _TEXT, "time": pyarrow.timestamp("us", "UTC")}
    | dict.fromkeys(("level", "component", "action", "actor", "role", "address", "outcome"), _TEXT)
    | {"status": _WHOLE, "target": _TEXT, "batches": _TEXTS, "records": _TEXTS, "practitioners": _TEXTS}
    | {"everyone": pyarrow.bool_(), "count": _WHOLE, "request": _TEXT, "elapsed_ms": pyarrow.float64()}
)
_LAST_ID = b"masterfile.last_id"


def folder_of(settings: Settings) -> Path:
    return (settings.audit_archive or settings.data / "archive").expanduser().absolute()


def locked(folder: Path) -> FileLock:
    """Hold it to update the files, and for as long as they must agree with a snapshot."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder / "archive.lock")


def update(store: Store, folder: Path, count: int) -> list[Path]:
    """Makes the files hold just the first `count` events."""
    paths = [folder / f"events-{start:012}.parquet" for start in range(0, count, FILE_EVENTS)]
    for stray in {*folder.glob("events-*.parquet")}.difference(paths):
        raise _foreign(stray)
    for start, path in zip(range(0, count, FILE_EVENTS), paths, strict=True):
        end = min(start + FILE_EVENTS, count)
        if (held := _held(store, path, start, end)) < end - start:
            older = [pyarrow.parquet.read_table(path)] if held else []
            _write(path, pyarrow.concat_tables([*older, table_of(segments.between(store, start + held, end))]))
    return paths


def table_of(lines: Iterable[str]) -> pyarrow.Table:
    text = "\n".join(line[segments.PLACE :] for line in lines).encode()
    options = pyarrow.json.ParseOptions(explicit_schema=SCHEMA, unexpected_field_behavior="ignore")
    return pyarrow.json.read_json(io.BytesIO(text), parse_options=options) if text else SCHEMA.empty_table()


def _held(store: Store, path: Path, start: int, end: int) -> int:
    """How many events the file has. One that cannot be read is made again."""
    try:
        about = pyarrow.parquet.read_metadata(path)
    except FileNotFoundError, pyarrow.ArrowInvalid:
        return 0
    held = int(about.num_rows)
    last = [segments.id_in(line) for line in segments.between(store, start + held - 1, min(start + held, end))]
    if last != [(about.metadata or {}).get(_LAST_ID, b"").decode()]:
        raise _foreign(path)
    return held


def _foreign(path: Path) -> Conflict:
    """It may be the only copy of what a restored store has lost, so it is not overwritten."""
    return Conflict(f"{path} holds events that this masterfile lacks. Move that folder away, or set audit_archive")


def _write(path: Path, table: pyarrow.Table) -> None:
    partial = path.with_name("partial")
    with partial.open("wb") as stream:
        marked = table.replace_schema_metadata({_LAST_ID: table["id"][-1].as_py()})
        pyarrow.parquet.write_table(marked, stream, compression="zstd")
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(path)
