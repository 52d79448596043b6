"""A record's exclusions. No fault in a field loses one."""

import re

from app.records.model import Exclusion
from app.records.sources import DateOrder
from app.records.standardize import dates
from app.records.standardize.reading import Fields, Reading
from app.records.standardize.text import Invalid

EXCLUSION_FIELDS = frozenset(
    {"exclusion_date", "reinstatement_date", "exclusion_expires", "exclusion_period", "exclusion_type"}
)
_DENIAL = re.compile(r"(?:no|n|false|never|clear|none|not|0)(?: .*)?", re.IGNORECASE)
# What a list writes for an exclusion without an end. A date beside these words is the earliest for asking.
OPEN_ENDED = re.compile(r"indef|perm|life|re-?apply|eligib|minimum|at least|not before|further notice", re.IGNORECASE)
_UNTIL = re.compile(r" ?(?:-|to|through|thru|until) ?", re.IGNORECASE)
# Stand-ins for no end.
_FIRST_END, _LAST_END = "1901", "2099"


def read_exclusion(reading: Reading, fields: Fields) -> Exclusion | None:
    found = len(reading.findings)
    order = reading.date_order
    period = reading.read(fields, "exclusion_period", _read_period, order) or ("", "")
    start = reading.read(fields, "exclusion_date", _read_start, order) or period[0]
    unreadable = len(reading.findings) > found and not _DENIAL.fullmatch(fields.get("exclusion_date", ""))
    end = reading.read(fields, "reinstatement_date", _read_end, order)
    end = end or reading.read(fields, "exclusion_expires", _read_end, order) or period[1]
    if end and end < start:
        reading.find("reinstatement_date", "invalid", "is before the exclusion began")
        end = ""
    action = "" if _DENIAL.fullmatch(fields.get("exclusion_type", "no")) else fields["exclusion_type"]
    return Exclusion(start, end, action) if start or end or action or unreadable else None


def _read_start(text: str, order: DateOrder | None) -> str:
    """The first of several dates, or a date among words."""
    written = dates.WRITTEN.findall(text)
    return dates.read_date(written[0] if written else text, order)


def _read_end(text: str, order: DateOrder | None) -> str:
    if OPEN_ENDED.search(text):
        return ""
    written = dates.WRITTEN.findall(text)
    end = dates.read_date(written[-1] if written else text, order)
    return end if _FIRST_END < end < _LAST_END else ""


def _read_period(text: str, order: DateOrder | None) -> tuple[str, str]:
    """From "May 1, 2020 - May 1, 2025" or "5/1/2020 - Indefinite"."""
    written = list(dates.WRITTEN.finditer(text))
    if not written:
        raise Invalid("holds no date")
    spans = len(written) == 2 and _UNTIL.fullmatch(text[written[0].end() : written[1].start()])
    return dates.read_date(written[0][0], order), _read_end(text, order) if spans else ""
