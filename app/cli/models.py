"""Training, versions of the model, and how well it does."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.errors import BadInput

if TYPE_CHECKING:
    from app.mappers.backend import Backend
    from app.services.relinking import Outcome

_SHOWN = 20
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would merge and split, and change nothing.")


def _for_long_work() -> Backend:
    from app.pipeline.runner import collect_garbage_rarely

    opened = backend()
    collect_garbage_rarely()
    return opened


@click.command()
@dry_run_option
@json_option
def train(dry_run: bool, as_json: bool) -> None:
    """Fit the model to the stored records, and relink. Feeds may go on meanwhile."""
    from app.services import relinking

    _report(relinking.train(_for_long_work(), dry_run, say), dry_run, as_json)


@click.group()
def models() -> None:
    """List, show and roll back the versions of the model, and set its thresholds."""


@models.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the versions, newest first."""
    from app.services.models import list_versions

    found = list_versions(backend().store)
    if found.advice:
        say(found.advice)
    if as_json:
        print_json(found.results)
        return
    rows: list[list[object]] = [["VERSION", "", "MODEL", "LINK", "REVIEW", "MARGIN", "ORIGIN", "MADE"]]
    for one in found.results:
        model = f"trained on {one.records:,}" if one.trained else "built in"
        link, window = one.thresholds.link, f"{one.thresholds.review_from} to {one.thresholds.review_to}"
        in_use = one.in_use and "in use"
        rows.append(
            [str(one.version), in_use, model, link, window, str(one.thresholds.margin), one.origin, one.made_at]
        )
    print_table(rows)


@models.command()
@click.argument("version", required=False, type=click.IntRange(0, 2**31))
def show(version: int | None) -> None:
    """Print a version's model as JSON. By default, the one in use."""
    from app.pipeline.rules import model_of
    from app.services.models import find_version

    store = backend().store
    print_json(model_of(store, find_version(store, version)))


@models.command()
@click.argument("version", required=False, type=click.IntRange(0, 2**31))
@dry_run_option
@json_option
def rollback(version: int | None, dry_run: bool, as_json: bool) -> None:
    """Return to a version's model and thresholds, and relink. By default, undoes the last change."""
    from app.services import relinking

    _report(relinking.roll_back(_for_long_work(), version, dry_run, say), dry_run, as_json)


@models.command("set")
@click.option("--link", type=float, metavar="P", help="Link from this probability.")
@click.option("--review-from", type=float, metavar="P", help="Review possible matches from this probability.")
@click.option("--review-to", type=float, metavar="P", help="Review links below this probability.")
@click.option("--margin", type=float, metavar="BITS", help="A runner-up this close sends a record to review.")
@dry_run_option
@json_option
def set_(dry_run: bool, as_json: bool, **thresholds: float | None) -> None:
    """Change the thresholds, and relink."""
    from pydantic import ValidationError

    from app.services import relinking
    from app.services.models import ThresholdChange
    from app.settings import describe

    if all(value is None for value in thresholds.values()):
        raise click.UsageError("Give --link, --review-from, --review-to or --margin")
    try:
        change = ThresholdChange.model_validate(thresholds)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    _report(relinking.set_thresholds(_for_long_work(), change, dry_run, say), dry_run, as_json)


@models.command()
@json_option
def relink(as_json: bool) -> None:
    """Finish a change of model or thresholds that was interrupted."""
    from app.services import relinking

    _report(relinking.relink(_for_long_work(), say), False, as_json)


def _report(outcome: Outcome, dry_run: bool, as_json: bool) -> None:
    if outcome.note:
        say(outcome.note)
    if as_json:
        print_json(outcome)
    elif changes := outcome.changes:
        if dry_run:
            lines = [
                f"Would merge {', '.join(one.practitioners)}: {' '.join(one.records)}"
                for one in changes.merges[:_SHOWN]
            ]
            lines += [
                f"Would split {one.practitioner}: {' | '.join(map(' '.join, one.parts))}"
                for one in changes.splits[:_SHOWN]
            ]
            for line in lines:
                click.echo(printable(line))
            if len(lines) < len(changes.merges) + len(changes.splits):
                say("These are the first few. --json gives all")
        click.echo(
            f"{'Dry run' if dry_run else f'Version {outcome.version.version} is in use'}: "
            f"{count(len(changes.merges), 'merge')} and {count(len(changes.splits), 'split')}; "
            f"{changes.practitioners_before:,} practitioners become {changes.practitioners:,}, "
            f"with {count(changes.reviews, 'review')}"
        )


@click.command()
@click.argument("path", metavar="TRUTH.csv", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--encoding", help="Such as cp1252 or utf-16, where it is not recognised.")
@json_option
def evaluate(path: Path, encoding: str | None, as_json: bool) -> None:
    """Give precision and recall against your own labels: a file with the columns source, record_id and person."""
    from app.records.readers.truth import read_truth
    from app.services import evaluation

    try:
        with path.open("rb") as stream:
            found = evaluation.evaluate(backend().store, read_truth(stream, encoding, say))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    if found.missing_records:
        say(
            f"{found.missing_records:,} of the {found.records:,} labelled records are not stored, "
            f"and count as unlinked, such as {', '.join(found.missing_examples)}"
        )
    if as_json:
        print_json(found)
        return
    shares = {"Precision": found.precision, "Recall": found.recall, "F1": found.f1}
    print_table(
        [
            *([name, "no pairs" if share is None else f"{share:.5f}"] for name, share in shares.items()),
            ["False pairs", f"{found.false_pairs:,}, of which {found.false_pairs_in_review:,} are up for review"],
            ["Missed pairs", f"{found.missed_pairs:,}, of which {found.missed_pairs_in_review:,} are up for review"],
            ["Reviews", f"{found.reviews:,}"],
        ]
    )


COMMANDS = [train, models, evaluate]
