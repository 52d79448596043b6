"""Following tables in partners' databases."""

import math
from functools import partial
from typing import TYPE_CHECKING

import click

from app.cli.common import backend, count, json_option, print_json, print_table, say
from app.errors import BadInput

if TYPE_CHECKING:
    from app.mappers.relational.database import Database
    from app.records.following import Mode

_VARIABLE = "MASTERFILE_FOLLOW_URL"
_url_option = click.option(
    "--url", envvar=_VARIABLE, help=f"The database. Prefer {_VARIABLE}: other users can see a command's options."
)
_schema_option = click.option("--schema", help="The table's schema, if it is not on the account's search path.")


@click.group()
def follow() -> None:
    """Follow a table in a PostgreSQL or SQLite database."""


@follow.command()
@click.argument("table")
@_schema_option
@click.option(
    "--mode",
    type=click.Choice(["row", "id"]),
    default="row",
    show_default=True,
    help="Log the whole row, or only its key and read the row back.",
)
@click.option("--key", multiple=True, metavar="COLUMN", help="Identifies a row, if not the primary key. May repeat.")
@click.option("--reader", metavar="ROLE", help="Grant this role what following needs, which is only to read.")
@click.option("--drop", is_flag=True, help="Print how to remove the change table and triggers.")
@_url_option
def ddl(
    table: str, schema: str | None, mode: Mode, key: tuple[str, ...], reader: str | None, drop: bool, url: str | None
) -> None:
    """Print the SQL of a table's change table and triggers, for its owner to apply. Changes nothing."""
    from app.records.following import Follow
    from app.services.follows import script

    click.echo(script(_database(url), Follow(table, schema), None if drop else mode, key, reader).encode(), nl=False)


@follow.command()
@click.argument("source")
@click.option("--table", help="Needed the first time, and remembered.")
@_schema_option
@click.option("--once", is_flag=True, help="End once all that has been committed is searchable.")
@click.option(
    "--interval", default=1.0, show_default=True, type=click.FloatRange(0.01, 3600), help="Seconds between polls."
)
@click.option(
    "--patience",
    type=click.FloatRange(0),
    help="Seconds to wait out an outage.  [default: for ever, or 60 with --once]",
)
@click.option("--prune", is_flag=True, help="Delete changes once they are stored. Needs the right to.")
@click.option("--force", is_flag=True, help="After a copy, delete the records that the table lacks, however many.")
@_url_option
def start(
    source: str,
    table: str | None,
    schema: str | None,
    once: bool,
    interval: float,
    patience: float | None,
    prune: bool,
    force: bool,
    url: str | None,
) -> None:
    """Copy the table's rows, then take in its changes until interrupted. Resumes where it left off."""
    from app.pipeline.failures import outlast
    from app.records.following import Follow
    from app.services.following import Follower
    from app.services.follows import start_following
    from app.services.progress import status_of

    if schema and not table:
        raise BadInput("--schema needs --table")
    database, opened = _database(url), backend()
    if patience is None:
        patience = 60 if once else math.inf
    if table:
        outlast(lambda: start_following(opened.store, database, source, Follow(table, schema)), patience)
    accepted = dead = 0
    for batch in Follower(opened, database, source, prune, force).run(None if once else interval, patience):
        found = outlast(partial(status_of, opened.store, batch), patience)
        accepted, dead = accepted + found.accepted, dead + found.dead_lettered
        if not once:
            say(f"{found.accepted_at} {_summary(source, found.accepted, found.dead_lettered)}")
    click.echo(_summary(source, accepted, dead))


@follow.command()
@click.argument("source", required=False)
@_url_option
@json_option
def status(source: str | None, url: str | None, as_json: bool) -> None:
    """Show each position. Given a source and its database, also show how far behind it is."""
    from app.services.follows import follow_status, list_follows

    store = backend().store
    found = [follow_status(store, source, _database(url) if url else None)] if source else list_follows(store)
    if as_json:
        print_json(found[0] if source else found)
        return
    rows: list[list[str | None]] = [["SOURCE", "TABLE", "PHASE", "COPIED", "POSITION", "SAVED", "BEHIND"]]
    for one in found:
        lag = "unknown" if one.behind is None else f"{count(one.behind, 'change')}, {one.lag_seconds:,.0f} s"
        rows.append([one.source, one.table, one.phase, f"{one.copied:,}", one.position, one.saved_at, lag])
    print_table(rows)


@follow.command()
@click.argument("source")
def reset(source: str) -> None:
    """Drop the position, so that the table is copied again and the records that it lacks are deleted."""
    from app.services import follows

    follows.reset(backend().store, source)
    say(f"The table of {source} will be copied again")


@follow.command()
@click.argument("source")
def forget(source: str) -> None:
    """Stop following. The source's records stay, and so do the database's triggers."""
    from app.services import follows

    follows.forget(backend().store, source)
    say(f"{source} follows no table now. `masterfile follow ddl --drop` prints how to remove the triggers")


def _database(url: str | None) -> Database:
    from app.mappers.relational.database import Database

    if not url:
        raise BadInput(f"Name the database in {_VARIABLE}, as postgresql://USER:PASSWORD@HOST/DATABASE")
    return click.get_current_context().with_resource(Database(url))


def _summary(source: str, accepted: int, dead: int) -> str:
    return f"{source}: {count(accepted, 'change')}, {dead:,} dead-lettered"


COMMANDS = [follow]
