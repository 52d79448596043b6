"""Finds a table's header among its first rows, and names its columns."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

from app.records.columns import plain_name, target_of
from app.records.readers.labels import LABEL_LENGTH, all_labels, filled, holds_npi, identifies, is_label, is_value
from app.records.readers.rows import NoTable
from app.records.standardize.text import is_placeholder

HEADER_WITHIN = 30
# The header, and enough below it to show what its columns hold.
TOP_ROWS = HEADER_WITHIN + 10
_WIDEST = 2000
_TWIN = re.compile(r"(.+) \(column \d+\)")


class Expected(NamedTuple):
    # How well some cells fit as the header. 0 where they cannot be it.
    fit: Callable[[list[str]], int]
    description: str


def no_header(top: list[list[str]], expected: Expected) -> NoTable:
    if not (rows := list(filter(filled, top))):
        return NoTable("The text is empty: it needs a header line, and a line for each record")
    listed = expected is PRACTITIONERS and 3 * sum(map(holds_npi, rows)) > len(rows)
    return NoTable(f"No header in the first {HEADER_WITHIN} lines {expected.description}", has_practitioners=listed)


def _labels(cells: list[str]) -> int:
    """A known name counts twice. A record can hold a label's word too, but seldom many, and has values."""
    texts = filled(cells)
    labels = [text for text in texts if is_label(text)]
    values = sum(map(is_value, texts))
    named = any(map(identifies, labels)) and values < len(labels) and not holds_npi(texts)
    if named or (not values and len(labels) >= 2 and 2 * len(labels) > len(texts)):
        return len(labels) + sum(target_of(label) is not None for label in labels)
    return 0


PRACTITIONERS = Expected(
    _labels, "names a column that identifies a practitioner, such as npi, full_name, last_name or organization_name"
)


class Found(NamedTuple):
    fit: int
    width: int
    place: int


def find_header(top: list[list[str]], expected: Expected) -> Found | None:
    """The first row that fits best, else the one that evidently heads the rows below it."""
    best = None
    for place, cells in enumerate(top[:HEADER_WITHIN]):
        # Once records have begun, a better header is another table's, and they must not pass for its title.
        if best and _is_record(cells, top[best.place]):
            break
        if (fit := expected.fit(cells[:_WIDEST])) > (best.fit if best else 0):
            best = Found(fit, len(cells), place)
    shaped = _by_shape(top) if expected is PRACTITIONERS else None
    if not best or not shaped:
        return best or shaped
    named = top[best.place]
    if best.place < shaped.place:
        return shaped if 2 * len(filled(named)) < len(filled(top[shaped.place])) else best
    return best if any(map(identifies, named)) else shaped


def _is_record(cells: list[str], header: list[str]) -> bool:
    texts, width = filled(cells), len(filled(header))
    return width > 1 and 2 * len(texts) > width and any(map(is_value, texts)) and not is_label(texts[0])


def _by_shape(top: list[list[str]]) -> Found | None:
    """The first row about as wide as any, if it has only words, and one of them stands over numbers or dates."""
    widths = [len(filled(cells)) for cells in top]
    least = max(2, 0.7 * max(widths, default=0))
    place = next((place for place, width in enumerate(widths[:HEADER_WITHIN]) if width >= least), None)
    if place is None:
        return None
    texts = filled(top[place])
    if any(is_value(text) or is_placeholder(text) or len(text) > LABEL_LENGTH for text in texts if not is_label(text)):
        return None
    for name, *below in zip_longest(*top[place:], fillvalue=""):
        if name.strip() and 2 * sum(map(is_value, below)) > len(filled(below)):
            return Found(0, len(top[place]), place)
    return None


def is_upper_tier(cells: list[str], header: list[str]) -> bool:
    """It heads groups of the header's columns, or holds the first words of their names."""
    texts = filled(cells)
    short = all(len(text.split()) <= 4 and not is_value(text) for text in texts)
    return short and len(texts) >= 2 and 2 * sum(map(is_label, texts)) > len(texts) and len(cells) == len(header)


def is_lower_tier(cells: list[str], header: list[str]) -> bool:
    texts = filled(cells)
    plain = len(texts) >= 2 and all_labels(texts)
    return plain and not any(map(is_value, texts)) and len(cells) == len(header) and cells != header


def join_tiers(upper: list[str], lower: list[str]) -> list[str]:
    """License, over Number and State, gives License Number and License State."""
    names, group = [], ""
    for above, below in zip(map(str.strip, upper), map(str.strip, lower), strict=True):
        group = above or group
        both = f"{group} {below}"
        if not below or below == above:
            names.append(above)
            group = ""
        elif target_of(both) or (above and not target_of(below)):
            names.append(both)
        else:
            names.append(below)
    return names


def name_columns(header: list[str]) -> list[str]:
    """Every column gets a name of its own, so that no cell is lost."""
    seen = set()
    columns = []
    for index, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {index}"
        while (key := plain_name(name) or name) in seen:
            name = f"{name} (column {index})"
        seen.add(key)
        columns.append(name)
    return columns


def twins(columns: list[str]) -> dict[str, str]:
    """The columns that repeat a recognised name, each with that name."""
    found = (_TWIN.fullmatch(column) for column in columns)
    return {twin[0]: twin[1] for twin in found if twin and target_of(twin[1])}
