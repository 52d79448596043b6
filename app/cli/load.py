"""Loading files."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.errors import BadInput, Conflict

if TYPE_CHECKING:
    from app.mappers.backend import Backend
    from app.services.loading import Options
    from app.services.plans import File
    from app.services.previews import Preview
    from app.services.progress import LoadStatus


@click.command()
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(True, dir_okay=False, path_type=Path)
)
@click.option("--source", "name", required=True, metavar="NAME", help="The feed that the records come from.")
@click.option("--unique", is_flag=True, help="This source has one record per person. Remembered.")
@click.option("--authority", is_flag=True, help="This source may establish licence and DEA standing. Remembered.")
@click.option("--exclusions", is_flag=True, help="Its rows are exclusions or sanctions. Remembered.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 01/02/2024. Remembered.")
@click.option("--license-state", metavar="XX", help="The state of its licences that name none. Remembered.")
@click.option(
    "--snapshot", is_flag=True, help="The files are the source's whole content: retire the records they lack."
)
@click.option("--yes", is_flag=True, help="Let a snapshot retire any share of the source.")
@click.option("--as-of", metavar="DATE", help="The date that the files speak for.")
@click.option("--accept-drift", is_flag=True, help="Hold no rows, even if they blank or replace stored values.")
@click.option("--encoding", help="Such as cp1252 or utf-16, where it is not recognised.")
@click.option("--dry-run", is_flag=True, help="Show how the files would be read, and store nothing.")
@json_option
def load(
    paths: tuple[Path, ...],
    name: str,
    snapshot: bool,
    yes: bool,
    as_of: str | None,
    accept_drift: bool,
    encoding: str | None,
    dry_run: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Load CSV, Excel, JSON, FHIR, zip or gzip files. Returns once their records are searchable."""
    from contextlib import ExitStack

    from app.pipeline.runner import collect_garbage_rarely
    from app.records.sources import check_name
    from app.services import files
    from app.services.loading import Options
    from app.services.models import training_advice
    from app.services.progress import LoadStatus
    from app.services.records import read_as_of
    from app.services.sources import read_change
    from app.services.trials import advice_on_states

    def agrees(question: str) -> bool:
        return yes or (sys.stdin.isatty() and click.confirm(f"{question}. Go on?", err=True))

    change = read_change({setting: value or None for setting, value in settings.items()})
    options = Options(check_name(name), change, read_as_of(as_of), snapshot, accept_drift, agrees)
    opened = backend()
    collect_garbage_rarely()
    previews, total = {}, LoadStatus(name)
    # The files of a snapshot are one whole. Otherwise each is loaded before the next is looked at.
    for together in [paths] if snapshot else [(path,) for path in paths]:
        label = ", ".join(map(str, together))
        try:
            with ExitStack() as stack:
                some = [stack.enter_context(files.open_file(path, encoding)) for path in together]
                if dry_run:
                    previews[label] = files.dry_run(opened, some, options)
                    previews[label].notes += advice_on_states(opened.store, some, options)
                else:
                    total.add(status := _load(opened, label, some, options))
                    _report(label, status, name, as_json)
        except (BadInput, Conflict, OSError) as error:
            raise BadInput(f"{label}: {error}") from None
    if dry_run and not as_json:
        for shown, preview in previews.items():
            _print_preview(shown, preview)
    elif dry_run:
        print_json(previews)
    elif as_json:
        print_json(total)
    if not dry_run and (advice := training_advice(opened.store)):
        say(advice)


def _load(opened: Backend, label: str, some: list[File], options: Options) -> LoadStatus:
    from dataclasses import replace

    from tqdm import tqdm

    from app.services import files
    from app.services.trials import advice_on_states

    size = sum(os.fstat(file.stream.fileno()).st_size for file in some)
    with tqdm(desc=printable(some[0].name), total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def advance(rows: int) -> None:
            bar.set_postfix_str(count(rows, "record"), refresh=False)
            bar.update(sum(file.stream.tell() for file in some) - bar.n)

        told = replace(options, say=lambda note: say(f"{label}: {note}"), on_progress=advance)
        status = files.load(opened, some, told)
    for note in advice_on_states(opened.store, some, options):
        told.say(note)
    return status


def _report(label: str, status: LoadStatus, source: str, as_json: bool) -> None:
    if not as_json:
        click.echo(
            f"{printable(label)}: {count(status.accepted, 'record')}: {status.new:,} new, "
            f"{status.changed:,} changed, {status.unchanged:,} unchanged, {status.dead_lettered:,} dead-lettered"
            + (f"; {status.retired:,} retired" if status.retired else "")
        )
    if status.held:
        say(
            f"If a column was renamed, run `masterfile mappings set {source} COLUMN=FIELD`, and then `masterfile "
            f"dead-letters replay --source {source} --stage drift`. If the change is meant, load with --accept-drift"
        )
    if status.dead_lettered > status.held:
        which = f"--batch {status.batches[0]}" if len(status.batches) == 1 else f"--source {source}"
        say(f"See why with: masterfile dead-letters list {which}")
    if status.older:
        say(f"{count(status.older, 'record')} had an earlier date than the stored version, and became history")
    if status.conflicting:
        say(
            f"{count(status.conflicting, 'row')} repeated a record_id with other content and the same date. "
            "All are kept as versions, but only one is current: give each row its own id, or an updated_at"
        )


def _print_preview(label: str, preview: Preview) -> None:
    import msgspec

    for table in preview.tables:
        click.echo(printable(f"{label}: {table.name}" if table.name else label))
        print_table([[column, "->", field] for column, field in table.columns.items()], "  ")
        lines = [f"Kept raw: {', '.join(table.kept_raw) or 'nothing'}", f"Record id: {table.record_id}"]
        for row in table.rows:
            reading = row.refusal or msgspec.json.encode(row.standardized).decode()
            lines.append(f"Line {row.line} ({row.record_id or 'dead letter'}): {reading}")
        for line in lines:
            click.echo(printable(f"  {line}"))
    for note in preview.notes:
        click.echo(printable(f"  {note}"))
    if preview.would_retire is not None:
        click.echo(f"  It would retire {count(preview.would_retire, 'record')}")


COMMANDS = [load]
