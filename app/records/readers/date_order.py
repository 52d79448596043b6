"""Notices dates whose day and month could be read the wrong way round."""

from collections.abc import Iterable

from app.errors import BadInput
from app.records.columns import DATE_FIELDS, target_of
from app.records.readers.rows import Row
from app.records.standardize.dates import NUMERIC

_FIX = "load it with --date-order dmy, or set the source's date_order"


def check_month_first(sample: Iterable[Row]) -> str:
    """For a source with no date order. Refuses rows that are evidently day-first; returns a note if nothing tells."""
    day_first, ambiguous = [], []
    for row in sample:
        for column, value in row.raw.items() if not row.fault else ():
            target = target_of(column)
            if target and target.field in DATE_FIELDS and (parts := NUMERIC.match(str(value).strip())):
                first, second = int(parts[1]), int(parts[2])
                if first <= 12 < second:
                    return ""
                if second <= 12 < first <= 31:
                    day_first.append(f"{column} at line {row.position} is {parts[0]}")
                elif first != second:
                    ambiguous.append(f"{column} at line {row.position} is {parts[0]}")
    if day_first:
        raise BadInput(f"{day_first[0]}, so the dates seem to put the day first: {_FIX}")
    return f"{ambiguous[0]}, which is read as month/day/year. If the day comes first, {_FIX}" if ambiguous else ""
