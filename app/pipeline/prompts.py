"""Asks the grouper to look at records again. It goes through the log, so a caller can wait for it like any batch."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.mappers.backend import Backend
from app.mappers.log import Message
from app.mappers.stored.batches import Batch
from app.pipeline.messages import URGENT_RECORDS, Parcel, Surveyed, encode

# With the longest refs, a parcel stays under Kafka's default limit of 1 MB.
MOST_REFS = 800
_MOST_BYTES = 700_000


def prompt(backend: Backend, batch: Batch, refs: Sequence[str], surveyed: Surveyed | None = None) -> Batch:
    """Adds one part to a batch of no source, of up to MOST_REFS. With none, it still passes through every stage."""
    parcel = Parcel(batch.id, batch.parts, batch.source, batch.origin, None, [], list(refs))
    body = encode(replace(parcel, surveyed=[surveyed] if surveyed else []))
    # The grouper can do without the scores.
    body = body if len(body) <= _MOST_BYTES else encode(parcel)
    backend.log.append([Message(batch.parts % backend.log.lanes, body, len(refs), 0 < len(refs) <= URGENT_RECORDS)])
    batch.parts += 1
    batch.accepted += len(refs)
    backend.store.write(backend.store.batches.changes({batch.id: batch}))
    return batch
