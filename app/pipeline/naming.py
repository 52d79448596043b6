"""Gives the rows of one file or request their record ids."""

from array import array
from collections.abc import Iterable

from app.records.columns import RawRecord
from app.records.identity import Identity, identify
from app.records.mapping import SourceMapping
from app.records.model import hash_of
from app.records.sources import Source


def with_digest(found: Identity) -> str:
    return f"{found.record_id}-{found.digest[:12]}"


class Namer:
    """Differing rows that share a key are all kept, provided that it has been shown them all beforehand.

    The one with the least digest has the key's own id, so their order makes no difference.
    """

    def __init__(self, source: Source, mapping: SourceMapping) -> None:
        self.dialect, self._key = mapping.dialect(source), mapping.key
        self._least: dict[int, int] = {}

    def identify(self, raw: RawRecord) -> Identity:
        return self._distinct(identify(raw, self.dialect, self._key))

    def identify_all(self, raws: Iterable[RawRecord]) -> list[Identity]:
        """For rows that are all in hand, and that it learns from."""
        found = [identify(raw, self.dialect, self._key) for raw in raws]
        self.learn(Seen(found))
        return list(map(self._distinct, found))

    def _distinct(self, found: Identity) -> Identity:
        if found.keyed and self.must_differ(hash_of(found.record_id), hash_of(found.digest)):
            return found._replace(record_id=with_digest(found))
        return found

    def must_differ(self, key: int, digest: int) -> bool:
        """Whether another row has the key's own id."""
        return self._least.get(key, digest) != digest

    def learn(self, seen: Seen) -> None:
        """Forgets any rows that it was shown before."""
        self._least = {}
        if len(seen.keys) < 2:
            return
        import numpy as np

        pairs = np.unique(np.stack([seen.keys, seen.digests], axis=1), axis=0)
        _, first, counts = np.unique(pairs[:, 0], return_index=True, return_counts=True)
        self._least = dict(pairs[first[counts > 1]].tolist())


class Seen:
    """The keyed rows of a file, in sixteen bytes each."""

    def __init__(self, found: Iterable[Identity] = ()) -> None:
        self.keys, self.digests = array("Q"), array("Q")
        for one in found:
            self.add(one)

    def add(self, found: Identity) -> None:
        if found.keyed:
            self.keys.append(hash_of(found.record_id[:24]))
            self.digests.append(hash_of(found.digest))
