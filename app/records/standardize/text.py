"""Cleaning that every field needs."""

import html
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from anyascii import anyascii

CACHE = 20_000

_MARKUP = re.compile(r"</?(?:a|b|br|div|em|font|i|p|span|strong|sup|u)\b[^<>]*>|\x1b\[[0-9;]*m", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;){0,3}#?\w{1,32};")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")
    # Normalizing would turn 12½ into 121/2.
    | {"\u00bd": " 1/2"}
)
_WORD = re.compile(r"[a-z0-9]+")
_PLACEHOLDER = re.compile(
    r"n/a|n\.a\.?|none|unk|unknown|<unavail>|unavailable|pending|tbd|not (?:available|applicable|provided|given)"
    r"|not (?:found|on file)|no npi|none (?:listed|found|on file)"
    r"|#(?:n/a|value!|ref!|name\?|div/0!|num!|null!)|x{3,}|[\W_]*",
    re.IGNORECASE,
)
# Placeholders in most fields, but also people's names.
DOUBTFUL = frozenset({"na", "null", "nan", "nil"})
_KEPT_AS_TEXT = re.compile(r"'([0-9][0-9-]*)|=\"([^\"]+)\"")
_ROUNDED = re.compile(r"[1-9](?:\.[0-9]+)?[eE]\+[0-9]+")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.0+)?")
_WHOLE = re.compile(r"([0-9]+)\.0+")
_EXPONENT = re.compile(r"[1-9]\.([0-9]{1,18})[eE]\+?([0-9]{1,2})")


class Invalid(ValueError):
    """The value cannot be used. The message says why without quoting it."""


def clean(text: str) -> str:
    """Plain single-spaced text, or nothing for a placeholder."""
    if "<" in text or "\x1b" in text:
        text = _MARKUP.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(_unescape, text)
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)))
    if not text.isprintable():
        # Word writes its non-breaking hyphen as U+001E.
        text = _CONTROL.sub(" ", text.replace("\x1e", "-"))
    text = " ".join(text.replace("`", "'").split())
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _unescape(entity: re.Match[str]) -> str:
    """Each system that a name passed through may have escaped it again."""
    return html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", entity[0]))


def is_doubtful(text: str) -> bool:
    return text.lower() in DOUBTFUL


def is_placeholder(text: str) -> bool:
    return is_doubtful(text) or bool(_PLACEHOLDER.fullmatch(text))


@lru_cache(maxsize=CACHE)
def words(text: str) -> tuple[str, ...]:
    """Lower-case ASCII words. An apostrophe or full stop does not break one: O'Neil and M.D. are a word each."""
    plain = text if text.isascii() else anyascii(text)
    return tuple(_WORD.findall(plain.lower().replace("'", "").replace(".", "")))


@lru_cache(maxsize=CACHE)
def fold(text: str) -> str:
    """The form in which two spellings are compared."""
    return text.lower() if text.isalnum() and text.isascii() else "".join(words(text))


def read_digits(text: str) -> str:
    """An identifier as it was before a spreadsheet took it for a number."""
    number = undo_number(text)
    if "+" in number and _ROUNDED.fullmatch(number):
        raise Invalid("was rounded by a spreadsheet: save its column as text")
    return number


def undo_number(text: str) -> str:
    """Digits that a spreadsheet saved as 12.0, 1,250, 1.25E+02, '012 or ="012". If it rounded them, the text stays."""
    if text.startswith(("'", "=")) and (kept := _KEPT_AS_TEXT.fullmatch(text)):
        return kept[1] or kept[2]
    if "," in text and _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if "." not in text:
        return text
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    if (parts := _EXPONENT.fullmatch(text)) and len(parts[1]) >= int(parts[2]):
        number = Decimal(text)
        return str(int(number)) if number == int(number) else text
    return text
