"""Loading the user's NUCC taxonomy file."""

from app.errors import BadInput
from app.mappers.backend import Backend
from app.mappers.store import ONLY
from app.mappers.stored.batches import Batch
from app.records.readers.files import read_tables
from app.records.taxonomy import HEADER, read_names
from app.services.plans import File
from app.services.sources import list_sources, mark_unapplied, read_again


def load_taxonomy(backend: Backend, file: File) -> tuple[int, list[Batch]]:
    """Replaces the names, and queues every source to be read again. Returns the number of codes, and the batches."""
    store, names = backend.store, dict[str, str]()
    for table in read_tables(file.stream, file.name, file.encoding, lambda _: None, expected=HEADER):
        names |= read_names(table.rows)
    if not names:
        raise BadInput("It has no taxonomy code, such as 207R00000X")
    sources = [source.name for source in list_sources(store)]
    for name in sources:
        mark_unapplied(store, name)
    store.write(store.taxonomy.changes({ONLY: names}))
    return len(names), [batch for name in sources if (batch := read_again(backend, name))]
