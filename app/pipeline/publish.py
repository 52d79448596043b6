"""Builds and checks the golden records of changed groups, stores them, and mirrors them into search.

Every write carries the group's revision, so any number of workers may publish at once, in any order.
"""

from collections.abc import Iterator, Mapping, Sequence

from app.golden.checks import run_checks
from app.golden.consolidate import consolidate
from app.golden.overrides import Override
from app.golden.survivorship import Witness
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored import Progress, Published
from app.matching.ids import Group
from app.pipeline.agenda import agenda_changes
from app.pipeline.failures import isolate
from app.pipeline.letters import file_stored_records
from app.pipeline.messages import Grouped
from app.pipeline.sharing import note_contested
from app.records.model import split_ref
from app.search.document import Document, document_of

# Practitioners built at once, which bounds memory.
_SLICE = 5000


def publish(backend: Backend, messages: Sequence[Grouped]) -> None:
    store = backend.store
    ids = sorted({number for message in messages for number in message.ids})
    documents: list[Document] = []
    removed: dict[int, int] = {}
    for lot in in_lots(ids, _SLICE):
        groups = store.groups.get(lot)
        built, failures = isolate(list(groups.items()), lambda some: list(_with_documents(store, dict(some))))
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
        agenda = agenda_changes(store.checked.get(published), published)
        store.write(overridden, agenda, store.practitioners.changes(published))
    backend.index.put(documents, removed)
    ordered = sorted((message for message in messages if message.revision), key=lambda message: message.revision)
    store.write(store.published_lanes.changes({one.lane: Progress(one.revision, backend.log.lanes) for one in ordered}))


def _with_documents(store: Store, groups: Mapping[int, Group]) -> Iterator[tuple[int, Published, Document | None]]:
    for number, entry in build(store, groups):
        yield number, entry, document_of(number, entry.revision, entry.practitioner) if entry.practitioner else None


def build(store: Store, groups: Mapping[int, Group]) -> Iterator[tuple[int, Published]]:
    heads = store.heads.get([ref for group in groups.values() for ref in group.members])
    sources = store.settings_of({split_ref(ref)[0] for ref in heads})
    decisions = store.decisions.get({one for group in groups.values() for one in group.overrides})
    overrides = {key: Override(key, one.field, one.profile) for key, one in decisions.items() if one.profile}
    for number, group in groups.items():
        witnesses = []
        for ref in group.members:
            # A record deleted since the grouper's step is left out. The grouper is about to hear of it.
            if (head := heads.get(ref)) and head.traits:
                source, record_id = split_ref(ref)
                witnesses.append(Witness(sources[source], record_id, head.standing.day, head.read_profile()))
        golden = consolidate(number, witnesses, [overrides[one] for one in group.overrides]) if witnesses else None
        findings = run_checks(golden, witnesses) if golden else []
        yield number, Published(group.revision, golden, group.merged_into, findings)
