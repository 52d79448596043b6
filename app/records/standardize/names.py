"""People's names, from their separate fields."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from app.records.model import OtherName
from app.records.standardize.credentials import KNOWN, read_credentials
from app.records.standardize.text import CACHE, DOUBTFUL, Invalid, fold, is_doubtful

_GENERATIONS = {"jr": "Jr", "junior": "Jr", "sr": "Sr", "senior": "Sr", "2nd": "II", "3rd": "III", "4th": "IV"} | {
    numeral.lower(): numeral for numeral in ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
}
# Those that are no initial and no name.
_PLAIN_GENERATIONS = frozenset({"jr", "sr", "ii", "iii", "iv"})
# Credentials that are also names.
_ALSO_NAMES = frozenset({"do", "ma", "pa", "ba", "ot", "lac", "med", "aud", "edd", "mba", "pac", "od"})
_JUNK = re.compile(
    r"(?<!\S)\S*@\S+|\(?\b(?:deceased|retired|inactive|duplicate|do not use)\b\)?|\b(?:x|ext\.? ?)\d+"
    r"|\+?\(?\d[\d\s().-]*\d\)?|(?<!\w)\d(?!\w)|[^\w\s'.,()\"-]|_",
    re.IGNORECASE,
)
_TITLE = re.compile(r"(?:dr|mr|mrs|ms|miss|prof)(?:\.\s*|\s+)(?=\S)", re.IGNORECASE)
_ASIDE = re.compile(r"\s*[(\"]([^()\"]*)[)\"]")
_LAST_WORD = re.compile(r"(.*[^\s,])([\s,]+)([^\s,]+)")
_NO_NAME = frozenset({"nmn", "nmi", "fnu", "lnu", "noname", "firstname", "lastname", "notlisted"})
_STAND_INS = frozenset(
    {"test", "testing", "dummy", "sample", "provider", "doctor", "physician", "staff", "vacant", "unknown", "none"}
)
_SEXES = {"m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F", "x": "X", "nonbinary": "X", "u": ""}
_SUSPECT = _STAND_INS | DOUBTFUL


class Name(NamedTuple):
    first: str = ""
    middle: str = ""
    last: str = ""
    suffix: str = ""
    credentials: tuple[str, ...] = ()
    others: tuple[OtherName, ...] = ()
    # The parts ("first", "middle", "last") that held something else than a name.
    dropped: tuple[str, ...] = ()
    workplaces: tuple[str, ...] = ()


@lru_cache(maxsize=CACHE)
def drop_junk(text: str) -> str:
    """A name field without phone numbers, email addresses and symbols."""
    kept = " ".join(_JUNK.sub(_in_place_of, text).split()).strip("-, ")
    return kept if any(map(str.isalpha, kept)) else ""


def _in_place_of(junk: re.Match[str]) -> str:
    text = junk[0]
    # The separators between credentials; and vowel signs, accents and joiners, which `\w` does not cover.
    if len(text) == 1 and (text in "/&;\u200c\u200d\u00b7" or unicodedata.category(text).startswith("M")):
        return text
    # What a wrong encoding leaves of a letter does not end the word.
    return "" if text in "?\ufffd" else " "


@lru_cache(maxsize=CACHE)
def read_suffix(text: str) -> tuple[str, tuple[str, ...]]:
    """The generation and the credentials in what follows a name."""
    parts = re.split(r"([\s,]+)", text)
    generation = next((_GENERATIONS[fold(part)] for part in parts if fold(part) in _GENERATIONS), "")
    return generation, read_credentials("".join(part for part in parts if fold(part) not in _GENERATIONS))


def read_parts(first: str, middle: str, last: str, suffix: str) -> Name:
    """Moves titles, initials, nicknames, generations and credentials out of the fields they were typed into."""
    dropped: tuple[str, ...] = ()
    if first.lower() in _SUSPECT or last.lower() in _SUSPECT or middle.lower() in _SUSPECT:
        written = first, middle, last
        first, middle, last = kept = _without_stand_ins(*written)
        dropped = tuple(part for part, was, now in zip(Name._fields, written, kept, strict=False) if was != now)
    if middle and fold(first) in _PLAIN_GENERATIONS and len(first) > 2 and first.count(".") < 2 and len(middle) > 2:
        # The suffix slipped into the first name's cell, and pushed the name on.
        first, middle = middle, first
    first, initial, nickname, after_first = _read_given(first)
    last, after_last, former = _read_family(last)
    if middle:
        middle, second_nickname, after_middle = _read_middle(middle)
        nickname = nickname or second_nickname
        after_first = f"{after_first}, {after_middle}" if after_middle else after_first
    if initial and not middle.upper().startswith(initial.upper()):
        middle = f"{initial} {middle}".rstrip()
    trailing = suffix or after_last or after_first
    generation, credentials = read_suffix(f"{suffix}, {after_last}, {after_first}") if trailing else ("", ())
    others: tuple[OtherName, ...] = (OtherName(nickname, "", last),) if nickname else ()
    others += (OtherName(first, "", former),) if former else ()
    return Name(first, middle, last, generation, credentials, others, dropped)


def _without_stand_ins(first: str, middle: str, last: str) -> tuple[str, str, str]:
    """Test, Null and Na are real names, but not beside each other, nor in other capitals than the rest of the name."""
    if all(not part or part.lower() in _STAND_INS or _is_null(part, "Aa") for part in (first, last)):
        return "", "", ""
    if first.lower() == "null" or _is_null(first, last):
        first = ""
    if middle.lower() == "null" or _is_null(middle, "Aa"):
        middle = ""
    return first, middle, "" if first and _is_null(last, first) else last


def _is_null(text: str, beside: str) -> bool:
    if not is_doubtful(text) or text.istitle() or text == "NAN":
        return False
    return not ((text.isupper() and beside.isupper()) or (text.islower() and beside.islower()))


@lru_cache(maxsize=CACHE)
def _read_given(text: str) -> tuple[str, str, str, str]:
    """The name, a middle initial, a nickname, and what trails them."""
    if title := _TITLE.match(text):
        text = text[title.end() :]
    text, nickname = _take_aside(text)
    # Among given names, "Md" and "J.D." are names and initials.
    text, trailing = _take_trailing(text, lambda word, gap, _: "," in gap or word == "MD")
    if fold(text) in _NO_NAME:
        return "", "", nickname, trailing
    name, _, initial = _undot(text).rpartition(" ")
    if name and len(initial) == 1 and initial.upper() != initial.lower():
        return name, initial, nickname, trailing
    return _undot(text), "", nickname, trailing


@lru_cache(maxsize=CACHE)
def _read_middle(text: str) -> tuple[str, str, str]:
    """The name, a nickname, and what trails them."""
    text, nickname = _take_aside(text)
    text, trailing = _take_trailing(text, lambda word, gap, _: "," in gap or (word == "MD" and len(text) < 6))
    # J.R. are initials.
    if text.lower().rstrip(".,") in _PLAIN_GENERATIONS:
        return "", nickname, f"{text}, {trailing}"
    if fold(nickname) in _NO_NAME:
        nickname = ""
    return "" if fold(text) in _NO_NAME else _undot(text), nickname, trailing


@lru_cache(maxsize=CACHE)
def _read_family(text: str) -> tuple[str, str, str]:
    """The name, what trails it, and a former name."""
    text, aside = _take_aside(text)
    text, trailing = _take_trailing(text, lambda word, gap, name: "," in gap or ends_name(word, name))
    if fold(aside) in KNOWN or fold(aside) in _GENERATIONS:
        trailing, aside = f"{trailing}, {aside}", ""
    former = aside and re.sub(r"(?i)^(?:n[eé]e|formerly)\s+", "", aside)
    return "" if fold(text) in _NO_NAME else text.strip(", ").removesuffix("."), trailing, former


def ends_name(word: str, name: str) -> bool:
    """Whether a word that follows a surname without a comma is a credential: "Smith DO", but not "Van Do"."""
    return fold(word) in KNOWN and (
        fold(word) not in _ALSO_NAMES or "." in word or (word.isupper() and not name.isupper())
    )


def _take_trailing(text: str, is_credential: Callable[[str, str, str], bool]) -> tuple[str, str]:
    """The name, and the generations and credentials after it."""
    trailing: list[str] = []
    while (" " in text or "," in text) and (parts := _LAST_WORD.fullmatch(text)):
        word = fold(parts[3])
        marked = "," in parts[2] or "." in parts[3]
        generation = word in _GENERATIONS and len(word) > 1 and (marked or word != "vi")
        if not generation and not (word in KNOWN and is_credential(parts[3], parts[2], parts[1])):
            break
        text = parts[1]
        trailing.insert(0, parts[3])
    return text, ", ".join(trailing)


def _take_aside(text: str) -> tuple[str, str]:
    aside = _ASIDE.search(text)
    return (_ASIDE.sub("", text).strip(), aside[1].strip()) if aside else (text, "")


@lru_cache(maxsize=CACHE)
def _undot(text: str) -> str:
    return " ".join(text.replace(".", " ").replace(",", " ").split())


def read_sex(text: str) -> str:
    try:
        return _SEXES[fold(text)]
    except KeyError:
        raise Invalid("is not M, F or X") from None
