"""Opens the back end that the settings name."""

from dataclasses import dataclass
from typing import Self

from app.mappers.index import Index
from app.mappers.log import Log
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
    from app.mappers.embedded.folder import open_folder

    log, rows, index = open_folder(settings.data)
    return Backend(settings, log, Store(rows), index)
