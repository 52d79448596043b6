"""The ways in which one typed word may match, and what each is worth.

Scores are constants, so every index ranks alike, and ranks do not shift as the data grows.
"""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Literal, NamedTuple

from app.records.nicknames import related_names
from app.records.standardize.identifiers import license_core
from app.search.document import WHOLE_LAST, filter_term, sound_of


class Way(NamedTuple):
    field: str
    # "typo" allows one edit, and "typos" two; changing two neighbours round is one.
    mode: Literal["exact", "prefix", "typo", "typos"]
    # Any one of these may match. Only "exact" has more than one.
    terms: tuple[str, ...]
    score: int


# Everyone matches this, so a word that has it counts where it is found and is not missed where it is not.
OPTIONAL = Way("filter", "exact", (filter_term("kind", "person"), filter_term("kind", "organization")), 1)
_WORTH = {"last": 100, "first": 96, "alias": 84, "detail": 80}
_NAMES = ("last", "first", "alias")
_VOWELS = "aeiouy"
_LONGEST_SLIPPED = 20


def exact_ways(word: str) -> list[Way]:
    return [
        # Lee comes before Lee-Smith, and the city of Boston before Boston Road.
        Way("filter", "exact", (filter_term(WHOLE_LAST, word),), 104),
        Way("filter", "exact", tuple(filter_term(facet, word) for facet in ("state", "city", "specialty")), 83),
        *(Way(field, "exact", (word,), worth) for field, worth in _WORTH.items()),
    ]


def filler_ways(word: str) -> list[Way]:
    """Some people are called Doctor, and IN is a state. But "Dr" does not ask for everyone on a Drive."""
    return [OPTIONAL, *(way for way in exact_ways(word) if way.field != "detail")]


def initial_ways(letter: str, others: Sequence[str]) -> list[Way]:
    """In "John J Smith" the J is not John's: a letter that begins another word stands for a middle name."""
    taken = any(len(other) > 1 and other.startswith(letter) for other in others)
    worth = {"first": 40, "alias": 70, "last": 40} if taken else {"first": 80, "alias": 70, "last": 64}
    return [Way(field, "prefix", (letter,), score) for field, score in worth.items()]


def word_ways(word: str, loose: bool) -> list[Way]:
    """`loose` forgives short names as much as long ones. That would flood a search that finds someone without it."""
    # An email address is all letters once it is folded.
    ways = [*exact_ways(word), Way("code", "exact", (word,), 120)]
    if nicknames := tuple(sorted(related_names(word))):
        ways += Way("first", "exact", nicknames, 72), Way("alias", "exact", nicknames, 40)
    for field, worth in _WORTH.items():
        main = field in ("last", "first")
        if len(word) >= 3 or field in _NAMES:
            ways.append(Way(field, "prefix", (word,), worth * 6 // 10))
        if len(word) >= ((2 if loose else 3) if main else 4):
            ways.append(Way(field, "typo", (word,), worth // 2))
        if len(word) >= (4 if main and loose else 6):
            ways.append(Way(field, "typos", (word,), worth * 3 // 10))
        if main and 3 <= len(word) <= _LONGEST_SLIPPED:
            ways.append(Way(field, "exact", tuple(word + letter for letter in ascii_lowercase), worth * 64 // 100))
            ways.append(Way(field, "exact", _likely_slips(word), worth * 57 // 100))
    if len(word) >= 4 and len(sound := sound_of(word)) >= 3:
        ways.append(Way("sound", "exact", (sound,), 34))
    return ways


def _likely_slips(word: str) -> tuple[str, ...]:
    """What was meant, if two letters were swapped, one was doubled or not, or a vowel was mistaken or left out."""
    meant = set()
    for place, letter in enumerate(word):
        before, after = word[:place], word[place + 1 :]
        meant.add(before + after[:1] + letter + after[1:])
        meant.update(before + letter + missed + after for missed in _VOWELS + "h" + letter)
        if letter in _VOWELS:
            meant.update(before + vowel + after for vowel in _VOWELS)
        if after.startswith(letter):
            meant.add(before + after)
    return tuple(sorted(meant - {word}))


def code_ways(code: str) -> list[Way]:
    ways = [Way("code", "exact", (code,), 120), *(Way(field, "exact", (code,), 70) for field in ("last", "detail"))]
    if (core := license_core(code)) not in ("", code):
        ways.append(Way("code", "exact", (core,), 90))
    if len(code) == 9 and code.isdigit():
        # ZIP+4
        ways.append(Way("code", "exact", (code[:5],), 60))
    if 4 <= len(code) < 10:
        ways.append(Way("code", "prefix", (code,), 30))
    return ways


def joined_ways(runs: Sequence[str]) -> list[Way]:
    """For a word run together with its neighbours: "de la cruz" finds Delacruz, and "A 1234" the licence A1234."""
    ways = []
    if names := tuple(run for run in runs if run.isalpha()):
        ways += [Way(field, "exact", names, worth - 8) for field, worth in _WORTH.items()]
    if codes := tuple(run for run in runs if not run.isalpha()):
        ways.append(Way("code", "exact", codes, 124))
    return ways
