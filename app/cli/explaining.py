"""Why records are linked, and who a record would be."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from app.cli.common import backend, json_option, print_json, print_table, printable, say
from app.matching.thresholds import percent

if TYPE_CHECKING:
    from app.matching.evidence import Evidence
    from app.services.explanations import Explanation


@click.command()
@click.argument("one")
@click.argument("other")
@json_option
def explain(one: str, other: str, as_json: bool) -> None:
    """Say why two are linked or not, field by field. Each is SOURCE/RECORD_ID, a practitioner's id or an NPI."""
    from app.services import explanations

    found = explanations.explain(backend().store, one, other)
    if as_json:
        print_json(found)
    else:
        print_explanation(found)


@click.command()
@click.argument("fields", metavar="FIELD=VALUE...", nargs=-1, required=True)
@click.option("--source", metavar="NAME", help="Read and weigh the record as this source's.")
@click.option("--limit", default=10, show_default=True, type=click.IntRange(1, 100))
@json_option
def match(fields: tuple[str, ...], source: str | None, limit: int, as_json: bool) -> None:
    """Find who a record would be, without storing it."""
    from app.records.columns import target_of
    from app.services import matches

    record: dict[str, str] = {}
    for name, equals, value in (field.partition("=") for field in fields):
        if not equals or not target_of(name):
            raise click.UsageError(printable(f"{name!r} is not a field with a value, such as last_name=Ashgrove"))
        if record.setdefault(name, value) != value:
            raise click.UsageError(printable(f"{name} is given twice"))
    found = matches.match(backend().store, record, source, limit)
    for finding in found.findings:
        say(finding.message)
    if as_json:
        print_json(found.results)
        return
    for one in found.results:
        click.echo(
            printable(f"{one.practitioner.id}  {one.practitioner.name}  {percent(one.probability)}  by {one.record}")
        )
        _print_evidence(one.evidence)
    if not found.results:
        say("Nobody matches")


def print_explanation(found: Explanation) -> None:
    click.echo(
        printable(f"{found.left} ({found.left_practitioner_id}) and {found.right} ({found.right_practitioner_id})")
    )
    _print_evidence(found.evidence)
    click.echo(f"Probability {percent(found.probability)}; the threshold is {percent(found.threshold)}")
    click.echo(printable(found.why))
    for one in found.decisions:
        click.echo(printable(f"Decision {one.number}: {one.action}, by {one.by} at {one.at}. {one.reason}".rstrip()))


def _print_evidence(evidence: Sequence[Evidence]) -> None:
    rows = [[f"{line.weight:+7.2f}", line.comparison, line.level, line.left, line.right] for line in evidence]
    print_table([*rows, [f"{sum(line.weight for line in evidence):+7.2f}", "bits", "", "", ""]], "  ")


COMMANDS = [explain, match]
