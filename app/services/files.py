"""Loading a file."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.errors import Conflict
from app.mappers.backend import Backend
from app.pipeline.mappings import mapping_of
from app.records.versions import now
from app.services.feeds import keep_mapping
from app.services.loading import Loading, Options
from app.services.plans import File, Plan
from app.services.previews import Preview, preview
from app.services.progress import LoadStatus, Waiter, status_of
from app.services.snapshots import retirement
from app.services.sources import change_source


@contextmanager
def open_file(path: Path, encoding: str | None = None) -> Iterator[File]:
    """One that can be read twice, even from a pipe."""
    with path.open("rb") as stream:
        if stream.seekable():
            yield File(stream, path.name, encoding)
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield File(copy, path.name, encoding)


def dry_run(backend: Backend, files: Sequence[File], options: Options) -> Preview:
    plan = _plan(backend, files, options)
    found = preview(plan)
    if options.snapshot:
        found.would_retire = len(retirement(backend.store, options.source, plan, options.as_of or now()).record_ids)
    return found


def load(backend: Backend, files: Sequence[File], options: Options, helped: bool = True) -> LoadStatus:
    """Returns once the records are searchable. Little is queued ahead, so pushed records do not wait behind a file.

    Unless `helped`, no second process is started for a large file.
    """
    store, name, waiter = backend.store, options.source, Waiter(backend)
    while True:
        plan, accepted_at, retiring = _plan(backend, files, options), now(), list[str]()
        if options.snapshot:
            waiter.until_now()
            retiring, question = retirement(store, name, plan, options.as_of or accepted_at)
            if question and not options.agrees(question):
                raise Conflict(f"{question}. Nothing was loaded. If that is right, load it again with --yes")
        source, rereading = change_source(backend, name, options.settings)
        if rereading:
            options.say(f"The settings of {name} changed, so its {rereading.accepted:,} records are read again")
            waiter.until_searchable(rereading)
        if keep_mapping(backend, source, plan.before, [table.fit for table in plan.tables.values()], files[0].name):
            break
    for note in plan.notes:
        options.say(note)
    with ExitStack() as stack:
        loading = Loading(
            backend, waiter, options, plan, lambda: stack.enter_context(waiter.helped()) if helped else None
        )
        loaded = loading.run(files, accepted_at, retiring)
    return LoadStatus.of(
        [status_of(store, batch) for batch in loaded.batches], loaded.held, loaded.retired, loaded.resumed_after
    )


def _plan(backend: Backend, files: Sequence[File], options: Options) -> Plan:
    source = options.settings.applied_to(backend.store.settings_of([options.source])[options.source])
    return Plan(files, source, mapping_of(backend.store, source.name), options.snapshot, options.accept_drift)
