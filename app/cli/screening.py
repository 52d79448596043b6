"""Commands for screening."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, printable, say
from app.cli.output import destination, output_option
from app.errors import BadInput
from app.limits import MOST_DAYS

if TYPE_CHECKING:
    from app.services.screening.runs import Screening


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(True, dir_okay=False, path_type=Path))
@output_option
@click.option("--date", metavar="DATE", help="Judge exclusions and licences on this date. By default, today in UTC.")
@click.option("--state", metavar="XX", help="Whose licence counts, for a row that names none. By default, its own.")
@click.option(
    "--max-age-days", type=click.IntRange(0, MOST_DAYS), help="How old a list or licence may be. By default, 90."
)
@click.option(
    "--column", "columns", multiple=True, metavar="COLUMN=FIELD", help="Say what a column is; COLUMN= ignores it."
)
@click.option("--source", metavar="NAME", help="Read and weigh the rows as this source's.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 01/02/2024.")
@click.option("--encoding", help="Such as cp1252 or utf-16, where it is not recognised.")
@json_option
def screen(path: Path, output: Path | None, encoding: str | None, as_json: bool, **request: Any) -> None:
    """Give a roster back as CSV, with each row's practitioner, exclusions, licence and corrections. Stores nothing."""
    from app.pipeline.runner import collect_garbage_rarely
    from app.services.audit.visits import shown
    from app.services.files import open_file
    from app.services.screening.reports import report
    from app.services.screening.runs import Request, Screening

    if output == Path("-"):
        output = None
    if output and output.exists() and output.samefile(path):
        raise BadInput("The output would replace the roster: give it another name")
    if output and output.suffix.lower() in (".xlsx", ".xls", ".tsv", ".jsonl", ".csv" if as_json else ".json"):
        raise BadInput(f"{output.name} names another format: the report is CSV, or with --json it is JSON")
    opened = backend()
    collect_garbage_rarely()
    with open_file(path, encoding) as file:
        try:
            screening = Screening(opened, file, Request(**request, helped=True))
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
        for note in screening.notes:
            say(note)
        with destination(output) as stream:
            on_terminal = not output and sys.stdout.isatty()
            for chunk in shown(report(screening, as_json)):
                stream.write(printable(chunk.decode().replace("\r\n", "\n")).encode() if on_terminal else chunk)
            stream.flush()
    _summarize(screening)


def _summarize(screening: Screening) -> None:
    summary = screening.summary
    for label, counts in (
        (f"{count(summary.rows, 'row')} as of {screening.terms.day}", summary.match),
        ("Exclusions", summary.exclusion_status),
        ("Licences", summary.license_status),
    ):
        say(f"{label}: {', '.join(f'{number:,} {name}' for name, number in counts.most_common()) or 'none'}")
    if screening.lists:
        say(f"Recent lists: {', '.join(f'{name} ({day})' for name, day in screening.lists.items())}")


COMMANDS = [screen]
