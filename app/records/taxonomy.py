"""Names for taxonomy codes, from the NUCC's file. That file is not in the public domain, so users bring their own."""

import re
from collections.abc import Iterable, Mapping

from app.errors import BadInput
from app.records.columns import plain_name
from app.records.model import Profile, Specialty
from app.records.readers.header import Expected
from app.records.readers.rows import Row
from app.records.standardize.specialties import read_specialty, read_taxonomy
from app.records.standardize.text import Invalid, clean

MOST_CODES = 10_000
_NAME_LENGTH = 200
HEADER = Expected(
    lambda cells: {"code", "classification"} <= {plain_name(cell[:200]) for cell in cells},
    "has the columns Code and Classification, as the NUCC's taxonomy file does",
)


def read_names(rows: Iterable[Row]) -> dict[str, str]:
    names = {}
    for row in rows:
        cells = {plain_name(column): clean(str(text)) for column, text in row.raw.items()} if not row.fault else {}
        try:
            code = read_taxonomy(cells.get("code", ""))
        except Invalid:
            # The file ends with a copyright notice.
            continue
        parts = (cells.get("classification"), cells.get("specialization"))
        name = re.sub(" Physician$", "", cells.get("displayname", "")) or ", ".join(filter(None, parts))
        names[code] = read_specialty(name[:_NAME_LENGTH])
        if len(names) > MOST_CODES:
            raise BadInput(f"A taxonomy may have {MOST_CODES:,} codes")
    return names


def add_names(profile: Profile, names: Mapping[str, str]) -> None:
    """A code keeps the broad name that it has without the file, and gains its exact one."""
    specialties = []
    for held in profile.specialties:
        exact = names.get(held.taxonomy)
        specialties += [held] if held.name or not exact else []
        specialties += [Specialty(exact, held.taxonomy)] if exact else []
    profile.specialties = tuple(dict.fromkeys(specialties))
