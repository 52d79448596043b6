"""Splits one line of an address into its parts, in the abbreviations of USPS Publication 28."""

import re
from functools import lru_cache
from typing import NamedTuple

import usaddress
from scourgify.address_constants import (
    DIRECTIONAL_REPLACEMENTS,
    OCCUPANCY_TYPE_ABBREVIATIONS,
    STREET_TYPE_ABBREVIATIONS,
)

from app.records.standardize.states import state_code
from app.records.standardize.text import CACHE

_TOKEN = re.compile(r"#|&|\w(?:[\w'/-]|[^\x00-\x7f\s]|(?<=\d)\.(?=\d))*,?")
_RESPELT = re.compile(
    r"(?P<box>\bP\.? ?O\.? ?BOX|\bPOST OFFICE BOX)|(?P<corner>\b[NS]\. ?[EW]\b\.?)|(?P<comma>(?<=\d),(?=000\b))"
)
_NUMBER = re.compile(r"(?<!\S)[0-9]*[1-9](?=0*,?(?!\S))")
_ZIP = re.compile(r"[0-9]{5}(?:-?[0-9]{4})?")
_NUMBERS = {
    word: str(number)
    for number, word in enumerate("ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN".split(), 1)  # noqa: SIM905
}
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
UNIT_WORDS = frozenset({*OCCUPANCY_TYPE_ABBREVIATIONS, *OCCUPANCY_TYPE_ABBREVIATIONS.values()})
# The number after one of these is not a house's.
_TAKES_NUMBER = frozenset({"OccupancyType", "SubaddressType", "USPSBoxType", "USPSBoxGroupType", "StreetNamePreType"})


class Line(NamedTuple):
    street: str = ""
    box: str = ""
    unit: str = ""
    city: str = ""
    state: str = ""
    zip: str = ""
    extra: str = ""
    # Whether the street ends in a word such as ST or AVE.
    typed: bool = False

    @property
    def numbered(self) -> bool:
        return self.street[:1].isdigit()


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(_RESPELT.sub(_respell, text.upper()))


def _respell(found: re.Match[str]) -> str:
    return "PO BOX " if found["box"] else re.sub(r"\W", "", found[0])


def read_line(text: str) -> Line:
    if not (tokens := tokens_of(text)):
        return Line()
    labels = labels_of(tokens)
    line = _assemble(tokens, labels)
    if line.numbered or line.box:
        return line
    # A name before the street can mislead the parser: "Dr. Jane Smith 12 Harbour St".
    start = next((at for at in range(1, len(tokens)) if tokens[at].isdigit() or tokens[at] in _NUMBERS), 0)
    if start and labels[start - 1] not in _TAKES_NUMBER:
        rest = _assemble(tokens, ("Recipient",) * start + labels_of(tokens[start:]))
        if rest.numbered and rest.typed:
            return rest
    return line


def _assemble(tokens: list[str], labels: tuple[str, ...]) -> Line:
    # A long unit number looks like a ZIP code. FL is Florida there, not a floor.
    if labels[-1] == "ZipCode" and len(tokens) > 1 and tokens[-2] in UNIT_WORDS and tokens[-2] != "FL":
        labels = (*labels[:-2], "OccupancyType", "OccupancyIdentifier")
    parts = _gather(tokens, labels, _PART_OF)
    if "city" in parts or "state" in parts or "zip" in parts:
        # The parser calls any trailing words a place. Believe it only of a ZIP code, or a real state after a city.
        state = state_code(parts.get("state", ""))
        delivered = "street" in parts or "box" in parts
        zipped = bool((state or delivered) and _ZIP.fullmatch(parts.get("zip", "")))
        placed = zipped or (state and "city" in parts and "zip" not in parts and (delivered or "," in "".join(tokens)))
        doubted = {"city": not placed, "state": not (placed and state), "zip": not zipped}
        parts = _gather(tokens, labels, {label: part for label, part in _PART_OF.items() if not doubted.get(part)})
        if "state" in parts:
            parts["state"] = state
    return Line(**parts, typed="StreetNamePostType" in labels)


def _gather(tokens: list[str], labels: tuple[str, ...], part_of: dict[str, str]) -> dict[str, str]:
    parts: dict[str, str] = {}
    for at, (token, label) in enumerate(zip(tokens, labels, strict=True)):
        part, word = part_of.get(label, "extra"), token.rstrip(",")
        if label in _ABBREVIATIONS:
            word = _ABBREVIATIONS[label].get(word, word)
        elif part == "extra" and "street" in parts and "unit" not in parts and "StreetName" in labels[at:]:
            part = "street"
        parts[part] = f"{parts[part]} {word}" if part in parts else word
    return parts


def labels_of(tokens: list[str]) -> tuple[str, ...]:
    """The parser sees only a number's length and trailing zeros, so it is slow just once for each shape of line."""
    return _labels(_NUMBER.sub(lambda digits: "1" * len(digits[0]), " ".join(tokens)))


@lru_cache(maxsize=CACHE)
def _labels(shape: str) -> tuple[str, ...]:
    return tuple(usaddress.TAGGER.tag(usaddress.tokens2features(shape.split(" "))))
