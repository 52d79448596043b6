"""Prescriptions and claims of days on which the eligibility rules barred their practitioner."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import Struct

from app.activity.model import Basis, money
from app.activity.queries import Ranged, Snapshot, id_of, snapshot
from app.activity.segments import facts_of
from app.eligibility.bars import bars
from app.eligibility.model import NEVER, Dossier, Question, Reason
from app.golden.model import Practitioner
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.records.model import Profile
from app.records.versions import day_of, now
from app.services.dossiers import Gathering, Subject, dossiers_of
from app.services.eligibility import decide
from app.services.timelines import Timelines

# So many practitioners are looked at for one page.
PAGE = 1000
_ADVERSE = (
    *("excluded", "possible_exclusion", "deceased", "possibly_deceased", "license_revoked", "license_suspended"),
    *("license_surrendered", "license_expired", "license_inactive"),
)
_Status = Literal["barred", "unknown"]


class Lead(Struct):
    """One practitioner's facts in one state, under one reason."""

    # "unknown" is no lead, and is not clear either: a steward must look.
    status: _Status
    practitioner_id: str
    name: str
    npi: str | None
    state: str | None
    code: str
    message: str
    # The record that gives the reason.
    source: str | None
    record_id: str | None
    # "written" where the feed says when the prescription was. With "day" it may have been written earlier.
    dated_by: Basis
    first_day: str
    last_day: str
    claims: int
    cost: Decimal


class Leads(Struct):
    results: list[Lead]
    # Barred, perhaps: a namesake's exclusion, a match that is not firm, or a year that was only partly barred.
    doubts: list[Lead]
    # How many practitioners were looked at. Of the rest of them, nothing adverse is known: that is not "eligible".
    examined: int
    # On the first page: claims that have no date of their own, or neither a practitioner nor an NPI.
    unjudged_claims: int
    next_cursor: str | None


class _Person(NamedTuple):
    who: int
    matched: bool
    name: str
    npi: str


class _Group(NamedTuple):
    who: int
    firm: bool
    state: str
    basis: Basis
    day: str
    claims: int
    cost: int


def leads(backend: Backend, asked: Ranged, after: int = 0) -> Leads:
    """A page. It may be empty though another follows."""
    store = backend.store
    with snapshot(backend, tied=True) as seen:
        chosen = [one for one in seen.segments(asked) if one.kind in ("prescription", "claim")]
        if not chosen:
            return Leads([], [], 0, 0, None)
        people = {
            row[0]: _Person(*row)
            for row in seen.rows(
                f"SELECT who, bool_or(matched), max(name), max(npi) FROM {seen.ties} WHERE who > {after} AND (matched "
                f"OR npi != '') AND {seen.of_parties(asked) or 'true'} GROUP BY who ORDER BY who LIMIT {PAGE}"
            )
        }
        facts = f"(FROM {facts_of(seen.lake, chosen)} WHERE {seen.where(asked, bool(asked.start or asked.end))})"
        unjudged = f"basis = 'file' OR party IN (SELECT party FROM {seen.ties} WHERE NOT matched AND npi = '')"
        count = 0 if after else seen.rows(f"SELECT sum(claims) FROM {facts} WHERE {unjudged}")[0][0] or 0
        groups = _groups(seen, facts, _suspects(store, [*people.values()]))
    found = _judge(store, people, groups, backend.settings.eligibility_max_age_days)
    barred, doubts = ([one for one in found if one.status == status] for status in ("barred", "unknown"))
    return Leads(barred, doubts, len(people), count, str(max(people)) if len(people) == PAGE else None)


def _subject(person: _Person) -> Subject:
    return Subject(person.who) if person.matched else Subject(0, Profile(npi=person.npi))


def _suspects(store: Store, people: Sequence[_Person]) -> list[tuple[int, str, str]]:
    """Whom to ask about, from which day to which. It only saves questions, so it errs on the side of asking."""
    gathering = Gathering(store, today := day_of(now()))
    dossiers = gathering.dossiers([*map(_subject, people)])
    groups = store.groups.get([one.who for one in people if one.matched])
    gathering.timelines.load([ref for group in groups.values() for ref in group.members])
    return [
        (person.who, *span)
        for person, dossier in zip(people, dossiers, strict=True)
        for span in {*_spans(dossier, gathering.timelines, groups[person.who].members if person.who in groups else ())}
        if span[0] <= today
    ]


def _spans(dossier: Dossier, timelines: Timelines, members: Sequence[str]) -> Iterator[tuple[str, str]]:
    for profile in (statement.profile for statement in dossier.statements):
        yield from ((one.date, NEVER) for one in profile.exclusions)
        yield from [(profile.death_date, NEVER)] if profile.death_date else []
        yield from (("", NEVER) for one in profile.licenses if one.status not in ("", "active"))
        yield from ((one.expires, NEVER) for one in profile.licenses if one.expires)
    # A licence may have lapsed and then been renewed.
    for ref in members:
        stamps = sorted(timelines.stamps(ref), key=lambda stamp: stamp.date) if ref in timelines.heads else []
        for stamp in stamps:
            until = next((day_of(one.date) for one in stamps if one.date > stamp.date and not one.deletion), NEVER)
            if not stamp.deletion and (profile := timelines.profile(ref, stamp) or Profile()):
                yield from ((one.expires, until) for one in profile.licenses if "" < one.expires < until)


def _groups(seen: Snapshot, facts: str, spans: Sequence[tuple[int, str, str]]) -> list[_Group]:
    if not spans:
        return []
    listed = ", ".join(f"({who}, '{first}', '{last}')" for who, first, last in spans)
    seen.rows(f"CREATE TEMP TABLE spans AS FROM (VALUES {listed}) spans (who, first, last)")
    own = f"(SELECT party, who, firm, state FROM {seen.ties} WHERE who IN (SELECT who FROM spans))"
    rows = seen.rows(
        "FROM (SELECT who, firm, state, basis, coalesce(written, day)::VARCHAR AS day, sum(claims) AS claims, "
        f"sum(cost) AS cost FROM {facts} JOIN {own} USING (party) WHERE basis != 'file' GROUP BY ALL) g "
        "SEMI JOIN spans s ON s.who = g.who AND day >= first AND (day <= last OR basis = 'year') WHERE claims > 0 "
        "ORDER BY day, who, state, basis, firm"
    )
    return [_Group(*row) for row in rows]


def _judge(store: Store, people: Mapping[int, _Person], groups: Sequence[_Group], max_age: int) -> list[Lead]:
    published = store.practitioners.get({one.who for one in groups if people[one.who].matched})
    golden = {who: entry.practitioner for who, entry in published.items() if entry.practitioner}

    def against(asked: set[tuple[int, str, str]]) -> dict[tuple[int, str, str], Reason | None]:
        """From who, state and day."""
        questions = {one: _question(people[one[0]], golden.get(one[0]), *one[1:], max_age) for one in asked}
        named = {one: question for one, question in questions.items() if question}
        reasons = {one: said.reasons for one, said in zip(named, decide(store, [*named.values()]), strict=True)}
        for one in questions.keys() - named.keys():
            # With no identifier to ask by, there is no licence to judge either.
            reasons[one] = bars(dossiers_of(store, [Subject(one[0])], one[2])[0], one[2])
        return {one: _worst(some) for one, some in reasons.items()}

    verdicts = against({(one.who, one.state, day) for one in groups for day in _days(one, monthly=True)})
    throughout = [
        one for one in groups if all(_bars(verdicts[one.who, one.state, day]) for day in _days(one, monthly=True))
    ]
    verdicts |= against({(one.who, one.state, day) for one in throughout for day in _days(one)} - verdicts.keys())
    found: dict[tuple[object, ...], Lead] = {}
    sums: dict[tuple[object, ...], int] = defaultdict(int)
    for one in groups:
        reasons = [verdicts.get((one.who, one.state, day)) for day in _days(one)]
        if reason := _worst([*filter(None, reasons)]):
            status: _Status = "barred" if one.firm and all(map(_bars, reasons)) else "unknown"
            key, person = (one.who, one.state, one.basis, status, reason.code), people[one.who]
            whose = id_of(one.who, person.matched), person.name, person.npi or None, one.state or None
            why = reason.code, reason.message, reason.source, reason.record_id
            lead = found.setdefault(key, Lead(status, *whose, *why, one.basis, _days(one)[0], "", 0, money(0)))
            sums[key] += one.cost
            lead.last_day, lead.claims, lead.cost = one.day, lead.claims + one.claims, money(sums[key])
    return sorted(found.values(), key=lambda lead: (-lead.cost, lead.name, lead.code))


def _days(group: _Group, monthly: bool = False) -> list[str]:
    """A year's sum may be of any day in it. With `monthly`, only each month's first, and the last."""
    if group.basis != "year":
        return [group.day]
    first = date(int(group.day[:4]), 1, 1)
    days = (first + timedelta(count) for count in range((date.fromisoformat(group.day) - first).days))
    return [*(str(day) for day in days if day.day == 1 or not monthly), group.day]


def _question(person: _Person, found: Practitioner | None, state: str, day: str, max_age: int) -> Question | None:
    if person.npi:
        return Question(state, "none", day, max_age, person.npi)
    if held := found and next((one for one in found.licenses if one.state), None):
        return Question(state, "none", day, max_age, "", "", held.number, held.state, held.type)
    return None


def _worst(reasons: Sequence[Reason]) -> Reason | None:
    adverse = (one for one in reasons if one.code in _ADVERSE)
    return min(adverse, key=lambda one: (not _bars(one), _ADVERSE.index(one.code)), default=None)


def _bars(reason: Reason | None) -> bool:
    return reason is not None and reason.status == "ineligible"
