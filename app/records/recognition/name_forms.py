"""How a table writes its names: in which order, and whether organizations stand among the people."""

from app.records.recognition import content
from app.records.recognition.content import count
from app.records.recognition.draft import ENOUGH, Column, Draft
from app.records.standardize.businesses import is_business, may_be_business
from app.records.standardize.name_order import PARTICLES, has_given_after_comma, is_surname_first
from app.records.standardize.text import fold

_WHOLE = ("full_name", "name_last_first", "person_or_organization")
# Of a column's rows, enough to expect more organizations than those that say so.
_SOME = 0.05


def take_name_forms(draft: Draft, exclusions: bool) -> None:
    if not draft.of(*_WHOLE, "first_name", "given_names", "last_name", "last_or_organization_name", "kind"):
        for column in draft.of("organization_name"):
            _find_people(column)
    apart = draft.of("first_name", "given_names")
    for column in draft.of("full_name"):
        if not apart and column.name != "full_name":
            _find_order(column)
        if column.field == "full_name" and not apart and _is_mixed(column, column.values):
            column.read_as("person_or_organization")
    for column in draft.of("last_name") if apart else ():
        alone = [last for last, first in zip(column.cells, apart[0].cells, strict=True) if last and not first]
        if not {"organization", "practice"}.isdisjoint(column.words) or (_is_mixed(column, alone) and exclusions):
            column.read_as("last_or_organization_name")
    for column in draft.of("first_name"):
        # Elsewhere Mary Ann is one name. Lists that are typed up by hand put middle names wherever they fit.
        if exclusions or not {"middle", "mi"}.isdisjoint(column.words):
            column.read_as("given_names")


def _find_people(column: Column) -> None:
    """An Entity column that is the only name may hold people too."""
    people = [value for value in column.values if content.is_persons_name(value)]
    evident = [one for one in people if has_given_after_comma(one) or content.is_given_name(one)]
    # A sole trader may be listed as a business, so it takes many where the name says business.
    least = max(1, len(column.values) / 10) if "entit" in column.name.lower() else max(3, len(column.values) * 0.4)
    if len(evident) >= least and not column.is_fields_own_name:
        column.read_as("full_name")


def _is_mixed(column: Column, names: list[str]) -> bool:
    return "organization" in column.words or count(names, is_business) >= max(2, _SOME * len(names))


def _find_order(column: Column) -> None:
    people = list(dict.fromkeys(value for value in column.values if " " in value and not may_be_business(value)))
    unmarked = [name for name in people if not has_given_after_comma(name)]
    votes = [vote for name in unmarked if (vote := _vote(name)) is not None]
    surname_first, given_first = votes.count(True), votes.count(False)
    words = column.words
    if "last" in words and "first" in words:
        if words.index("last") < words.index("first"):
            column.read_as("name_last_first")
    elif surname_first >= max(2, 2 * given_first + 1):
        column.read_as("name_last_first")
    elif len(unmarked) >= ENOUGH and min(surname_first, given_first) > max(1, len(votes) / 3) and not column.known:
        column.doubt = "Its names run both ways, so one without a comma or an initial is read as given name first"


def _vote(name: str) -> bool | None:
    """Whether the surname seems to come first."""
    if (evident := is_surname_first(name)) is not None:
        return evident
    first, second, *_ = (*name.split(), "")
    if fold(first) in PARTICLES:
        return None
    given = content.is_given_name(first)
    return None if given == content.is_given_name(second) else not given
