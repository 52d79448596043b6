"""What the commands share."""

import getpass
import json
import logging
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from app.mappers.backend import Backend

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
# These run for long, and so keep the audit trail. What they have to say, they log.
_UNATTENDED = ("worker", "follow start")
_remarks = logging.getLogger("masterfile")
_remarks.setLevel(logging.INFO)


def backend() -> Backend:
    """Open, and audited, until the command ends."""
    from app.cli.auditing import UNAUDITED, audited
    from app.mappers.backend import open_backend
    from app.settings import load_settings

    context = click.get_current_context()
    if "backend" not in context.meta:
        context.meta["backend"] = context.with_resource(open_backend(load_settings()))
        name = name_of(context)
        if name in _UNATTENDED:
            from app.services.audit.keeper import keeping

            context.with_resource(keeping(context.meta["backend"]))
        if name not in UNAUDITED:
            context.with_resource(audited(context.meta["backend"], context, name))
    opened: Backend = context.meta["backend"]
    return opened


def name_of(context: click.Context) -> str:
    """The command's, such as "keys create"."""
    return f"{name_of(context.parent)} {context.command.name}".strip() if context.parent else ""


def caller() -> str:
    """No key's name has a space."""
    with suppress(KeyError, OSError):
        return f"command line ({getpass.getuser()})"
    return "command line"


def print_json(value: object) -> None:
    import msgspec

    from app.services.extracts.text import encode_json

    text = msgspec.json.format(encode_json(value)).decode()
    # JSON lets through some controls that a terminal obeys. As escapes, they are the same JSON.
    text = re.sub(r"[^\n -~]", lambda one: one[0] if one[0].isprintable() else json.dumps(one[0])[1:-1], text)
    click.echo(text.encode())


def say(message: str) -> None:
    # Results that are held for the audit trail came first.
    if release := getattr(getattr(sys.stdout, "buffer", None), "release", None):
        release()
    if (context := click.get_current_context(silent=True)) and name_of(context) in _UNATTENDED:
        _remarks.info("%s", message)
    else:
        click.echo(printable(message), err=True)


def printable(text: str) -> str:
    """Senders' text must not steer the terminal, nor fail where the locale lacks one of its letters."""
    shown = "".join(one if one.isprintable() or one == "\n" else ascii(one)[1:-1] for one in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def print_table(rows: list[list[Any]], indent: str = "") -> None:
    cells = [[printable(str(cell or "")).replace("\n", " ") for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo(indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
