"""Names for taxonomy codes."""

from pathlib import Path

import click

from app.cli.common import backend, count
from app.errors import BadInput


@click.group()
def taxonomy() -> None:
    """Give taxonomy codes searchable names."""


@taxonomy.command()
@click.argument("path", metavar="FILE", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--encoding", help="Such as cp1252 or utf-16, where it is not recognised.")
def load(path: Path, encoding: str | None) -> None:
    """Load your copy of the NUCC's taxonomy file. Returns once the stored records have their names."""
    from app.services.files import open_file
    from app.services.progress import Waiter
    from app.services.taxonomy import load_taxonomy

    opened = backend()
    try:
        with open_file(path, encoding) as file:
            codes, batches = load_taxonomy(opened, file)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    waiter = Waiter(opened)
    for batch in batches:
        waiter.until_searchable(batch)
    click.echo(f"{count(codes, 'code')} named, and {count(sum(one.accepted for one in batches), 'record')} read again")


COMMANDS = [taxonomy]
