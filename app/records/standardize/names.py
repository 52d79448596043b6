"""People's names, from their separate fields."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from app.records.model import OtherName
from app.records.standardize.credentials import KNOWN, read_credentials
from app.records.standardize.text import CACHE, Invalid, fold, is_doubtful

_GENERATIONS = {"jr": "Jr", "junior": "Jr", "sr": "Sr", "senior": "Sr", "2nd": "II", "3rd": "III", "4th": "IV"} | {
    numeral.lower(): numeral for numeral in ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
}
# Credentials that are also names. They count as credentials only after a comma or with full stops.
_ALSO_NAMES = frozenset({"do", "ma", "pa", "ba", "ot", "lac", "med", "aud", "edd", "mba", "pac", "od"})
_JUNK = re.compile(r"\S*@\S+|\+?\(?\d[\d\s().-]*\d\)?|(?<!\w)\d(?!\w)|[^\w\s'.,()\"-]|_")
_TITLE = re.compile(r"(?:dr|mr|mrs|ms|miss|prof)(?:\.\s*|\s+)(?=\S)", re.IGNORECASE)
_ASIDE = re.compile(r"\s*[(\"]([^()\"]*)[)\"]")
_LAST_WORD = re.compile(r"(.*[^\s,])([\s,]+)([^\s,]+)")
_NO_NAME = frozenset({"nmn", "nmi", "fnu", "lnu", "noname", "firstname", "lastname", "notlisted"})
_STAND_INS = frozenset({"test", "testing", "dummy", "sample", "provider", "doctor", "staff", "vacant"})
_BUSINESS = re.compile(
    r"\b(?:llc|pllc|llp|inc|corp|corporation|ltd|associates|hospital|clinic|pharmacy|services|healthcare"
    r"|(?:medical|health|dental|care|surgery) (?:center|group|system))\b",
    re.IGNORECASE,
)


class Name(NamedTuple):
    first: str = ""
    middle: str = ""
    last: str = ""
    suffix: str = ""
    credentials: tuple[str, ...] = ()
    others: tuple[OtherName, ...] = ()


@lru_cache(maxsize=CACHE)
def drop_junk(text: str) -> str:
    """A name field without phone numbers, email addresses and symbols."""
    kept = " ".join(_JUNK.sub(lambda junk: junk[0] if _is_mark(junk[0]) else " ", text).split()).strip("-, ")
    return kept if any(map(str.isalpha, kept)) else ""


def _is_mark(text: str) -> bool:
    """Vowel signs and accents that `\\w` does not cover, and the separators between credentials."""
    return len(text) == 1 and (text in "/&;" or unicodedata.category(text).startswith("M"))


def is_business(text: str) -> bool:
    return bool(_BUSINESS.search(text.replace(".", "")))


@lru_cache(maxsize=CACHE)
def read_suffix(text: str) -> tuple[str, tuple[str, ...]]:
    """The generation and the credentials in what follows a name."""
    parts = re.split(r"([\s,]+)", text)
    generation = next((_GENERATIONS[fold(part)] for part in parts if fold(part) in _GENERATIONS), "")
    return generation, read_credentials("".join(part for part in parts if fold(part) not in _GENERATIONS))


def read_parts(first: str, middle: str, last: str, suffix: str) -> Name:
    """Moves titles, initials, nicknames, generations and credentials out of the fields they were typed into."""
    if _is_stand_in(first) and _is_stand_in(last):
        first = last = middle = ""
    first, initial, nickname = _read_given(first)
    last, trailing, former = _read_family(last)
    middle = "" if is_doubtful(middle) or fold(middle) in _NO_NAME else _undot(middle)
    generation, credentials = read_suffix(f"{suffix}, {trailing}") if suffix or trailing else ("", ())
    others = [OtherName(nickname, "", last)] if nickname else []
    others += [OtherName(first, "", former)] if former else []
    return Name(first, middle or initial, last, generation, credentials, tuple(others))


def _is_stand_in(text: str) -> bool:
    return not text or is_doubtful(text) or text.lower() in _STAND_INS


@lru_cache(maxsize=CACHE)
def _read_given(text: str) -> tuple[str, str, str]:
    if title := _TITLE.match(text):
        text = text[title.end() :]
    text, nickname = _take_aside(text)
    if fold(text) in _NO_NAME or text.lower() == "null":
        return "", "", nickname
    name, _, initial = _undot(text).rpartition(" ")
    return (name, initial, nickname) if name and len(initial) == 1 else (_undot(text), "", nickname)


@lru_cache(maxsize=CACHE)
def _read_family(text: str) -> tuple[str, str, str]:
    text, aside = _take_aside(text)
    trailing = [aside] if fold(aside) in KNOWN else []
    former = "" if trailing else aside and re.sub(r"(?i)^(?:n[eé]e|formerly)\s+", "", aside)
    while parts := _LAST_WORD.fullmatch(text):
        word = fold(parts[3])
        marked = "," in parts[2] or "." in parts[3]
        generation = word in _GENERATIONS and len(word) > 1 and (marked or word != "vi")
        if not generation and not (word in KNOWN and (marked or word not in _ALSO_NAMES)):
            break
        text = parts[1]
        trailing.insert(0, parts[3])
    return "" if fold(text) in _NO_NAME else text.strip(", ").removesuffix("."), ", ".join(trailing), former


def _take_aside(text: str) -> tuple[str, str]:
    aside = _ASIDE.search(text)
    return (_ASIDE.sub("", text).strip(), aside[1].strip()) if aside else (text, "")


@lru_cache(maxsize=CACHE)
def _undot(text: str) -> str:
    return " ".join(text.replace(".", " ").replace(",", " ").split())


def read_sex(text: str) -> str:
    try:
        return {"m": "M", "male": "M", "f": "F", "female": "F", "x": "X", "nonbinary": "X", "u": ""}[fold(text)]
    except KeyError:
        raise Invalid("is not M, F or X") from None
