"""The alternate keys, many to a partition.

A node waits for its disk once for each partition that a batch writes, and a record has about nine keys. So they share
partitions, by their last bits. With fifteen million records, the largest has about 15 MB.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from app.lots import by_size
from app.mappers.cassandra.session import Connection

TABLE = "alternate_keys"
_BUCKETS = 1024
# A request looks for each of its keys in each of its buckets, so only those with few keys share one.
_KEYS_TOGETHER = 8
_MOST_KEYS = 64
# Cassandra can limit a partition's rows, but not a key's. A read allows so many for each, and goes on where it ends.
_ROWS_A_KEY = 8


def bucket_of(key: int) -> int:
    return key % _BUCKETS


def read(connection: Connection, select: str, keys: Collection[int], limit: int | None) -> list[tuple[Any, ...]]:
    """`select` is the start of a query for keys and their items."""
    query = connection.prepare(f"{select} WHERE bucket IN ? AND alternate_key IN ? PER PARTITION LIMIT ?")
    waiting: dict[int, list[int]] = defaultdict(list)
    for key in sorted(keys):
        waiting[bucket_of(key)].append(key)
    rows: list[tuple[Any, ...]] = []
    while waiting:
        asked = {bucket: own[:_MOST_KEYS] for bucket, own in waiting.items()}
        most = limit + _ROWS_A_KEY * max(map(len, asked.values())) if limit else 2**31 - 1
        lots = by_size(asked.values(), len, _KEYS_TOGETHER)
        requests = [(query, [[bucket_of(own[0]) for own in lot], [*chain(*lot)], most]) for lot in lots]
        found: dict[int, list[tuple[Any, ...]]] = {bucket: [] for bucket in asked}
        for row in connection.run_all(requests):
            found[bucket_of(row[0])].append(row)
        for bucket, own in found.items():
            whole = _whole_keys(own, limit, len(own) == most)
            rows += chain.from_iterable(whole.values())
            last = max(whole) if len(own) == most else asked[bucket][-1]
            waiting[bucket] = [key for key in waiting[bucket] if key > last]
        waiting = {bucket: own for bucket, own in waiting.items() if own}
    return rows


def _whole_keys(rows: Iterable[tuple[Any, ...]], limit: int | None, is_cut: bool) -> dict[int, list[tuple[Any, ...]]]:
    """The first rows of each key, but for one that was cut short of its limit."""
    found = {key: [*islice(own, limit)] for key, own in groupby(rows, itemgetter(0))}
    if is_cut and len(found[max(found)]) != limit:
        found.popitem()
    return found
