"""People's names, from one field."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from app.records.model import OtherName
from app.records.standardize.businesses import is_business
from app.records.standardize.credentials import KNOWN, is_credential, read_credentials
from app.records.standardize.names import Name, ends_name, read_parts, read_suffix
from app.records.standardize.specialties import is_specialty
from app.records.standardize.text import CACHE, fold, words

if TYPE_CHECKING:
    from nameparser import Parser

# A whole word, in capitals or capitalized, too long to be an unknown credential or a numeral.
_WORD = re.compile(r"(?<![^\s,])(?:[A-Z][a-z]{2,}|[A-Z]{5,})(?![^\s,])")
_STAND_IN = re.compile(r"Qazo([a-z])ur", re.IGNORECASE)
# The parser knows many more titles, such as Judge and General, which are also given names.
_TITLES = frozenset(
    {"dr", "dra", "doctor", "mr", "mrs", "ms", "miss", "mx", "prof", "professor", "nurse", "hon", "sir", "rev"}
    | {"reverend", "fr", "father", "sr", "sister", "rabbi", "capt", "captain", "cpt", "col", "colonel", "lt", "ltc"}
    | {"maj", "cdr", "lcdr", "sgt"}
)
_ORDINALS = {"2": "II", "3": "III", "4": "IV"}


class _Parsed(NamedTuple):
    first: str
    middle: str
    last: str
    suffix: str
    nickname: str
    maiden: str


def read_full_name(text: str) -> Name:
    text, role = _take_role(text)
    parsed = _parse(text)
    first, middle, last = parsed[:3]
    if not last:
        first, last = "", first
    # What stands between a middle initial and the end is all surname: Ignacio R. Valderrín Ocampos.
    if " " in middle and f"{middle} {last}" in text and (initial := re.fullmatch(r"(\w\.?) (\w\w.*)", middle)):
        middle, last = initial[1], f"{initial[2]} {last}"
    name = read_parts(
        first, middle, last, f"{parsed.suffix}, {role}" if role and is_credential(role) else parsed.suffix
    )
    if role and not is_credential(role):
        name = name._replace(dropped=(*name.dropped, "last"))
    if parsed.nickname.isupper() and fold(parsed.nickname) in KNOWN:
        name = name._replace(credentials=name.credentials + read_credentials(parsed.nickname))
    elif parsed.nickname:
        name = name._replace(others=(*name.others, OtherName(parsed.nickname, "", name.last)))
    if parsed.maiden:
        name = name._replace(others=(*name.others, OtherName(name.first, "", parsed.maiden)))
    return name


def _take_role(text: str) -> tuple[str, str]:
    """Splits off a profession, specialty or workplace, which the parser would take for a given name."""
    name, _, role = text.rpartition(", ")
    if len(role) > 7 and " " in name and (is_credential(role) or is_specialty(role) or is_business(role)):
        return name, role
    return text, ""


def _parse(text: str) -> _Parsed:
    """Names that differ only in words the parser does not know parse alike, so the slow parser sees each shape once."""
    taken: dict[str, str] = {}

    def stand_in(word: re.Match[str]) -> str:
        if _is_known(word[0]) or len(taken) == 26:
            return word[0]
        letter = chr(ord("a") + len(taken))
        taken[letter] = word[0]
        return f"Qazo{letter}ur".upper() if word[0].isupper() else f"Qazo{letter}ur"

    shape = text if _STAND_IN.search(text) else _WORD.sub(stand_in, text)
    parts = _STAND_IN.sub(lambda word: taken.get(word[1].lower(), word[0]), _parse_shape(shape))
    return _Parsed(*parts.split("\n"))


@lru_cache(maxsize=CACHE)
def _parse_shape(text: str) -> str:
    """The parts, a line each."""
    # Separators that the parser does not know between credentials; "M. D."; and "Last, Jr., First".
    text = re.sub(r"\s+[-&]\s+|\s*;\s*", ", ", text)
    text = re.sub(r"(?<=\w\w) ([MD])\. ([DO])\.$", r" \1.\2.", text) if len(text.split()) > 3 else text
    text = re.sub(r"(?i)^([^,\s]+), ((?:jr|sr|ii|iii|iv)\.?),", r"\1 \2,", text)
    text = re.sub(r"(?i)\b([234])(?:nd|rd|th)\b", lambda ordinal: _ORDINALS[ordinal[1]], text)
    name = _parser().parse(text)
    first, middle, last, suffix = name.given, name.middle, name.family, name.suffix
    if name.title and _TITLES.isdisjoint(words(name.title)):
        first, middle = name.title, f"{first} {middle}".strip()
    surname, comma, rest = text.partition(",")
    if comma and first and first in rest and last.endswith(surname.strip()):
        middle, last, suffix = _mend_surname_first(surname.strip(), rest, middle, last, suffix)
    elif middle and ends_name(last, middle):
        # A credential that the parser does not know.
        suffix = f"{last}, {suffix}"
        middle, _, last = middle.rpartition(" ")
    elif not (first or name.title) and last[:1].isupper() and last.count(" ") == 1:
        # A given name that is also a particle: "Van Nguyen, MD".
        first, last = last.split(" ")
    return "\n".join((first, middle, last, suffix, name.nickname, name.maiden))


def _mend_surname_first(surname: str, rest: str, middle: str, last: str, suffix: str) -> tuple[str, str, str]:
    """Gives back middle names that were taken for a particle, a numeral or a credential, as in "Brown, Terry Mac"."""
    if last != surname and last[:1].isupper():
        middle, last = f"{middle} {last.removesuffix(surname)}".strip(), surname
    word, *after = re.split(r",? ", suffix, maxsplit=1)
    initials = re.fullmatch(r"[IVX]|(?:[A-Z]\.)+", word) and f", {word}" not in rest and (len(word) < 3 or after)
    named = len(word) > 3 and word.isalpha() and word.istitle() and not read_suffix(word)[0]
    if not middle and fold(word) not in KNOWN and (initials or named):
        middle, suffix = word, "".join(after)
    # A credential that the parser does not know. In a name that is all capitals, two letters may be initials.
    before, _, word = middle.rpartition(" ")
    if word.isupper() and "." not in word and ends_name(word, surname) and (len(word) > 2 or not surname.isupper()):
        middle, suffix = before, f"{word}, {suffix}"
    return middle, last, suffix


@lru_cache(maxsize=CACHE)
def _is_known(word: str) -> bool:
    return bool(_parser().lexicon.readings_of(word)) or fold(word) in KNOWN


@cache
def _parser() -> Parser:
    from nameparser import Parser

    return Parser()
