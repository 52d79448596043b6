"""Setting up, checking and repairing."""

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say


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
    if not report.totals_checked:
        say("Records kept arriving, so totals could not be compared. Run it again when the feeds are quiet")
    click.get_current_context().exit(0 if report.ok else 1)


@click.command()
def reindex() -> None:
    """Rebuild search from the store. Searches go on meanwhile."""
    from app.services import reindex as service

    click.echo(f"{count(service.reindex(backend()), 'practitioner')} indexed")


@click.command()
def init() -> None:
    """Create or migrate the topics, tables and search index. Safe to repeat."""
    from app.services.setup import initialize

    initialize(backend())
    say("The log, store and index are ready")


@click.command()
@click.option("--check", is_flag=True, help="Exit 1 if work is waiting and does not move within 30 seconds.")
@json_option
def status(check: bool, as_json: bool) -> None:
    """Show how many messages wait before each stage."""
    from app.services.status import stuck_lanes

    log = backend().log
    stuck = stuck_lanes(log, 30) if check else []
    lanes = log.backlog()
    if as_json:
        print_json([lane._asdict() for lane in lanes])
    else:
        print_table([["TOPIC", "LANE", "WAITING", "FINISHED"], *(list(map(str, lane)) for lane in lanes)])
    if stuck:
        raise click.ClickException("No progress in " + ", ".join(f"{lane.topic} {lane.lane}" for lane in stuck))


COMMANDS = [init, status, verify, reindex]
