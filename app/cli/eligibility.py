"""Asking who may prescribe, the answers that were given, and the rules."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.common import backend, caller, count, json_option, print_json, print_table, printable
from app.errors import BadInput
from app.limits import MOST_DAYS
from app.lots import in_lots

if TYPE_CHECKING:
    from app.services.answers import Answer

_FILE = click.Path(True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("identifier", metavar="[NPI]", required=False)
@click.option("--dea", "dea_number", metavar="NUMBER", help="Name the person by DEA number.")
@click.option("--license", "--licence", "license_number", metavar="NUMBER", help="Name the person by licence.")
@click.option("--license-state", metavar="XX", help="By default, the state asked about.")
@click.option("--license-type", metavar="TYPE", help="For a number that several professions use.")
@click.option("--state", metavar="XX")
@click.option("--schedule", metavar="none|2|2N|3|3N|4|5", help="none is for a drug that is not controlled.")
@click.option("--date", metavar="DATE", help="By default, today in UTC.")
@click.option("--max-age-days", type=click.IntRange(0, MOST_DAYS), help="How old the evidence may be. By default, 90.")
@click.option("--file", "path", type=_FILE, help="Answer each row. The options above fill in columns that it lacks.")
@json_option
def eligibility(
    identifier: str | None, max_age_days: int | None, path: Path | None, as_json: bool, **given: str | None
) -> None:
    """Say whether somebody may prescribe: eligible, ineligible or unknown, and why. The answer is recorded."""
    from app.services import answers

    if identifier:
        given["dea_number" if identifier.strip()[:1].isalpha() and not given["dea_number"] else "npi"] = identifier
    if path:
        _answer_file(path, given, max_age_days, as_json)
        return
    found = answers.answer(backend(), caller(), given, max_age_days)
    print_json(found) if as_json else _print_answer(found)


def _answer_file(path: Path, given: dict[str, str | None], max_age_days: int | None, as_json: bool) -> None:
    from app.eligibility.questions import FIELDS
    from app.services import answers
    from app.services.exports import as_text

    opened, asker = backend(), caller()
    required = [field for field in ("state", "schedule") if not given[field]]
    rows = (given | {field: text for field, text in row.items() if text} for _, row in _rows(path, FIELDS, required))
    lots = (
        (lot, answers.answer_all(opened, asker, lot, max_age_days)) for lot in in_lots(rows, answers.MOST_QUESTIONS)
    )
    if as_json:
        print_json([one for _, found in lots for one in found])
        return
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    writer.writerow([*FIELDS, "status", "reasons", "details", "practitioner_id", "answer_id"])
    for lot, found in lots:
        for row, one in zip(lot, found, strict=True):
            row["date"] = one.question.date if one.question else row["date"]
            codes = " ".join(dict.fromkeys(reason.code for reason in one.reasons))
            details = "; ".join(reason.message for reason in one.reasons)
            cells = [*map(row.get, FIELDS), one.status, codes, details, one.practitioner_id, one.id]
            writer.writerow([as_text(cell or "") for cell in cells])


def _rows(path: Path, fields: tuple[str, ...], required: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    from app.services.files import open_file
    from app.services.forms import read_form

    try:
        with open_file(path) as file:
            yield from read_form(file, fields, required)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _print_answer(found: Answer) -> None:
    click.echo(f"{found.status}  {found.practitioner_id or ''}".strip())
    rows = []
    for one in found.reasons:
        age = f"{one.dated}, {count(one.age_days or 0, 'day')} old" if one.dated else ""
        rows.append([one.code, one.message, "/".join(filter(None, (one.source, one.record_id))), age])
    print_table(rows, "  ")


@click.command("answers")
@click.argument("identifier", metavar="ID|NPI|ANSWER")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(1, 100_000))
@json_option
def list_answers(identifier: str, limit: int, as_json: bool) -> None:
    """Show the answers on eligibility that were given about a practitioner, newest first, or one by its id."""
    from app.golden.model import parse_id
    from app.services import answers, practitioners

    store, identifier = backend().store, identifier.strip()
    if len(identifier) > 16:
        found = [answers.find_answer(store, identifier)]
    else:
        number = parse_id(practitioners.find(store, identifier).id) or 0
        found = answers.answers_about(store, number, limit, None).results
    if as_json:
        print_json(found)
        return
    for one in found:
        asked = one.question and f"{one.question.state}, schedule {one.question.schedule}, on {one.question.date}"
        click.echo(printable(f"{one.id}  {one.answered_at}  {one.asked_by}  {asked or ''}".strip()))
        _print_answer(one)


@click.group()
def rules() -> None:
    """List and load the rules on which professions may prescribe."""


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List the built-in rules, and then yours."""
    from app.services.prescribing_rules import current_rules

    found = current_rules(backend().store)
    if as_json:
        print_json(found)
        return
    rows = [
        [
            one.profession,
            one.state or "all",
            " ".join(one.schedules),
            "yes" if one.allowed else "no",
            one.since,
            one.until,
            one.basis,
        ]
        for one in found
    ]
    print_table([["profession", "state", "schedules", "allowed", "since", "until", "basis"], *rows])


@rules.command("load")
@click.argument("path", metavar="FILE", type=_FILE)
def load_rules(path: Path) -> None:
    """Replace your rules with a file's: profession, state, schedules, allowed, and perhaps since, until and basis."""
    from app.eligibility.professions import PROFESSIONS
    from app.eligibility.rules import Rule
    from app.services.prescribing_rules import MOST_RULES, replace_rules

    fields = Rule.__struct_fields__
    loaded = replace_rules(backend().store, next(in_lots(_rows(path, fields, [*fields[:4]]), MOST_RULES + 1), []))
    for name in sorted({one.profession for one in loaded}.difference(PROFESSIONS)):
        click.echo(
            printable(f"{name!r} is no known profession, so it fits only a licence type of those words"), err=True
        )
    click.echo(f"{count(len(loaded), 'rule')} loaded")


COMMANDS = [eligibility, list_answers, rules]
