"""One record's fields, and the findings that reading them leaves."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from app.records import limits
from app.records.columns import CONFLICT, TOO_MANY, Dialect, RawRecord, is_meaningful, read_slots
from app.records.model import Finding
from app.records.standardize import dates
from app.records.standardize.text import CACHE, Invalid, clean, is_doubtful

Fields = dict[str, str]

NAME_FIELDS = ("first_name", "middle_name", "last_name", "full_name")
# Fields that hold what another does, and say more of how to read it.
NAME_VARIANTS = {
    "name_last_first": "full_name",
    "person_or_organization": "full_name",
    "given_names": "first_name",
    "last_or_organization_name": "last_name",
}
_ANY_NAME = frozenset({*NAME_FIELDS, "other_names", "other_first_name", "other_middle_name", "other_last_name"})
# What a line break in a cell becomes, where it may part two values.
_LINE_BREAKS = dict.fromkeys(
    ("full_name", "last_name", "organization_name", "other_organization_name", "other_names", "address"), "\n"
) | dict.fromkeys(("license_number", "license_state", "dea_number", "taxonomy", "phone", "fax", "email"), "; ")
_LINE_BREAKS["city_state_zip"] = "\n"
_SEPARATOR = re.compile("[;|]")
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|##+)")


class Reading:
    def __init__(self, raw: RawRecord, dialect: Dialect) -> None:
        self.date_order = dialect.date_order
        self.exclusions = dialect.exclusions
        self.variants: set[str] = set()
        self.findings: list[Finding] = []
        slots = read_slots(raw, dialect, self.find)
        self.slots = {slot: self._cleaned(slots[slot]) for slot in sorted(slots)}
        self.main = self.slots[0]

    def find(self, field: str, code: str, message: str) -> None:
        self.findings.append(Finding(field, code, f"{field} {message}"))

    def read[T](self, fields: Fields, field: str, reader: Callable[..., T], *arguments: Any) -> T | None:
        """None if the field is missing, or invalid, which leaves a finding."""
        if field not in fields:
            return None
        try:
            return reader(fields[field], *arguments)
        except Invalid as reason:
            self.find(field, "invalid", str(reason))
            return None

    def read_each[T](
        self, field: str, texts: Iterable[str], reader: Callable[..., T | None], *arguments: Any
    ) -> list[T]:
        return [value for text in texts if (value := self.read({field: text}, field, reader, *arguments))]

    def date(self, fields: Fields, field: str) -> str:
        return (field in fields and self.read(fields, field, dates.read_date, self.date_order)) or ""

    def added[T](self, field: str, held: tuple[T, ...], more: Iterable[T]) -> tuple[T, ...]:
        """Each value once, up to the limit."""
        values = (*held, *more)
        if len(values) > 1:
            values = tuple(dict.fromkeys(values))
            if len(values) > limits.VALUES_PER_FIELD:
                self.find(field, "too_many", TOO_MANY)
        return values[: limits.VALUES_PER_FIELD]

    def _cleaned(self, fields: Fields) -> Fields:
        cleaned = {}
        if not fields.keys().isdisjoint(NAME_VARIANTS):
            fields = self._without_variants(fields)
        for field, text in fields.items():
            if (value := _usable(text) if len(text) <= limits.VALUE_LENGTH else None) is None:
                self.find(field, "too_long", f"is longer than {limits.VALUE_LENGTH} characters")
            elif value or (field in _ANY_NAME and (value := clean(text))):
                if "\n" in text and field in _LINE_BREAKS:
                    value = _LINE_BREAKS[field].join(filter(None, map(clean, text.split("\n"))))[: limits.VALUE_LENGTH]
                cleaned[field] = value
            elif field in NAME_FIELDS:
                self.find(field, "junk", "holds a placeholder, not a name")
            elif is_meaningful(field, text):
                cleaned[field] = text
            elif _SPREADSHEET_ERROR.fullmatch(text):
                self.find(field, "invalid", "holds a spreadsheet's error in place of its value")
        return cleaned

    def _without_variants(self, fields: Fields) -> Fields:
        plain = {field: text for field, text in fields.items() if field not in NAME_VARIANTS}
        for variant, field in NAME_VARIANTS.items():
            if variant in fields:
                self.variants.add(variant)
                if plain.setdefault(field, fields[variant]) != fields[variant]:
                    self.find(field, "conflict", CONFLICT)
        return plain


@lru_cache(maxsize=CACHE)
def _usable(text: str) -> str | None:
    """None where normalizing makes the text too long."""
    value = clean(text)
    return None if len(value) > limits.VALUE_LENGTH else "" if is_doubtful(value) else value


def several(text: str, separator: re.Pattern[str] = _SEPARATOR) -> list[str]:
    """The values in one cell."""
    parts = separator.split(text)
    return parts if len(parts) == 1 and text else list(filter(None, map(clean, parts)))
