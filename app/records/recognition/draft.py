"""A table's columns while they are being recognised."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from app.records.columns import FIELDS, RawRecord, Target, plain_name, read_spec, target_of, text_of
from app.records.limits import VALUE_LENGTH
from app.records.recognition.words import Words, words_of
from app.records.standardize.text import clean, is_placeholder

CONTEXT: dict[str, Any] = tomllib.loads(files(__package__).joinpath("context.toml").read_text(encoding="utf-8"))
# Fewer rows than this overrule no name, and say nothing of what the whole table is.
ENOUGH = 5
_OWN_NAMES = frozenset(map(plain_name, FIELDS))


@dataclass(eq=False)
class Column:
    name: str
    words: Words
    # By row. A placeholder is empty.
    cells: list[str]
    target: Target | None
    # The source's mapping already says what it is.
    known: bool
    doubt: str = ""

    @property
    def field(self) -> str:
        return self.target.field if self.target else ""

    @property
    def values(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def phrase(self) -> str:
        return " ".join(self.words)

    @property
    def is_open(self) -> bool:
        return not (self.known or self.target or self.doubt)

    @property
    def is_fields_own_name(self) -> bool:
        """Such a name is the sender's word for what the column is."""
        return plain_name(self.name) in _OWN_NAMES

    def read_as(self, field: str, slot: int = 0) -> None:
        if not self.known:
            self.target, self.doubt = Target(field, slot, 0), ""

    def keep_raw(self, doubt: str = "") -> None:
        if not self.known:
            self.target, self.doubt = None, doubt


class Draft:
    def __init__(self, names: Sequence[str], rows: Sequence[RawRecord], known: Mapping[str, str]) -> None:
        self.size = len(rows)
        self.columns = [_column(name, rows, known.get(plain_name(name))) for name in names]

    def of(self, *fields: str) -> list[Column]:
        return [column for column in self.columns if column.field in fields]

    def open(self) -> list[Column]:
        return [column for column in self.columns if column.is_open]


def _column(name: str, rows: Sequence[RawRecord], spec: str | None) -> Column:
    target = target_of(name) if spec is None else read_spec(spec)
    # The readers tell a repeated name from the first by "(column 7)".
    words = words_of(name.partition(" (column ")[0])
    cells = [_cell(row[name]) if name in row else "" for row in rows]
    return Column(name, words, cells, target if spec is not None or " (column " not in name else None, spec is not None)


def _cell(value: object) -> str:
    """An object or array is read by its members, and says nothing of its column."""
    text = "" if isinstance(value, dict | list) else text_of(value)[:VALUE_LENGTH]
    text = "\n".join(filter(None, map(clean, text.split("\n"))))
    return "" if is_placeholder(text) or not text.strip("0") else text
