"""Notices dates whose day and month could be read the wrong way round."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from app.errors import BadInput
from app.records.columns import BY_NAME, DATE_FIELDS, Dialect, RawRecord, nested_values
from app.records.readers.rows import Row
from app.records.standardize.dates import NUMERIC

_FIX = "load it with --date-order dmy, or set the source's date_order"
# One month-first date does not clear a file until this many rows have had their say.
_ENOUGH_ROWS = 1000


def check_month_first(sample: Iterable[Row], dialect: Dialect = BY_NAME) -> str:
    """For a source with no date order. Refuses rows that are evidently day-first; returns a note if nothing tells.

    Reads only as far as it must. Each column is judged by most of its dates, so one mistyped date refuses nothing.
    """
    month_first: Counter[str] = Counter()
    day_first: Counter[str] = Counter()
    examples: dict[str, str] = {}
    ambiguous = ""
    for count, row in enumerate(sample):
        if count >= _ENOUGH_ROWS and month_first:
            break
        for column, date in _numeric_dates(row.raw, dialect) if not row.fault else ():
            first, second = int(date[1]), int(date[2])
            if first <= 12 < second <= 31:
                month_first[column] += 1
            elif second <= 12 < first <= 31:
                day_first[column] += 1
                examples.setdefault(column, f"{column} at line {row.position} is {date[0]}")
            elif not ambiguous and first != second and max(first, second) <= 12:
                ambiguous = f"{column} at line {row.position} is {date[0]}"
    for column, example in examples.items():
        if day_first[column] > month_first[column]:
            raise BadInput(f"{example}, so the dates seem to put the day first: {_FIX} (mdy, if that date is mistyped)")
    if ambiguous and not month_first:
        return f"{ambiguous}, which is read as month/day/year. If the day comes first, {_FIX}"
    return ""


def _numeric_dates(raw: RawRecord, dialect: Dialect) -> Iterator[tuple[str, re.Match[str]]]:
    for column, value in raw.items():
        if not (own := dialect.target_of(column)):
            continue
        if isinstance(value, str):
            if own.field in DATE_FIELDS and (date := NUMERIC.match(value.strip())):
                yield column, date
        elif isinstance(value, dict | list):
            for target, text in nested_values(own, value):
                if target.field in DATE_FIELDS and (date := NUMERIC.match(text)):
                    yield target.field, date
