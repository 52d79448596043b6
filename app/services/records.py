"""Pushing, deleting and inspecting a source's records."""

import hashlib
import io
import time
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from app.errors import BadInput, Conflict, NotFound, TooLarge
from app.golden.model import format_id
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch, Retry
from app.pipeline.intake import new_batch, plain_intake
from app.records import limits
from app.records.model import Profile, make_ref
from app.records.readers.feed import Format, read_feed
from app.records.sources import Source, check_name
from app.records.standardize.dates import read_moment
from app.records.standardize.text import Invalid, undo_number
from app.records.versions import now, to_micros, to_text
from app.services.feeds import accept
from app.services.late_records import LateRecords

_PATIENCE_SECONDS = 20


class RecordVersion(Struct):
    date: str
    accepted_at: str
    batch: str
    current: bool
    deletion: bool
    # As received. Null for a deletion.
    record: dict[str, Any] | None


class SourceRecord(Struct):
    source: str
    record_id: str
    deleted: bool
    practitioner_id: str | None
    standardized: Profile | None
    # Newest first.
    versions: list[RecordVersion]


def read_as_of(text: str | None) -> int | None:
    if text is None:
        return None
    try:
        moment = read_moment(text) if text[:4].isdigit() else None
    except Invalid:
        moment = None
    if moment is None:
        raise BadInput("The as-of date must be written as 2024-12-31")
    if to_micros(moment) > now() + 86_400_000_000:
        raise BadInput("The as-of date is in the future")
    return to_micros(moment)


def push(
    backend: Backend,
    source_name: str,
    body: bytes,
    form: Format,
    encoding: str = "utf-8",
    as_of: int | None = None,
    idempotency_key: str | None = None,
) -> Batch:
    """Returns once the batch is durable. The whole body is read first, so one that is at fault stores nothing.

    Records that are dated before a stored snapshot are waited for, as it may have to retire them.
    """
    source = _source(backend.store, source_name)
    feed = read_feed(io.BytesIO(body), form, encoding)
    rows = list(islice(feed.rows, limits.BODY_RECORDS + 1))
    if len(rows) > limits.BODY_RECORDS:
        raise TooLarge(f"A request may hold {limits.BODY_RECORDS:,} records")
    batch = request_batch(
        backend.store, source.name, idempotency_key, f"{form} {encoding.lower()} {as_of} ".encode() + body
    )
    first = backend.store.batches.one(batch.id) if idempotency_key else None
    if first and as_of is None:
        return first
    intake = accept(backend, source, feed, rows, batch, as_of)
    if as_of is None:
        return intake.flush()
    late = LateRecords(backend, source.name)
    record_ids, batch = late.among(intake.stamps()), first or intake.flush()
    late.retire(batch, record_ids, time.monotonic() + _PATIENCE_SECONDS)
    return batch


def read_one(body: bytes, encoding: str) -> dict[str, Any]:
    """A JSON object, within the limits of any record."""
    if len(body) > limits.RECORD_BYTES:
        raise TooLarge(f"A record may have {limits.RECORD_BYTES:,} bytes")
    rows = read_feed(io.BytesIO(body), "json", encoding).sample
    if len(rows) != 1 or rows[0].fault:
        raise BadInput(rows[0].fault if len(rows) == 1 else "Send one record, as a JSON object")
    return dict(rows[0].raw)


def delete(backend: Backend, source_name: str, record_id: str, idempotency_key: str | None = None) -> Batch:
    """A record that is not known may still be on its way, so that is no error."""
    record_id = stored_id(record_id)
    batch = request_batch(backend.store, check_name(source_name), idempotency_key, f"delete {record_id}".encode())
    if idempotency_key and (first := backend.store.batches.one(batch.id)):
        return first
    intake = plain_intake(backend, batch)
    intake.add_deletion(record_id)
    return intake.flush()


def stored_id(given: str) -> str:
    record_id = given.strip()
    if not 0 < len(record_id) <= limits.RECORD_ID_LENGTH or not record_id.isprintable():
        raise BadInput(f"A record_id has from 1 to {limits.RECORD_ID_LENGTH} printable characters")
    return undo_number(record_id)


def _source(store: Store, name: str) -> Source:
    return store.settings_of([check_name(name)])[name]


def request_batch(store: Store, source: str, key: str | None, request: bytes) -> Batch:
    if key is None:
        return new_batch(source, "request")
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY_LENGTH:
        raise BadInput(f"An Idempotency-Key has from 1 to {limits.IDEMPOTENCY_KEY_LENGTH} characters")
    batch_id = hashlib.sha256(f"{source}/{key}".encode()).hexdigest()[:24]
    digest = hashlib.sha256(request).hexdigest()
    first = store.retries.claim(batch_id, Retry(now(), digest))
    if first.digest != digest:
        raise Conflict("This Idempotency-Key was used for a different request")
    return new_batch(source, "request", batch_id, first.accepted_at)


def find_record(store: Store, source: str, record_id: str) -> SourceRecord:
    record_id = stored_id(record_id)
    ref = make_ref(check_name(source), record_id)
    head = store.heads.one(ref)
    if head is None:
        raise NotFound(f"The source {source} has no such record stored")
    history = sorted(store.versions.get([ref])[ref], key=lambda version: version.stamp, reverse=True)
    raws = {version.stamp.digest: raw for version in history if (raw := msgspec.json.decode(version.raw))}
    # Sending the same content for the same date again moves the head's stamp, but adds no version.
    stamp = head.standing.current
    current = next((one for one in history if one.stamp.digest == stamp.digest and one.stamp <= stamp), None)
    node = store.nodes.one(ref)
    return SourceRecord(
        source,
        record_id,
        deleted=head.traits is None,
        practitioner_id=format_id(node.practitioner) if node and node.facts else None,
        standardized=msgspec.json.decode(head.profile, type=Profile | None),
        versions=[
            RecordVersion(
                to_text(version.stamp.date),
                to_text(version.stamp.accepted),
                version.batch,
                version is current,
                version.stamp.deletion,
                raws.get(version.stamp.digest),
            )
            for version in history
        ],
    )
