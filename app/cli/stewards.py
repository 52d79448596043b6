"""The review queue, and stewards' decisions."""

import getpass
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from app.cli.common import backend, count, json_option, print_json, print_table, printable, say
from app.cli.explaining import print_explanation
from app.matching.thresholds import percent

if TYPE_CHECKING:
    from app.mappers.backend import Backend
    from app.mappers.stored.batches import Batch
    from app.matching.decisions import Decision, Verdict
    from app.services.decisions import Author
    from app.services.reviews import Kind, Status

    Made = tuple[Decision, Batch]


def _login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        # As in a container that runs under a bare user id.
        raise click.UsageError("You have no login name: say who decides with --by") from None


def _deciding(decide: Callable[..., Made]) -> Callable[..., None]:
    """Gives a command its author, waits until the decision has taken effect, and reports it."""

    @click.option("--reason", default="", metavar="TEXT", help="Why. It is kept with the decision.")
    @click.option("--by", metavar="NAME", default=_login_name, help="Who decides. By default, your login name.")
    @json_option
    @wraps(decide)
    def command(reason: str, by: str, as_json: bool, **arguments: Any) -> None:
        from app.golden.model import format_id
        from app.services import decisions
        from app.services.progress import Waiter

        opened = backend()
        decision, batch = decide(opened, decisions.Author(by, reason), **arguments)
        Waiter(opened).until_searchable(batch)
        nodes = opened.store.nodes.get(decision.refs).values()
        ids = sorted({format_id(node.practitioner) for node in nodes if node.facts})
        if as_json:
            print_json({"decision": decisions.shown(decision), "practitioners": ids})
        else:
            click.echo(
                f"Decision {decision.number}: {decision.action}. Its records are now in {', '.join(ids) or 'nobody'}"
            )

    return command


@click.group()
def reviews() -> None:
    """List and settle doubtful matches."""


@reviews.command("list")
@click.option("--status", type=click.Choice(["open", "unsure"]), default="open", show_default=True)
@click.option("--kind", type=click.Choice(["possible match", "weak link"]))
@click.option("--limit", type=click.IntRange(1), help="At most so many. The table shows 100 by default.")
@json_option
def list_reviews(status: Status, kind: Kind | None, limit: int | None, as_json: bool) -> None:
    """List reviews, the most likely first."""
    from app.services import reviews as service

    page = service.page(backend().store, status, kind, limit or (10**9 if as_json else 100), None)
    if as_json:
        print_json(page.results)
        return
    print_table(
        [
            [one.id, percent(one.probability), one.kind]
            + [f"{side.practitioner_id} {side.name}" for side in (one.left, one.right)]
            + [one.obstacle != "score" and one.obstacle]
            for one in page.results
        ]
    )
    say(f"{len(page.results):,} of {count(page.total, 'review')}")


@reviews.command("show")
@click.argument("review_id", metavar="ID")
@json_option
def show_review(review_id: str, as_json: bool) -> None:
    """Show a review's two sides and its evidence."""
    from app.services.explanations import review_detail

    found = review_detail(backend().store, review_id)
    if as_json:
        print_json(found)
        return
    click.echo(f"{found.review.id}: {found.review.kind}, {found.review.status}")
    for side in (found.review.left, found.review.right):
        click.echo(printable(f"  {side.practitioner_id}  {side.name}  {' '.join(side.records)}"))
    if found.explanation:
        print_explanation(found.explanation)


@reviews.command()
@click.argument("review_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["same", "different", "unsure"], case_sensitive=False))
@_deciding
def decide(opened: Backend, author: Author, review_id: str, verdict: Verdict) -> Made:
    """Say whether a review's two sides are one person. Unsure puts it aside."""
    from app.services import stewardship

    return stewardship.decide(opened, author, review_id, verdict)


@click.command()
@click.argument("one", metavar="ID")
@click.argument("other", metavar="ID")
@_deciding
def merge(opened: Backend, author: Author, one: str, other: str) -> Made:
    """Make two practitioners one. The older id survives."""
    from app.services import stewardship

    return stewardship.merge(opened, author, one, other)


@click.command()
@click.argument("practitioner", metavar="ID")
@click.argument("refs", metavar="SOURCE/RECORD_ID...", nargs=-1, required=True)
@_deciding
def split(opened: Backend, author: Author, practitioner: str, refs: tuple[str, ...]) -> Made:
    """Take records out of a practitioner, and keep them apart."""
    from app.services import stewardship

    return stewardship.split(opened, author, practitioner, refs)


@click.command("rule-out")
@click.argument("practitioner", metavar="ID")
@click.argument("ref", metavar="SOURCE/RECORD_ID")
@_deciding
def rule_out(opened: Backend, author: Author, practitioner: str, ref: str) -> Made:
    """Say that a record, such as a namesake's exclusion, is not this practitioner's."""
    from app.services import stewardship

    return stewardship.rule_out(opened, author, practitioner, ref)


@click.command()
@click.argument("practitioner", metavar="ID")
@click.argument("field")
@click.argument("value")
@_deciding
def override(opened: Backend, author: Author, practitioner: str, field: str, value: str) -> Made:
    """Set a golden value, whatever the sources say. An empty value removes it."""
    from app.services import stewardship

    return stewardship.override(opened, author, practitioner, field, value)


@click.group()
def decisions() -> None:
    """List and undo stewards' decisions."""


@decisions.command("list")
@click.option("--about", metavar="ID", help="Only those that stand for this practitioner, or SOURCE/RECORD_ID.")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(1))
@json_option
def list_decisions(about: str | None, limit: int, as_json: bool) -> None:
    """List decisions, newest first."""
    import msgspec

    from app.services import decisions as service

    found = service.page(backend().store, about, limit, None).results
    if as_json:
        print_json(found)
        return
    rows = []
    for one in found:
        subject = " | ".join(" ".join(side) for side in (one.left, one.right) if side)
        if one.field:
            subject = f"{one.field}={msgspec.json.encode(one.value).decode()} for {subject}"
        action = f"undo {one.undoes}" if one.undoes else one.action
        rows.append(
            [one.number, one.at, one.by, action, one.undone_by and f"undone by {one.undone_by}", subject, one.reason]
        )
    print_table(rows)


@decisions.command()
@click.argument("number", type=int)
@_deciding
def undo(opened: Backend, author: Author, number: int) -> Made:
    """Undo a decision. It stays in the list."""
    from app.services import decisions as service

    return service.undo(opened, author, number)


COMMANDS = [reviews, merge, split, rule_out, override, decisions]
