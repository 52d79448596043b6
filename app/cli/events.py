"""The audit trail, and where a record is."""

import sys
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say

if TYPE_CHECKING:
    from app.services.audit.envelope import Envelope

_NAMED = 3
_TABLE_ROWS = 1000


@click.group(invoke_without_command=True)
@click.option("--practitioner", metavar="ID|NPI", help="Who saw them, under any of their ids, exports included.")
@click.option("--actor", metavar="NAME", help="A key's name, or @ and a user's.")
@click.option("--action", metavar="NAME", help="Such as search_practitioners, or 'keys create'.")
@click.option("--outcome", type=click.Choice(["begun", "ok", "refused", "invalid", "failed"]))
@click.option("--component", type=click.Choice(["api", "fhir", "console", "cli"]))
@click.option("--record", metavar="SOURCE/RECORD_ID", help="Who read it, and the batches that brought it.")
@click.option("--batch", metavar="ID")
@click.option("--since", metavar="DATE|TIME")
@click.option("--until", metavar="DATE|TIME")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(1, 100_000))
@json_option
@click.pass_context
def events(context: click.Context, /, limit: int, as_json: bool, **filters: str | None) -> None:
    """List the audit trail, newest first: who read or changed what."""
    if context.invoked_subcommand:
        if as_json or any(filters.values()):
            raise click.UsageError(f"Options before {context.invoked_subcommand} are only for listing events")
        return
    from app.services.audit.queries import EventFilter, matching

    found = [*islice(matching(backend().store, EventFilter(**filters), limit + 1), limit + 1)]
    if as_json:
        print_json(found[:limit])
    elif found:
        print_table([["TIME", "ACTOR", "THROUGH", "ACTION", "OUTCOME", "ABOUT"], *map(_summary, found[:limit])])
    if len(found) > limit:
        say(f"These are the newest {limit:,}. --limit or --until will show more")
    elif not as_json:
        say(count(len(found), "event"))


def _summary(one: Envelope) -> list[Any]:
    named = [*one.practitioners] or [*one.records] or [*one.batches]
    about = [text for text in (one.target or "").split() if text not in named] + named[:_NAMED]
    about += [f"and {len(named) - _NAMED:,} more"] if len(named) > _NAMED else []
    about += ["(may have held anybody)"] if one.everyone else []
    outcome = f"{one.outcome} x{one.count:,}" if one.count > 1 else one.outcome
    return [f"{one.time[:19]}Z", one.actor or one.address, one.component, one.action, outcome, " ".join(about)]


@events.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print every row, as CSV.")
@json_option
def sql(query: str, as_csv: bool, as_json: bool) -> None:
    """Run a SELECT over the table `events`, with DuckDB. Brings the Parquet archive up to date first."""
    from app.services.audit.sql import select

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both")
    with select(backend(), query) as (columns, rows):
        if as_json:
            click.echo("[")
            for place, row in enumerate(rows):
                click.echo("," if place else "", nl=False)
                print_json(dict(zip(columns, row, strict=True)))
            click.echo("]")
        elif as_csv:
            _print_csv(columns, rows)
        else:
            print_table([columns, *([*map(_cell, row)] for row in islice(rows, _TABLE_ROWS))])
            if next(rows, None):
                say(f"These are the first {_TABLE_ROWS:,} rows. --csv or --json gives them all")


def _print_csv(columns: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    import csv

    from app.services.exports import as_text

    writer = csv.writer(sys.stdout)
    writer.writerow(map(as_text, columns))
    writer.writerows([one if isinstance(one, int | float) else as_text(_cell(one)) for one in row] for row in rows)


def _cell(value: object) -> str:
    return " ".join(map(_cell, value)) if isinstance(value, list) else "" if value is None else str(value)


@events.command()
def archive() -> None:
    """Write every event so far to the Parquet archive, and on the cluster to Kafka. Safe to repeat."""
    from app.services.audit import archive as service
    from app.services.audit.journal import head_of
    from app.services.audit.keeper import Keeper, forward

    opened = backend()
    Keeper(opened).catch_up()
    folder = service.folder_of(opened.settings)
    with service.locked(folder):
        sealed = head_of(opened.store).count
        paths = service.update(opened.store, folder, sealed)
    click.echo(printable(f"{count(sealed, 'event')} in {count(len(paths), 'file')} in {folder}"))
    forward(opened)


@click.command()
@click.argument("record", metavar="SOURCE/RECORD_ID")
@json_option
def where(record: str, as_json: bool) -> None:
    """Say where a record is now, and why."""
    from app.matching.thresholds import percent
    from app.services.whereabouts import locate

    found = locate(backend(), record)
    if as_json:
        print_json(found)
        return
    click.echo(printable(f"{found.record}  {found.state}  {found.practitioner_id or ''}".rstrip()))
    rows = [["why", found.why], ["searchable", {True: "yes", False: "no", None: "search is away"}[found.searchable]]]
    rows += [["waiting", f"a version in batch {batch}"] for batch in found.waiting_in]
    rows += [
        ["linked to" if one.together else "apart from", f"{one.record} ({percent(one.probability)})"]
        for one in found.links
    ]
    rows += [["decision", str(number)] for number in found.decisions]
    rows += [["review", id] for id in found.reviews]
    rows += [["dead letter", f"{one.id} ({one.status}): {one.reason}"] for one in found.dead_letters]
    print_table(rows, "  ")


COMMANDS = [events, where]
