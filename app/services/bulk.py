"""FHIR bulk exports. Only the request is stored: files are made as they are fetched, by any process."""

import secrets
from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

from app.errors import Conflict, NotFound
from app.golden.model import Practitioner
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.access import ApiKey
from app.mappers.stored.groups import Published
from app.records.versions import DAY, now

MAX_OPEN = 100
_LOT = 250


class BulkExport(Struct):
    # The key's name and time of making, as a revoked key's name may be used again.
    owner: tuple[str, int]
    request: str
    # It holds changes after the first revision, or everyone. None up to the second is missing from it.
    since: int | None
    through: int
    expires: int


_decode = msgspec.json.Decoder(BulkExport).decode


def begin(backend: Backend, key: ApiKey, request: str, since: int | None) -> str:
    """Returns the export's id."""
    store, owner = backend.store, (key.name, key.created_at)
    stored = {name: _decode(raw) for name, raw in store.bulk_exports.scan()}
    expired = {name for name, export in stored.items() if export.expires <= now()}
    if sum(export.owner == owner for name, export in stored.items() if name not in expired) >= MAX_OPEN:
        raise Conflict(f"This key has {MAX_OPEN} exports open. Delete one, or wait until it is a day old")
    name, export = secrets.token_hex(16), BulkExport(owner, request, since, _published_through(backend), now() + DAY)
    store.write(store.bulk_exports.changes({name: Raw(msgspec.json.encode(export))}, expired))
    return name


def find(store: Store, key: ApiKey, name: str) -> BulkExport:
    if raw := store.bulk_exports.one(name):
        export = _decode(raw)
        if export.expires > now() and (key.role == "admin" or export.owner == (key.name, key.created_at)):
            return export
    raise NotFound("This key has no such export. An export lasts a day, or until it is deleted")


def cancel(store: Store, key: ApiKey, name: str) -> None:
    find(store, key, name)
    store.write(store.bulk_exports.changes({}, [name]))


def person_in(entry: Published) -> Practitioner | None:
    return entry.practitioner if entry.practitioner and entry.practitioner.kind == "person" else None


def people(store: Store, export: BulkExport) -> Iterator[list[tuple[Practitioner, int]]]:
    """With their revisions, a lot at a time. A lot may be empty."""
    for lot in _changed(store, export):
        yield [(found, entry.revision) for _, entry in lot if (found := person_in(entry))]


def gone(store: Store, export: BulkExport) -> Iterator[list[int]]:
    """Ids that are not a person's now. One that went after the export began may be in it, so it waits for the next."""
    for lot in _changed(store, export):
        yield [number for number, entry in lot if entry.revision <= export.through and not person_in(entry)]


def _changed(store: Store, export: BulkExport) -> Iterator[list[tuple[int, Published]]]:
    for lot in in_lots(store.practitioners.scan(), _LOT):
        yield [(number, entry) for number, entry in lot if export.since is None or entry.revision > export.since]


def _published_through(backend: Backend) -> int:
    """Not the time now: a change that is grouped but not yet published would be in neither this export nor the next."""
    lanes = backend.store.published_lanes.get(range(backend.log.lanes))
    return min(lane.revision for lane in lanes.values()) if len(lanes) == backend.log.lanes else 0
