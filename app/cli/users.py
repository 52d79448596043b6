"""The people who sign in to the console."""

import sys
from typing import TYPE_CHECKING

import click

from app.cli.common import backend, json_option, print_json, print_table, say

if TYPE_CHECKING:
    from app.mappers.stored.access import StaffRole

_ROLES = click.Choice(["reader", "steward", "admin"])
_url_option = click.option("--url", default="http://127.0.0.1:8000", show_default=True, help="Where the console is.")


@click.group()
def users() -> None:
    """Create, list and change the console's users."""


@users.command()
@click.argument("name")
@click.option("--role", required=True, type=_ROLES)
@click.option("--link", "by_link", is_flag=True, help="Print a sign-in link, rather than ask for a password.")
@_url_option
def create(name: str, role: StaffRole, by_link: bool, url: str) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from app.services.sessions import make_link
    from app.services.users import create_user

    store = backend().store
    user = create_user(store, name, role, None if by_link else _password())
    say(f"{user.name} may sign in as {role}")
    if by_link:
        click.echo(url.rstrip("/") + make_link(store, name))


@users.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a password, and end the user's sessions."""
    from app.services.users import find_user, set_password

    store = backend().store
    say(f"The password of {set_password(store, find_user(store, name).name, _password()).name} is set")


@users.command()
@click.argument("name")
@_url_option
def link(name: str, url: str) -> None:
    """Print a link that signs the user in, once and within a day."""
    from app.services.sessions import make_link

    click.echo(url.rstrip("/") + make_link(backend().store, name))


@users.command()
@click.argument("name")
@click.argument("role", type=_ROLES)
def role(name: str, role: StaffRole) -> None:
    """Change a user's role, at once."""
    from app.services.users import set_role

    say(f"{set_role(backend().store, name, role).name} is now {role}")


@users.command()
@click.argument("name")
def disable(name: str) -> None:
    """Sign a user out, and keep them out."""
    from app.services.users import set_disabled

    say(f"{set_disabled(backend().store, name, True).name} is disabled")


@users.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let a disabled user sign in again."""
    from app.services.users import set_disabled

    say(f"{set_disabled(backend().store, name, False).name} is enabled")


@users.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the users' names and roles."""
    from app.records.versions import to_text
    from app.services.users import list_users

    found = list_users(backend().store)
    if as_json:
        print_json(
            [
                {"name": one.name, "role": one.role, "created_at": to_text(one.created_at), "disabled": one.disabled}
                for one in found
            ]
        )
    else:
        print_table([[one.name, one.role, to_text(one.created_at), one.disabled and "disabled"] for one in found])


def _password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


COMMANDS = [users]
