"""Keeps the dead letters. Doing any of this twice is the same as doing it once."""

import logging
from collections.abc import Collection, Iterable
from typing import Any, Literal

import msgspec

from app.mappers.store import Store
from app.mappers.stored import DeadLetter, Stage
from app.pipeline.failures import ATTEMPTS
from app.records.model import split_ref
from app.records.versions import now

log = logging.getLogger(__name__)


def letter_id(accepted_at: int, batch: str, position: int) -> str:
    """Sorts by time of acceptance."""
    return f"{accepted_at // 1000:011x}{batch[:8]}-{position}"


def file_letters(store: Store, letters: Collection[DeadLetter]) -> None:
    """A letter with the id of an earlier one is a replay that failed: the first raw record stays."""
    ids = [letter.id for letter in letters]
    earlier = store.closed_letters.get(ids) | store.dead_letters.get(ids)
    filed = {}
    for letter in letters:
        first = earlier.get(letter.id)
        if first is None:
            filed[letter.id] = letter
        elif letter.batches[0] not in first.batches:
            filed[letter.id] = msgspec.structs.replace(
                first,
                stage=letter.stage,
                reason=letter.reason,
                attempts=first.attempts + letter.attempts,
                batches=first.batches + letter.batches,
                correction=first.correction if letter.raw == first.raw else _as_object(letter.raw),
                status="open",
            )
    store.write(store.dead_letters.changes(filed))
    store.write(store.closed_letters.changes({}, filed.keys() & earlier.keys()))


def _as_object(raw: Any) -> dict[str, Any] | None:
    return raw if isinstance(raw, dict) else None


def close_letters(store: Store, ids: Collection[str], status: Literal["replayed", "discarded"]) -> int:
    """Closed letters are kept, so that nothing accepted is ever gone."""
    found = store.dead_letters.get(ids)
    store.write(
        store.closed_letters.changes({id: msgspec.structs.replace(one, status=status) for id, one in found.items()})
    )
    store.write(store.dead_letters.changes({}, found))
    return len(found)


def file_stored_records(store: Store, failures: Iterable[tuple[str, str]], stage: Stage) -> None:
    """For records that are stored, but that a later stage failed on. `failures` gives refs and reasons."""
    reasons = dict(failures)
    letters = []
    heads, histories = store.heads.get(reasons), store.versions.get(reasons)
    for ref, reason in reasons.items():
        stamp = heads[ref].standing.current
        kept = [version for version in histories[ref] if version.stamp.digest == stamp.digest]
        raw = next(filter(None, (msgspec.json.decode(version.raw) for version in kept)), None)
        source, record_id = split_ref(ref)
        id = f"{letter_id(stamp.accepted, stamp.digest, 0)}-{stage}"
        as_of = stamp.date if stamp.dated else None
        letters.append(
            DeadLetter(
                id,
                source,
                record_id,
                "store",
                0,
                stamp.accepted,
                as_of,
                raw,
                stage,
                reason,
                ATTEMPTS,
                [f"{stage}-{now()}"],
            )
        )
        log.error("%s failed on a record of %s; see dead letter %s", stage, source, id)
    file_letters(store, letters)
