"""Opens a data folder, making it if need be."""

from pathlib import Path

from filelock import FileLock

from app.errors import Unavailable
from app.mappers.embedded.index import TantivyIndex
from app.mappers.embedded.queue import SqliteQueue
from app.mappers.embedded.rows import SqliteRows


def open_folder(folder: Path) -> tuple[SqliteQueue, SqliteRows, TantivyIndex]:
    folder = folder.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        queue, rows, index = SqliteQueue(folder), SqliteRows(folder), TantivyIndex(folder / "index")
        with FileLock(folder / "open.lock"):
            # Only a new folder gets an empty index. One that has lost its index must say so, not find nobody.
            if not (folder / "store.db").exists():
                index.rebuild(list)
            queue.migrate()
            rows.migrate()
    except OSError as error:
        raise Unavailable(f"The data folder {folder} cannot be used: {error.strerror}") from error
    return queue, rows, index
