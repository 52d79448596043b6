"""Columns that belong together: a licence and its details, the parts of an address, and rivals for one field."""

from collections import Counter, defaultdict

from app.records.columns import CONTACT_FIELDS, JOINED, REPEATING, target_of
from app.records.recognition import content
from app.records.recognition.content import share
from app.records.recognition.draft import CONTEXT, ENOUGH, Column, Draft
from app.records.recognition.words import VOCABULARY, Phrases
from app.records.standardize.text import fold

_DETAILS = Phrases((name, detail) for detail, names in CONTEXT["beside"].items() for name in names)
_NUMBERS = ("license_number", "dea_number")
_PLACE = ("city", "state", "zip", "city_state_zip")


def take_details(draft: Draft, exclusions: bool) -> None:
    """A bare Status or Expiry is the licence's or DEA number's that it follows."""
    numbers = draft.of(*_NUMBERS)
    several_states = sum(_DETAILS.find(column.words) == "state" for column in draft.columns) > 1
    last = None
    for column in draft.columns:
        detail = _DETAILS.find(tuple(word for word in column.words if not word.isdigit()))
        if column.field in _NUMBERS:
            last = column
        elif detail and (column.is_open or (column.field == "state" and several_states and last)):
            # In a list of exclusions, the status and the end are the action's.
            if numbers and (detail == "state" or not exclusions):
                _take_detail(draft, column, detail, last, numbers)
        elif column.field and not column.field.startswith(("license", "dea", "specialty")):
            last = None


def _take_detail(draft: Draft, column: Column, detail: str, last: Column | None, numbers: list[Column]) -> None:
    # Apart from the number, "Active" may be said of a job; but a job has no expiry date beside it.
    expiring = any(_DETAILS.find(one.words) == "expires" for one in draft.columns)
    alone = len(numbers) == 1 and (detail in ("expires", "schedules") or (detail == "status" and expiring))
    owner = last or (numbers[0] if alone else None)
    if not (owner and owner.target):
        if detail == "expires" or (detail == "status" and share(column.values, content.is_standing) > 0.5):
            column.keep_raw(f"It does not say whose {'expiry date' if detail == 'expires' else detail} it is")
        return
    field, slot = f"{owner.field.removesuffix('number')}{detail}", owner.target.slot
    test = content.is_standing if detail == "status" else content.FITTING.get(field, str)
    taken = any(one.target and one.target.slot == slot for one in draft.of(field))
    if field in REPEATING and not taken and (not column.values or share(column.values, test) >= 0.3):
        column.read_as(field, slot)


def take_repeated_names(draft: Draft) -> None:
    """A second City is a second address's, unless the first went to another field."""
    for column in draft.open():
        if " (column " in column.name and (target := target_of(column.name.partition(" (column ")[0])):
            slots = {one.target.slot for one in draft.of(target.field) if one.target}
            if not slots or (target.field in REPEATING and target.field not in _PLACE):
                column.read_as(target.field, min(set(range(len(slots) + 1)) - slots))
            elif column.values:
                column.keep_raw("Another column has the same name")


def take_prefixed(draft: Draft) -> None:
    """A word that several recognised columns carry, as Recipient may, is the table's word for the practitioner."""
    carried = Counter(word for column in draft.columns if column.target for word in set(column.words) - VOCABULARY)
    for column in draft.open():
        start = next((at for at, word in enumerate(column.words) if carried[word] < 2), 0)
        target = target_of(" ".join(column.words[start:])) if start else None
        if target and target.field in REPEATING and not draft.of(target.field):
            column.read_as(target.field, target.slot)


def gather_addresses(draft: Draft) -> None:
    """Puts a street in the slot of its city, where only one of them is called Mailing or has a number."""
    slots: dict[str, set[int]] = defaultdict(set)
    for column in draft.of(*CONTACT_FIELDS):
        if column.target:
            slots["place" if column.field in _PLACE else column.field].add(column.target.slot)
    streets, places = slots["address"] - slots["place"], slots["place"] - slots["address"]
    if len(streets) == len(places) == 1:
        for column in draft.of("address", "address_2"):
            if column.target and column.target.slot in streets:
                column.read_as(column.field, *places)
    elif places == {1}:
        # "Address 2, City 2" is a second address, not a second line.
        for column in draft.of("address_2"):
            if column.words in (("address", "2"), ("street", "2")):
                column.read_as("address", 1)


def settle_rivals(draft: Draft) -> None:
    """Of columns for one field whose values disagree, the better named is read."""
    claims = defaultdict(list)
    for column in draft.columns:
        if column.target and column.field not in JOINED and column.field not in ("record_id", "updated_at"):
            claims[column.target[:2]].append((not column.known, column.target.rank, column))
    for (field, _), claimants in claims.items():
        best, *others = (claim[2] for claim in sorted(claimants, key=lambda claim: (not claim[2].values, claim[:2])))
        for column in others:
            if any(
                one and other and fold(one) != fold(other) for one, other in zip(best.cells, column.cells, strict=True)
            ):
                column.keep_raw(f"It may be {field}, but differs from {best.name!r}, which is read as that")


def drop_counters(draft: Draft) -> None:
    """A published list numbers its rows afresh each time. A database's ids may count up too, but stay."""
    for column in draft.of("record_id"):
        counting = [fold(cell.removesuffix(".0")) for cell in column.cells] == [str(n + 1) for n in range(draft.size)]
        if counting and draft.size >= ENOUGH and not column.is_fields_own_name:
            column.keep_raw("It counts the rows, so it may name another record in the next file")
