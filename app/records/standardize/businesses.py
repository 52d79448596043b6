"""Tells an organization's name from a person's."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

from app.records.standardize.credentials import KNOWN
from app.records.standardize.text import CACHE, words

_DATA = tomllib.loads(files(__package__).joinpath("businesses.toml").read_text(encoding="utf-8"))
_LEGAL_FORMS, _CLOSING_FORMS, _TRADES, _HINTS, _SURNAMES = (
    frozenset(_DATA[name].split()) for name in ("legal_forms", "closing_forms", "trades", "hints", "surnames")
)
# After a doctor's degree, PA is a professional association and SC a service corporation.
_DEGREES = frozenset({"md", "do", "dds", "dmd", "dpm", "od", "dc"})
# A possessive, a conjunction, or a number that opens the name or is a store's.
_TRADE_STYLE = re.compile(r"\w\w'[sS] |&| (?:and|AND|And) |^\d+\w* \w|# ?\d{1,5}$")


@lru_cache(maxsize=CACHE)
def has_legal_form(text: str) -> bool:
    found = words(text)
    if len(found) > 2 and (found[-1] in _CLOSING_FORMS or (found[-1] in ("pa", "sc") and found[-2] in _DEGREES)):
        # "Anselm T Do, PA" is a physician assistant.
        return found[-2:] != ("do", "pa") or bool(re.search(r"(?:, ?DO|D\.O\.?),? ?P", text))
    return len(found) > 1 and not _LEGAL_FORMS.isdisjoint(found)


@lru_cache(maxsize=CACHE)
def is_business(text: str) -> bool:
    if has_legal_form(text):
        return True
    if _TRADES.isdisjoint(words(text)) and _HINTS.isdisjoint(words(text)):
        return False
    name = words(text.partition(",")[0])
    hints = _HINTS.intersection(name)
    return (not _TRADES.isdisjoint(name) or (len(hints) > 1 and not hints <= _SURNAMES)) and not _is_personal(text)


@lru_cache(maxsize=CACHE)
def may_be_business(text: str) -> bool:
    """For a column that mixes people and organizations, where less evidence will do."""
    if is_business(text):
        return True
    name, comma, _ = text.partition(",")
    if _is_personal(text):
        return False
    hints = _HINTS.intersection(words(name))
    if hints - _SURNAMES or _TRADE_STYLE.search(name):
        # "The Nguyen" and "At Do" are people, as are most names of two words with so little against them.
        return len(words(name)) > 2 or not hints or any(len(hint) > 3 for hint in hints)
    if comma:
        return False
    # Two names and no initial before House or Manor.
    housed = bool(hints) and len(words(name)) > 2 and words(name)[-1] in hints and min(map(len, words(name))) > 1
    return housed or (" " not in name and name.isascii())


def _is_personal(text: str) -> bool:
    """Whether it is written as "Surname, Given", or ends in a credential."""
    name, comma, rest = text.partition(",")
    if comma and rest.strip() and " " not in name.strip():
        return True
    found = words(text)
    # After a business's name, these are more often a professional association, a place or Med for medical.
    return len(found) > 1 and found[-1] in KNOWN and found[-1] not in ("pa", "dc", "ms", "ma", "med")
