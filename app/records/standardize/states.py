"""US states, territories and military post regions."""

import re

from scourgify.address_constants import STATE_ABBREVIATIONS

from app.records.standardize.text import Invalid, fold

_NAMES: dict[str, str] = {
    **STATE_ABBREVIATIONS,
    "AMERICAN SAMOA": "AS",
    "GUAM": "GU",
    "NORTHERN MARIANA ISLANDS": "MP",
    "PUERTO RICO": "PR",
    "VIRGIN ISLANDS": "VI",
    "MICRONESIA": "FM",
    "MARSHALL ISLANDS": "MH",
    "PALAU": "PW",
    "ARMED FORCES AMERICAS": "AA",
    "ARMED FORCES EUROPE": "AE",
    "ARMED FORCES PACIFIC": "AP",
}
STATE_NAMES = {code: name for name, code in sorted(_NAMES.items(), key=lambda entry: len(entry[0]))}
_CODES = {fold(spelling): code for name, code in _NAMES.items() for spelling in (name, code, f"US-{code}")}
_CODES["washingtondc"] = "DC"


def state_code(text: str) -> str:
    """Nothing for what is not a state."""
    return _CODES.get(fold(text), "")


def read_first_state(text: str) -> str:
    """Of one state or a list, such as "GA & FL"."""
    if code := state_code(text):
        return code
    codes = [state_code(part) for part in re.split(r"[,;&/]| and ", text) if part.strip()]
    return codes[0] if codes and all(codes) else read_state(text)


def read_state(text: str) -> str:
    if code := state_code(text):
        return code
    raise Invalid("is not a US state or territory")
