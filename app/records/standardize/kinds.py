"""Whether a record is of a person or an organization."""

import re
from functools import lru_cache

from rapidfuzz import process

from app.records.model import Kind, Profile
from app.records.standardize.aliases import split_whole_name
from app.records.standardize.businesses import has_legal_form, is_business, may_be_business
from app.records.standardize.reading import Reading
from app.records.standardize.text import CACHE, Invalid, fold, is_placeholder, undo_number

_PEOPLE = "1 type1 npi1 person individual ind indiv i p practitioner individualprovider individualpractitioner"
_ORGANIZATIONS = (
    "2 type2 npi2 organization organisation org o e facility group business entity company corporation firm"
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(_PEOPLE.split(), "person"),
    **dict.fromkeys(_ORGANIZATIONS.split(), "organization"),
}
_ASIDE = re.compile(r"\s*\([^()]*\)")


@lru_cache(maxsize=CACHE)
def read_kind(text: str) -> Kind:
    word = fold(undo_number(text))
    if word not in _KINDS and len(word) > 7 and (misspelt := process.extractOne(word, list(_KINDS), score_cutoff=91)):
        word = misspelt[0]
    if word not in _KINDS:
        raise Invalid("is neither person nor organization")
    return _KINDS[word]


def evident_kind(profile: Profile, reading: Reading) -> Kind:
    """Nothing for a person, whose name has yet to prove usable."""
    main = reading.main
    first, last = main.get("first_name", ""), main.get("last_name", "")
    personal = profile.sex or profile.birth_date
    named = "organization_name" in main or "other_organization_name" in main
    surname_or_business = "last_or_organization_name" in reading.variants
    if first and not ((named or surname_or_business or " " in last) and is_placeholder(first)):
        return "organization" if (" " in first or " " in last) and not personal and _runs_on(last, first) else ""
    whole = main.get("full_name") or last
    if not whole or (named and is_placeholder(whole)):
        return "organization" if named else ""
    own = split_whole_name(whole).own
    if "(" in own:
        own = _ASIDE.sub("", own)
    if personal or not is_placeholder(main.get("middle_name", "")):
        return "organization" if has_legal_form(own) else ""
    if surname_or_business and "full_name" not in main and "," not in own:
        return "organization"
    mixed = reading.exclusions or surname_or_business or "person_or_organization" in reading.variants
    return "organization" if (may_be_business if mixed else is_business)(own) else ""


def _runs_on(last: str, first: str) -> bool:
    """Whether a business's name was typed across the cells of a person's."""
    first, last = (_ASIDE.sub("", split_whole_name(text).own) for text in (first, last))
    return any(" " in text and has_legal_form(text) for text in (first, last)) or (
        is_business(last) and is_business(first)
    )
