"""Stores each record's new version, and if that changes the record, its standard form and blocking keys."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

import msgspec
from msgspec.structs import replace

from app.eligibility.keys import Entries, entries_of, joined, record_entry
from app.mappers.backend import Backend
from app.mappers.rows import Write
from app.mappers.store import Store, part_name, shelf_of
from app.mappers.stored.batches import Tally
from app.mappers.stored.letters import DeadLetter, Stage
from app.mappers.stored.records import NULL, Head, Version
from app.matching.keys import keys_of
from app.matching.sketches import codes_of, pack_keys
from app.matching.traits import traits_of
from app.pipeline.failures import ATTEMPTS, isolate
from app.pipeline.letters import close_letters, file_letters, letter_id
from app.pipeline.mappings import mappings_of, taxonomy_names
from app.pipeline.messages import Entry, Observation, Parcel, Stored, decode, encode
from app.pipeline.traffic import count_fields, filled_fields
from app.records.model import make_ref
from app.records.standardize.profile import Unusable, standardize
from app.records.taxonomy import add_names
from app.records.versions import Stamp, Standing, settle

_encode = msgspec.json.Encoder().encode


def ingest(backend: Backend, lane: int, parcels: Sequence[Parcel], passed_on: int = 0) -> tuple[Stored, int]:
    """One atomic step. A parcel that has been ingested before is skipped.

    Returns what to pass on, and the step's revision. If the previous step's output may not have been passed on, it is
    included: a caller who knows that it was gives that step's revision as `passed_on`.
    """
    store = backend.store
    step = store.begin(f"records-{lane}")
    fresh = {part_name(parcel.batch, parcel.part): parcel for parcel in parcels}
    for name in store.tallies.get(fresh):
        del fresh[name]
    work = _Ingestion(store, step.revision, list(fresh.values()))
    tallies = {name: work.take(parcel) for name, parcel in fresh.items()}
    # Before the commit: after it, a redelivered parcel would be skipped.
    close_letters(store, work.replayed, "replayed")
    file_letters(backend, work.letters)
    output, writes = work.result()
    output.parts, output.observations = list(tallies), work.observations(lane)
    output.regroup = [ref for parcel in fresh.values() for ref in parcel.regroup]
    output.surveyed = [some for parcel in fresh.values() for some in parcel.surveyed]
    if step.memo and step.previous != passed_on:
        output = Stored.joining([decode(step.memo, Stored), output])
    store.commit(step, encode(output), store.tallies.changes(tallies), *writes)
    return output, step.revision


class _Refused(Exception):
    def __init__(self, stage: Stage, reason: str, attempts: int) -> None:
        self.stage, self.reason, self.attempts = stage, reason, attempts


class _Ingestion:
    def __init__(self, store: Store, revision: int, parcels: Sequence[Parcel]) -> None:
        self._store, self._revision = store, revision
        sources = store.settings_of({parcel.source for parcel in parcels if parcel.entries})
        self._dialects = {name: one.dialect(sources[name]) for name, one in mappings_of(store, sources).items()}
        self._taxonomy = cache(partial(taxonomy_names, store))
        entries = [(make_ref(parcel.source, entry.record_id), entry) for parcel in parcels for entry in parcel.entries]
        times = Counter(ref for ref, _ in entries)
        self._before = store.heads.get(times)
        self._heads = dict(self._before)
        # Most versions simply follow the current one, and need no history.
        self._history = store.versions.get(
            {
                ref
                for ref, entry in entries
                if (head := self._before.get(ref))
                and (times[ref] > 1 or not entry.stamp or not head.standing.is_followed_by(entry.stamp))
            }
        )
        self._versions: list[tuple[str, str, Version]] = []
        self._reread: set[str] = set()
        self._adverse: list[Entries] = []
        self.letters: list[DeadLetter] = []
        self.replayed: list[str] = []
        # By source, how many records had each set of fields. None stands for a dead letter.
        self._shapes: dict[str, Counter[int | None]] = defaultdict(Counter)

    def take(self, parcel: Parcel) -> Tally:
        tally = Tally(unchanged=len(parcel.regroup))
        if parcel.refused:
            self._shapes[parcel.source][None] += parcel.refused
        for entry in parcel.entries:
            ref = make_ref(parcel.source, entry.record_id)
            before = self._heads.get(ref)
            try:
                if entry.stamp:
                    self._add_version(ref, entry.stamp, entry.raw, parcel, tally)
                elif before:
                    self._read_again(ref, before, parcel.source)
            except _Refused as refusal:
                self.letters.append(self._letter(parcel, entry, refusal))
                tally.dead_lettered += 1
                self._shapes[parcel.source][None] += 1
                continue
            if entry.letter:
                self.replayed.append(entry.letter)
            was, is_now = _digest(before), _digest(self._heads.get(ref))
            if was == is_now:
                tally.unchanged += 1
            elif was:
                tally.changed += 1
            else:
                tally.new += 1
        return tally

    def _read_again(self, ref: str, head: Head, source: str) -> None:
        # An older version may only now prove to hold an adverse fact.
        for version in self._history[ref]:
            if version.raw != NULL and version.stamp.digest != _digest(head):
                with suppress(_Refused):
                    self._head(ref, Standing(version.stamp, version.stamp), version.raw, source)
        if head.traits:
            self._heads[ref] = self._head(ref, head.standing, self._raw(ref, head.standing), source)
            self._reread.add(ref)

    def _add_version(self, ref: str, stamp: Stamp, raw: msgspec.Raw, parcel: Parcel, tally: Tally) -> None:
        head = self._heads.get(ref)
        history = self._history.setdefault(ref, [])
        known = [head.standing.since, head.standing.current] if head else []
        if head and not head.standing.is_followed_by(stamp):
            known += [version.stamp for version in history]
        standing = settle([*known, stamp]) if head else Standing(stamp, stamp)
        repeated = head is not None and _digest(head) == stamp.digest
        # Even a version that is not current must be usable, as it may become so.
        own = head if head and repeated else self._head(ref, Standing(stamp, stamp), raw, parcel.source)
        if standing.current.digest == stamp.digest:
            content = own
        elif head and standing.current.digest == _digest(head):
            content = head
        else:
            content = self._head(ref, standing, self._raw(ref, standing), parcel.source)
        self._heads[ref] = replace(content, standing=standing)
        if not stamp.deletion:
            self._shapes[parcel.source][own.filled] += 1

        current = head.standing.current if head else None
        if current and not repeated and (current.date, current.accepted) == (stamp.date, stamp.accepted):
            tally.conflicting += 1
            # Only one of them is current, and the other may be the one that speaks against the person.
            self._adverse.append(record_entry(ref))
        elif standing.current.digest != stamp.digest:
            tally.older += 1
        # The same content for the same date says nothing new, beyond the acceptance that the head now has.
        same_dates = current and (current.date, current.as_of) == (stamp.date, stamp.as_of)
        confirms = repeated and same_dates and standing.current == stamp
        if stamp not in known and not confirms:
            version = Version(stamp, parcel.batch, NULL if repeated else raw)
            history.append(version)
            self._versions.append((ref, f"{stamp.accepted:016x}{stamp.digest}{parcel.batch[:8]}", version))
            tally.versions += 1

    def _raw(self, ref: str, standing: Standing) -> msgspec.Raw:
        alike = (version.raw for version in self._history[ref] if version.stamp.digest == standing.current.digest)
        return max(alike, key=len, default=NULL)

    def _head(self, ref: str, standing: Standing, raw: msgspec.Raw, source: str) -> Head:
        if standing.current.deletion:
            return Head(standing, self._revision, None, b"", b"", NULL)
        heads, failures = isolate([raw], lambda _: self._standardize(ref, standing, raw, source))
        if failures:
            raise _Refused("standardize", failures[0][1], ATTEMPTS)
        if isinstance(heads[0], Unusable):
            raise _Refused("validate", str(heads[0]), 1)
        return heads[0]

    def _standardize(self, ref: str, standing: Standing, raw: msgspec.Raw, source: str) -> Head | Unusable:
        try:
            profile = standardize(msgspec.json.decode(raw), standing.current.accepted, self._dialects[source])
        except Unusable as reason:
            return reason
        traits = traits_of(profile, source)
        if entries := entries_of(ref, profile, traits):
            self._adverse.append(entries)
        if any(held.taxonomy for held in profile.specialties):
            add_names(profile, self._taxonomy())
        sketch = codes_of(traits), pack_keys(keys_of(traits))
        return Head(standing, self._revision, traits, *sketch, msgspec.Raw(_encode(profile)), filled_fields(profile))

    def _letter(self, parcel: Parcel, entry: Entry, refusal: _Refused) -> DeadLetter:
        ref = make_ref(parcel.source, entry.record_id)
        stamp = entry.stamp or self._heads[ref].standing.current
        raw = entry.raw if entry.stamp else self._raw(ref, self._heads[ref].standing)
        return DeadLetter(
            id=entry.letter or letter_id(stamp.accepted, parcel.batch, entry.position or len(self.letters)),
            source=parcel.source,
            record_id=entry.record_id,
            origin=parcel.origin if entry.stamp else "store",
            position=entry.position,
            accepted_at=stamp.accepted,
            as_of=parcel.as_of,
            raw=msgspec.json.decode(raw),
            stage=refusal.stage,
            reason=refusal.reason,
            attempts=refusal.attempts,
            batches=[parcel.batch],
        )

    def observations(self, lane: int) -> list[Observation]:
        found = []
        for source, shapes in self._shapes.items():
            stored = {shape: records for shape, records in shapes.items() if shape is not None}
            found.append(
                Observation(source, lane, self._revision, sum(stored.values()), shapes[None], count_fields(stored))
            )
        return found

    def result(self) -> tuple[Stored, list[Write]]:
        output = Stored()
        changed, added, removed, shelved = {}, {}, {}, {}
        for ref, head in self._heads.items():
            before = self._before.get(ref)
            if head is before:
                continue
            changed[ref] = head
            if before is None:
                shelved[ref], added[ref] = (shelf_of(ref),), head.keys
                output.relink.append(ref)
            elif ref in self._reread or (head.traits, head.packed_keys) != (before.traits, before.packed_keys):
                output.relink.append(ref)
                held, keys = before.keys, head.keys
                added[ref] = tuple(key for key in keys if key not in held)
                if given_up := [key for key in held if key not in keys]:
                    removed[ref] = given_up
                    output.vacated += given_up
            else:
                head.revision = before.revision
                if head.profile != before.profile or head.standing.day != before.standing.day:
                    output.refresh.append(ref)
        store = self._store
        return output, [
            store.adverse_keys.changes(joined(self._adverse), {}),
            store.versions.changes(self._versions),
            store.heads.changes(changed),
            store.alternate_keys.changes(added, removed),
            store.source_records.changes(shelved, {}),
        ]


def _digest(head: Head | None) -> str:
    return head.standing.current.digest if head else ""
