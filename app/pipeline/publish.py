"""Builds and checks the golden records of changed groups, stores them, and mirrors them into search.

Every write carries the group's revision, so any number of workers may publish at once, in any order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from app.golden.checks import run_checks
from app.golden.consolidate import consolidate
from app.golden.overrides import Override
from app.golden.survivorship import Witness
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.groups import Progress, Published
from app.matching.ids import Group
from app.pipeline.agenda import agenda_changes
from app.pipeline.editions import keep_editions
from app.pipeline.failures import isolate
from app.pipeline.feed import Change, Placed, between, change_of
from app.pipeline.letters import file_stored_records
from app.pipeline.messages import Grouped
from app.pipeline.sharing import note_contested
from app.search.document import Document, document_of

# Practitioners built at once, which bounds memory.
_SLICE = 3000


def publish(backend: Backend, messages: Sequence[Grouped], tell: Callable[[list[Change]], None] | None = None) -> None:
    """`tell` is given the changes of these ids once they are stored, and must not return until they are delivered."""
    store = backend.store
    ids = sorted({number for message in messages for number in message.ids})
    events = _events_by_id(store, messages) if tell else {}
    documents: list[Document] = []
    removed: dict[int, int] = {}
    for lot in in_lots(ids, _SLICE):
        # In this order, so that no group is older than its stored record.
        before, groups = store.practitioners.get(lot), store.groups.get(lot)
        built, failures = isolate(list(groups.items()), partial(_with_documents, store, before))
        if failures:
            failed = [(ref, reason) for (_, group), reason in failures for ref in group.members]
            file_stored_records(backend, failed, "consolidate")
        published = {}
        for number, entry, document in (one for some in built for one in some):
            published[number] = entry
            if document:
                documents.append(document)
            else:
                removed[number] = entry.revision
        overridden = note_contested(store, groups, published)
        store.write(keep_editions(store, before, published))
        store.write(overridden, agenda_changes(before, published), store.practitioners.changes(published))
        if tell:
            stored = before | published
            tell([change_of(placed, stored) for number in lot for placed in events.get(number, ())])
    backend.index.put(documents, removed)
    ordered = sorted((message for message in messages if message.revision), key=lambda message: message.revision)
    progress = {one.lane: Progress(one.revision, backend.log.lanes, one.until) for one in ordered}
    store.write(store.published_lanes.changes(progress))


def _events_by_id(store: Store, messages: Sequence[Grouped]) -> dict[int, list[Placed]]:
    # Every lane hears of the same steps, so each is read once for all of them.
    spans: dict[tuple[int, int], set[int]] = defaultdict(set)
    for message in messages:
        if message.ids:
            spans[message.after, message.until].update(message.ids)
    found = {
        placed.position: placed
        for span, ids in spans.items()
        for placed in between(store, *span)
        if placed.event.id in ids
    }
    events = defaultdict(list)
    for _, placed in sorted(found.items()):
        events[placed.event.id].append(placed)
    return events


def _with_documents(
    store: Store, before: Mapping[int, Published], groups: Sequence[tuple[int, Group]]
) -> list[tuple[int, Published, Document | None]]:
    # A revision is built once. If its records have changed since, a later one is on its way.
    entries = {
        number: replace(old, contested=())
        for number, group in groups
        if (old := before.get(number)) and old.revision == group.revision
    }
    entries.update(build(store, {number: group for number, group in groups if number not in entries}))
    return [
        (number, entry, document_of(number, entry.revision, entry.practitioner) if entry.practitioner else None)
        for number, entry in entries.items()
    ]


def build(store: Store, groups: Mapping[int, Group]) -> Iterator[tuple[int, Published]]:
    heads = store.testimonies.get([ref for group in groups.values() for ref in group.members])
    sources = store.settings_of({ref.partition("/")[0] for ref in heads})
    decisions = store.decisions.get({one for group in groups.values() for one in group.overrides})
    overrides = {key: Override(key, one.field, one.profile) for key, one in decisions.items() if one.profile}
    for number, group in groups.items():
        witnesses = []
        for ref in group.members:
            # A record deleted since the grouper's step is left out. The grouper is about to hear of it.
            if (head := heads.get(ref)) and head.profile:
                source, _, record_id = ref.partition("/")
                witnesses.append(Witness(sources[source], record_id, head.standing.day, head.profile))
        golden = consolidate(number, witnesses, [overrides[one] for one in group.overrides]) if witnesses else None
        findings = run_checks(golden, witnesses) if golden else []
        yield number, Published(group.revision, golden, group.merged_into, findings, position=group.position)
