"""Accepts a batch of activity, and makes it durable. Rows are read first, so that nothing private reaches the log."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from app.activity.columns import layout_of
from app.activity.model import Fact, Facts, Mention, secret_of
from app.activity.reading import Reader, Repeats, Terms, letter_of
from app.errors import BadInput
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.log import Message
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter, Replay
from app.pipeline.activity import BATCH_PREFIX
from app.pipeline.batch_lists import listing
from app.pipeline.intake import new_batch
from app.pipeline.letters import file_letters, letter_id
from app.pipeline.messages import encode
from app.records.readers.rows import Row
from app.services.replays import LISTED

_PARCEL_FACTS, _PARCEL_BYTES = 2500, 900_000
# In a dead letter: how many rows just like it came before it in its file.
_REPEAT = "repeat"
_Entry = tuple[Fact, list[Mention | None], str]


def activity_batch(source: str, origin: str, id: str | None = None, accepted_at: int | None = None) -> Batch:
    return new_batch(source, origin, BATCH_PREFIX + (id or secrets.token_hex(12)), accepted_at)


class Intake:
    """One batch. The same rows in the same lots give the same parts, which the stage takes in once."""

    def __init__(self, backend: Backend, batch: Batch) -> None:
        self._backend, self.batch = backend, batch
        self._entries: list[_Entry] = []
        self._letters: list[DeadLetter] = []
        self._repeats, self._position = Repeats(), 0

    def add(self, rows: Iterable[tuple[Reader, Row]]) -> None:
        unnamed: list[Fact] = []
        failed: list[tuple[dict[str, Any], int]] = []
        for reader, row in rows:
            self._position += 1
            if row.fault:
                # Its cells may be under the wrong columns, so any of them may be the patient's.
                self._refuse(reader.terms, row.position, "", row.fault.partition(":")[0])
            elif (read := reader.read(row.raw)).fault:
                self._refuse(reader.terms, row.position, kept := _with_terms(letter_of(read), reader), read.fault)
                if "id" not in kept:
                    failed.append((kept, hash(str(kept))))
            else:
                fact, mentions = reader.fact(read, self._position)
                self._entries.append((fact, mentions, ""))
                if "id" not in read.values:
                    unnamed.append(fact)
        # Rows that are just alike are all counted. The second reversal of such a row cancels the second of them.
        keys = [fact.key ^ fact.block ^ (fact.basis == "file" and not fact.claims) for fact in unnamed]
        counts = self._repeats.count([*keys, *(key for _, key in failed)])
        for fact, count in zip(unnamed, counts, strict=False):
            fact.key ^= count
        for (kept, _), count in zip(failed, counts[len(keys) :], strict=True):
            kept.update({_REPEAT: str(count)} if count else {})

    def add_replay(self, letter: DeadLetter, record: Any, secret: bytes) -> None:
        """Under its first stamp, so that it cannot overwrite what has come since."""
        terms = Terms(letter.source, secret, letter.accepted_at, letter.as_of)
        if not isinstance(record, dict):
            self._refuse(terms, letter.position, letter.raw, letter.reason, letter.id)
            return
        first = letter.raw if isinstance(letter.raw, dict) else {}
        kept = {name: first[name] for name in ("id", "procedure", "kind", "year") if name in first}
        # A correction may name the column at fault as its file did.
        added = layout_of([name for name in record if name not in first], {}, None).columns
        told = {column: field for field, column in added.items() if f" {field}" in letter.reason}
        reader = Reader(terms, layout_of([*(record := kept | record)], told, None))
        if first.get("layout") == "part-d":
            reader = Reader(terms, reader.layout._replace(is_part_d=True))
        if "as_of" in first:
            reader.terms = terms._replace(day=first["as_of"])
        if (read := reader.read(record)).fault:
            again = first if record == first else letter_of(read)
            self._refuse(terms, letter.position, again, read.fault, letter.id)
        else:
            fact, mentions = reader.fact(read, int(letter.id.rpartition("-")[2]))
            fact.key ^= int(first.get(_REPEAT, 0))
            self._entries.append((fact, mentions, letter.id))

    def withdraw(self, accepted: int) -> Batch:
        batch = self.batch
        parcel = Facts(batch.id, batch.parts, batch.source, batch.accepted_at, withdraws=accepted)
        self._backend.log.append([Message(0, encode(parcel), 1)], "activity")
        batch.parts += 1
        return self.flush()

    def flush(self, accepted: int | None = None) -> Batch:
        """Blocks until all that was added is durable."""
        backend, batch = self._backend, self.batch
        lots = in_lots(self._entries, _PARCEL_FACTS)
        backend.log.append(
            [one for lot in lots for one in self._messages(lot, accepted or batch.accepted_at)], "activity"
        )
        batch.accepted += len(self._entries) + len(self._letters)
        if self._letters:
            file_letters(backend, self._letters)
            batch.unreadable += len(self._letters)
        store = backend.store
        store.write(
            store.batches.changes({batch.id: batch}), store.last_batches.changes({batch.source: batch}), listing(batch)
        )
        self._entries, self._letters = [], []
        return batch

    def _refuse(self, terms: Terms, line: int, raw: Any, reason: str, id: str = "") -> None:
        batch = self.batch
        id = id or letter_id(batch.accepted_at, batch.id.removeprefix(BATCH_PREFIX), self._position)
        place = batch.source, "", batch.origin, line
        self._letters.append(
            DeadLetter(id, *place, terms.accepted, terms.as_of, raw, "activity", reason, 1, [batch.id])
        )

    def _messages(self, entries: Sequence[_Entry], accepted: int) -> Iterator[Message]:
        batch, places = self.batch, dict[Mention, int]()
        for fact, mentions, _ in entries:
            if mentions:
                numbers = [places.setdefault(one, len(places) + 1) if one else 0 for one in mentions]
                fact.party, fact.drug, fact.pharmacy, fact.payer = numbers
        facts, letters = [entry[0] for entry in entries], [entry[2] for entry in entries if entry[2]]
        body = encode(Facts(batch.id, batch.parts, batch.source, accepted, facts, [*places], letters))
        if len(body) > _PARCEL_BYTES:
            yield from self._messages(entries[: len(entries) // 2], accepted)
            yield from self._messages(entries[len(entries) // 2 :], accepted)
        else:
            batch.parts += 1
            yield Message(0, body, len(entries))


def _with_terms(kept: dict[str, str], reader: Reader) -> dict[str, str]:
    """What the file said for all its rows, which a replay must read this one by."""
    terms = {"layout": "part-d"} if reader.layout.is_part_d else {}
    if "date" not in kept and "written" not in kept:
        terms |= {name: text for name, text in (("year", reader.terms.year), ("as_of", reader.terms.day)) if text}
    return terms | kept


def replay(backend: Backend, letters: Sequence[DeadLetter], correction: dict[str, Any] | None) -> Batch:
    """Of one source. A correction replaces the row, but it stays the same fact."""
    store, secret = backend.store, secret_of(backend.store)
    if correction is not None and len(layout_of([*correction], {}, None).columns) < 2:
        raise BadInput("The correction must be the whole row, with columns such as npi, date and cost")
    intake = Intake(backend, activity_batch(letters[0].source, "replay"))
    for accepted in sorted({letter.accepted_at for letter in letters}):
        for letter in (one for one in letters if one.accepted_at == accepted):
            intake.add_replay(letter, correction or letter.correction or letter.raw, secret)
        intake.flush(accepted)
    ids, batch = sorted(letter.id for letter in letters), intake.batch
    store.write(
        store.replays.changes({id: Replay(batch.id, "") for id in ids}),
        store.replayed_letters.changes({batch.id: ids[:LISTED]}),
    )
    return batch
