"""Cells that hold more than one name: aliases, former names, trade names, and a person beside their business."""

import re
from functools import lru_cache
from typing import NamedTuple

from app.records.standardize.businesses import is_business, may_be_business
from app.records.standardize.credentials import is_credential
from app.records.standardize.text import CACHE, fold, is_placeholder

_TRADING = r"d[./]? ?b[./]? ?a|doing business as|t/a"
_ALSO = r"[af][./]?k[./]?a|n[./]k[./]a|(?:also|formerly|now) known as|formerly"
# Aka is also a name, and so marks nothing at the end or before a comma.
_MARK = rf"(?<![\w'-])(?:(?P<trading>{_TRADING})|{_ALSO})(?:[./:]+ ?|[ \n]|(?=\())(?=[-\s(\"]*\w)"
_MARKER = re.compile(_MARK, re.IGNORECASE)
_MARKED_ASIDE = re.compile(rf"\s*\(\s*(?={_MARK})(?P<aside>[^()]*)\)?", re.IGNORECASE)
_ASIDE = re.compile(r"\s*\(([^()]*)\)")
_BREAK = re.compile(r"(\s*/?\s*\n\s*|\s*[/;]\s*)")
_BETWEEN_ALIASES = re.compile(r"[;|\n]|\s/|/\s")
_BETWEEN_PEOPLE = re.compile(r"\s*[/&]\s*| and | or ", re.IGNORECASE)
_POSITION = re.compile(
    r"(?:, ?| - | ?\()(?:[\w/-]+ ){0,3}(?:co-)?(?:owner|employee|administrator|manager|operator|president|ceo|officer"
    r"|director|technician|tech|caregiver|aide|worker|biller|driver|attendant)\b(?P<where>.*)",
    re.IGNORECASE,
)
_NAME_AND_MORE = re.compile(r"([^\s,]+, [^,]+), (?!and |&)(.+)", re.IGNORECASE)
_EDGES = ' ,;:/-\n"'


class Names(NamedTuple):
    own: str
    aliases: tuple[str, ...] = ()
    trade_names: tuple[str, ...] = ()
    # A business after a person, or a person after a business.
    related: tuple[str, ...] = ()


def take_marked(text: str) -> Names:
    """Splits off what follows a.k.a., d/b/a and the like."""
    if not _MARKER.search(text):
        return Names(text)
    asides = [found["aside"] for found in _MARKED_ASIDE.finditer(text)]
    text = _MARKED_ASIDE.sub("", text)
    start = first.start() if (first := _MARKER.search(text)) else len(text)
    own, aliases, trade_names = text[:start].strip(_EDGES), list[str](), list[str]()
    for marked in (text[start:], *asides):
        _, *pieces = _MARKER.split(marked)
        for trading, names in zip(pieces[::2], pieces[1::2], strict=True):
            (trade_names if trading else aliases).extend(_listed(names.strip("() "), trading=bool(trading)))
    return Names(own, tuple(aliases), tuple(trade_names))


def listed_names(text: str, trading: bool) -> Names:
    """The names in a column of other names. None of them is the record's own."""
    unmarked, aliases, trade_names, _ = take_marked(text)
    first = tuple(_listed(unmarked, trading))
    return Names("", aliases, first + trade_names) if trading else Names("", first + aliases, trade_names)


def _listed(text: str, trading: bool) -> list[str]:
    found = []
    for piece in _BETWEEN_ALIASES.split(text):
        if is_placeholder(piece.strip()) or trading or is_business(piece):
            found.append(piece)
        else:
            found += [name for people in _BETWEEN_PEOPLE.split(piece) for name in _between_commas(people)]
    kept = (name.strip(_EDGES) for name in found)
    return [name for name in kept if not is_placeholder(name) or (name.isalpha() and name.istitle())]


def _between_commas(text: str) -> list[str]:
    """ "Ann Ash, Ann Oak" is two names, and "Ash, Ann B" one."""
    pieces = text.strip(_EDGES).split(",")
    return pieces if all(map(_is_whole, pieces)) and (len(pieces) > 2 or _share_a_word(pieces)) else [text]


def _share_a_word(pieces: list[str]) -> bool:
    return not set(pieces[0].split()).isdisjoint(pieces[-1].split())


@lru_cache(maxsize=CACHE)
def split_whole_name(text: str) -> Names:
    """Of a person and businesses that stand side by side, the record is the person's."""
    own, aliases, trade_names, _ = take_marked(text)
    if not own:
        # Nothing stands before the mark, so it is a name: Aka Tanaka.
        own, aliases, trade_names = text, (), ()
    elif aliases and " " not in own and "," not in own and "," in aliases[-1]:
        # "Ash aka Oak, Ann".
        former, _, given = aliases[-1].partition(",")
        own, aliases = f"{own},{given}", (*aliases[:-1], former)
    own, related = _take_position(own)
    pieces = _side_by_side(own)
    people = [piece for piece in pieces if len(pieces) == 1 or not may_be_business(_ASIDE.sub("", piece))]
    own = next((piece for piece in people if "," in piece), (people or pieces)[0])
    aliases += tuple(piece for piece in people if piece != own)
    trade_names += tuple(piece for piece in pieces if piece != own and piece not in people)
    trading = "(" in own and is_business(_ASIDE.sub("", own))
    for aside in _ASIDE.finditer(own):
        if is_business(aside[1]) or (trading and _is_whole(aside[1])):
            own = own.replace(aside[0], "")
            if trading and is_business(aside[1]):
                trade_names += (aside[1],)
            else:
                related.append(aside[1])
    return Names(own, aliases, trade_names, tuple(related))


def _take_position(text: str) -> tuple[str, list[str]]:
    """Splits off what a person is, as in "Ash, Ann, Owner", or where they work."""
    position = _POSITION.search(text, text.find(" ") + 1)
    if (
        position
        and _is_whole(name := text[: position.start()])
        and not is_business(name)
        and not is_credential(position[0])
    ):
        workplace = position["where"].strip(" ,)").removeprefix("of ").removeprefix("OF ")
        return name, [workplace] if is_business(workplace) else []
    named = _NAME_AND_MORE.fullmatch(text)
    if named and _is_whole(named[2]) and is_business(named[2]) and not may_be_business(named[1].replace(",", "")):
        return named[1], [named[2]]
    return text, []


def _side_by_side(text: str) -> list[str]:
    """A line break, slash or semicolon parts two whole names, but not a name that wraps, nor MD/PhD."""
    first, *rest = _BREAK.split(text)
    pieces = [first]
    for gap, piece in zip(rest[::2], rest[1::2], strict=True):
        plain = gap != "/" or is_business(pieces[-1]) != is_business(piece) or _share_a_word([pieces[-1], piece])
        if plain and _is_whole(pieces[-1]) and _is_whole(piece) and not pieces[-1].endswith((",", "&")):
            pieces.append(piece)
        else:
            pieces[-1] += gap.replace("\n", " ") + piece
    return pieces


def _is_whole(text: str) -> bool:
    """Whether it has two words that are no initials or credentials."""
    named = [
        word for word in re.split(r"[ ,]+", _ASIDE.sub("", text)) if len(fold(word)) > 1 and not is_credential(word)
    ]
    return len(named) > 1 and not is_credential(text)
