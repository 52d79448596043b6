"""Tells the cells of a header from those of a record."""

import re
from collections.abc import Iterable

from stdnum import luhn

from app.records.columns import target_of
from app.records.identity import IDENTIFYING

# Words that headers use, and that the names of people and places do not.
_LABEL_WORDS = re.compile(
    r"(?:name|npi|provider|practitioner|licen[cs]e|date|dob|address|city|state|zip|phone|type|number|id|no|status"
    r"|specialty|profession|reason|action|effective|comment|note|code|description|first|last|middle|expire)s?"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# An identifier, a ZIP, a phone number or a date. A year alone is common in a header.
_VALUE = re.compile(r"\d{5}|\d[/.-]\d+[/.-]\d")
_NPI = re.compile(r"(?<!\d)[12]\d{9}(?!\d)")
LABEL_LENGTH = 200


def is_value(cell: str) -> bool:
    return bool(_VALUE.search(cell))


def is_label(cell: str) -> bool:
    """It may name a column."""
    if len(cell) > LABEL_LENGTH or is_value(cell):
        return False
    return bool(target_of(cell)) or any(_label_words(cell))


def all_labels(texts: list[str]) -> bool:
    """They can only be a header's. Some labels are not enough: "Physician" and "Individual" are values too."""
    plain = sum(map(_is_plain_label, texts))
    return 5 * plain > 4 * len(texts) or (3 * plain >= 2 * len(texts) and all(map(is_label, texts)))


def _is_plain_label(cell: str) -> bool:
    return is_label(cell) and (bool(target_of(cell)) or all(_label_words(cell)))


def _label_words(cell: str) -> list[bool]:
    return [bool(_LABEL_WORDS.fullmatch(word.lower())) for word in _WORD.findall(cell)]


def identifies(cell: str) -> bool:
    """It names a column that says who a row is about."""
    target = target_of(cell[:LABEL_LENGTH])
    return bool(target and target.field in IDENTIFYING)


def holds_npi(cells: Iterable[str]) -> bool:
    return any(luhn.is_valid(f"80840{number}") for cell in cells for number in _NPI.findall(cell))


def filled(cells: Iterable[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]
