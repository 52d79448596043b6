"""Turns what was typed in a search box into the ways that each word may match, and what each way is worth.

A word scores its best way, and a practitioner the sum over the words. Scores are constants, so every index ranks
alike, and ranks do not shift as the data grows. What a user types is never read as query syntax.
"""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from app.errors import BadInput
from app.records.nicknames import related_names
from app.records.standardize.identifiers import license_core
from app.records.standardize.text import clean, fold, words
from app.search.document import filter_term, sound_of

MAX_LENGTH = 200
MAX_WORDS = 12
_PHONE = re.compile(r"(?<![\w-])(?:\+?1[\s.-]?)?\(?(\d{3})\)?[\s.-]?(\d{3})[\s.-]?(\d{4})(?![\w-])")
_ZIP_PLUS_FOUR = re.compile(r"\b(\d{5})-\d{4}\b")
_FILLER = frozenset({"dr", "doctor", "mr", "mrs", "npi", "license", "licence", "phone", "in", "at", "of", "the", "and"})
_WORTH = {"last": 100, "first": 96, "alias": 84, "detail": 80}


class Way(NamedTuple):
    field: str
    # "typo" allows one edit, and "typos" two; changing two neighbours round is one.
    mode: Literal["exact", "prefix", "typo", "typos"]
    # Any one of these may match.
    terms: tuple[str, ...]
    score: int


class Query(NamedTuple):
    # With no words, everyone matches.
    words: list[list[Way]]
    # How many of the words must match.
    required: int
    # Terms of the field "filter", all required.
    filters: list[str]


def parse(text: str, filters: Mapping[str, str]) -> Query:
    if len(text) > MAX_LENGTH:
        raise BadInput(f"A search may have {MAX_LENGTH} characters")
    found: list[list[Way]] = []
    plain = _ZIP_PLUS_FOUR.sub(r"\1", _PHONE.sub(r" \1\2\3 ", clean(text) or text))
    for piece in re.split(r"[\s,;]+", plain):
        if re.search(r"[\d@]", piece):
            found += [_code_ways(fold(piece))] if fold(piece) else []
        else:
            found += map(_word_ways, words(piece))
    found = [ways for ways in found if ways[0].terms[0] not in _FILLER] or found
    if len(found) > MAX_WORDS:
        raise BadInput(f"A search may have {MAX_WORDS} words")
    if text.strip() and not found:
        found = [[Way("code", "exact", ("",), 0)]]
    return Query(found, len(found), [filter_term(facet, value) for facet, value in filters.items()])


def _code_ways(code: str) -> list[Way]:
    ways = [Way("code", "exact", (code,), 120), *(Way(field, "exact", (code,), 70) for field in ("last", "detail"))]
    if (core := license_core(code)) not in ("", code):
        ways.append(Way("code", "exact", (core,), 90))
    if 4 <= len(code) < 10:
        ways.append(Way("code", "prefix", (code,), 30))
    return ways


def _word_ways(word: str) -> list[Way]:
    ways = [Way(field, "exact", (word,), worth) for field, worth in _WORTH.items()]
    if nicknames := tuple(sorted(related_names(word))):
        ways += Way("first", "exact", nicknames, 72), Way("alias", "exact", nicknames, 40)
    if len(word) <= 2:
        # Initials.
        return ways + [Way(field, "prefix", (word,), _WORTH[field] * 6 // 10) for field in ("last", "first", "alias")]
    for field, worth in _WORTH.items():
        ways.append(Way(field, "prefix", (word,), worth * 6 // 10))
        if len(word) >= 4 or field in ("last", "first"):
            ways.append(Way(field, "typo", (word,), worth // 2))
        if len(word) >= 6:
            ways.append(Way(field, "typos", (word,), worth * 3 // 10))
    if len(word) >= 4 and len(sound := sound_of(word)) >= 3:
        ways.append(Way("sound", "exact", (sound,), 34))
    return ways
