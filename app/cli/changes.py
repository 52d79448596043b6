"""The change feed, and a practitioner's history."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.cli.practitioners import say_if_merged

if TYPE_CHECKING:
    from app.golden.differences import Difference
    from app.pipeline.feed import Change
    from app.services.history import Cause, HistoryEntry

_TABLE_ROWS = 100


@click.command()
@click.option("--cursor", help="From an earlier call or an export, or `latest`. Without it, the start.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help=f"At most so many. The table shows {_TABLE_ROWS} by default."
)
@json_option
def changes(cursor: str | None, limit: int | None, as_json: bool) -> None:
    """List creations, updates, merges, splits and deletions, oldest first."""
    from app.services.changes import pages

    found = pages(backend().store, cursor, limit or (None if as_json else _TABLE_ROWS))
    # Before anything is printed, as the cursor may be refused.
    page, shown = next(found), 0
    if as_json:
        click.echo('{"results": [')
    while True:
        if as_json:
            for place, change in enumerate(page.results, shown):
                click.echo("," if place else "", nl=False)
                print_json(change)
        else:
            print_table([_summary(change) for change in page.results])
        shown += len(page.results)
        if (following := next(found, None)) is None:
            break
        page = following
    if as_json:
        click.echo(f'], "next_cursor": "{page.next_cursor}", "more": {str(page.more).lower()}}}')
    else:
        say(
            f"{count(shown, 'change')}{', and there are more' if page.more else ''}. Go on: --cursor {page.next_cursor}"
        )


def _summary(change: Change) -> list[Any]:
    return [_time(change.at), change.id, change.type, change.practitioner and change.practitioner.name, _moves(change)]


@click.command()
@click.argument("identifier", metavar="ID|NPI")
@click.option("--own", is_flag=True, help="For an id that was merged: its own history, not the survivor's.")
@json_option
def history(identifier: str, own: bool, as_json: bool) -> None:
    """Show what was published for a practitioner, when and why, newest first."""
    from app.services.history import number_of, whole

    store = backend().store
    found = whole(store, number_of(store, identifier.strip(), own))
    say_if_merged(identifier, found.id)
    if as_json:
        print_json(found)
        return
    for entry in found.results:
        click.echo(printable(f"{_time(entry.at)}  {found.id}  {entry.type}  {_moves(entry)}".rstrip()))
        rows = [[not place and "because", _cause(cause), ""] for place, cause in enumerate(entry.causes)]
        print_table(rows + [row for difference in entry.fields for row in _rows(difference)], "  ")
    if found.merged_ids:
        say(f"Merged into this: {', '.join(found.merged_ids)}. `masterfile history ID --own` shows the past of each")


def _time(at: str) -> str:
    return at[:19] + "Z"


def _moves(one: Change | HistoryEntry) -> str:
    moves = {
        "into": [one.merged_into] if one.merged_into else [],
        "absorbed": one.merged_from,
        "took records from": one.split_from,
        "gave records to": one.split_into,
    }
    return "; ".join(f"{words} {', '.join(ids)}" for words, ids in moves.items() if ids)


def _cause(cause: Cause) -> str:
    if cause.type == "decision":
        action = f"undo of {cause.undoes}" if cause.undoes else cause.action
        return f"decision {cause.decision} ({action}, by {cause.by})" + (f": {cause.reason}" if cause.reason else "")
    if cause.type == "model":
        return f"model version {cause.model_version}"
    return f"record {cause.source}/{cause.record_id}" if cause.type == "record" else f"settings of {cause.source}"


def _rows(difference: Difference) -> Iterator[list[Any]]:
    field, before, after = difference.field, difference.before, difference.after
    origins = (f"{origin.source}/{origin.record_id}" for origin in difference.origins)
    if not isinstance(before or after, tuple):
        was = "" if before is None else f"{before} -> "
        yield [field, f"{was}{'(none)' if after is None else after}", next(origins, "")]
        return
    old, new = ([_text(value) for value in values or ()] for values in (before, after))
    held, kept = set(old), set(new)
    lines = [(f"- {text}", "") for text in old if text not in kept]
    lines += [(f"+ {text}", next(origins, "")) for text in new if text not in held]
    for place, line in enumerate(lines or [(f"reordered; first is {new[0]}", "")]):
        yield [not place and field, *line]


def _text(value: Any) -> str:
    import msgspec

    from app.golden.model import Member, RecordFinding

    if isinstance(value, RecordFinding):
        return f"{value.message} ({value.source}/{value.record_id})"
    if isinstance(value, msgspec.Struct):
        return ("/" if isinstance(value, Member) else " ").join(
            filter(None, map(_text, msgspec.structs.astuple(value)))
        )
    return " ".join(value) if isinstance(value, tuple) else str(value)


COMMANDS = [changes, history]
