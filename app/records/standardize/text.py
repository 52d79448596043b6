"""Cleaning that every field needs."""

import html
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from anyascii import anyascii

CACHE = 50_000

_MARKUP = re.compile(r"</?(?:a|b|br|div|em|font|i|p|span|strong|sup|u)\b[^<>]*>|\x1b\[[0-9;]*m", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----")
_NOT_WORD = re.compile(r"[^a-z0-9]+")
_PLACEHOLDER = re.compile(
    r"n/a|n\.a\.?|none|unk|unknown|<unavail>|unavailable|pending|tbd|not (?:available|applicable|provided|given)"
    r"|#(?:n/a|value!|ref!|name\?|div/0!|num!|null!)|x{3,}|[\W_]*",
    re.IGNORECASE,
)
# Placeholders in most fields, but also people's names.
_DOUBTFUL = frozenset({"na", "null", "nan", "nil"})
_WHOLE = re.compile(r"([0-9]+)\.0+")
_EXPONENT = re.compile(r"[1-9]\.([0-9]{1,18})[eE]\+?([0-9]{1,2})")


class Invalid(ValueError):
    """The value cannot be used. The message says why without quoting it."""


@lru_cache(maxsize=CACHE)
def clean(text: str) -> str:
    """Plain single-spaced text, or nothing for a placeholder."""
    text = _ENTITY.sub(_unescape, _MARKUP.sub(" ", text))
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_TYPOGRAPHY)
    text = _SPACE.sub(" ", text).strip()
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])


def is_doubtful(text: str) -> bool:
    return text.lower() in _DOUBTFUL


def is_placeholder(text: str) -> bool:
    return is_doubtful(text) or bool(_PLACEHOLDER.fullmatch(text))


@lru_cache(maxsize=CACHE)
def words(text: str) -> tuple[str, ...]:
    """Lower-case ASCII words. An apostrophe or full stop does not break one: O'Neil and M.D. are a word each."""
    return tuple(_NOT_WORD.sub(" ", anyascii(text).lower().replace("'", "").replace(".", "")).split())


@lru_cache(maxsize=CACHE)
def fold(text: str) -> str:
    """The form in which two spellings are compared."""
    return "".join(words(text))


def undo_number(text: str) -> str:
    """Digits that a spreadsheet saved as 12.0 or 1.25E+02. Where it rounded digits away, the text stays as it is."""
    if "." not in text:
        return text
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    if (parts := _EXPONENT.fullmatch(text)) and len(parts[1]) >= int(parts[2]):
        number = Decimal(text)
        return str(int(number)) if number == int(number) else text
    return text
