"""Checks that the log, the store and the search index tell one story."""

from collections import Counter

from msgspec import Struct

from app.golden.model import format_id
from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.mappers.stored.groups import Node, Published
from app.mappers.stored.records import NULL, Head, Version
from app.pipeline import review_shelves
from app.pipeline.activity import activity
from app.pipeline.feed import CHUNK, published_position
from app.pipeline.publish import build
from app.records.versions import settle
from app.services.findings_audit import FindingsAudit
from app.services.progress import Waiter, tally_of

_SHOWN = 20
_KEPT = 100_000


class Report(Struct):
    ok: bool = True
    batches: int = 0
    records: int = 0
    practitioners: int = 0
    dead_letters: int = 0
    problem_count: int = 0
    # The first few.
    problems: list[str] = []
    # False where records kept arriving, so that only single records could be checked, not totals.
    totals_checked: bool = True


class _Problems:
    def __init__(self) -> None:
        self.report = Report()
        self.problems: dict[str, None] = {}
        # Sums over a whole table, which agree only while nothing is being written.
        self.totals: list[str] = []

    def note(self, problem: str) -> None:
        if len(self.problems) < _KEPT:
            self.problems[problem] = None


def verify(backend: Backend) -> Report:
    """First finishes, or waits for, whatever had been accepted when it was called.

    Where workers go on meanwhile, a record may be caught between stages. Then only what is still wrong on a second
    and third look is a problem.
    """
    found, still = _look(backend)
    problems = list(found.problems)
    for _ in range(2):
        if not still and (problems or found.totals):
            earlier = set(problems)
            found, still = _look(backend)
            problems = [problem for problem in found.problems if still or problem in earlier]
    problems += found.totals if still else []
    report = found.report
    report.ok, report.problem_count, report.problems = not problems, len(problems), problems[:_SHOWN]
    report.totals_checked = still or not found.totals
    return report


def _look(backend: Backend) -> tuple[_Problems, bool]:
    """Also returns whether the pipeline was still throughout."""
    store, found, waiter = backend.store, _Problems(), Waiter(backend)
    batches = waiter.until_caught_up()
    with waiter.at_rest() as held:
        before = backend.log.backlog()
        versions = _check_records(store, found)
        _check_batches(store, batches, versions, found)
        _check_practitioners(backend, found)
        if not review_shelves.are_in_order(store):
            found.totals.append("The review queue does not list exactly the open reviews")
        for problem in activity().problems(backend):
            found.note(problem)
        if not store.current_version().relinked:
            found.note("A change of model was interrupted, or is under way; `masterfile models relink` ends it")
        return found, held or (before == backend.log.backlog() and not any(lane.waiting for lane in before))


def _check_batches(store: Store, batches: list[Batch], versions: Counter[str], found: _Problems) -> None:
    letters: Counter[str] = Counter()
    for table in (store.dead_letters, store.closed_letters):
        for _, letter in table.scan():
            letters.update(letter.batches)
            found.report.dead_letters += letter.status == "open"
    for batch in batches:
        found.report.batches += 1
        tally = tally_of(store, batch)
        dead = tally.dead_lettered + batch.unreadable
        if missing := batch.accepted - tally.new - tally.changed - tally.unchanged - dead:
            found.note(f"Batch {batch.id}: {missing:,} accepted records are neither in the log nor accounted for")
        if letters[batch.id] < dead:
            found.note(f"Batch {batch.id}: {dead - letters[batch.id]:,} dead letters are missing")
        if versions[batch.id] < tally.versions:
            found.note(f"Batch {batch.id}: {tally.versions - versions[batch.id]:,} record versions are missing")
    for name, source in store.sources.scan():
        if not source.applied:
            found.note(f"Source {name}: a change of settings was interrupted; `masterfile sources set {name}` ends it")


def _check_records(store: Store, found: _Problems) -> Counter[str]:
    """Returns how many versions each batch has left with a record."""
    versions: Counter[str] = Counter()
    keys = 0
    for lot in in_lots(store.heads.scan()):
        heads = dict(lot)
        histories, nodes = store.versions.get(heads), store.nodes.get(heads)
        groups = store.groups.get({node.practitioner for node in nodes.values()})
        members = {(number, ref) for number, group in groups.items() for ref in group.members}
        for ref, head in heads.items():
            found.report.records += head.traits is not None
            versions.update(version.batch for version in histories.get(ref, []))
            keys += sum(hash((key, ref)) for key in head.keys)
            node = nodes.get(ref, Node())
            if not _follows(head, histories.get(ref, [])):
                found.note(f"Record {ref}: it is not what its stored versions say")
            if node.revision != head.revision or ((node.practitioner, ref) in members) != (head.traits is not None):
                found.note(f"Record {ref}: its current version has not been grouped")
    if keys != sum(map(hash, store.alternate_keys.scan())):
        found.totals.append("The alternate keys are not those of the current records")
    return versions


def _follows(head: Head, history: list[Version]) -> bool:
    current = head.standing.current
    kept = any(one.stamp.digest == current.digest and (one.raw != NULL or current.deletion) for one in history)
    return kept and settle([current, *(version.stamp for version in history)]).current == current


def _golden(entry: Published | None) -> Published | None:
    return entry and Published(entry.revision, entry.practitioner, entry.merged_into, position=entry.position)


def _check_practitioners(backend: Backend, found: _Problems) -> None:
    store = backend.store
    ids, ends, audit = 0, 0, FindingsAudit(store, found.note)
    for lot in in_lots(store.groups.scan()):
        groups = dict(lot)
        ids += len(groups)
        ends += sum(hash((number, group.position)) - hash((number, 0)) for number, group in groups.items())
        stored, indexed = store.practitioners.get(groups), backend.index.revisions(groups)
        nodes = store.nodes.get([ref for group in groups.values() for ref in group.members])
        for number, expected in build(store, groups):
            name = format_id(number)
            found.report.practitioners += expected.practitioner is not None
            if any(nodes.get(ref, Node()).practitioner != number for ref in groups[number].members):
                found.note(f"Practitioner {name}: one of their records belongs to someone else")
            if _golden(stored.get(number)) != _golden(expected):
                found.note(f"Practitioner {name}: the golden record is not what their records give")
            else:
                audit.compare(number, stored[number], expected)
            if indexed.get(number) != (expected.revision if expected.practitioner else None):
                found.note(f"Practitioner {name}: search is out of date; `masterfile reindex` rebuilds it")
    audit.finish()
    _check_feed(store, ends, found)
    if (stored_ids := sum(1 for _ in store.practitioners.scan())) != ids:
        found.totals.append(f"The store has {stored_ids:,} golden records for {ids:,} groups")
    if (count := backend.index.count()) != found.report.practitioners:
        found.totals.append(f"Search has {count:,} practitioners, and the store {found.report.practitioners:,}")


def _check_feed(store: Store, ends: int, found: _Problems) -> None:
    """Each event names the one before it. So summed over all, only the two `ends` of each id's chain are left."""
    links = last = 0
    for number, chunk in store.changes.scan():
        for position, event in enumerate(chunk.events, number * CHUNK):
            links += hash((event.id, position)) - hash((event.id, event.previous))
            last = max(last, position)
    if links != ends:
        found.totals.append("The change feed does not lead to the present groups")
    elif published_position(store) != last:
        found.totals.append("The end of the change feed has not been published")
