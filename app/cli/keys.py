"""API keys."""

from typing import TYPE_CHECKING

import click

from app.cli.common import backend, json_option, print_json, print_table, say

if TYPE_CHECKING:
    from app.mappers.stored.access import Role


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["feed", "reader", "steward", "admin"]))
@click.option("--source", metavar="NAME", help="The one source that a feed key may write.")
def create(name: str, role: Role, source: str | None) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from app.services.keys import create_key

    click.echo(create_key(backend().store, name, role, source))


@keys.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the keys' names and roles."""
    import msgspec

    from app.records.versions import to_text
    from app.services.keys import list_keys

    found = list_keys(backend().store)
    if as_json:
        print_json([msgspec.structs.asdict(key) | {"created_at": to_text(key.created_at)} for key in found])
    else:
        print_table(
            [[key.name, key.role, key.source, to_text(key.created_at), key.revoked and "revoked"] for key in found]
        )


@keys.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Stop a key from working, at once."""
    from app.services.keys import revoke_key

    revoke_key(backend().store, name)
    say(f"The key {name} is revoked")


COMMANDS = [keys]
