"""Listing, replaying and discarding dead letters."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field

from app.errors import BadInput, Conflict, NotFound
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter, Stage
from app.pipeline.activity import activity
from app.pipeline.intake import Intake
from app.pipeline.letters import close_letters, reopen_letter
from app.pipeline.naming import Seen
from app.records.columns import Dialect
from app.records.model import make_ref
from app.records.readers.json_records import check_record
from app.records.readers.rows import Row
from app.records.versions import to_text
from app.services.late_records import LateRecords
from app.services.replays import ReplayIntake

Status = Literal["open", "replayed", "discarded"]
_ID = re.compile(r"[\w-]{1,80}", re.ASCII)
# The origin of a letter whose record is stored, and failed later.
_STORED = "store"


class LetterFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: str | None = None
    stage: Stage | None = None
    reason: str | None = Field(None, description="Text that the reason contains, in any case.")
    batch: str | None = None

    def admits(self, letter: DeadLetter) -> bool:
        return (
            self.source in (None, letter.source)
            and self.stage in (None, letter.stage)
            and self.batch in (None, *letter.batches)
            and (self.reason or "").lower() in letter.reason.lower()
        )


class Letter(Struct):
    id: str
    status: Status
    source: str
    record_id: str | None
    batch: str
    # The file or request that brought it, and its line or place there.
    origin: str
    position: int
    accepted_at: str
    stage: Stage
    reason: str
    attempts: int
    # As first received: an object, or text where it could not be read as one.
    raw: Any
    # The last correction that was tried and failed.
    correction: dict[str, Any] | None


class LetterPage(Struct):
    results: list[Letter]
    next_cursor: str | None


def shown(letter: DeadLetter) -> Letter:
    return Letter(
        letter.id,
        letter.status,
        letter.source,
        letter.record_id or None,
        letter.batches[0],
        letter.origin,
        letter.position,
        to_text(letter.accepted_at),
        letter.stage,
        letter.reason,
        letter.attempts,
        letter.raw,
        letter.correction,
    )


def matching(
    store: Store, wanted: LetterFilter, status: Status = "open", after: str | None = None
) -> Iterator[DeadLetter]:
    table = store.dead_letters if status == "open" else store.closed_letters
    return (letter for _, letter in table.scan(after) if letter.status == status and wanted.admits(letter))


def page(store: Store, wanted: LetterFilter, status: Status, limit: int, cursor: str | None) -> LetterPage:
    letters = list(islice(matching(store, wanted, status, cursor or None), limit + 1))
    return LetterPage(list(map(shown, letters[:limit])), letters[limit - 1].id if len(letters) > limit else None)


def find_letter(store: Store, letter_id: str) -> DeadLetter:
    letter = _ID.fullmatch(letter_id) and (store.dead_letters.one(letter_id) or store.closed_letters.one(letter_id))
    if not letter:
        raise NotFound(f"There is no dead letter {letter_id[:80]}")
    return letter


def check_not_replayed(letter: DeadLetter) -> DeadLetter:
    if letter.status == "replayed":
        raise Conflict(f"The dead letter {letter.id} has already been replayed")
    return letter


def replay_one(backend: Backend, letter: DeadLetter, correction: dict[str, Any] | None = None) -> Batch:
    """`correction` replaces the whole record. A discarded letter may be replayed too."""
    if letter.origin == "log" and correction is not None:
        raise Conflict(f"The dead letter {letter.id} came from no source: push the record to its source instead")
    if check_not_replayed(letter).stage == "activity":
        if letter.status == "discarded":
            reopen_letter(backend.store, letter)
        return activity().replay(backend, [letter], correction)
    intake = ReplayIntake(backend, letter.source)
    letter = _dated_as_stored(backend.store, letter)
    if correction is None:
        _add(intake, letter)
    else:
        _add_corrected(intake, letter, correction)
    if letter.status == "discarded":
        # Only an open letter is marked as replayed once its record is stored.
        reopen_letter(backend.store, letter)
    return _flush(backend, intake)


def corrected(letter: DeadLetter, changes: dict[str, str]) -> dict[str, Any]:
    """The letter's record with some columns set."""
    record = record_of(letter)
    if record is None:
        raise BadInput(f"The dead letter {letter.id} could not be read as a record: give the whole corrected record")
    return record | changes


def replay(backend: Backend, letters: Iterable[DeadLetter]) -> list[Batch]:
    """Gives a batch for each source, and for each lot of its activity."""
    intakes: dict[str, Intake] = {}
    batches = []
    for lot in in_lots(letters):
        facts, some = ([one for one in lot if (one.stage == "activity") == which] for which in (True, False))
        for source in sorted({one.source for one in facts}):
            batches.append(activity().replay(backend, [one for one in facts if one.source == source], None))
        sources = {letter.source for letter in some}
        intakes |= {source: ReplayIntake(backend, source) for source in sorted(sources - intakes.keys())}
        for source in sources:
            namer, records = intakes[source].namer, (record_of(one) for one in some if one.source == source)
            namer.learn(Seen(namer.identify(record) for record in records if record))
        for letter in some:
            _add(intakes[letter.source], _dated_as_stored(backend.store, letter))
        for source in sources:
            _flush(backend, intakes[source])
    return [*(intake.batch for intake in intakes.values()), *batches]


def discard(store: Store, letters: Iterable[DeadLetter]) -> int:
    ids = (check_not_replayed(letter).id for letter in letters)
    return sum(close_letters(store, some, "discarded") for some in in_lots(ids))


def _flush(backend: Backend, intake: Intake) -> Batch:
    late = LateRecords(backend, intake.batch.source)
    record_ids = late.among(intake.stamps())
    late.retire(intake.flush(), record_ids)
    return intake.batch


def _dated_as_stored(store: Store, letter: DeadLetter) -> DeadLetter:
    """So that a correction of a stored record comes straight after the version that it corrects."""
    head = store.heads.one(make_ref(letter.source, letter.record_id)) if letter.origin == _STORED else None
    if head and head.standing.current.accepted == letter.accepted_at:
        return msgspec.structs.replace(letter, as_of=head.standing.current.as_of or None)
    return letter


def record_of(letter: DeadLetter) -> dict[str, Any] | None:
    """None where there never was one: text, or a row whose cells may be under the wrong columns."""
    if letter.correction is not None:
        return letter.correction
    return letter.raw if (letter.record_id or letter.stage == "activity") and isinstance(letter.raw, dict) else None


def _add(intake: Intake, letter: DeadLetter) -> None:
    record = record_of(letter)
    if letter.origin == _STORED and letter.correction is None:
        intake.add_rereading(letter.record_id, letter.id)
    elif record is None:
        intake.add_replay(letter, Row(letter.position, letter.raw, letter.reason))
    else:
        _add_corrected(intake, letter, record)


def _add_corrected(intake: Intake, letter: DeadLetter, correction: dict[str, Any]) -> None:
    """A correction stays the same record's, and speaks for the same date, unless it says otherwise."""
    record, dialect = record_of(letter) or {}, intake.namer.dialect
    for field in ("record_id", "updated_at"):
        if not _columns(correction, dialect, field):
            correction = _columns(record, dialect, field) | correction
    if not _columns(correction, dialect, "record_id"):
        if letter.origin == _STORED:
            correction = {"record_id": letter.record_id} | correction
        elif not record and isinstance(letter.raw, dict) and _columns(letter.raw, dialect, "record_id"):
            raise BadInput(f"The cells of {letter.id} may be under the wrong columns, so give its record_id too")
    row = check_record(letter.position, correction, "")
    if row.fault:
        raise BadInput(row.fault)
    if letter.origin == _STORED:
        # Under the very stamp of the stored version, only their digests would decide which is current.
        letter = msgspec.structs.replace(letter, accepted_at=letter.accepted_at + 1)
    intake.add_replay(letter, row)


def _columns(record: dict[str, Any], dialect: Dialect, field: str) -> dict[str, Any]:
    return {
        name: value for name, value in record.items() if (target := dialect.target_of(name)) and target.field == field
    }
