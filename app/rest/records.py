"""Routes for feeds."""

from typing import Any

from pydantic import ConfigDict, Field, create_model

from app.errors import NotFound
from app.mappers.stored.batches import Batch
from app.records.readers.feed import Format
from app.rest.operations import ANYONE, STEWARDS, Call, Model, Operation, reaches
from app.services import records
from app.services.progress import BatchStatus, find_batch, status_of

FORMATS: dict[str, Format] = {
    "application/json": "json",
    "application/x-ndjson": "json-lines",
    "application/ndjson": "json-lines",
    "application/jsonl": "json-lines",
    "text/csv": "delimited",
    "text/tab-separated-values": "delimited",
}
_FIELDS = """
record_id updated_at npi national_id full_name first_name middle_name last_name suffix other_names organization_name
sex birth_date death_date credential specialty taxonomy affiliation address address_2 city state zip phone fax email
license_number license_state license_type license_status license_expires dea_number dea_state dea_schedules dea_expires
exclusion_date reinstatement_date
"""
Record = create_model(  # type: ignore[call-overload]
    "Record",
    __doc__="Other columns are recognised by name or kept raw. A bad value drops its field, not the record.",
    __config__=ConfigDict(extra="allow"),
    **dict.fromkeys(_FIELDS.split(), (Any, None)),
)


class PushQuery(Model):
    as_of: str | None = Field(None, description="The date that records without updated_at speak for.")


class Accepted(Model):
    batch_id: str
    accepted: int

    @classmethod
    def of(cls, batch: Batch) -> Accepted:
        return cls(batch_id=batch.id, accepted=batch.accepted)


def push_records(call: Call) -> Accepted:
    """Push records. The answer comes once they are durable."""
    upload, as_of = call.body, records.read_as_of(call.query.as_of)
    form = FORMATS[upload.media_type]
    source = call.path["source"]
    return Accepted.of(
        records.push(call.backend, source, upload.body, form, upload.charset, as_of, call.idempotency_key)
    )


def delete_record(call: Call) -> Accepted:
    """Delete a record. Its versions are kept, and sending it again revives it."""
    return Accepted.of(records.delete(call.backend, call.path["source"], call.path["record_id"], call.idempotency_key))


def get_record(call: Call) -> records.SourceRecord:
    """A record's standard form, and every version as received."""
    return records.find_record(call.backend.store, call.path["source"], call.path["record_id"])


def get_batch(call: Call) -> BatchStatus:
    """What has become of a batch's records."""
    batch = find_batch(call.backend.store, call.path["id"])
    if not reaches(call.key, batch.source):
        raise NotFound("There is no such batch")
    return status_of(call.backend.store, batch)


_UPLOADS = {media: Record | list[Record] if form == "json" else str for media, form in FORMATS.items()}
_RECORD = "/v1/sources/{source}/records/{record_id:path}"
OPERATIONS = [
    Operation(
        "POST",
        "/v1/sources/{source}/records",
        push_records,
        ("feed", "admin"),
        PushQuery,
        uploads=_UPLOADS,
        status=202,
        idempotent=True,
    ),
    Operation("DELETE", _RECORD, delete_record, ("feed", "admin"), status=202, idempotent=True),
    Operation("GET", _RECORD, get_record, ("feed", *STEWARDS)),
    Operation("GET", "/v1/batches/{id}", get_batch, ANYONE),
]
