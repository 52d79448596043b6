"""Tells a list of exclusions from a roster, and finds its dates and its kind of action."""

import re
from collections.abc import Sequence

from app.records.columns import Target
from app.records.recognition.content import count, is_day
from app.records.recognition.draft import CONTEXT, ENOUGH, Column, Draft
from app.records.recognition.words import SANCTIONS
from app.records.standardize.dates import WRITTEN
from app.records.standardize.exclusions import OPEN_ENDED

_SAYS = {name: re.compile(text) for name, text in CONTEXT["sanctions"].items() if isinstance(text, str)}
_STARTS, _TYPES = ([re.compile(text) for text in CONTEXT["sanctions"][name]] for name in ("start", "type"))
_MOST = 0.7


def are_exclusions(draft: Draft, title: Sequence[str]) -> bool:
    """A roster with a few exclusion dates or leavers is no such list: every one of its rows would be barred."""
    heading = " ".join(title).lower()
    if _SAYS["not_title"].search(heading) and not _SAYS["title"].search(heading):
        return False
    rows = _MOST * draft.size
    barring = [
        one for one in draft.columns if _STARTS[0].search(one.phrase) and not _SAYS["neither"].search(one.phrase)
    ]
    names = ("full_name", "last_name", "organization_name")
    if any(one.field in names for one in barring):
        return True
    dated = [one for one in barring if "date" in one.words and not _SAYS["end"].search(one.phrase)]
    if dated and all(count(one.values, is_day) < draft.size / 2 for one in dated):
        return False
    if _SAYS["title"].search(heading) and not _SAYS["not_title"].search(heading):
        return True
    if draft.size < ENOUGH:
        return False
    for column in draft.columns:
        if column in dated and count(column.values, is_day) >= rows:
            return True
        if column.field in ("", "exclusion_type") and _names_actions(column, rows, column in barring):
            return True
    starts = [column for column in _starts(draft) if count(column.values, is_day) >= rows]
    reasons = [one for one in barring if not {"reason", "basis"}.isdisjoint(one.words)]
    if starts and any(count(one.values, lambda value: not value.lower().startswith("no")) >= rows for one in reasons):
        return True
    # Only a bar is lifted by reinstatement, unless the table is a board's.
    if starts and draft.of("reinstatement_date") and not _is_roster(draft):
        return True
    return _are_all_terminated(draft, "terminat" in heading)


def _names_actions(column: Column, rows: float, barring: bool) -> bool:
    values = [value.lower() for value in column.values]
    return count(values, _SAYS["action"].search) >= rows and (barring or any(map(_SAYS["barring"].search, values)))


def _are_all_terminated(draft: Draft, titled: bool) -> bool:
    """Every row has a date of termination or suspension, and nothing says that a job or contract ran up to it."""
    starts = _starts(draft)
    if len(starts) != 1 or {"termination", "suspension"}.isdisjoint(starts[0].words):
        return False
    if count(starts[0].values, is_day) < 0.9 * draft.size or _is_roster(draft):
        return False
    if not titled and "termination" in starts[0].words and not any("authority" in one.words for one in draft.columns):
        starts[0].doubt = "Every row has a termination date, so the rows are taken for exclusions"
    return True


def _is_roster(draft: Draft) -> bool:
    licensing = draft.of("license_status", "license_expires")
    return bool(licensing) or any(_SAYS["roster"].search(column.phrase) for column in draft.columns)


def take_dates(draft: Draft) -> None:
    starts = _starts(draft)
    if not draft.of("exclusion_date") and starts:
        fullest = max(count(column.values, is_day) for column in starts)
        # A column that is mostly empty, or says Indefinite, is not when each exclusion began.
        starts.sort(key=lambda one: (count(one.values, is_day) < fullest / 2, _is_open_ended(one), _rank(one, _STARTS)))
        starts.pop(0).target = Target("exclusion_date", 0, 0)
    ends = [column for column in draft.open() if _is_end(column)]
    ends = ends or [column for column in starts if "termination" in column.words and _is_open_ended(column)]
    ends.sort(key=lambda column: "reinstatement" not in column.words)
    free = [field for field in ("reinstatement_date", "exclusion_expires") if not draft.of(field)]
    for column, field in zip(ends, free, strict=False):
        column.read_as(field)
    for column in draft.open():
        if _is_period(column) and not (draft.of("exclusion_date") and draft.of("reinstatement_date")):
            column.read_as("exclusion_period")
        elif column in (*starts, *ends) and column.values:
            column.keep_raw("It is another date of the action, and may be its start, its end or a further action")


def take_type(draft: Draft) -> None:
    named = [one for one in draft.open() if _rank(one, _TYPES) < len(_TYPES) and "date" not in one.words]
    acting = [
        column
        for column in draft.open()
        if ("column" in column.words or SANCTIONS.issuperset(column.words))
        and count([*map(str.lower, column.values)], _SAYS["action"].search) > draft.size / 2
    ]
    if not draft.of("exclusion_type") and (named or acting):
        min(named or acting, key=lambda column: _rank(column, _TYPES)).read_as("exclusion_type")


def doubt_dates(draft: Draft) -> None:
    """In a table that is not known to list exclusions."""
    starts = _starts(draft)
    for column in starts:
        dated, rank = count(column.values, is_day), _rank(column, _STARTS)
        if dated and (rank == 0 or (rank == len(starts) == 1 and dated == draft.size)):
            column.keep_raw("It may be the date of an exclusion, but the rows are not evidently exclusions")
    if draft.of("license_status", "license_expires") and not draft.of("exclusion_date"):
        for column in draft.of("reinstatement_date"):
            if "exclusion" not in column.words and column.name != "reinstatement_date":
                column.keep_raw("It may be the end of an exclusion, or the day that a licence was restored")


def _starts(draft: Draft) -> list[Column]:
    return [
        column
        for column in draft.columns
        if not (column.known or column.target)
        and _rank(column, _STARTS) < len(_STARTS)
        and not _SAYS["end"].search(column.phrase)
        and not _SAYS["neither"].search(column.phrase)
        and not _is_period(column)
        and _may_hold_dates(column)
    ]


def _is_end(column: Column) -> bool:
    named = _SAYS["end"].search(column.phrase) and not _SAYS["neither"].search(column.phrase)
    return bool(named) and (_may_hold_dates(column) or _is_open_ended(column)) and not _is_period(column)


def _may_hold_dates(column: Column) -> bool:
    dated = count(column.values, is_day)
    return (dated > 0 or not column.values) if "date" in column.words else dated > len(column.values) / 2


def _is_open_ended(column: Column) -> bool:
    return any(map(OPEN_ENDED.search, column.values))


def _is_period(column: Column) -> bool:
    """Whether its cells run from a date to another, or to a word such as Indefinite."""
    if {"period", "duration", "term", "date", "effective"}.isdisjoint(column.words):
        return False
    spans = [
        value
        for value in column.values
        if (start := WRITTEN.match(value)) and re.match(r" ?(?:-|to |through |thru |until )", value[start.end() :])
    ]
    return len(spans) > len(column.values) / 2


def _rank(column: Column, patterns: list[re.Pattern[str]]) -> int:
    return next((rank for rank, pattern in enumerate(patterns) if pattern.search(column.phrase)), len(patterns))
