"""Listing, replaying and discarding dead letters."""

from collections import defaultdict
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
from app.mappers.stored import Batch, DeadLetter, Stage
from app.pipeline.intake import Intake
from app.pipeline.letters import close_letters
from app.records.readers.json_records import check_record
from app.records.readers.rows import Row
from app.records.versions import to_text

Status = Literal["open", "replayed", "discarded"]
_ID_LENGTH = 80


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
    letter = 0 < len(letter_id) <= _ID_LENGTH and (
        store.dead_letters.one(letter_id) or store.closed_letters.one(letter_id)
    )
    if not letter:
        raise NotFound(f"There is no dead letter {letter_id[:_ID_LENGTH]}")
    return letter


def replay_one(backend: Backend, letter: DeadLetter, correction: dict[str, Any] | None = None) -> Batch:
    """`correction` replaces the whole record. A discarded letter may be replayed too."""
    if letter.status == "replayed":
        raise Conflict(f"The dead letter {letter.id} has already been replayed")
    intake = _intake(backend, letter.source)
    _add(intake, letter, correction)
    return intake.flush()


def corrected(letter: DeadLetter, changes: dict[str, str]) -> dict[str, Any]:
    """The letter's record with some columns set. An empty value removes its column."""
    record = letter.correction or letter.raw
    if not isinstance(record, dict):
        raise BadInput(f"The dead letter {letter.id} holds text, not a record: give the whole corrected record")
    return {column: value for column, value in (record | changes).items() if value != "" or column not in changes}


def replay(backend: Backend, letters: Iterable[DeadLetter]) -> list[Batch]:
    """Gives a batch for each source."""
    intakes: dict[str, Intake] = {}
    for some in in_lots(letters):
        by_source = defaultdict(list)
        for letter in some:
            by_source[letter.source].append(letter)
        for source, own in by_source.items():
            intake = intakes.get(source) or intakes.setdefault(source, _intake(backend, source))
            for letter in own:
                _add(intake, letter, None)
            intake.flush()
    return [intake.batch for intake in intakes.values()]


def discard(store: Store, letters: Iterable[DeadLetter]) -> int:
    return sum(close_letters(store, [letter.id for letter in some], "discarded") for some in in_lots(letters))


def _intake(backend: Backend, source: str) -> Intake:
    return Intake(backend, backend.store.settings_of([source])[source], "replay")


def _add(intake: Intake, letter: DeadLetter, correction: dict[str, Any] | None) -> None:
    if correction is not None:
        row = check_record(letter.position, correction, msgspec.json.encode(correction).decode())
        intake.add_replay(letter, row)
    elif letter.origin == "store":
        intake.add_rereading(letter.record_id, letter.id)
    else:
        # What could not be read as a record cannot be now, unless someone has put it right.
        unread = letter.stage == "read" and not letter.correction
        intake.add_replay(
            letter, Row(letter.position, letter.correction or letter.raw, letter.reason if unread else "")
        )
