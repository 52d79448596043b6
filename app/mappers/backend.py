"""Opens the back end that the settings name."""

from dataclasses import dataclass
from typing import Self

from app.mappers.index import Index
from app.mappers.log import Log
from app.mappers.rows import Rows
from app.mappers.store import Store
from app.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    log: Log
    store: Store
    index: Index

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.log.close()
        self.index.close()
        self.store.rows.close()


def open_backend(settings: Settings) -> Backend:
    parts: tuple[Log, Rows, Index]
    if settings.backend == "cluster":
        from app.mappers.cluster import open_cluster

        parts = open_cluster(settings)
    else:
        from app.mappers.embedded.folder import open_folder

        parts = open_folder(settings.data)
    return Backend(settings, parts[0], Store(parts[1]), parts[2])
