"""Loading files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.errors import BadInput

if TYPE_CHECKING:
    from app.mappers.backend import Backend
    from app.records.readers.feed import Feed
    from app.records.sources import DateOrder, Source
    from app.services.files import Preview
    from app.services.progress import BatchStatus

_COUNTS = ("accepted", "new", "changed", "unchanged", "dead_lettered", "older", "conflicting")


@click.command()
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(True, dir_okay=False, path_type=Path)
)
@click.option("--source", "name", required=True, metavar="NAME", help="The feed that the records come from.")
@click.option("--unique", is_flag=True, help="This source has one record per person. Remembered.")
@click.option("--as-of", metavar="DATE", help="The date that records without updated_at speak for.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 01/02/2024. Remembered.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16.")
@click.option("--dry-run", is_flag=True, help="Show how the files would be read, and store nothing.")
@json_option
def load(
    paths: tuple[Path, ...],
    name: str,
    unique: bool,
    as_of: str | None,
    date_order: "DateOrder | None",
    encoding: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Load CSV, TSV, JSON or JSON Lines files. Returns once their records are searchable."""
    from app.pipeline.runner import collect_garbage_rarely
    from app.records.sources import check_name
    from app.services import files, sources
    from app.services.models import training_advice
    from app.services.progress import Waiter
    from app.services.records import read_as_of

    date, opened = read_as_of(as_of), backend()
    collect_garbage_rarely()
    change = sources.SourceChange(unique=unique or None, date_order=date_order)
    source = change.applied_to(opened.store.settings_of([check_name(name)])[name])
    previews, statuses = {}, []
    for path in paths:
        try:
            with files.open_file(path) as stream:
                feed, notes = files.open_feed(path, stream, source, encoding)
                if dry_run:
                    previews[str(path)] = files.preview(feed, notes, source)
                    continue
                for note in notes:
                    say(f"{path}: {note}")
                if batch := sources.change_source(opened, name, change)[1]:
                    say(f"The settings of {name} changed, so its {count(batch.accepted, 'record')} are read again")
                    Waiter(opened).until_searchable(batch)
                statuses.append(_load(opened, path, stream, feed, source, date))
        except (BadInput, OSError) as error:
            raise BadInput(f"{path}: {error}") from None
        _report(path, statuses[-1], as_json)
    if not dry_run and (advice := training_advice(opened.store)):
        say(advice)
    if dry_run and not as_json:
        for shown, preview in previews.items():
            _print_preview(shown, preview)
    elif dry_run:
        print_json(previews)
    elif as_json:
        totals = {field: sum(getattr(status, field) for status in statuses) for field in _COUNTS}
        print_json({"source": name, **totals, "batches": [status.id for status in statuses]})


def _load(
    opened: "Backend", path: Path, stream: BinaryIO, feed: "Feed", source: "Source", as_of: int | None
) -> "BatchStatus":
    from tqdm import tqdm

    from app.mappers.stored import Batch
    from app.services import files

    size = os.fstat(stream.fileno()).st_size
    with tqdm(desc=printable(path.name), total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def advance(batch: Batch) -> None:
            bar.set_postfix_str(count(batch.accepted, "record"), refresh=False)
            bar.update(stream.tell() - bar.n)

        return files.load(opened, feed, source, path.name, as_of, advance)


def _report(path: Path, status: "BatchStatus", as_json: bool) -> None:
    if not as_json:
        click.echo(
            f"{printable(str(path))}: {count(status.accepted, 'record')}: {status.new:,} new, "
            f"{status.changed:,} changed, {status.unchanged:,} unchanged, {status.dead_lettered:,} dead-lettered"
        )
    if status.dead_lettered:
        say(f"See why with: masterfile dead-letters list --batch {status.id}")
    if status.older:
        say(f"{count(status.older, 'record')} had an earlier date than the stored version, and became history")
    if status.conflicting:
        say(
            f"{count(status.conflicting, 'row')} repeated a record_id with other content and the same date. "
            "All are kept as versions, but only one is current: give each row its own id, or an updated_at"
        )


def _print_preview(path: str, preview: "Preview") -> None:
    import msgspec

    click.echo(printable(path))
    print_table([[column, "->", field] for column, field in preview.columns.items()], "  ")
    lines = [f"Kept raw: {', '.join(preview.kept_raw) or 'nothing'}", f"Record id: {preview.record_id}", *preview.notes]
    for row in preview.rows:
        reading = row.refusal or msgspec.json.encode(row.standardized).decode()
        lines.append(f"Line {row.line} ({row.record_id or 'dead letter'}): {reading}")
    for line in lines:
        click.echo(printable(f"  {line}"))


COMMANDS = [load]
