"""City, state and ZIP code where they share a cell, with or without the street."""

import re
from functools import lru_cache
from typing import NamedTuple

from app.records.standardize.states import STATE_NAMES, state_code
from app.records.standardize.text import CACHE

_ZIP = r"(?P<zip>\d{4,5}(?: ?- ?\d{4}|\d{4}| \d{4})?)"
_STATES = "|".join((*STATE_NAMES.values(), r"[A-Z]\.?[A-Z]"))
_PLACE = re.compile(
    rf"(?P<before>.*?)(?P<gap>^|[\s,.-]+)(?P<state>{_STATES})\.?(?:[\s,.]+{_ZIP})?"
    r"(?:[\s,]+(?:USA?|United States))?[\s,.]*",
    re.IGNORECASE | re.DOTALL,
)
_BREAK = re.compile(r"\s*[;|\n]\s*")


class Place(NamedTuple):
    # All that stands before the state.
    before: str
    state: str = ""
    zip: str = ""


@lru_cache(maxsize=CACHE)
def read_place(text: str) -> Place:
    """For a cell without a street. Port Washington is a city, so a state's name counts only after a comma."""
    found = _PLACE.fullmatch(text)
    if found and len(found["state"]) > 4 and "," not in found["gap"]:
        found = found if found["zip"] and found["before"] else None
    if found and (found["before"] or found["zip"]) and (state := state_code(found["state"])):
        return Place(found["before"], state, found["zip"] or "")
    city, _, last = text.rpartition(" ")
    return Place(city.rstrip(","), "", last) if city and re.fullmatch(_ZIP, last) and len(last) > 4 else Place(text)


@lru_cache(maxsize=CACHE)
def split_addresses(text: str) -> tuple[dict[str, str], ...]:
    """The fields of each whole address in a cell. A break ends an address only after a state or ZIP code."""
    found, held = [], ""
    for line in filter(None, _BREAK.split(text)):
        held = f"{held}, {line}" if held else line
        if fields := _whole(held):
            found.append(fields)
            held = ""
    if held and found and re.fullmatch(_ZIP, held):
        found[-1].setdefault("zip", held)
    elif held:
        found.append({"address": held})
    return tuple(found)


def _whole(text: str) -> dict[str, str] | None:
    before, state, code = read_place(text)
    street, _, city = before.rpartition(",")
    # Without a ZIP code, "12 Oak Ct" and "12 Elm St, NE" end in no state.
    if not state or not (code or (street or not re.search(r"\d", city)) or text[len(before)] == ","):
        return None
    if re.search(r"\d", city):
        # Only the street parser can tell where the city starts.
        return {"address": text, "state": state, "zip": code} if code else {"address": text}
    if not code and text[len(before)] == " " and state in ("CT", "NE") and len(city.split()) < 2:
        return None
    fields = {"address": street, "city": city.strip(), "state": state, "zip": code}
    return {field: value for field, value in fields.items() if value}
