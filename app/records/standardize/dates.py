"""Dates and times, as people spell them."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from app.records.sources import DateOrder
from app.records.standardize.text import CACHE, Invalid, undo_number

NUMERIC = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}[/.-](\d{1,2})[/.-]")
# A date within other text.
WRITTEN = re.compile(
    r"(?<![\d/.])(?:\d{4}-\d\d-\d\d|\d{1,2}/\d{1,2}/(?:\d{4}|\d\d)|\d{1,2}[.-]\d{1,2}[.-](?:\d{4}|\d\d))(?!\d)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d{1,2}(?:st|nd|rd|th)?,? ?\d{4}",
    re.IGNORECASE,
)
# The two numbers are 2999-12-31 and 9999-12-31 as a spreadsheet counts days.
_NO_DATE = re.compile(r"[0/. -]+|[29]999-?\d\d-?\d\d(?!\d).*|\d\d?/\d\d?/[29]999.*|99/?99/?9999|401768|2958465")
_SERIAL = re.compile(r"[0-9]{5}(?:\.[0-9]+)?")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_EPOCHS = ("1899-12-30", "1899-12-31", "1900-01-01")
# dateutil fills what a text lacks from a default. Parsing with two shows whether anything was filled.
_DEFAULTS = (datetime(1904, 1, 1, tzinfo=UTC), datetime(1908, 3, 2, tzinfo=UTC))
_US_ZONES = {
    f"{zone}{season}T": (hours + (season == "D")) * 3600
    for zone, hours in {"E": -5, "C": -6, "M": -7, "P": -8}.items()
    for season in "SD"
}


@lru_cache(maxsize=CACHE)
def read_moment(text: str, order: DateOrder | None = None) -> datetime | None:
    """None for a stand-in such as 00000000. A time without a zone is UTC; 01/02/2024 is in January by default."""
    text = undo_number(text)
    if _NO_DATE.fullmatch(text):
        return None
    try:
        moment = _parse(text, order == "dmy")
        # dateutil accepts an offset such as +25:00, which fails only when it is used.
        moment.utcoffset()
    except Invalid:
        raise
    except ValueError, ArithmeticError:
        raise Invalid("is not a date") from None
    if not 1880 <= moment.year <= 2200:
        raise Invalid("is not between 1880 and 2200")
    return moment


def _parse(text: str, day_first: bool) -> datetime:
    if _SERIAL.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    if text.isdigit() and len(text) in (7, 8) and text[-4:-2] in ("19", "20"):
        # No month is 19 or 20, so the year is last. A spreadsheet drops the leading zero.
        text = f"{text[:-6]}/{text[-6:-4]}/{text[-4:]}"
    if text.isdigit() and len(text) in (10, 13):
        return datetime.fromtimestamp(int(text) / 10 ** (len(text) - 10), UTC)
    if text.isdigit() and len(text) == 14:
        text = f"{text[:8]}T{text[8:]}"
    if text.isdigit() and len(text) != 8:
        raise ValueError(text)
    if (year_first := _YEAR_FIRST.match(text)) and int(year_first[1]) > 12:
        raise Invalid("is not a date in year-month-day order")
    numeric = NUMERIC.match(text)
    # dateutil would quietly swap a day and month that do not fit, and read the rest of the column the other way.
    if numeric and int(numeric[2 if day_first else 1]) > 12:
        raise Invalid(f"is not a date in {'day/month' if day_first else 'month/day'}/year order")
    if numeric and len(numeric[3]) == 4:
        month, day = (numeric[2], numeric[1]) if day_first else (numeric[1], numeric[2])
        text, numeric = f"{numeric[3]}-{month:0>2}-{day:0>2}{text[numeric.end() :]}", None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment, check = (
            parser.parse(text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_offset)
            for default in _DEFAULTS
        )
        if moment != check:
            raise Invalid("lacks a day, month or year") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _offset(zone: str | None, offset: int | None) -> int:
    return offset if offset is not None else _US_ZONES.get(zone or "", 0)


@lru_cache(maxsize=CACHE)
def read_date(text: str, order: DateOrder | None = None) -> str:
    moment = read_moment(text, order)
    return moment.date().isoformat() if moment else ""


def read_past_date(text: str, order: DateOrder | None, today: str) -> str:
    """A date that has already come, such as a birth: 1/2/65 is in 1965."""
    date = read_date(text, order)
    if date in _EPOCHS:
        raise Invalid("is what databases write for no date")
    if date <= today:
        return date
    if date[:4] not in text and not undo_number(text).isdigit():
        return f"{int(date[:4]) - 100}{date[4:]}"
    raise Invalid("is in the future")
