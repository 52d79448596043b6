"""Checking and repairing."""

import click

from app.cli.common import backend, count, json_option, print_json, printable


@click.command()
@json_option
def verify(as_json: bool) -> None:
    """Check that log, store and index agree, once what was accepted has been processed. Exits 1 if not."""
    from app.services import verify as service

    report = service.verify(backend())
    if as_json:
        print_json(report)
    else:
        for problem in report.problems:
            click.echo(printable(problem))
        checked = [count(report.batches, "batch", "batches"), count(report.records, "record")]
        checked += [count(report.practitioners, "practitioner"), count(report.dead_letters, "open dead letter")]
        click.echo(f"{'OK' if report.ok else count(report.problem_count, 'problem')}: {', '.join(checked)}")
    click.get_current_context().exit(0 if report.ok else 1)


@click.command()
def reindex() -> None:
    """Rebuild search from the store. Searches go on meanwhile."""
    from app.services import reindex as service

    click.echo(f"{count(service.reindex(backend()), 'practitioner')} indexed")


COMMANDS = [verify, reindex]
