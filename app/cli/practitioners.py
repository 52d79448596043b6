"""Reading the masterfile."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say

if TYPE_CHECKING:
    from app.golden.model import Practitioner


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for name in ("--source", "--credential", "--specialty", "--city", "--state"):
        command = click.option(name)(command)
    return click.option("--kind", type=click.Choice(["person", "organization"]))(command)


as_of_option = click.option("--as-of", metavar="DATE", help="As things stood at the end of that day.")


def say_if_merged(identifier: str, survivor: str) -> None:
    from app.golden.model import parse_id

    if parse_id(identifier.strip()) not in (None, parse_id(survivor)):
        say(f"{identifier.strip()} was merged into {survivor}")


@click.command()
@click.argument("text", nargs=-1)
@filter_options
@click.option("--facets", is_flag=True, help="Count the most common values of each filter.")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 10_000))
@json_option
def search(text: tuple[str, ...], facets: bool, limit: int, as_json: bool, **filters: str | None) -> None:
    """Find practitioners by name, specialty, place, NPI, licence or phone, best first."""
    from app.services import practitioners

    given = {facet: value for facet, value in filters.items() if value}
    page = practitioners.search(backend(), " ".join(text), given, limit, facets=facets)
    if page.partial:
        say("Nobody matches every word. These match all but one.")
    if as_json:
        print_json(page if facets else page.results)
        return
    print_table([_summary(found) for found in page.results])
    for facet, counts in page.facets.items():
        click.echo(printable(f"{facet}: " + ", ".join(f"{one.value} ({one.count:,})" for one in counts)))
    say(f"{len(page.results):,} of {count(page.total, 'match', 'matches')}")


def _summary(found: Practitioner) -> list[Any]:
    specialty = next((one.name for one in found.specialties if one.name), "")
    place = next((f"{one.city} {one.state}".strip() for one in found.addresses), "")
    return [found.id, ", ".join([found.name, *found.credentials[:2]]), found.npi, specialty, place]


@click.command()
@click.argument("identifier", metavar="ID|NPI")
@as_of_option
@json_option
def show(identifier: str, as_of: str | None, as_json: bool) -> None:
    """Show a golden record, and where each value came from."""
    import msgspec

    from app.services import practitioners

    store, heading = backend().store, ""
    if as_of is None:
        found = practitioners.find(store, identifier.strip())
    else:
        from app.services import past

        day = past.read_day(as_of)
        found = past.practitioner_on(store, past.locate(store, identifier.strip(), day), day)
        heading = f"  as of {day}"
    say_if_merged(identifier, found.id)
    if as_json:
        print_json(found)
        return
    click.echo(printable(f"{found.id}  {found.name}  ({found.kind}){heading}"))
    rows = []
    for field, origins in found.provenance.items():
        held = getattr(found, field)
        pairs = zip(held, origins, strict=True) if isinstance(origins, list) else [(held, origins)]
        for place, (value, origin) in enumerate(pairs):
            parts = msgspec.structs.astuple(value) if isinstance(value, msgspec.Struct) else [value or "(removed)"]
            text = " ".join(" ".join(part) if isinstance(part, tuple) else part for part in parts if part)
            rows.append([not place and field, text, f"{origin.source}/{origin.record_id}", origin.rule])
    rows += [
        [not place and "records", f"{one.source}/{one.record_id}", "", ""] for place, one in enumerate(found.records)
    ]
    rows += [["finding", one.message, f"{one.source}/{one.record_id}", ""] for one in found.findings]
    print_table(rows, "  ")


@click.command()
@click.argument("source")
@click.argument("record_id")
@json_option
def versions(source: str, record_id: str, as_json: bool) -> None:
    """Show every version of a source's record, as received."""
    import msgspec

    from app.services.records import find_record

    record = find_record(backend().store, source, record_id)
    if as_json:
        print_json(record)
        return
    owner = f"belongs to {record.practitioner_id}" if record.practitioner_id else "has not been matched yet"
    say("This record is deleted" if record.deleted else f"This record {owner}")
    print_table(
        [
            [
                one.date,
                one.current and "current",
                "deleted" if one.deletion else msgspec.json.encode(one.record).decode(),
            ]
            for one in record.versions
        ]
    )


COMMANDS = [search, show, versions]
