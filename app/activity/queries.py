"""A slice of the activity as SQL, over the smallest files that can answer for it."""

import re
from calendar import monthrange
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.activity.cells import read_code
from app.activity.lake import Lake, open_lake, quoted
from app.activity.model import MEASURES, Dimension, Kind, Manifest, Segment, manifest_of
from app.activity.segments import NO_NAMES, ROLLUPS
from app.activity.ties import SHELF, current_ties
from app.errors import BadInput, NotFound
from app.golden.model import format_id, parse_id
from app.mappers.backend import Backend
from app.records.standardize.states import state_code

# In a filter, and as a row's id: those facts that have no such thing.
NONE = "-"
_TEXT = {"max_length": 400, "pattern": r"^[^\x00-\x1f]*$"}
_NAMED: tuple[Dimension, ...] = ("drug", "pharmacy", "payer", "source")
_NO_TIES = "(SELECT 0 party, 0 who, false matched, false firm, '' AS name, '' npi, '' state, '' specialty WHERE false)"
_NO_FACTS = "SELECT NULL::DATE AS day, " + ", ".join(f"0 AS {name}" for name in ("party", *_NAMED, *MEASURES))
_FEW = 50


def _filter(description: str) -> str | None:
    return Field(None, description=description, **_TEXT)  # type: ignore[call-overload, no-any-return]


class Slice(BaseModel):
    """What is left out does not narrow it."""

    model_config = ConfigDict(extra="forbid")

    kind: Kind | None = None
    source: str | None = _filter("A source's name.")
    drug: str | None = _filter("A row's id, or a name.")
    pharmacy: str | None = _filter("A row's id, or a name.")
    payer: str | None = _filter("A row's id, or a name.")
    practitioner: str | None = _filter("An id, an NPI, the id of an unmatched row, or 'unmatched' for all of those.")
    specialty: str | None = _filter("As a report names it.")
    state: str | None = _filter("Its two letters, or its name.")


class Ranged(Slice):
    start: date | None = Field(None, description="The first day. A year's sums count only where the whole year does.")
    end: date | None = Field(None, description="The last day.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("the start is after the end")
        return self


def id_of(who: int, matched: bool) -> str:
    return format_id(who) if matched else str(who) if who < 10**10 else f"U{who:x}"


def span_of(period: str) -> tuple[date, date]:
    """Of a month or a year."""
    year, months = int(period[:4]), (int(period[5:]),) * 2 if period[5:] else (1, 12)
    return date(year, months[0], 1), date(year, months[1], monthrange(year, months[1])[1])


class Snapshot:
    """The activity as it stood at one moment, whatever is written meanwhile."""

    def __init__(self, backend: Backend, lake: Lake, manifest: Manifest, ties: str) -> None:
        self._store, self.lake, self.manifest, self.rows = backend.store, lake, manifest, lake.rows
        self.ties = lake.shelf(SHELF).scan([ties]) if ties else _NO_TIES
        self._made: dict[tuple[str, str], str] = {}

    def names(self, dimension: Dimension) -> str:
        return self.lake.scan(files) if (files := self.manifest.names.get(dimension)) else NO_NAMES

    def name_of(self, field: str, text: str) -> str:
        """Of what a filter chooses."""
        found = []
        if field == "practitioner" and text != "unmatched":
            found = self.rows(f"SELECT max(name) FROM {self.ties} WHERE {self._who(text.strip())}")
        elif field in _NAMED:
            found = self.rows(f"SELECT name FROM {self.names(field)} WHERE code = {quoted(text)}")
        return "none" if text == NONE else (found[0][0] if found else "") or text

    def segments(self, asked: Ranged) -> list[Segment]:
        found = [one for one in self.manifest.segments if asked.kind in (None, one.kind)]
        if not (asked.start or asked.end):
            return found
        overlaps = ((one, _overlap(one, asked)) for one in found if one.period)
        return [one for one, overlap in overlaps if overlap == "whole" or (overlap == "part" and "-" in one.period)]

    def summed(self, asked: Ranged, columns: Collection[str], segments: Sequence[Segment] | None = None) -> str:
        """SQL for rows with these columns and every measure. With "month", a day may stand for its whole month."""
        conditions = self.conditions(asked)
        needed = {*columns, *conditions} - {"month"}
        files: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for one in self.segments(asked) if segments is None else segments:
            is_cut = bool(one.period) and _overlap(one, asked) == "part"
            file = _file_for(needed | {"day"} if is_cut else needed, conditions) if one.rolled else "facts"
            files[file, is_cut].append(f"{one.name}-{file}")
        chosen = ", ".join([*("day" if one == "month" else one for one in columns), *MEASURES])
        selects = [
            f"SELECT {chosen} FROM {self.lake.scan(names)} WHERE {self.where(asked, is_cut)}"
            for (_, is_cut), names in files.items()
        ]
        return f"({' UNION ALL '.join(selects) or f'SELECT {chosen} FROM ({_NO_FACTS}) WHERE false'})"

    def where(self, asked: Ranged, by_day: bool) -> str:
        days = [f"day BETWEEN '{asked.start or date.min}' AND '{asked.end or date.max}'"] if by_day else []
        return " AND ".join([*self.conditions(asked).values(), *days]) or "true"

    def conditions(self, asked: Slice) -> dict[str, str]:
        """By the column that each is about."""
        found: dict[str, str] = {}
        for dimension in _NAMED:
            if text := getattr(asked, dimension):
                # A row's id gives just that row. Anything else may be the name of several.
                exact, code = f"code = {quoted(text)}", quoted(read_code(text))
                alike = f"code = {code} OR upper(name) = upper({quoted(text.strip())})"
                chosen = f"WHERE {exact} OR {alike} QUALIFY {exact} OR NOT bool_or({exact}) OVER ()"
                numbers = "SELECT 0" if text == NONE else f"SELECT number FROM {self.names(dimension)} {chosen}"
                found[dimension] = self._among(dimension, numbers)
        if wanted := self.of_parties(asked):
            found["party"] = self._among("party", f"SELECT party FROM {self.ties} WHERE {wanted}")
        return found

    def of_parties(self, asked: Slice) -> str:
        """A condition on the ties, if the slice has one."""
        given = {"state": state_code(asked.state or "") or asked.state, "specialty": asked.specialty}
        wanted = [
            f"upper({column}) = upper({quoted('' if text == NONE else text.strip())})"
            for column, text in given.items()
            if text
        ]
        return " AND ".join([*wanted, *([self._who(asked.practitioner.strip())] if asked.practitioner else [])])

    def _who(self, text: str) -> str:
        if text == "unmatched":
            return "NOT matched"
        if re.fullmatch(r"[0-9]{10}", text):
            return f"npi = '{text}'"
        if re.fullmatch(r"U[0-9a-f]{12}", text):
            return f"who = {int(text[1:], 16)}"
        if parse_id(text) is None:
            raise BadInput("The practitioner must be an id such as P00000001, an NPI, or 'unmatched'")
        from app.services.practitioners import locate

        try:
            return f"matched AND who = {locate(self._store, text)[0]}"
        except NotFound:
            return "false"

    def _among(self, column: str, numbers: str) -> str:
        """A few are written out, so that DuckDB can pass over the parts of a file that lack them."""
        if (column, numbers) not in self._made:
            table = f"chosen_{len(self._made)}"
            self.lake.sql.execute(f"CREATE TEMP TABLE {table} AS {numbers}")
            found = [str(number) for (number,) in self.rows(f"FROM {table} LIMIT {_FEW + 1}")]
            listed = f"FROM {table}" if len(found) > _FEW else ", ".join(found) or "-1"
            self._made[column, numbers] = f"{column} IN ({listed})"
        return self._made[column, numbers]


def _overlap(segment: Segment, asked: Ranged) -> str:
    (first, last), start, end = span_of(segment.period), asked.start or date.min, asked.end or date.max
    return "whole" if start <= first and last <= end else "none" if last < start or end < first else "part"


def _file_for(needed: set[str], conditions: Collection[str]) -> str:
    for name, rollup in ROLLUPS.items():
        fits = needed <= {*rollup.columns} and not (rollup.monthly and "day" in needed)
        # One with two dimensions is large, so it helps only where a filter leaves most of it unread.
        if fits and (len(rollup.columns) == 3 or (len(rollup.columns) == 4 and rollup.columns[0] in conditions)):
            return name
    # All of these have every column. What matters is how much of one can be passed over.
    return "pharmacy-days" if "pharmacy" in conditions else "facts" if "drug" in conditions else "party-days"


@contextmanager
def snapshot(backend: Backend, tied: bool) -> Iterator[Snapshot]:
    """Unless `tied`, nothing may be asked of practitioners, and no ties are waited for."""
    manifest = manifest_of(backend.store)
    ties = current_ties(backend, manifest) if tied and manifest.segments else ""
    with open_lake(backend.settings, manifest) as lake:
        yield Snapshot(backend, lake, manifest, ties)


def needs_ties(asked: Slice) -> bool:
    return bool(asked.practitioner or asked.specialty or asked.state)
