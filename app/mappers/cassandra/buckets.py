"""The busy tables whose keys share partitions.

A node waits for its disk once for each partition that a batch writes, and that costs it as much as a dozen rows. Rows
of different tables with one bucket share the wait too. Tables keyed by ref are not here: a record is read about ten
times for each write, and a wide row costs several times as much to find in a shared partition.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from app.lots import by_size
from app.mappers.cassandra.session import Connection
from app.mappers.rows import Spec

# A request looks for each of its keys in each of its buckets, so only those with few keys share one.
_KEYS_TOGETHER = 16
_MOST_KEYS = 64
# Cassandra can limit a partition's rows, but not a key's. A read allows so many for each, and goes on where it ends.
_ROWS_A_KEY = 8


def _by_id(number: int) -> int:
    """Ids are given in order, so a step's new ones stand together."""
    return number // 64


BUCKET_OF: dict[str, Callable[[Any], int]] = {
    "alternate_keys": lambda key: key % 1024,
    "groups": _by_id,
    "practitioners": _by_id,
    "editions": _by_id,
}


def read(
    connection: Connection, spec: Spec, select: str, keys: Collection[Any], limit: int | None
) -> list[tuple[Any, ...]]:
    """`select` is the start of a query for keys and the rest of their rows."""
    query = connection.prepare(f'{select} WHERE bucket IN ? AND "{spec.key}" IN ? PER PARTITION LIMIT ?')
    bucket_of = BUCKET_OF[spec.name]
    waiting: dict[int, list[Any]] = defaultdict(list)
    for key in sorted(keys):
        waiting[bucket_of(key)].append(key)
    rows: list[tuple[Any, ...]] = []
    while waiting:
        asked = {bucket: own[:_MOST_KEYS] for bucket, own in waiting.items()}
        most = limit + _ROWS_A_KEY * max(map(len, asked.values())) if limit else 2**31 - 1
        lots = by_size(asked.values(), len, _KEYS_TOGETHER)
        found = connection.run_all((query, [[bucket_of(own[0]) for own in lot], [*chain(*lot)], most]) for lot in lots)
        reached = {bucket: own[-1] for bucket, own in asked.items()}
        if limit:
            by_bucket: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
            for key, own in groupby(found, itemgetter(0)):
                by_bucket[bucket_of(key)] += own
            found = []
            for bucket, some in by_bucket.items():
                whole = _whole_keys(some, limit, len(some) == most)
                found += chain.from_iterable(whole.values())
                if len(some) == most:
                    reached[bucket] = max(whole)
        rows += found
        waiting = {
            bucket: [key for key in own if key > reached[bucket]]
            for bucket, own in waiting.items()
            if own[-1] > reached[bucket]
        }
    return rows


def _whole_keys(rows: Iterable[tuple[Any, ...]], limit: int, is_cut: bool) -> dict[Any, list[tuple[Any, ...]]]:
    """The first rows of each key, but for one that was cut short of its limit."""
    found = {key: [*islice(own, limit)] for key, own in groupby(rows, itemgetter(0))}
    if is_cut and len(found[max(found)]) != limit:
        found.popitem()
    return found
