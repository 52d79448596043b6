"""A record's NPIs, of which a cell may hold several among other numbers and words."""

import re

from app.records.model import Profile
from app.records.standardize.identifiers import npis_in, read_npi
from app.records.standardize.reading import Reading
from app.records.standardize.text import Invalid

# Nine digits or more, which were meant for an NPI.
_LONG_NUMBER = re.compile(r"[0-9]{9,}")


def add_npis(profile: Profile, reading: Reading) -> None:
    found: list[str] = []
    spare: list[str] = []
    for fields in reading.slots.values():
        if "npi" in fields:
            found += _stated(reading, "npi", fields["npi"])
        if "other_npis" in fields:
            spare += _stated(reading, "other_npis", fields["other_npis"])
        if "mixed_numbers" in fields:
            spare += npis_in(fields["mixed_numbers"])
        if fields.get("license_number", "").startswith("NPI"):
            spare += npis_in(fields["license_number"])
    if len(found := found + spare) == 1:
        profile.npi = found[0]
    elif found:
        npis = reading.added("npi", (), found)
        profile.npi, profile.other_npis = npis[0], npis[1:]


def _stated(reading: Reading, field: str, text: str) -> list[str]:
    try:
        return [npi] if (npi := read_npi(text)) else []
    except Invalid as reason:
        npis = npis_in(text)
        if not npis:
            reading.find(field, "invalid", str(reason))
        elif len(_LONG_NUMBER.findall(text)) > len(npis):
            reading.find(field, "invalid", "also holds a number that is no valid NPI")
        return npis
