"""US states, territories and military post regions."""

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
_CODES = {fold(spelling): code for name, code in _NAMES.items() for spelling in (name, code)}


def read_state(text: str) -> str:
    try:
        return _CODES[fold(text)]
    except KeyError:
        raise Invalid("is not a US state or territory") from None
