"""Turns what was typed in a search box into words, each with the ways that it may match.

A word scores its best way, and a practitioner the sum over the words. What a user types is never read as query syntax.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from app.errors import BadInput
from app.records.standardize.text import clean, fold, words
from app.search.document import filter_term
from app.search.ways import OPTIONAL, Way, code_ways, filler_ways, initial_ways, joined_ways, word_ways

__all__ = ["Query", "Way", "attempts", "parse"]

MAX_LENGTH = 200
MAX_WORDS = 12
_PHONE = re.compile(
    r"(?<![\w-])(?:\+?1[\s.-]?)?\(?(\d{3})\)?[\s./-]?(\d{3})[\s.-]?(\d{4})(?:\s*(?:x|ext\.?)\s*\d{1,6})?(?![\w-])",
    re.IGNORECASE,
)
_TITLES = frozenset({"dr", "doctor", "mr", "mrs", "prof"})
_FILLER = _TITLES | {"npi", "lic", "license", "licence", "phone", "tel", "fax", "in", "at", "near", "of", "the", "and"}
_NOTHING = Way("code", "exact", ("-",), 1)
_LONGEST_PREFIX = 3
# Small enough to settle only ties.
_IN_PLACE = 2


class Query(NamedTuple):
    # With no words, everyone matches.
    words: list[list[Way]]
    # How many of the words must match.
    required: int
    # Terms of the field "filter", all required.
    filters: list[str]


def attempts(text: str, filters: Mapping[str, str]) -> Iterator[Query]:
    """Ever more forgiving queries. The first that finds anyone is the answer."""
    strict = parse(text, filters)
    yield strict
    if (loose := parse(text, filters, loose=True)) != strict:
        yield loose
    # With two words, either alone would match too many to be of use.
    if sum(OPTIONAL not in ways for ways in strict.words) > 2:
        yield strict._replace(required=strict.required - 1)


def parse(text: str, filters: Mapping[str, str], loose: bool = False) -> Query:
    if len(text) > MAX_LENGTH:
        raise BadInput(f"A search may have {MAX_LENGTH} characters")
    typed = list(_split(text))
    if len(typed) > MAX_WORDS:
        raise BadInput(f"A search may have {MAX_WORDS} words")
    found = [_ways(typed, place, loose) + joined_ways(_runs(typed, place)) for place in range(len(typed))]
    if len(typed) > 1:
        # Thomas James comes before James Thomas, and "Thomas, James" the other way round.
        lead = int(typed[0] in _TITLES)
        field = "last" if re.match(r"\s*[^\s,]+\s*,", text) else "first"
        found[lead] = [way._replace(score=way.score + _IN_PLACE * _is_on(way, field)) for way in found[lead]]
    if text.strip() and not found:
        found = [[_NOTHING]]
    return Query(found, len(found), [filter_term(facet, value) for facet, value in filters.items()])


def _is_on(way: Way, field: str) -> bool:
    return way.field == field or way.terms[0].startswith(filter_term(field, ""))


def _split(text: str) -> Iterator[str]:
    for piece in re.split(r"[\s,;:#]+", _PHONE.sub(r" \1\2\3 ", clean(text) or text)):
        if re.search(r"\d|\w@\w", piece):
            yield from filter(None, [fold(piece)])
        else:
            yield from words(piece.replace(".", " "))


def _ways(typed: list[str], place: int, loose: bool) -> list[Way]:
    word, following = typed[place], "".join(typed[place + 1 : place + 2])
    if not word.isalpha():
        return code_ways(word)
    if word in _FILLER and not _FILLER.issuperset(typed):
        return filler_ways(word)
    ways = initial_ways(word, typed) if len(word) == 1 else word_ways(word, loose)
    # Sources differ on whether a licence has a prefix, so the one in "MD 12345" may be missing.
    prefix = loose and len(word) <= _LONGEST_PREFIX and len(following) >= 4 and following.isdigit()
    return [*ways, OPTIONAL] if prefix else ways


def _runs(typed: list[str], place: int) -> list[str]:
    """Each run of two or three words that includes this one, without its spaces."""
    spans = ((start, start + length) for length in (2, 3) for start in range(place - length + 1, place + 1))
    return ["".join(typed[start:end]) for start, end in spans if start >= 0 and end <= len(typed)]
