"""Reads a column's name as words, and finds it among known phrases."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.resources import files

from anyascii import anyascii

Words = tuple[str, ...]

_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
_EMPTY = frozenset(_DATA["empty"].split())
_NEUTRAL = frozenset(_DATA["neutral"].split())
PLACES = {word: int(slot) for slot, words in _DATA["places"].items() for word in words.split()}
_STANDARD = {spelling: word for word, others in _DATA["spellings"].items() for spelling in (word, *others.split())}
VOCABULARY = frozenset({*_STANDARD, *_NEUTRAL, *PLACES, "of", "state", "street", "dea", "taxonomy"})
SANCTIONS = frozenset({"exclusion", "sanction", "suspension", "termination"})
_LONGEST_NAME = 200
_LONGEST_WORD = 40
_PLURAL = re.compile(r"\(e?s\)|'s\b|(?<=NPI)s\b")
_SPELT = re.compile(r"(?i)\b[a-z](?:[./][a-z]\b){2,}/?")
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[#/]")
_SIGNS = {"#": "number", "/": "or"}
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


@lru_cache(maxsize=4096)
def words_of(name: str) -> Words:
    """In their standard spellings: "Prov_LicNo" is provider, license, number."""
    text = _PLURAL.sub("", anyascii(name[:_LONGEST_NAME]))
    text = _SPELT.sub(lambda letters: re.sub("[./]", "", letters[0]).lower() + " ", text)
    text = re.sub(r"(?i)\be[- _]mail", "email", text)
    tokens = (_SIGNS.get(token, token.lower()) for token in _TOKEN.findall(text))
    found = [_STANDARD.get(word, word) for token in tokens for word in _split(token) or (token,) if word not in _EMPTY]
    # "Provider/Business Name" is either's, and "Provider Business Name" is not. Elsewhere a slash only lists.
    either = "organization" in found or "dba" in found
    return tuple(word for word in found if either or word != "or")


@lru_cache(maxsize=4096)
def _split(token: str) -> Words:
    """The known words that were run together in it, if it holds nothing else."""
    if token in VOCABULARY:
        return (token,)
    for length in range(len(token) - 2, 1, -1) if len(token) <= _LONGEST_WORD else ():
        if token[:length] in VOCABULARY and (rest := _split(token[length:])):
            return (token[:length], *rest)
    return ()


def wordings(name: str) -> Iterator[Words]:
    """All of a name's words, and then without what stands in brackets."""
    yield words_of(name)
    if (bare := _ASIDE.sub(" ", name[:_LONGEST_NAME])) != name:
        yield words_of(bare)


class Phrases[T]:
    """The order of words counts only where it tells two phrases apart, as "state licence" and "licence state"."""

    def __init__(self, meanings: Iterable[tuple[str, T]]) -> None:
        self._ordered: dict[Words, T] = {}
        self._unordered: dict[frozenset[str], T] = {}
        for phrase, meaning in meanings:
            self._ordered.setdefault(words_of(phrase), meaning)
            self._unordered.setdefault(frozenset(words_of(phrase)), meaning)

    def find(self, words: Words) -> T | None:
        spare = [word for word in dict.fromkeys(words) if word in _NEUTRAL]
        # As few as possible are left out: "Primary Provider Type" must keep its second word.
        for left_out in ((), *((word,) for word in spare), ("provider", "person", "primary"), spare):
            kept = tuple(word for word in words if word not in left_out)
            if kept and (meaning := self._ordered.get(kept) or self._unordered.get(frozenset(kept))):
                return meaning
        return None
