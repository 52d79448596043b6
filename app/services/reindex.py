"""Sets up the log, store and index, and rebuilds search from the store."""

from collections.abc import Iterator
from contextlib import nullcontext

from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.pipeline.failures import outlast
from app.search.document import Document, document_of


def initialize(backend: Backend) -> None:
    """Creates what is missing and migrates what is old. Safe to repeat."""
    backend.store.rows.migrate()
    backend.log.migrate()
    # A new Kafka cluster sets up its consumer offsets when first asked for them, and cannot answer until it has.
    outlast(backend.log.backlog, 60)
    if not backend.index.exists():
        reindex(backend)


def reindex(backend: Backend) -> int:
    """Returns how many practitioners the new index holds. Searches go on meanwhile."""

    def documents() -> Iterator[Document]:
        for number, entry in backend.store.practitioners.scan():
            if entry.practitioner:
                yield document_of(number, entry.revision, entry.practitioner)

    # An index with one writer is not published to meanwhile. One with many takes their writes as it is built.
    with backend.log.turn("grouped", wait=True) if isinstance(backend.log, Queue) else nullcontext():
        backend.index.rebuild(documents)
    return backend.index.count()
