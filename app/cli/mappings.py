"""How sources' columns are read."""

from typing import TYPE_CHECKING

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.errors import BadInput

if TYPE_CHECKING:
    from app.services.mappings import ShownMapping


@click.group()
def mappings() -> None:
    """Show and correct how a source's columns are read."""


@mappings.command()
@click.argument("name", metavar="SOURCE")
@click.option("--version", type=click.IntRange(1, 2**31), help="An earlier version.")
@json_option
def show(name: str, version: int | None, as_json: bool) -> None:
    """Show a source's columns, and how its feed has drifted."""
    from app.services.mappings import find_mapping

    _print(find_mapping(backend().store, name, version), as_json)


@mappings.command("set")
@click.argument("name", metavar="SOURCE")
@click.argument("columns", metavar="[COLUMN=FIELD]...", nargs=-1)
@click.option(
    "--key", multiple=True, metavar="COLUMN", help="Makes a row's id. May repeat. Only before the first load."
)
@click.option("--exclusions/--no-exclusions", default=None, help="Whether its tables are read as lists of exclusions.")
@json_option
def set_(name: str, columns: tuple[str, ...], key: tuple[str, ...], exclusions: bool | None, as_json: bool) -> None:
    """Say which field a column is; COLUMN= keeps it raw. Returns once the stored records have been read again."""
    from pydantic import ValidationError

    from app.services.mappings import MappingChange, change_mapping, find_mapping
    from app.services.progress import Waiter
    from app.settings import describe

    if not all("=" in column for column in columns) or not (columns or key or exclusions is not None):
        raise click.UsageError("Give COLUMN=FIELD, such as Surname=last_name")
    fields = {column: field for column, _, field in (one.rpartition("=") for one in columns)}
    try:
        change = MappingChange(columns=fields, key=list(key) or None, exclusions=exclusions)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    opened = backend()
    if batch := change_mapping(opened, name, change, "a command"):
        say(f"Reading {count(batch.accepted, 'record')} again")
        Waiter(opened).until_searchable(batch)
    _print(find_mapping(opened.store, name), as_json)


def _print(found: ShownMapping, as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    kind = ", read as exclusions" if found.exclusions else ""
    click.echo(printable(f"{found.source}, version {found.version}{kind}: {found.origin}, {found.made_at}"))
    rows = []
    for one in found.columns:
        marks = {"key": one.key, "corrected": one.corrected, "missing": one.missing}
        rows.append([one.name, "->", one.field or "(raw)", ", ".join(mark for mark, is_so in marks.items() if is_so)])
    print_table(rows, "  ")
    for drift in found.drift:
        click.echo(printable(f"{drift.at}  {drift.origin}: {drift.message}"))


COMMANDS = [mappings]
