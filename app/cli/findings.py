"""What the checks have found."""

from itertools import islice

import click

from app.cli.common import backend, count, json_option, print_json, print_table, say

_TABLE_ROWS = 100


@click.command()
@click.option("--check", metavar="NAME", help="Such as shared_identifier, expired_license or source_silent.")
@click.option("--practitioner", metavar="ID|NPI")
@click.option("--source", metavar="NAME", help="The findings about this feed itself.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help=f"At most so many. The table shows {_TABLE_ROWS} by default."
)
@json_option
def findings(check: str | None, practitioner: str | None, source: str | None, limit: int | None, as_json: bool) -> None:
    """List the open findings of the data checks, about sources and practitioners."""
    from app.records.versions import now
    from app.services.findings import FindingFilter, matching

    found = matching(backend().store, FindingFilter(check, practitioner, source), now())
    shown = list(islice(found, limit or (None if as_json else _TABLE_ROWS)))
    if as_json:
        print_json(shown)
        return
    rows = [[one.check, one.practitioner_id or one.source, one.name, one.since, one.message] for one in shown]
    print_table([["CHECK", "ABOUT", "NAME", "SINCE", "FINDING"], *rows] if rows else [])
    more = "; there are more, which --limit or --check will show" if next(found, None) else ""
    say(count(len(shown), "open finding") + more)


COMMANDS = [findings]
