"""Dead letters."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from app.cli.common import backend, count, json_option, print_json, print_table, say
from app.errors import BadInput

if TYPE_CHECKING:
    from app.mappers.store import Store
    from app.mappers.stored.letters import DeadLetter
    from app.services.dead_letters import Status

_STAGES = ["read", "drift", "validate", "standardize", "match", "consolidate", "activity"]


def _filters(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--batch", metavar="ID")(command)
    command = click.option("--reason", metavar="TEXT", help="The reason contains this.")(command)
    command = click.option("--stage", type=click.Choice(_STAGES))(command)
    return click.option("--source", metavar="NAME")(command)


def _selection(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--all", "everything", is_flag=True, help="Every open letter.")(command)
    return click.argument("ids", metavar="[ID]...", nargs=-1)(_filters(command))


def _selected(store: Store, ids: tuple[str, ...], everything: bool, filters: dict[str, Any]) -> Iterable[DeadLetter]:
    from app.services import dead_letters as service

    if bool(ids) == (everything or any(filters.values())):
        raise click.UsageError("Give either letter ids, or a filter or --all")
    if ids:
        return [service.check_not_replayed(service.find_letter(store, id)) for id in dict.fromkeys(ids)]
    return service.matching(store, service.LetterFilter(**filters))


@click.group("dead-letters")
def dead_letters() -> None:
    """List, correct, replay and discard the records that could not be stored."""


@dead_letters.command("list")
@_filters
@click.option("--status", type=click.Choice(["open", "replayed", "discarded"]), default="open", show_default=True)
@click.option("--limit", type=click.IntRange(1), help="At most so many. The table shows 100 by default.")
@json_option
def list_(status: Status, limit: int | None, as_json: bool, **filters: Any) -> None:
    """List dead letters. --json includes their raw records."""
    from app.services import dead_letters as service

    letters = service.matching(backend().store, service.LetterFilter(**filters), status)
    shown = [service.shown(letter) for letter in islice(letters, limit or (None if as_json else 100))]
    if as_json:
        print_json(shown)
        return
    rows = [[one.id, one.source, f"{one.origin}:{one.position}", one.stage, one.attempts, one.reason] for one in shown]
    print_table([["ID", "SOURCE", "FROM", "STAGE", "ATTEMPTS", "REASON"], *rows] if rows else [])
    say(f"{len(shown):,} of {count(len(shown) + sum(1 for _ in letters), f'{status} dead letter')}")


@dead_letters.command()
@click.argument("id")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def show(id: str) -> None:
    """Show one dead letter as JSON, with its raw record."""
    from app.services import dead_letters as service

    print_json(service.shown(service.find_letter(backend().store, id)))


@dead_letters.command()
@_selection
@click.option("--set", "changes", multiple=True, metavar="COLUMN=VALUE", help="Correct a column. May repeat.")
@click.option("--record", type=click.File("rb"), help="A JSON file (or -) with the corrected record.")
@json_option
def replay(
    ids: tuple[str, ...],
    everything: bool,
    changes: tuple[str, ...],
    record: BinaryIO | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """Send letters through the pipeline again, and wait for the outcome."""
    from app.services import dead_letters as service
    from app.services.progress import Waiter, status_of

    if (changes or record) and len(ids) != 1:
        raise click.UsageError("--set and --record correct one letter: give its id")
    opened = backend()
    letters = _selected(opened.store, ids, everything, filters)
    if ids:
        batches = [service.replay_one(opened, letter, _correction(letter, changes, record)) for letter in letters]
    else:
        batches = service.replay(opened, letters)
    waiter = Waiter(opened)
    for batch in batches:
        waiter.until_searchable(batch)
    statuses = [status_of(opened.store, batch) for batch in batches]
    stored, failed = sum(status.done for status in statuses), sum(status.dead_lettered for status in statuses)
    if as_json:
        print_json({"replayed": stored + failed, "done": stored, "dead_lettered": failed})
    else:
        click.echo(f"{count(stored + failed, 'letter')} replayed: {stored:,} stored, {failed:,} failed again")
    if failed:
        say("See why with: masterfile dead-letters list")


def _correction(letter: DeadLetter, changes: tuple[str, ...], record: BinaryIO | None) -> dict[str, Any] | None:
    from app.records.readers.feed import read_feed
    from app.services.dead_letters import corrected

    if not all(change.find("=") > 0 and change.isprintable() for change in changes):
        raise click.UsageError("--set takes COLUMN=VALUE, as printable text")
    columns = dict(change.split("=", 1) for change in changes)
    if not record:
        return corrected(letter, columns) if columns else None
    rows = list(read_feed(record, "json").rows)
    if len(rows) != 1 or rows[0].fault:
        raise BadInput("--record must hold one JSON object")
    return dict(rows[0].raw) | columns


@dead_letters.command()
@_selection
@json_option
def discard(ids: tuple[str, ...], everything: bool, as_json: bool, **filters: Any) -> None:
    """Close letters without storing their records. They stay listed under --status discarded."""
    from app.services import dead_letters as service

    store = backend().store
    discarded = service.discard(store, _selected(store, ids, everything, filters))
    if as_json:
        print_json({"discarded": discarded})
    else:
        click.echo(f"{count(discarded, 'letter')} discarded")


COMMANDS = [dead_letters]
