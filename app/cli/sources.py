"""Sources and their settings."""

from typing import TYPE_CHECKING

import click

from app.cli.common import backend, count, json_option, print_json, print_table, say

if TYPE_CHECKING:
    from app.services.sources import SourceSummary


@click.group()
def sources() -> None:
    """List sources, and set how each is read and trusted."""


@sources.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List every source that has sent records or been set up."""
    from app.services.sources import list_sources

    found = list_sources(backend().store)
    if as_json:
        print_json(found)
    else:
        _print(found)


@sources.command("set")
@click.argument("name")
@click.option(
    "--trust",
    multiple=True,
    metavar="[FIELD=]N",
    help="From 0 to 100, for the source (50 by default) or one field. FIELD= alone removes a field's own. May repeat.",
)
@click.option("--unique/--no-unique", default=None, help="Whether the source has one record per person.")
@click.option("--authority/--no-authority", default=None, help="Whether it may establish licence and DEA standing.")
@click.option("--exclusions/--no-exclusions", default=None, help="Whether its rows are exclusions or sanctions.")
@click.option("--date-order", type=click.Choice(["mdy", "dmy"]), help="How to read 01/02/2024.")
@click.option("--license-state", metavar="XX", help="The state of its licences that name none. '' removes it.")
@json_option
def set_(name: str, trust: tuple[str, ...], as_json: bool, **settings: bool | str | None) -> None:
    """Change a source's settings. Returns once groups and golden values have followed."""
    from app.services.progress import Waiter
    from app.services.sources import change_source, read_change, summary_of

    by_field = {field: level or None for field, _, level in (setting.rpartition("=") for setting in trust)}
    change = read_change({"trust": by_field.pop("", None), "field_trust": by_field, **settings})
    opened = backend()
    source, batch = change_source(opened, name, change)
    if batch:
        say(f"Reading {count(batch.accepted, 'record')} again")
        Waiter(opened).until_searchable(batch)
    summary = summary_of(opened.store, source)
    if as_json:
        print_json(summary)
    else:
        _print([summary])


@sources.command()
@click.argument("name")
@click.option("--hours", default=24, show_default=True, type=click.IntRange(1, 24 * 31))
@json_option
def traffic(name: str, hours: int, as_json: bool) -> None:
    """Show a source's counts and fill rates, hour by hour."""
    from app.services.traffic import traffic_of

    found = traffic_of(backend().store, name, hours)
    if as_json:
        print_json(found)
        return
    rows = [["HOUR", "STORED", "DEAD", "FILLED"]]
    for hour in found.hours:
        filled = " ".join(f"{field}={rate:.0%}" for field, rate in hour.fill_rates.items())
        rows.append([hour.start, f"{hour.stored:,}", f"{hour.dead_lettered:,}", filled])
    print_table(rows)


def _print(found: list[SourceSummary]) -> None:
    rows: list[list[str | None]] = [["SOURCE", "TRUST", "SET AS", "DATES", "LICENCES", "LAST BATCH"]]
    for one in found:
        trust = " ".join([str(one.trust), *(f"{field}={level}" for field, level in one.field_trust.items())])
        flags = " ".join(flag for flag in ("unique", "authority", "exclusions") if getattr(one, flag))
        rows.append([one.name, trust, flags, one.date_order, one.license_state, one.last_batch_at])
    print_table(rows)


COMMANDS = [sources]
