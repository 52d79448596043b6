"""Rebuilds search from the store."""

from collections.abc import Iterator
from contextlib import nullcontext

from app.mappers.backend import Backend
from app.mappers.log import Queue
from app.search.document import Document, document_of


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
