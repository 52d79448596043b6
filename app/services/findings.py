"""Lists what the checks have found, as of a moment."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from msgspec import Struct

from app.errors import BadInput
from app.golden.checks import CHECKS, CheckFinding
from app.golden.model import Practitioner, parse_id
from app.golden.source_checks import SOURCE_CHECKS
from app.lots import in_lots
from app.mappers.store import Store
from app.pipeline.agenda import SHARED, Place, due, month_of
from app.pipeline.sharing import Holder, identifiers_of, sharers_of
from app.records.versions import to_datetime
from app.services.practitioners import find
from app.services.sources import find_source

_OF_SOURCES = tuple(check.__name__ for check in SOURCE_CHECKS)
_OF_PRACTITIONERS = (SHARED, *(check.__name__ for check in CHECKS))
CHECK_NAMES = (*_OF_SOURCES, *_OF_PRACTITIONERS)
_OTHERS_SHOWN = 10
_CURSOR = re.compile(r"([0-9]{1,2})~([\w.-]{1,64})~([0-9]{1,15})~([0-9-]{0,10})~([0-9]{1,15})~([0-9]{1,9})", re.ASCII)


class ShownFinding(Struct):
    """About a practitioner or a source."""

    check: str
    message: str
    # The date or time from which it applies, where it has one.
    since: str | None
    practitioner_id: str | None = None
    name: str | None = None
    source: str | None = None
    # For a shared identifier, the first few of its other holders.
    shared_with: tuple[str, ...] = ()


class FindingFilter(Struct):
    check: str | None = None
    # An id or NPI.
    practitioner: str | None = None
    source: str | None = None


class FindingPage(Struct):
    results: list[ShownFinding]
    next_cursor: str | None


# A check's number, a place, and which of the findings at that place. A source's name stands in the place's month.
_Position = tuple[int, Place, int]
_Placed = Iterator[tuple[Place, list[ShownFinding]]]


def page(store: Store, wanted: FindingFilter, now: int, limit: int, cursor: str | None) -> FindingPage:
    parts = _CURSOR.fullmatch(cursor) if cursor else None
    if cursor and not parts:
        raise BadInput("The cursor is not one that this list gave")
    start = (int(parts[1]), Place(parts[2], int(parts[3]), parts[4], int(parts[5])), int(parts[6])) if parts else None
    found = list(islice(_positioned(store, wanted, now, start), limit + 1))
    next_cursor = None
    if len(found) > limit:
        check, place, nth = found.pop()[0]
        next_cursor = "~".join(map(str, (check, *place, nth)))
    return FindingPage([finding for _, finding in found], next_cursor)


def matching(store: Store, wanted: FindingFilter, now: int) -> Iterator[ShownFinding]:
    """Check by check, those of sources first."""
    return (finding for _, finding in _positioned(store, wanted, now, None))


def _positioned(
    store: Store, wanted: FindingFilter, now: int, start: _Position | None
) -> Iterator[tuple[_Position, ShownFinding]]:
    if wanted.check and wanted.check not in CHECK_NAMES:
        raise BadInput(f"{wanted.check[:40]!r} is not a check. These are: {', '.join(CHECK_NAMES)}")
    if wanted.practitioner and wanted.source:
        raise BadInput("A finding is about a practitioner or a source: give only one of them")
    moment = f"{to_datetime(now):%Y-%m-%dT%H:%M:%SZ}"
    only = parse_id(find(store, wanted.practitioner).id) if wanted.practitioner else None
    source = find_source(store, wanted.source).name if wanted.source else None
    sources = None
    for number, check in enumerate(CHECK_NAMES):
        if (wanted.check and wanted.check != check) or (start and number < start[0]):
            continue
        if check in _OF_SOURCES and not only:
            if sources is None:
                sources = store.checked_sources.get([source]) if source else dict(store.checked_sources.scan())
            placed = _of_sources({name: one.check_findings for name, one in sources.items()}, check, moment)
        elif check in _OF_SOURCES or source:
            continue
        elif only:
            placed = _of_one(store, only, check, moment)
        else:
            places = due(store, check, moment, start[1] if start and number == start[0] else None)
            placed = _shared(store, places) if check == SHARED else _of_places(store, places, check, moment)
        for place, findings in placed:
            for nth, finding in enumerate(findings):
                if not start or (number, place, nth) >= start:
                    yield (number, place, nth), finding


def _of_sources(sources: Mapping[str, list[CheckFinding]], check: str, moment: str) -> _Placed:
    for name in sorted(sources):
        if found := [one for one in sources[name] if one.check == check and one.applies(moment)]:
            yield Place(name, 0, "", 0), [ShownFinding(check, one.message, one.since, source=name) for one in found]


def _of_one(store: Store, number: int, check: str, moment: str) -> _Placed:
    entry = store.practitioners.one(number)
    if entry and (one := entry.practitioner):
        found = [_shown(own, one) for own in entry.check_findings if own.check == check and own.applies(moment)]
        if check == SHARED:
            shared = sharers_of(store, sorted({key for key, _, _ in identifiers_of(one)}))
            found = [_shown_shared(number, sharers) for sharers in shared.values() if number in sharers]
        yield Place("0", 0, "", number), found


def _of_places(store: Store, places: Iterable[Place], check: str, moment: str) -> _Placed:
    for lot in in_lots(places, 128):
        entries = store.practitioners.get({place.id for place in lot})
        for place in lot:
            if (entry := entries.get(place.id)) and entry.practitioner:
                found = (one for one in entry.check_findings if one.check == check and one.applies(moment))
                here = (
                    one for one in found if (month_of(one, entry.revision), one.since) == (place.month, place.since)
                )
                yield place, [_shown(one, entry.practitioner) for one in here]


def _shared(store: Store, places: Iterable[Place]) -> _Placed:
    """A holder who has not noted the identifier is not on the agenda, so is listed with the first who has."""
    shared: dict[int, dict[int, Holder]] = {}
    for lot in in_lots(places, 128):
        checked = store.checked.get({place.id for place in lot})
        keys = {key for one in checked.values() for key in one.contested}
        shared = {key: shared[key] for key in keys & shared.keys()} | sharers_of(store, keys - shared.keys())
        for place in lot:
            found = []
            for key in checked[place.id].contested if place.id in checked else ():
                if place.id in (sharers := shared[key]):
                    is_first = next((number for number, one in sharers.items() if one.noted), None) == place.id
                    unlisted = [number for number, one in sharers.items() if not one.noted] if is_first else []
                    found += [_shown_shared(number, sharers) for number in sorted([place.id, *unlisted])]
            yield place, found


def _shown(finding: CheckFinding, one: Practitioner) -> ShownFinding:
    return ShownFinding(finding.check, finding.message, finding.since or None, one.id, one.name)


def _shown_shared(number: int, sharers: Mapping[int, Holder]) -> ShownFinding:
    one, label, _ = sharers[number]
    others = tuple(islice((other.practitioner.id for id, other in sharers.items() if id != number), _OTHERS_SHOWN))
    more = f" and {len(sharers) - 1 - len(others):,} more" if len(sharers) - 1 > len(others) else ""
    message = f"{label} is also held by {', '.join(others)}{more}"
    return ShownFinding(SHARED, message, None, one.id, one.name, shared_with=others)
