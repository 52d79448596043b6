"""Accepts a batch: stamps each record once, and makes it durable. All that enters the masterfile enters here."""

import secrets
from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

import msgspec

from app.lots import Pool, by_size
from app.mappers.backend import Backend
from app.mappers.log import Log, Message
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter
from app.pipeline.batch_lists import listing
from app.pipeline.letters import file_letters, letter_id
from app.pipeline.mappings import mapping_of
from app.pipeline.messages import URGENT_RECORDS, Entry, Parcel, encode
from app.pipeline.naming import Namer
from app.records import limits
from app.records.identity import Identity
from app.records.model import lane_of
from app.records.readers.rows import Row
from app.records.standardize.dates import read_moment
from app.records.standardize.text import Invalid, clean
from app.records.versions import Stamp, now, to_micros

# With the last record that it takes, a parcel stays well under Kafka's default limit of 1 MB.
_PARCEL_BYTES = 512 * 1024
# Batches that are flushed at the same time share an append, which costs much the same whatever it holds.
_pools: WeakKeyDictionary[Log, Pool[list[Message], None]] = WeakKeyDictionary()


def new_batch(source: str, origin: str, batch_id: str | None = None, accepted_at: int | None = None) -> Batch:
    return Batch(batch_id or secrets.token_hex(12), source, accepted_at or now(), origin)


def plain_intake(backend: Backend, batch: Batch) -> Intake:
    """Under the source's settings and mapping as they stand."""
    source = backend.store.settings_of([batch.source])[batch.source]
    return Intake(backend, Namer(source, mapping_of(backend.store, source.name)), batch)


class Intake:
    """One batch. Add to it, then `flush`; only what has been flushed is accepted."""

    def __init__(self, backend: Backend, namer: Namer, batch: Batch, as_of: int | None = None) -> None:
        self._backend, self.namer, self.batch, self._as_of = backend, namer, batch, as_of
        self._entries: list[Entry] = []
        self._letters: list[DeadLetter] = []

    def add(self, row: Row, identity: Identity | None = None, held: str = "") -> None:
        """With `held`, the row becomes a dead letter for that reason. A caller that has its identity may give it."""
        self._add(row, identity, held, self.batch.accepted_at, self._as_of, "")

    def add_replay(self, letter: DeadLetter, row: Row) -> None:
        """Under its first stamp, so that it cannot overwrite what has come since."""
        identity = None if row.fault else self.namer.identify(row.raw)
        # It may have shared its key with another row of its file.
        if identity and identity.keyed and letter.record_id.startswith(f"{identity.record_id[:24]}-"):
            identity = identity._replace(record_id=letter.record_id)
        self._add(row, identity, "", letter.accepted_at, letter.as_of, letter.id)

    def add_deletion(self, record_id: str, retirement: Stamp | None = None) -> None:
        accepted = self.batch.accepted_at
        self._entries.append(Entry(0, record_id, retirement or Stamp(accepted, accepted, "")))

    def add_rereading(self, record_id: str, letter: str = "") -> None:
        self._entries.append(Entry(0, record_id, None, letter=letter))

    def stamp_of(self, identity: Identity) -> Stamp:
        """That a row of this batch gets."""
        return self._stamp(identity, self.batch.accepted_at, self._as_of)

    def stamps(self) -> Iterator[tuple[str, Stamp]]:
        """Of the records that are yet to be flushed, with their ids."""
        return ((entry.record_id, entry.stamp) for entry in self._entries if entry.stamp)

    def flush(self) -> Batch:
        """Blocks until all that was added is durable."""
        log, store, batch = self._backend.log, self._backend.store, self.batch
        _pools.setdefault(log, Pool()).share(list(self._messages()), partial(_append, log))
        batch.accepted += len(self._entries) + len(self._letters)
        if self._letters:
            # What is not even a record may be too large for the log, so it goes straight to the dead letters.
            file_letters(self._backend, self._letters)
            batch.unreadable += len(self._letters)
        store.write(
            store.batches.changes({batch.id: batch}), store.last_batches.changes({batch.source: batch}), listing(batch)
        )
        self._entries, self._letters = [], []
        return batch

    def _add(
        self, row: Row, identity: Identity | None, held: str, accepted: int, as_of: int | None, letter: str
    ) -> None:
        record_id, fault, raw = "", row.fault, row.encoded()
        if not fault:
            identity = identity or self.namer.identify(row.raw)
            record_id = identity.record_id
            if len(raw) > limits.RECORD_BYTES:
                fault = f"The record has {len(raw):,} bytes, and the limit is {limits.RECORD_BYTES:,}"
            elif len(record_id) > limits.RECORD_ID_LENGTH or not record_id.isprintable():
                fault = f"A record_id may have up to {limits.RECORD_ID_LENGTH} printable characters"
            elif not held:
                stamp = self._stamp(identity, accepted, as_of)
                self._entries.append(Entry(row.position, record_id, stamp, msgspec.Raw(raw), letter))
                return
        batch = self.batch
        self._letters.append(
            DeadLetter(
                id=letter or letter_id(accepted, batch.id, row.position),
                source=batch.source,
                record_id=record_id[: limits.RECORD_ID_LENGTH],
                origin=batch.origin,
                position=row.position,
                accepted_at=accepted,
                as_of=as_of,
                raw=row.raw,
                stage="read" if fault else "drift",
                reason=fault or held,
                attempts=1,
                batches=[batch.id],
            )
        )

    def _stamp(self, identity: Identity, accepted: int, as_of: int | None) -> Stamp:
        date = min(self._stated_date(identity.updated_at) or as_of or accepted, accepted)
        return Stamp(date, accepted, identity.digest, min(as_of or 0, accepted))

    def _stated_date(self, text: str) -> int | None:
        """Standardizing reports a date that cannot be read."""
        try:
            readable = 0 < len(text) <= limits.VALUE_LENGTH and clean(text)
            moment = read_moment(readable, self.namer.dialect.date_order) if readable else None
        except Invalid:
            return None
        return to_micros(moment) if moment else None

    def _messages(self) -> Iterator[Message]:
        batch, lanes = self.batch, self._backend.log.lanes
        by_lane: list[list[Entry]] = [[] for _ in range(lanes)]
        for entry in self._entries:
            by_lane[lane_of(batch.source, entry.record_id, lanes)].append(entry)
        lots = [(lane, some) for lane, own in enumerate(by_lane) for some in by_size(own, _size_of, _PARCEL_BYTES)]
        refused, is_urgent = len(self._letters), batch.accepted + len(self._entries) <= URGENT_RECORDS
        for lane, some in lots or ([(0, [])] if refused else []):
            parcel = Parcel(batch.id, batch.parts, batch.source, batch.origin, self._as_of, some, refused=refused)
            batch.parts, refused = batch.parts + 1, 0
            yield Message(lane, encode(parcel), len(some), is_urgent)


def _append(log: Log, lot: list[list[Message]]) -> list[None]:
    log.append([message for messages in lot for message in messages])
    return [None] * len(lot)


def _size_of(entry: Entry) -> int:
    return len(entry.raw) + 4 * len(entry.record_id) + 250
