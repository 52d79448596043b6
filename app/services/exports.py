"""Extracts, streamed."""

import csv
import re
from typing import TextIO

import msgspec

from app.mappers.store import Store
from app.services.practitioners import everyone

_FORMULA = re.compile(r"[=+@'\t\r]|-(?![0-9]+$)")


def write_crosswalk(store: Store, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["source", "record_id", "practitioner_id"])
    for practitioner in everyone(store):
        writer.writerows([one.source, as_text(one.record_id), practitioner.id] for one in practitioner.records)


def write_practitioners(store: Store, out: TextIO) -> None:
    for practitioner in everyone(store):
        out.write(msgspec.json.encode(practitioner).decode() + "\n")


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running a cell as a formula. Removing one leading apostrophe always undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
