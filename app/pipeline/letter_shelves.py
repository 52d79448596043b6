"""Lists the open dead letters by source and cause, so that they can be counted without being read.

Many processes file and close letters, and the store has no counters. So whoever changes a shelf then gives it a new
mark, and a count holds for as long as the shelf has the mark that was read before counting.
"""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from zlib import crc32

from xxhash import xxh3_64_hexdigest

from app.mappers.store import Store
from app.mappers.stored.letters import DeadLetter, ShelfCount, ShelfTotal

_SHELVES = 256


def cause_of(reason: str) -> str:
    """Without the findings that follow it, which differ from record to record."""
    return reason.partition("; ")[0]


def group_of(letter: DeadLetter) -> str:
    return f"{letter.source}~{letter.stage}~{_digest(cause_of(letter.reason))}"


def reshelve(store: Store, opened: Iterable[DeadLetter], gone: Iterable[DeadLetter]) -> None:
    """Once the letters themselves are written. One that is in both stays."""
    shelve(store, [(group_of(one), one.id) for one in opened], [(group_of(one), one.id) for one in gone])


def shelve(store: Store, added: Collection[tuple[str, str]], removed: Collection[tuple[str, str]]) -> None:
    """Both give groups and ids."""
    puts, deletes = _entries(added), _entries({*removed}.difference(added))
    if shelves := {shelf for (shelf,) in (*puts.values(), *deletes.values())}:
        store.write(store.letter_shelves.changes(puts, deletes))
        store.write(store.letter_marks.changes(dict.fromkeys(shelves, secrets.token_hex(8))))


def count_open(store: Store) -> int:
    marks = store.letter_marks.get(range(_SHELVES))
    known = store.letter_totals.get(marks)
    return sum(one.total for one in {**known, **_count_again(store, marks, known)}.values())


def counts_by_shelf(store: Store) -> dict[int, ShelfCount]:
    marks = store.letter_marks.get(range(_SHELVES))
    known = store.letter_counts.get(marks)
    return known | _count_again(store, marks, known)


def ids_on(store: Store, shelves: Collection[int], group: str) -> dict[int, list[str]]:
    prefix = f"{group} "
    return {
        shelf: sorted(entry.removeprefix(prefix) for entry in entries if entry.startswith(prefix))
        for shelf, entries in store.letter_shelves.get(shelves).items()
    }


def _count_again(store: Store, marks: Mapping[int, str], known: Mapping[int, ShelfTotal]) -> dict[int, ShelfCount]:
    stale = [shelf for shelf, mark in marks.items() if shelf not in known or known[shelf].mark != mark]
    counts = {}
    for shelf, entries in store.letter_shelves.get(stale).items():
        groups: dict[str, tuple[int, str]] = {}
        for entry in sorted(entries):
            group, _, id = entry.partition(" ")
            groups[group] = groups.get(group, (0, ""))[0] + 1, id
        counts[shelf] = ShelfCount(marks[shelf], len(entries), groups)
    store.write(store.letter_counts.changes(counts))
    return counts


def _entries(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[int]]:
    """An id ends in its position, so a thousand rows of a batch that fail alike share a shelf."""
    return {f"{group} {id}": (crc32(f"{group}{id[:-3]}".encode()) % _SHELVES,) for group, id in pairs}


@lru_cache(maxsize=1024)
def _digest(cause: str) -> str:
    return xxh3_64_hexdigest(re.sub(r"\d[\d,]*", "0", cause).encode(errors="replace"))[:10]
