"""Street addresses, in the abbreviations of USPS Publication 28."""

import re
from functools import lru_cache
from typing import NamedTuple

import usaddress
import zipcodes
from scourgify.address_constants import (
    DIRECTIONAL_REPLACEMENTS,
    OCCUPANCY_TYPE_ABBREVIATIONS,
    STREET_TYPE_ABBREVIATIONS,
)

from app.records.standardize.text import CACHE, Invalid, fold, undo_number

_TOKEN = re.compile(r"#|&|\w[\w'/-]*,?")
_SHAPE = str.maketrans("023456789", "111111111")
_NUMBERS = {word: str(n) for n, word in enumerate(("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN"), 1)}
_ABBREVIATIONS: dict[str, dict[str, str]] = {
    "AddressNumber": _NUMBERS,
    "StreetNamePreDirectional": DIRECTIONAL_REPLACEMENTS,
    "StreetNamePostDirectional": DIRECTIONAL_REPLACEMENTS,
    "StreetNamePostType": STREET_TYPE_ABBREVIATIONS,
    "OccupancyType": OCCUPANCY_TYPE_ABBREVIATIONS,
    "SubaddressType": OCCUPANCY_TYPE_ABBREVIATIONS,
}
_PARTS = {
    "street": ("AddressNumber", "StreetName", "SecondStreetName", "IntersectionSeparator"),
    "box": ("USPSBox",),
    "unit": ("Occupancy", "Subaddress"),
    "city": ("PlaceName",),
    "state": ("StateName",),
    "zip": ("ZipCode",),
}
_PART_OF = {label: part for label in usaddress.LABELS for part, starts in _PARTS.items() if label.startswith(starts)}
_CITY_WORDS = {"ST": "SAINT", "MT": "MOUNT", "FT": "FORT"}
_US = frozenset({"us", "usa", "unitedstates", "unitedstatesofamerica", "um"})


class Lines(NamedTuple):
    street: str
    unit: str
    # Filled where the whole address was written in the lines.
    city: str = ""
    state: str = ""
    zip: str = ""


@lru_cache(maxsize=CACHE)
def read_lines(first: str, second: str) -> Lines:
    """Finds the street in either line, leaving out a person's or building's name."""
    one, two = _read_line(first), _read_line(second)
    street = next((text for text in (one.get("street", ""), two.get("street", "")) if text[:1].isdigit()), "")
    street = street or one.get("box") or two.get("box") or ""
    unit = " ".join(filter(None, (one.get("unit"), two.get("unit"))))
    if not street:
        street, unit = " ".join(_tokens(first)).replace(",", ""), two.get("unit", "")
    # The parser calls any trailing word a city. Believe it only beside a state.
    place = next((line for line in (one, two) if "state" in line and "city" in line), {})
    unit = re.sub(r"\b(\S+ \S+)(?: \1\b)+", r"\1", re.sub(r"(?<=[A-Z]) # ", " ", unit))
    return Lines(street, unit, place.get("city", ""), place.get("state", ""), place.get("zip", ""))


def _tokens(line: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"\bP\.? ?O\.? ?BOX|\bPOST OFFICE BOX", "PO BOX ", line.upper()))


def _read_line(line: str) -> dict[str, str]:
    tokens = _tokens(line)
    parts: dict[str, str] = {}
    for token, label in zip(tokens, _labels(" ".join(tokens).translate(_SHAPE)), strict=False):
        if part := _PART_OF.get(label):
            word = token.rstrip(",")
            word = _ABBREVIATIONS.get(label, {}).get(word, word)
            parts[part] = f"{parts[part]} {word}" if part in parts else word
    return parts


@lru_cache(maxsize=CACHE)
def _labels(shape: str) -> tuple[str, ...]:
    """Addresses that differ only in their digits parse alike, so the slow parser sees each shape once."""
    return tuple(usaddress.TAGGER.tag(usaddress.tokens2features(shape.split()))) if shape else ()


@lru_cache(maxsize=CACHE)
def read_city(text: str) -> str:
    first, _, rest = " ".join(text.upper().replace(".", " ").replace(",", " ").split()).partition(" ")
    return f"{_CITY_WORDS.get(first, first)} {rest}" if rest else first


def read_country(text: str) -> str:
    """Nothing for the United States."""
    return "" if fold(text) in _US else text.upper()


@lru_cache(maxsize=CACHE)
def read_zip(text: str, state: str) -> tuple[str, str]:
    """The five digits, and the four after them. Leading zeros are put back only where the state agrees."""
    digits = re.sub(r"[\s,.-]", "", undo_number(text))
    if not re.fullmatch(r"[0-9]{3,9}", digits) or len(digits) == 6 or not digits.strip("0"):
        raise Invalid("is not a ZIP code")
    padded = digits.zfill(5 if len(digits) <= 5 else 9)
    if padded != digits and not any(place["state"] == state for place in zipcodes.matching(padded[:5])):
        raise Invalid("is too short, and with leading zeros is not a ZIP code of the record's state")
    return padded[:5], padded[5:] if padded[5:] != "0000" else ""
