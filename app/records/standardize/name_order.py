"""Which end of a name without a comma is the surname."""

import re
from functools import lru_cache

from app.records.nicknames import is_known_name
from app.records.standardize.credentials import is_credential
from app.records.standardize.names import ends_name, read_suffix
from app.records.standardize.text import CACHE, fold

PARTICLES = frozenset(
    {"al", "bin", "da", "de", "del", "dela", "della", "den", "der", "di", "dos", "du", "el", "la", "le", "los", "mac"}
    | {"mc", "o", "san", "st", "van", "vander", "von"}
)
_WORD = re.compile(r"\([^()]*\)|\S+")


@lru_cache(maxsize=CACHE)
def is_surname_first(text: str) -> bool | None:
    """None where the name's shape does not tell.

    A middle initial follows the given name, and a credential the surname.
    """
    if has_given_after_comma(text):
        return None
    tokens = [word for word in _WORD.findall(text.partition(",")[0]) if word[0] != "("]
    while len(tokens) > 2 and _trails(tokens[-1], tokens[0]):
        tokens.pop()
    if len(tokens) < 3 or (_is_initial(tokens[-2]) and is_credential("".join(tokens[-2:]))):
        return None
    if _is_initial(tokens[0]) or fold(tokens[0]) in ("dr", "mr", "mrs", "ms"):
        return None
    if _trails(tokens[1], tokens[0]):
        # Md is short for Muhammad, and Junior is a given name.
        named = tokens[1].startswith("Md") or fold(tokens[1]) in ("junior", "senior") or is_known_name(fold(tokens[0]))
        return None if named else True
    if _is_initial(tokens[1]) and not _is_initial(tokens[-1]):
        return False
    # I, V and X may be generations.
    return (_is_initial(tokens[-1]) and not _is_initial(tokens[1]) and tokens[-1] not in "IVX") or None


def with_comma(text: str) -> str:
    """A name whose surname comes first, with the comma that says so."""
    head, comma, tail = text.partition(",")
    tokens = _WORD.findall(head)
    names = [word for word in tokens if word[0] != "(" and not _is_initial(word) and not _trails(word, head)]
    if has_given_after_comma(text) or len(tokens) < 2:
        return text
    end = 1
    while fold(tokens[end - 1]) in PARTICLES and end < len(names) - (len(tokens[0]) > 1):
        end += 1
    # An initial follows the given name, so what is left over is a second surname: DIAZ ORLICK PABLO R.
    if len(names) == end + 2 and tokens[: end + 2] == names and tokens[end + 2 :] and _is_initial(tokens[end + 2]):
        end += not is_known_name(fold(tokens[end]))
    while end < len(tokens) - 1 and (tokens[end][0] == "(" or _trails(tokens[end], tokens[0])):
        end += 1
    return f"{' '.join(tokens[:end])}, {' '.join(tokens[end:])}{comma}{tail}"


def has_given_after_comma(text: str) -> bool:
    return any(not _trails(word, "Aa") for word in _WORD.findall(text.partition(",")[2].replace(",", " ")))


def _is_initial(word: str) -> bool:
    return len(word.rstrip(".")) == 1 and word.isascii() and word[0].isalpha()


def _trails(word: str, name: str) -> bool:
    """Whether it is a generation or a credential."""
    return not _is_initial(word) and (ends_name(word, name) or (bool(read_suffix(word)[0]) and fold(word) != "vi"))
