"""What records said at a moment in the past. Older versions are kept raw, and read as their source is read today."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial

import msgspec

from app.golden.survivorship import Witness
from app.mappers.store import Store
from app.mappers.stored.records import Head, Version
from app.matching.ids import Group
from app.pipeline.mappings import mappings_of, taxonomy_names
from app.records.columns import Dialect
from app.records.model import Profile, split_ref
from app.records.sources import Source
from app.records.standardize.profile import Unusable, standardize
from app.records.taxonomy import add_names
from app.records.versions import Stamp, Standing, standing_at


class Timelines:
    """Of the records in hand for one question, or one lot of questions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.heads: dict[str, Head] = {}
        self.sources: dict[str, Source] = {}
        self._histories: dict[str, list[Version]] = {}
        self._dialects: dict[str, Dialect] = {}
        self._profiles: dict[tuple[str, str], Profile | None] = {}
        self._taxonomy = cache(partial(taxonomy_names, store))

    def load(self, refs: Collection[str], moment: int | None = None) -> None:
        """Enough to answer for any time from `moment` on, or without one for any time at all."""
        store = self._store
        self.heads.update(store.heads.get([ref for ref in refs if ref not in self.heads]))
        refs = [ref for ref in refs if ref in self.heads]
        self.sources.update(store.settings_of({split_ref(ref)[0] for ref in refs} - self.sources.keys()))
        changed = (ref for ref in refs if moment is None or self.heads[ref].standing.current.delivered > moment)
        self._histories.update(store.versions.get([ref for ref in changed if ref not in self._histories]))

    def stamps(self, ref: str) -> set[Stamp]:
        # Sending the same content for the same date again moves the head's stamp, but adds no version.
        return {self.heads[ref].standing.current, *(version.stamp for version in self._histories[ref])}

    def standing(self, ref: str, moment: int) -> Standing | None:
        """None where the record had yet to appear, or was deleted."""
        head = self.heads.get(ref)
        if head and head.standing.current.delivered > moment:
            return standing_at(self.stamps(ref), moment)
        return head.standing if head and head.traits else None

    def profile(self, ref: str, stamp: Stamp) -> Profile | None:
        """None where that version can no longer be read as a practitioner."""
        key = ref, stamp.digest
        if key not in self._profiles:
            head = self.heads[ref]
            is_current = head.standing.current.digest == stamp.digest
            self._profiles[key] = head.read_profile() if is_current else self._read(ref, stamp)
        return self._profiles[key]

    def witness(self, ref: str, moment: int) -> Witness | None:
        standing = self.standing(ref, moment)
        if standing and (profile := self.profile(ref, standing.current)):
            source, record_id = split_ref(ref)
            return Witness(self.sources[source], record_id, standing.day, profile)
        return None

    def dialect(self, source: str) -> Dialect:
        if source not in self._dialects:
            self.sources.update(self._store.settings_of({source} - self.sources.keys()))
            mappings = mappings_of(self._store, self.sources.keys() - self._dialects.keys())
            self._dialects.update({name: one.dialect(self.sources[name]) for name, one in mappings.items()})
        return self._dialects[source]

    def _read(self, ref: str, stamp: Stamp) -> Profile | None:
        raw = max((one.raw for one in self._histories[ref] if one.stamp.digest == stamp.digest), key=len)
        try:
            profile = standardize(msgspec.json.decode(raw), stamp.accepted, self.dialect(split_ref(ref)[0]))
        except Unusable:
            return None
        if any(held.taxonomy for held in profile.specialties):
            add_names(profile, self._taxonomy())
        return profile


def former_records(store: Store, groups: Mapping[int, Group]) -> Iterator[tuple[int, str]]:
    """The deleted records that last belonged to each of these ids, or to one that has been merged into it."""
    heirs = {held: number for number, group in groups.items() for held in (number, *(one.id for one in group.claims))}
    listed = store.former_records.get(heirs)
    nodes = store.nodes.get({ref for refs in listed.values() for ref in refs})
    for held, refs in listed.items():
        yield from ((heirs[held], ref) for ref in refs if not nodes[ref].facts and nodes[ref].practitioner == held)
