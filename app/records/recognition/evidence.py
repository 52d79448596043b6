"""Checks columns' names against their values, and finds by their values what the names leave open."""

from collections.abc import Sequence

from app.records.columns import CONTACT_FIELDS, JOINED
from app.records.recognition import content
from app.records.recognition.content import share
from app.records.recognition.draft import CONTEXT, ENOUGH, Column, Draft
from app.records.recognition.words import PLACES, Phrases
from app.records.standardize.identifiers import NPI_SHAPED, npis_in
from app.records.standardize.text import undo_number

_FOREIGN = frozenset(CONTEXT["foreign"].split())
_ABOUT = frozenset(CONTEXT["about"].split())
_LIKELY = {field: Phrases((name, True) for name in names) for field, names in CONTEXT["likely"].items()}
_PERSONS = ("full_name", "name_last_first", "person_or_organization", "last_name", "last_or_organization_name")
_SAME_AS = {
    "full_name": _PERSONS,
    "last_name": ("last_name", "last_or_organization_name"),
    "first_name": ("first_name", "given_names"),
    "city": ("city", "city_state_zip"),
    "city_state_zip": ("city", "city_state_zip"),
    "state": ("state", "city_state_zip"),
}
_MOST = 0.8
# A tenth of all ten-digit numbers pass an NPI's check, so a column needs a few to prove itself.
_PROOF = 3


def check_names(draft: Draft) -> None:
    """A few bad values are findings; a column of them is not what its name says."""
    for column in draft.columns:
        field, values = column.field, column.values
        if column.known or not values or field not in content.FITTING:
            continue
        if (
            field in ("specialty", "organization_name", "full_name")
            and _all_of(values, "kind")
            and not draft.of("kind")
        ):
            column.read_as("kind")
        elif field in ("full_name", "organization_name") and all(map(content.is_flag, values)):
            column.keep_raw(f"Its name says {field}, but its values are yes and no")
        elif field == "kind" and len(values) >= ENOUGH and not share(values, content.FITTING[field]):
            column.keep_raw(f"Its name says {field}, but its values are not person or organization")
        elif len(set(values)) >= ENOUGH and (doubt := _contradiction(field, values)):
            if column.is_fields_own_name:
                column.doubt = doubt
            else:
                column.keep_raw(doubt)


def _contradiction(field: str, values: list[str]) -> str:
    # An NPI passes for a telephone or licence number.
    if field in ("phone", "fax", "license_number", "national_id") and share(values, content.has_npi) >= _MOST:
        return f"Its name says {field}, but its values are NPIs"
    # Lists write words for a date that they lack, and other countries have other states.
    if field.startswith(("exclusion", "reinstatement")) or field == "state" or share(values, content.FITTING[field]):
        return ""
    return f"Its name says {field}, but none of its values is one"


def take_likely(draft: Draft) -> None:
    for field, phrases in _LIKELY.items():
        for column in draft.open():
            named = _is_free(draft, field) and phrases.find(column.words)
            if named and share(column.values, content.CONVINCING[field]) > 0.6 and not _all_of(column.values, "kind"):
                column.read_as(field)


def take_by_words(draft: Draft) -> None:
    """Names with words that are not known, such as a system's prefix."""
    for field, phrases in CONTEXT["holding"].items():
        fitting = [
            column
            for column in (draft.open() if _is_free(draft, field) else ())
            if any(set(phrase.split()).issubset(column.words) for phrase in phrases)
            and not (_is_foreign(draft, column, phrases) or _says_more(column, field))
            and (not column.values or share(column.values, content.CONVINCING[field]) > 0.6)
        ]
        fitting = [column for column in fitting if column.values] or fitting
        for column in fitting:
            if len(fitting) == 1 or field in JOINED:
                column.read_as(field, _slot(column, field))
            else:
                column.keep_raw(f"Its name suggests {field}, and so does another column's")


def _says_more(column: Column, field: str) -> bool:
    """Whether it is about the field, as Address Type is, or of a licence or an action."""
    return not _ABOUT.isdisjoint(
        set(column.words) - set(field.split("_")) - ({"type"} if field == "specialty" else set())
    )


def _slot(column: Column, field: str) -> int:
    return max(PLACES.get(word, 0) for word in column.words) if field in CONTACT_FIELDS else 0


def take_by_values(draft: Draft, exclusions: bool) -> None:
    _take_npis(draft, exclusions)
    for field in [*content.TELLING, *content.SUGGESTIVE]:
        if field == "npi" or not _is_free(draft, field):
            continue
        fitting = [one for one in draft.open() if _all_of(one.values, field) and not _is_foreign(draft, one)]
        for column in fitting:
            named = field.partition("_")[0] in column.words or (field == "kind" and len(set(column.values)) > 1)
            if len(fitting) > 1 and field not in JOINED:
                column.keep_raw(f"Its values look like {field}, and so do another column's")
            elif (named and field != "state") or (field in content.TELLING and len(column.values) >= _PROOF):
                column.read_as(field)
            elif len(column.values) >= _PROOF:
                column.keep_raw(f"Its values look like {field}, but its name does not say so")
    _take_name(draft)


def _take_npis(draft: Draft, exclusions: bool) -> None:
    holding = [column for column in draft.open() if _holds_npis(column, exclusions) and not _is_foreign(draft, column)]
    holding = [column for column in holding if "npi" in column.words] or holding
    stated = draft.of("npi", "mixed_numbers")
    for column in holding:
        if stated and any(one.values for one in stated):
            if any(map(npis_in, column.values)):
                column.keep_raw(f"It holds NPIs, but {stated[0].name!r} is the NPI, and these may be someone else's")
        elif len(holding) > 1:
            column.keep_raw("It may hold the NPI, and so may another column")
        elif column.values and share(column.values, content.has_npi) == 1 and not stated:
            column.read_as("npi")
        else:
            column.read_as("mixed_numbers")


def _holds_npis(column: Column, exclusions: bool) -> bool:
    shaped = {number for value in column.values for number in NPI_SHAPED.findall(undo_number(value))}
    valid = len(npis_in(" ".join(shaped)))
    if valid < _MOST * len(shaped):
        return False
    if "npi" in column.words:
        return bool(valid) or not column.values
    if exclusions and column.phrase == "provider number":
        return True
    # Not a comment that mentions one.
    return valid >= _PROOF and share(column.values, lambda text: sum(map(str.isdigit, text)) > len(text) / 2) > 0.5


def _take_name(draft: Draft) -> None:
    """Where no column is known to name anybody."""
    if draft.of(*_PERSONS, "first_name"):
        return
    named = [
        column
        for column in draft.open()
        if not _is_foreign(draft, column)
        and share(column.values, content.is_persons_name) >= 0.5
        and ("name" in column.words or share(column.values, _has_given_name) >= 0.3)
    ]
    for column in named:
        if len(named) == 1 and ("name" in column.words or len(set(column.values)) >= ENOUGH):
            column.read_as("full_name")
        else:
            column.keep_raw("Its values look like people's names, but its name does not say whose")


def _has_given_name(text: str) -> bool:
    return content.is_given_name(text.rpartition(",")[2]) or content.is_given_name(text)


def _all_of(values: list[str], field: str) -> bool:
    test = content.TELLING.get(field) or content.SUGGESTIVE[field]
    return share(values, test) >= 0.5 and content.count(values[:100], test) >= _MOST * len(values[:100])


def _is_free(draft: Draft, field: str) -> bool:
    return not draft.of(*_SAME_AS.get(field, (field,)))


def _is_foreign(draft: Draft, column: Column, expected: Sequence[str] = ()) -> bool:
    found = _FOREIGN.intersection(column.words).difference(*map(str.split, expected))
    # In a table of organizations, the organization's NPI is its own; and a practice's address is the practitioner's.
    if not draft.of(*_PERSONS):
        found -= {"organization", "practice", "clinic"}
    if not ("name" in column.words or share(column.values, content.has_npi)):
        found -= {"organization", "practice", "clinic", "contact"}
    return bool(found)
