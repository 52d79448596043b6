"""Compares the findings that were kept up change by change with a check of the whole store."""

from array import array
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from app.golden.model import format_id
from app.golden.source_checks import run_source_checks
from app.lots import in_lots
from app.mappers.store import Store
from app.mappers.stored.groups import Published
from app.pipeline.agenda import all_rows, entries_of, listings_of
from app.pipeline.sharing import identifiers_of, rivals, sharers_of


class FindingsAudit:
    """Give it every practitioner, then `finish`. It keeps a few numbers for each, in arrays, as they are millions."""

    def __init__(self, store: Store, note: Callable[[str], None]) -> None:
        self._store, self._note = store, note
        self._agenda = array("q", np.sort(np.fromiter(map(hash, all_rows(store)), np.int64)).tobytes())
        # Side by side: each identifier, and its holder.
        self._keys, self._holders = array("q"), array("q")

    def compare(self, number: int, stored: Published, expected: Published) -> None:
        rows = (row for entry in entries_of(number, stored) for row in (entry, *listings_of(entry[0])))
        if stored.check_findings != expected.check_findings:
            self._note(f"Practitioner {format_id(number)}: the findings are not what the checks give")
        elif not all(map(self._is_on_agenda, rows)):
            self._note(f"Practitioner {format_id(number)}: a finding is missing from the list of findings")
        if expected.practitioner:
            keys = {key for key, _, _ in identifiers_of(expected.practitioner)}
            self._keys.extend(keys)
            self._holders.extend([number] * len(keys))

    def finish(self) -> None:
        self._compare_shared()
        for lot in in_lots(self._store.rhythms.scan()):
            stored = self._store.checked_sources.get(dict(lot))
            for source, rhythm in lot:
                if (stored[source].check_findings if source in stored else []) != run_source_checks(rhythm.deliveries):
                    self._note(f"Source {source}: the findings are not what the checks give")

    def _is_on_agenda(self, row: tuple[str, str]) -> bool:
        at = bisect_left(self._agenda, hash(row))
        return at < len(self._agenda) and self._agenda[at] == hash(row)

    def _compare_shared(self) -> None:
        keys, holders = np.asarray(self._keys), np.asarray(self._holders)
        distinct, counts = np.unique(keys, return_counts=True)
        repeated = np.isin(keys, distinct[counts > 1])
        by_key: dict[int, list[int]] = {}
        for key, number in zip(keys[repeated].tolist(), holders[repeated].tolist(), strict=True):
            by_key.setdefault(key, []).append(number)
        for lot in in_lots(by_key):
            entries = self._store.practitioners.get({number for key in lot for number in by_key[key]})
            held = {number: identifiers_of(one.practitioner) for number, one in entries.items() if one.practitioner}
            for key, sharers in sharers_of(self._store, lot).items():
                professions = {one: {kind for own, _, kind in held.get(one, ()) if own == key} for one in by_key[key]}
                listed = sharers if any(holder.noted for holder in sharers.values()) else {}
                for number in sorted(listed.keys() ^ rivals(professions)):
                    self._note(f"Practitioner {format_id(number)}: the findings miss whom an identifier is shared with")
