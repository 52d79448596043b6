"""US states, territories and military post regions."""

import re
from functools import lru_cache

from scourgify.address_constants import STATE_ABBREVIATIONS

from app.records.standardize.text import CACHE, Invalid, fold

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
# As newspapers and older lists shorten them.
_SHORT = """
AL:Ala AZ:Ariz AR:Ark CA:Calif CO:Colo CT:Conn DC:WashingtonDC FL:Fla IL:Ill KS:Kan MA:Mass MI:Mich MN:Minn MT:Mont
NE:Neb NV:Nev OK:Okla OR:Ore PA:Penn TN:Tenn TX:Tex WA:Wash WI:Wis WV:WVa WY:Wyo
"""
_CODES |= {fold(pair[3:]): pair[:2] for pair in _SHORT.split()}


def state_code(text: str) -> str:
    """Nothing for what is not a state."""
    return _CODES.get(fold(text), "")


@lru_cache(maxsize=CACHE)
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
