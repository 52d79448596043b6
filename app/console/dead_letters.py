"""Dead letters: their groups, one letter and its correction, and what became of each replay."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec
from pydantic import Field

from app.console.rendering import url
from app.console.views import Go, View, action, page
from app.errors import BadInput, NotFound
from app.mappers.stored.letters import DeadLetter, Stage
from app.pipeline.letter_shelves import cause_of, group_of
from app.pipeline.mappings import mapping_of
from app.records import limits
from app.records.columns import spec_of, text_of
from app.rest.operations import STEWARDS, Call, Model
from app.services import dead_letters, replays
from app.services.letter_groups import Members, list_groups
from app.services.progress import find_batch, status_of

_PAGE = 50
# Beyond these, a record is corrected as JSON, and shown in part.
_MOST_FIELDS, _MOST_TEXT = 400, 4 * limits.RECORD_BYTES


class Paged(Model):
    start: int = Field(0, ge=0, lt=2**31)


class Groups(Paged):
    source: str = ""
    stage: Stage | None = None


class Closed(Model):
    cursor: str | None = Field(None, max_length=100)


class Seen(Model):
    newest: str


class Correction(Model):
    # Each is a JSON object: the columns that were edited, or the whole record.
    changes: str = "{}"
    record: str = ""


def show_groups(call: Call) -> View:
    query, store = call.query, call.backend.store
    groups = [one for one in list_groups(store) if query.source.strip() in ("", one.source)]
    stages = Counter[str]()
    for one in groups:
        stages[one.stage] += one.count
    groups = [one for one in groups if query.stage in (None, one.stage)]
    shown = groups[query.start : query.start + _PAGE]
    newest = store.dead_letters.get([one.newest for one in shown])
    context = {"groups": shown, "total": len(groups), "stages": stages, "newest": newest, "cause_of": cause_of}
    return View("letter_groups.html", context | {"query": query, "size": _PAGE})


def show_closed(call: Call) -> View:
    letters = [one for _, one in islice(call.backend.store.closed_letters.scan(call.query.cursor), _PAGE + 1)]
    cursor = letters[_PAGE - 1].id if len(letters) > _PAGE else None
    return View("letters_closed.html", {"letters": letters[:_PAGE], "cursor": cursor, "gist": _gist})


def show_group(call: Call) -> View:
    members = Members(call.backend.store, call.path["group"])
    letters = members.page(call.query.start, _PAGE)
    context = {"group": call.path["group"], "members": members, "letters": letters, "start": call.query.start}
    return View("letter_group.html", context | {"size": _PAGE, "gist": _gist, "cause_of": cause_of})


def replay_group(call: Call) -> Go:
    batches = dead_letters.replay(call.backend, _selected(call))
    return Go(url("/dead-letters/replays", batches[0].id)) if batches else Go("/dead-letters", "None was still open")


def discard_group(call: Call) -> Go:
    count = dead_letters.discard(call.backend.store, _selected(call))
    return Go("/dead-letters", f"Discarded {count:,} dead letter{'' if count == 1 else 's'}")


def show_replay(call: Call) -> View:
    store = call.backend.store
    if not (ids := store.replayed_letters.one(call.path["batch"])):
        raise NotFound("There is no such replay")
    status = status_of(store, find_batch(store, call.path["batch"]))
    return View("replay.html", {"status": status, "outcomes": replays.outcomes_of(store, ids), "gist": _gist})


def show_letter(call: Call) -> View:
    store = call.backend.store
    letter = dead_letters.find_letter(store, call.path["id"])
    outcome = next(iter(replays.outcomes_of(store, [letter.id])), None)
    letter = outcome.letter if outcome else letter
    record, received = _latest(letter), _as_text(letter.raw)
    text = _as_text(record)
    dialect = mapping_of(store, letter.source).dialect(store.settings_of([letter.source])[letter.source])
    fits = isinstance(record, dict) and len(record) <= _MOST_FIELDS and len(text) <= _MOST_TEXT
    context = {
        "letter": letter,
        "outcome": outcome,
        "group": group_of(letter),
        "fields": [(name, value, spec_of(dialect.target_of(name))) for name, value in record.items()] if fits else None,
        "is_whole": dead_letters.record_of(letter) is not None,
        "text": text if len(text) <= _MOST_TEXT else "",
        "received": received[:_MOST_TEXT],
        "is_cut": len(received) > _MOST_TEXT,
    }
    return View("letter.html", context)


def replay_letter(call: Call) -> Go:
    letter, correction = dead_letters.find_letter(call.backend.store, call.path["id"]), None
    if call.body.record:
        correction = _decoded(call.body.record, dict[str, Any])
    elif changes := _decoded(call.body.changes, dict[str, str]):
        # The steward has had every cell before them, so even a row whose cells had slipped is now a whole record.
        record = _latest(letter)
        correction = record | changes if isinstance(record, dict) else dead_letters.corrected(letter, changes)
    dead_letters.replay_one(call.backend, letter, correction)
    return Go(url("/dead-letters", letter.id))


def discard_letter(call: Call) -> Go:
    letter = dead_letters.find_letter(call.backend.store, call.path["id"])
    dead_letters.discard(call.backend.store, [letter])
    return Go(url("/dead-letters/groups", group_of(letter)), f"Discarded {letter.id}")


def _selected(call: Call) -> Iterator[DeadLetter]:
    return Members(call.backend.store, call.path["group"]).up_to(call.body.newest)


def _latest(letter: DeadLetter) -> Any:
    return letter.raw if letter.correction is None else letter.correction


def _gist(letter: DeadLetter) -> str:
    values = islice(letter.raw.values(), _MOST_FIELDS) if isinstance(letter.raw, dict) else [letter.raw]
    text = " · ".join(filter(None, (text_of(value)[:200] for value in values)))
    return text if len(text) <= 120 else f"{text[:119]}…"


def _as_text(raw: Any) -> str:
    return raw if isinstance(raw, str) else msgspec.json.format(msgspec.json.encode(raw)).decode()


def _decoded[T](text: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"The correction must be one JSON object: {error}") from None


OPERATIONS = [
    page("/dead-letters", show_groups, STEWARDS, Groups),
    page("/dead-letters/closed", show_closed, STEWARDS, Closed),
    page("/dead-letters/groups/{group}", show_group, STEWARDS, Paged),
    action("/dead-letters/groups/{group}/replay", replay_group, STEWARDS, Seen),
    action("/dead-letters/groups/{group}/discard", discard_group, STEWARDS, Seen),
    page("/dead-letters/replays/{batch}", show_replay, STEWARDS),
    page("/dead-letters/{id}", show_letter, STEWARDS),
    action("/dead-letters/{id}/replay", replay_letter, STEWARDS, Correction),
    action("/dead-letters/{id}/discard", discard_letter, STEWARDS),
]
