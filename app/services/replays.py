"""Following each replay of a dead letter to its outcome."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from app.golden.model import format_id, name_of
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.mappers.stored.letters import DeadLetter, Replay
from app.pipeline.intake import Intake, new_batch, plain_intake
from app.records.model import make_ref
from app.services.progress import status_of

# Of each batch. Any other letter's outcome is found by its own id.
LISTED = 100


class Outcome(Struct):
    letter: DeadLetter
    state: Literal["waiting", "stored", "failed"]
    # Once stored. It has no practitioner if it has since been deleted or retired.
    ref: str = ""
    practitioner_id: str = ""
    name: str = ""


class ReplayIntake(Intake):
    """Notes which record each letter became, as a correction may change that."""

    def __init__(self, backend: Backend, source: str) -> None:
        plain = plain_intake(backend, new_batch(source, "replay"))
        super().__init__(backend, plain.namer, plain.batch)
        self._listed: list[str] = []

    def flush(self) -> Batch:
        record_ids = {one.id: "" for one in self._letters} | {one.letter: one.record_id for one in self._entries}
        batch, store = super().flush(), self._backend.store
        self._listed = [*self._listed, *sorted(record_ids)][:LISTED]
        store.write(
            store.replays.changes({id: Replay(batch.id, record_id) for id, record_id in record_ids.items()}),
            store.replayed_letters.changes({batch.id: self._listed}),
        )
        return batch


def outcomes_of(store: Store, ids: Sequence[str]) -> list[Outcome]:
    """Of each letter's latest replay, for those that have had one."""
    replays = store.replays.get(ids)
    batches = store.batches.get({one.batch for one in replays.values()})
    # Before the letters are read, so that none is taken for settled too soon.
    pending = {id for id, batch in batches.items() if status_of(store, batch).pending}
    letters = store.closed_letters.get(replays) | store.dead_letters.get(replays)
    outcomes = []
    for id in filter(letters.__contains__, ids):
        letter, replay = letters[id], replays[id]
        if replay.batch in pending and replay.batch not in letter.batches:
            outcomes.append(Outcome(letter, "waiting"))
        elif letter.status == "replayed":
            outcomes.append(Outcome(letter, "stored", make_ref(letter.source, replay.record_id)))
        else:
            outcomes.append(Outcome(letter, "failed"))
    _add_practitioners(store, [one for one in outcomes if one.ref])
    return outcomes


def _add_practitioners(store: Store, outcomes: Sequence[Outcome]) -> None:
    numbers = {
        ref: node.practitioner for ref, node in store.nodes.get([one.ref for one in outcomes]).items() if node.facts
    }
    published = store.practitioners.get({*numbers.values()})
    for one in outcomes:
        if (entry := published.get(numbers.get(one.ref, 0))) and entry.practitioner:
            one.practitioner_id, one.name = format_id(numbers[one.ref]), name_of(entry.practitioner)
