"""Commands for prescriptions, claims, appointments and payments."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, caller, count, json_option, print_json, print_table, say
from app.cli.output import destination, output_option
from app.errors import BadInput

if TYPE_CHECKING:
    from pydantic import BaseModel

    from app.activity.what_if import Projection

Command = Callable[..., None]
_KINDS = click.Choice(["prescription", "claim", "appointment", "payment"])
_BYS = click.Choice(["drug", "practitioner", "specialty", "pharmacy", "state", "payer", "source", "month", "day"])


def _slice(command: Command) -> Command:
    for name in ("source", "payer", "pharmacy", "state", "specialty"):
        command = click.option(f"--{name}", metavar="NAME")(command)
    command = click.option("--practitioner", metavar="ID|NPI|unmatched")(command)
    return click.option("--drug", metavar="ID|NAME")(command)


def _range(command: Command) -> Command:
    command = click.option("--to", "end", metavar="DATE", help="The last day.")(command)
    return click.option("--from", "start", metavar="DATE", help="The first day.")(command)


def _read[M: BaseModel](model: type[M], given: dict[str, Any]) -> M:
    from pydantic import ValidationError

    from app.settings import describe

    try:
        return model.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise BadInput(f"Bad option: {describe(error)}") from None


@click.group()
def activity() -> None:
    """Prescriptions, claims, appointments and payments: load them, and see who does what."""


@activity.command()
@click.argument("path", metavar="FILE", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--source", required=True, metavar="NAME")
@click.option("--as-of", metavar="DATE", help="The date the file speaks for. Part D counts for that date's year.")
@click.option("--kind", type=_KINDS, help="By default, the columns decide.")
@click.option("--column", "columns", multiple=True, metavar="COLUMN=FIELD", help="Say what a column is. May repeat.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 01/02/2024.")
@click.option("--encoding", help="Such as cp1252 or utf-16, where it is not recognised.")
@json_option
def load(path: Path, source: str, as_of: str | None, encoding: str | None, as_json: bool, **options: Any) -> None:
    """Load a file, and wait until it is in the reports. Only known columns are kept, and no patient's."""
    from app.activity import hooks, loading
    from app.pipeline.runner import collect_garbage_rarely
    from app.services.files import open_file
    from app.services.records import read_as_of

    opened, chosen = backend(), loading.Options(as_of=read_as_of(as_of), **options)
    collect_garbage_rarely()
    with open_file(path, encoding) as file:
        try:
            status = loading.load(opened, source, file, chosen, say)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
    hooks.do_chores(opened)
    if as_json:
        print_json(status)
    else:
        counts = f"{status.new:,} new, {status.changed:,} changed, {status.unchanged:,} unchanged"
        click.echo(f"{count(status.accepted, 'row')}: {counts}, {status.dead_lettered:,} dead-lettered")
    if status.older:
        say(f"{count(status.older, 'row')} came behind a later version, which stands")
    if status.conflicting:
        say(f"{count(status.conflicting, 'row')} replaced another of the same id. Lines need a line_number")
    if status.dead_lettered:
        say(f"See why with: masterfile dead-letters list --batch {status.id}")


@activity.command()
@click.option("--by", type=_BYS, default="drug", show_default=True)
@_range
@click.option("--kind", type=_KINDS)
@_slice
@click.option("--order", type=click.Choice(["cost", "claims"]), default="cost", show_default=True)
@click.option("--limit", type=click.IntRange(1, 2**31), help="Only the first so many rows.")
@json_option
def report(limit: int | None, as_json: bool, **given: Any) -> None:
    """Volume, cost and outcomes. With --by practitioner and --drug, the drug's top prescribers and their deciles."""
    from app.activity import reports

    found = reports.report(backend(), _read(reports.ReportQuery, given), limit)
    if as_json:
        print_json(found.results)
        return
    columns: dict[str, Callable[[reports.ReportRow], object]] = {
        "NAME": lambda row: row.name,
        "CLAIMS": lambda row: f"{row.claims:,}",
        "COST": lambda row: f"{row.cost:,}",
        "ID": lambda row: row.id.upper() != row.name.upper() and row.id,
        "DECILE": lambda row: row.decile,
        "DOSES TAKEN": lambda row: row.doses_due and f"{row.doses_taken_rate:.1%}",
        "MISSED": lambda row: row.appointments and f"{row.missed_rate:.1%}",
        "NOTE": lambda row: row.matched is False and "unmatched",
    }
    shown = {title: cell for title, cell in columns.items() if any(map(cell, found.results))}
    print_table([[*shown], *([cell(row) for cell in shown.values()] for row in found.results)] if shown else [])
    total = f"{count(found.total.claims, 'claim')}, costing {found.total.cost:,}"
    say(f"{len(found.results):,} of {count(found.count, 'row')}. In all, {total}")
    if found.unmatched and found.unmatched.claims:
        say(f"Of those, {found.unmatched.claims:,} costing {found.unmatched.cost:,} are tied to no practitioner")


@activity.command()
@_range
@_slice
@json_option
def leads(as_json: bool, **given: Any) -> None:
    """Prescriptions and claims of days on which their practitioner was excluded, unlicensed or dead."""
    from app.activity import leads as service
    from app.activity.queries import Ranged

    opened, asked = backend(), _read(Ranged, given)
    found = page = service.leads(opened, asked)
    while page.next_cursor:
        page = service.leads(opened, asked, int(page.next_cursor))
        found.results, found.doubts = found.results + page.results, found.doubts + page.doubts
        found.examined, found.next_cursor = found.examined + page.examined, None
    for some in (found.results, found.doubts):
        some.sort(key=lambda one: -one.cost)
    if as_json:
        print_json(found)
        return
    rows = [
        [one.status, one.practitioner_id, one.name, one.first_day, one.last_day, one.claims, one.cost, one.message]
        for one in (*found.results, *found.doubts)
    ]
    print_table([["STATUS", "ID", "NAME", "FROM", "TO", "CLAIMS", "COST", "REASON"], *rows] if rows else [])
    counts = f"{count(len(found.results), 'lead')} and {count(len(found.doubts), 'doubt')}"
    say(f"{counts} among {count(found.examined, 'practitioner')}. No lead does not mean eligible")
    if found.unjudged_claims:
        say(f"{count(found.unjudged_claims, 'claim')} could not be judged, for want of a date or a practitioner")


@activity.command()
@click.option("--year", type=click.IntRange(1880, 2200))
@_slice
@output_option
def spend(year: int | None, output: Path | None, **given: Any) -> None:
    """Payments to each practitioner in each year, and those that must be reported, as CSV."""
    from app.activity import spend as service
    from app.activity.queries import Slice

    rows = service.spend(backend(), _read(Slice, given), year)
    with destination(output) as stream:
        stream.writelines(service.as_csv(rows))
        stream.flush()


@activity.command("what-if")
@click.option("--month", metavar="YYYY-MM", help="By default, the one that the claims have reached.")
@click.option("--through", metavar="DATE", help="The last day to count. By default, the last that has claims.")
@click.option("--kind", type=_KINDS, help="By default claims, or prescriptions where there are none.")
@_slice
@click.option("--volume", type=float, metavar="PERCENT", help="More claims in the slice, or with a minus fewer.")
@click.option("--rate", type=float, metavar="PERCENT", help="More net revenue for each.")
@click.option(
    "--mix", multiple=True, metavar="PAYER=PERCENT", help="A payer's share of the slice's claims. May repeat."
)
@click.option("--whole-month", is_flag=True, default=None, help="Change the days that have passed too.")
@click.option("--save", metavar="NAME", help="Keep the scenario and its outcome.")
@click.option("--saved", metavar="NAME", help="Start from a saved scenario, on today's claims.")
@json_option
def what_if(mix: tuple[str, ...], save: str | None, saved: str | None, as_json: bool, **given: Any) -> None:
    """Project the month's net revenue, and compare a change to a slice with that baseline."""
    from app.activity import scenarios
    from app.activity.what_if import Scenario, project

    opened = backend()
    if not all("=" in one for one in mix):
        raise click.UsageError("--mix takes PAYER=PERCENT")
    given["mix"] = dict(one.rsplit("=", 1) for one in mix) or None
    earlier = scenarios.find(opened.store, saved).scenario if saved else {}
    asked = _read(Scenario, earlier | {name: value for name, value in given.items() if value is not None})
    found = scenarios.save(opened, save, asked, caller()).projection if save else project(opened, asked)
    if as_json:
        print_json(found)
    else:
        _print_projection(found)


def _print_projection(found: Projection) -> None:
    click.echo(f"Net revenue of {found.kind}s in {found.month}, counted to {found.through}")
    rows = [
        [name, f"{one.so_far:,}", f"{one.baseline:,}", f"{one.scenario:,}", f"{one.difference:+,}"]
        for name, one in (("Total", found.total), ("Slice", found.slice))
    ]
    print_table([["", "SO FAR", "BASELINE", "SCENARIO", "DIFFERENCE"], *rows])
    tested = (
        f"On {count(len(found.past_months), 'earlier month')} it was out by {found.mean_error or 0:.1%} on average."
    )
    click.echo(
        f"\n{found.method}\n{tested if found.past_months else 'No earlier month is complete enough to test it.'}"
    )


@activity.command()
@click.option("--delete", metavar="NAME")
@json_option
def scenarios(delete: str | None, as_json: bool) -> None:
    """List the saved scenarios, with what each came to when it was saved."""
    from app.activity import scenarios as service

    store = backend().store
    if delete:
        service.delete(store, delete)
    found = service.every(store)
    if as_json:
        print_json(found)
        return
    rows = [
        [one.name, one.projection.month, f"{total.baseline:,}", f"{total.difference:+,}", one.saved_at[:10]]
        for one in found
        for total in [one.projection.total]
    ]
    print_table([["NAME", "MONTH", "BASELINE", "DIFFERENCE", "SAVED"], *rows] if rows else [])


@activity.command()
def retie() -> None:
    """Tie every party to its practitioner afresh. Ties follow changes by themselves, so this is seldom needed."""
    from app.activity.model import manifest_of
    from app.activity.ties import current_ties

    opened = backend()
    if (manifest := manifest_of(opened.store)).folder:
        current_ties(opened, manifest, afresh=True)
    say(f"Tied {count(manifest.parties, 'party', 'parties')} afresh")


COMMANDS = [activity]
