"""Keeps the dead letters. Doing any of this twice is the same as doing it once."""

import logging
from collections.abc import Collection, Iterable
from typing import Any, Literal

import msgspec
from xxhash import xxh3_128_hexdigest

from app.eligibility.keys import Entries, joined, letter_entries
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.letters import DeadLetter, Stage
from app.matching.traits import Traits, traits_of
from app.pipeline.failures import ATTEMPTS
from app.pipeline.letter_shelves import reshelve
from app.pipeline.mappings import mappings_of
from app.pipeline.messages import Announcement, Message, decode, encode
from app.records import drift, limits
from app.records.columns import Dialect
from app.records.model import Profile, split_ref
from app.records.versions import now

_ANNOUNCED_BYTES = 512 * 1024
log = logging.getLogger(__name__)


def letter_id(accepted_at: int, batch: str, position: int) -> str:
    """Sorts by time of acceptance, then by place in the batch."""
    return f"{accepted_at // 1000:011x}{batch[:8]}-{position:08}"


def file_letters(backend: Backend, letters: Collection[DeadLetter]) -> None:
    """A letter with the id of an earlier one is a replay that failed: the first raw record stays."""
    store, ids = backend.store, [letter.id for letter in letters]
    earlier = store.closed_letters.get(ids) | store.dead_letters.get(ids)
    filed: dict[str, DeadLetter] = {}
    for letter in letters:
        first = filed.get(letter.id) or earlier.get(letter.id)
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
    store.write(store.letter_keys.changes(_entries(store, filed.values()), {}))
    backend.log.announce([(id, _announcement(letter)) for id, letter in filed.items()])
    store.write(store.dead_letters.changes(filed))
    store.write(store.closed_letters.changes({}, filed.keys() & earlier.keys()))
    # Those filed before too, in case that was interrupted here.
    reshelve(store, [one for one in (earlier | filed).values() if one.status == "open"], earlier.values())


def read_letter(letter: DeadLetter, dialect: Dialect) -> tuple[str, tuple[Profile, Traits] | None]:
    """All its values as text, and as much of a record as can be read from it."""
    raw = letter.correction or letter.raw
    values = [*raw.values()] if isinstance(raw, dict) else [raw]
    text = " ".join(value if isinstance(value, str) else msgspec.json.encode(value).decode() for value in values)
    profile = drift.read(raw, dialect) if isinstance(raw, dict) else None
    return text[: limits.RECORD_BYTES], (profile, traits_of(profile)) if profile else None


def _entries(store: Store, letters: Iterable[DeadLetter]) -> Entries:
    """So that eligibility finds them. The record of a later stage's letter is stored, and found like any other."""
    letters = [letter for letter in letters if letter.origin not in ("store", "log") and letter.stage != "activity"]
    sources = store.settings_of({letter.source for letter in letters})
    dialects = {name: one.dialect(sources[name]) for name, one in mappings_of(store, sources).items()}
    return joined(
        letter_entries(one.id, *read_letter(one, dialects[one.source]), dialects[one.source].exclusions)
        for one in letters
    )


def _announcement(letter: DeadLetter) -> bytes:
    """A letter too large for a message goes without its record, which the store has whole."""
    body = encode(Announcement(letter))
    if len(body) > _ANNOUNCED_BYTES:
        return encode(Announcement(msgspec.structs.replace(letter, raw=None, correction=None)))
    return body


def decode_all[M: Message](backend: Backend, bodies: Iterable[bytes], kind: type[M]) -> list[M]:
    """What is no message at all, such as something that another program put in the log, becomes a dead letter."""
    messages = []
    for body in bodies:
        try:
            messages.append(decode(body, kind))
        except msgspec.DecodeError, UnicodeError, RecursionError:
            id, raw = f"log-{xxh3_128_hexdigest(body)}", body.decode(errors="backslashreplace")
            reason = f"The log held something that is not a {kind.__name__} message"
            file_letters(backend, [DeadLetter(id, "unknown", "", "log", 0, now(), None, raw, "read", reason, 1, [id])])
    return messages


def _as_object(raw: Any) -> dict[str, Any] | None:
    return raw if isinstance(raw, dict) else None


def close_letters(store: Store, ids: Collection[str], status: Literal["replayed", "discarded"]) -> int:
    """Closed letters are kept, so that nothing accepted is ever gone."""
    found = store.dead_letters.get(ids)
    store.write(
        store.closed_letters.changes({id: msgspec.structs.replace(one, status=status) for id, one in found.items()})
    )
    store.write(store.dead_letters.changes({}, found))
    reshelve(store, [], found.values())
    return len(found)


def reopen_letter(store: Store, letter: DeadLetter) -> None:
    store.write(store.dead_letters.changes({letter.id: msgspec.structs.replace(letter, status="open")}))
    reshelve(store, [letter], [])
    store.write(store.closed_letters.changes({}, [letter.id]))


def file_stored_records(backend: Backend, failures: Iterable[tuple[str, str]], stage: Stage) -> None:
    """For records that are stored, but that a later stage failed on. `failures` gives refs and reasons."""
    store, reasons = backend.store, dict(failures)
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
    file_letters(backend, letters)
