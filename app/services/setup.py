"""Sets up the log, store and index."""

from app.mappers.backend import Backend
from app.pipeline.failures import outlast
from app.services.reindex import reindex


def initialize(backend: Backend) -> None:
    """Creates what is missing and migrates what is old. Safe to repeat."""
    backend.store.rows.migrate()
    backend.log.migrate()
    # A new Kafka cluster sets up its consumer offsets when first asked for them, and cannot answer until it has.
    outlast(backend.log.backlog, 60)
    if not backend.index.exists():
        reindex(backend)
