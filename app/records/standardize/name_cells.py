"""A first, middle or last name's cell that holds more than the name, or a part that belongs in another."""

import re
from functools import lru_cache
from typing import NamedTuple

from app.records.standardize.aliases import take_marked
from app.records.standardize.credentials import is_credential
from app.records.standardize.text import CACHE

_ALTERNATIVE = re.compile(r"\s*[/;]\s*|\s+or\s+(?=\w\w)")
_LOOSE_HYPHEN = re.compile(r"(?<=[^\W\d]{2})(?: - ?|- )([^\W\d][^\s,]+)")


class Cell(NamedTuple):
    text: str
    # Other names in its place.
    alternatives: tuple[str, ...] = ()
    # Whole names, of the person or their business.
    aliases: tuple[str, ...] = ()
    trade_names: tuple[str, ...] = ()


@lru_cache(maxsize=CACHE)
def read_cell(text: str) -> Cell:
    own, aliases, trade_names, _ = take_marked(text.replace("\n", " "))
    names = _ALTERNATIVE.split(own.replace(" OR ", " or "))
    if not all(len(name) > 1 and name[0].isalpha() and not is_credential(name.split()[-1]) for name in names[1:]):
        names = [own]
    own, *alternatives = map(close_hyphens, names)
    alternatives += [alias for alias in aliases if " " not in alias]
    return Cell(own, tuple(alternatives), tuple(alias for alias in aliases if " " in alias), trade_names)


def close_hyphens(text: str) -> str:
    """ "Ash - Oak" is one name, but "Ash - MD" is not."""
    return _LOOSE_HYPHEN.sub(lambda gap: gap[0] if is_credential(gap[1]) else f"-{gap[1]}", text)
