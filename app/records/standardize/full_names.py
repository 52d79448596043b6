"""People's names, from one field."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from app.records.model import OtherName
from app.records.standardize.credentials import KNOWN, read_credentials
from app.records.standardize.names import Name, read_parts
from app.records.standardize.text import CACHE, fold

if TYPE_CHECKING:
    from nameparser import Parser

# A whole word, in capitals or capitalized, too long to be an unknown credential or a numeral.
_WORD = re.compile(r"(?<![^\s,])(?:[A-Z][a-z]{2,}|[A-Z]{5,})(?![^\s,])")
_STAND_IN = re.compile(r"Qazo([a-z])ur", re.IGNORECASE)


class _Parsed(NamedTuple):
    first: str
    middle: str
    last: str
    suffix: str
    nickname: str
    maiden: str


def read_full_name(text: str) -> Name:
    parsed = _parse(text)
    first, middle, last = parsed[:3]
    if not last:
        first, last = "", first
    # What stands between a middle initial and the end is all surname: Ignacio R. Valderrín Ocampos.
    if " " in middle and f"{middle} {last}" in text and (initial := re.fullmatch(r"(\w\.?) (\w\w.*)", middle)):
        middle, last = initial[1], f"{initial[2]} {last}"
    name = read_parts(first, middle, last, parsed.suffix)
    if parsed.nickname.isupper() and fold(parsed.nickname) in KNOWN:
        name = name._replace(credentials=name.credentials + read_credentials(parsed.nickname))
    elif parsed.nickname:
        name = name._replace(others=(*name.others, OtherName(parsed.nickname, "", name.last)))
    if parsed.maiden:
        name = name._replace(others=(*name.others, OtherName(name.first, "", parsed.maiden)))
    return name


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
    name = _parser().parse(text)
    return "\n".join((name.given, name.middle, name.family, name.suffix, name.nickname, name.maiden))


@lru_cache(maxsize=CACHE)
def _is_known(word: str) -> bool:
    return bool(_parser().lexicon.readings_of(word)) or fold(word) in KNOWN


@cache
def _parser() -> "Parser":
    from nameparser import Parser

    return Parser()
