"""Amounts, counts and codes, as people and spreadsheets write them. Each raises Invalid."""

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

from app.activity.model import KINDS, PLACES, Kind
from app.records.standardize.text import CACHE, Invalid, clean, fold, read_digits, undo_number

_CURRENCY = re.compile(r"(?i)us\$|usd|\$")
_SIGNED = re.compile(r"\((.+)\)|-(.+)|(.+?)(?:-|CR)|\+?(.+)")
_PLAIN = re.compile(r"[0-9]{1,11}(?:\.[0-9]{1,2})?")
_FORMS = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+)(?:\.([0-9]*))?((?:[eE][+-]?[0-9]{1,2})?)"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,([0-9]*))?((?:[eE][+-]?[0-9]{1,2})?)"),
}
DECIMAL_COMMA = re.compile(r"[0-9],(?:[0-9]{1,2}|[0-9]{4,})\D*$|\.[0-9]{3},")
_UNIT = Decimal(1).scaleb(-PLACES)
_MOST = 10**11
_NDC = re.compile(r"([0-9]{4,5})-([0-9]{3,4})-([0-9]{1,2})")
_STATUSES = {
    **dict.fromkeys(("reversed", "reversal", "reverse", "void", "voided", "delete", "deleted", "b2"), "reversed"),
    **dict.fromkeys(("missed", "noshow", "dna", "didnotattend"), "missed"),
    **dict.fromkeys(("kept", "attended", "completed", "complete", "fulfilled", "arrived", "seen", "show"), "kept"),
    **dict.fromkeys(("cancelled", "canceled"), "cancelled"),
}


def read_number(text: str, mark: str = ".") -> Decimal:
    """`mark` is the file's decimal mark, which decides only 1,234 and 1.234. What CMS has suppressed is 0."""
    if _PLAIN.fullmatch(text):
        return Decimal(text)
    bare = " ".join(_CURRENCY.sub("", normalize("NFKC", text).replace("\u2212", "-").replace("\u2019", "'")).split())
    if not bare.strip("*#-\u2013 ") or bare.lower() in ("n/a", "na", "null"):
        return Decimal(0)
    signed = _SIGNED.fullmatch(bare.removeprefix("'").removeprefix("=").strip('"') or "?")
    digits = signed[signed.lastindex].strip() if signed and signed.lastindex else ""
    parts = _FORMS[mark].fullmatch(digits) or _FORMS["," if mark == "." else "."].fullmatch(digits)
    if not (signed and parts and (parts[1] or parts[2])):
        raise Invalid("is not a number")
    number = Decimal(f"{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}{parts[3]}")
    if number >= _MOST:
        raise Invalid(f"is not below {_MOST:,}")
    # A spreadsheet's 85.69999999999999 is 85.70.
    if abs((rounded := number.quantize(_UNIT)) - number) > (number + 1) * Decimal("1e-13"):
        raise Invalid(f"has more than {PLACES} decimal places")
    return rounded if signed[4] else -rounded


@lru_cache(maxsize=CACHE)
def read_count(text: str) -> int:
    # A count has no fraction, so 1.234 and 1,234 are the same.
    thousands = re.fullmatch(r"[1-9][0-9]{0,2}\.(?!000)[0-9]{3}", text)
    if (number := read_number(text, "," if thousands else ".")) != int(number):
        raise Invalid("is not a whole number")
    return int(number)


def read_year(text: str) -> str:
    if not re.fullmatch(r"(?:19|20)[0-9]{2}", year := undo_number(text)):
        raise Invalid("is not a year")
    return year


@lru_cache(maxsize=CACHE)
def read_kind(text: str) -> Kind:
    for kind in KINDS:
        if fold(text).removesuffix("s") == kind:
            return kind
    raise Invalid(f"is not one of {', '.join(KINDS)}")


@lru_cache(maxsize=CACHE)
def read_status(text: str) -> str:
    """Any other word says nothing, and is not kept."""
    return _STATUSES.get(fold(text), "")


def read_flag(text: str) -> str:
    if (word := fold(undo_number(text))) not in ("yes", "y", "true", "t", "1", "no", "n", "false", "f", "0"):
        raise Invalid("is neither yes nor no")
    return "yes" if word[0] in "yt1" else "no"


@lru_cache(maxsize=CACHE)
def read_name(text: str) -> str:
    return clean(text)


def read_id(text: str) -> str:
    """A spreadsheet drops leading zeros, so they do not count."""
    id = text if text.isalnum() and text.isascii() and not text.isalpha() else read_digits(clean(text))
    return id.lstrip("0") or "0" if id.isdigit() else id


@lru_cache(maxsize=CACHE)
def read_code(text: str) -> str:
    """An NDC is the same with or without its hyphens, and any number with or without its leading zeros."""
    code = undo_number(clean(text)).upper()
    if ndc := _NDC.fullmatch(code):
        code = f"{ndc[1]}{ndc[2]:0>4}{ndc[3]:0>2}"
    return code.lstrip("0") if code.isdigit() else code
