"""Findings as they are listed, and as a check of the whole store gives them."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from itertools import permutations

from app.golden.model import format_id
from app.pipeline.publish import build
from app.records.versions import now, to_datetime, to_micros
from app.services.findings import FindingFilter, matching, page

TODAY = datetime.now(UTC).date()
_STATE_OF = {"02110": "MA", "60601": "IL"}


def day(offset):
    return (TODAY + timedelta(offset)).isoformat()


def noon(offset):
    return to_micros(datetime.fromisoformat(f"{day(offset)}T12:00Z"))


def listed(store, at=None, **wanted):
    return list(matching(store, FindingFilter(**wanted), at or now()))


def checks(store, at=None, **wanted):
    return sorted(one.check for one in listed(store, at, **wanted))


def paged(store, at, limit):
    found, cursor = [], None
    while True:
        some = page(store, FindingFilter(), at, limit, cursor)
        found += some.results
        if not (cursor := some.next_cursor):
            return found


def counted(findings):
    return Counter((one.practitioner_id, one.check) for one in findings)


def whole_store(store, at):
    """Like `counted`. It shares no code with the checks, reads no stored finding, and compares every pair of people."""
    today, found = to_datetime(at).date(), Counter()
    groups = dict(store.groups.scan())
    everyone = {number: entry.practitioner for number, entry in build(store, groups) if entry.practitioner}
    for number, one in everyone.items():
        heads = store.heads.get(groups[number].members).values()
        overridden = {decision.field for decision in store.decisions.get(groups[number].overrides).values()}
        for check, times in _own(one, heads, overridden, today).items():
            found[format_id(number), check] += times
    shared = {(one.id, held) for one, other in permutations(everyone.values(), 2) for held in _in_common(one, other)}
    found.update((id, "shared_identifier") for id, _ in shared)
    return +found


def _own(one, heads, overridden, today):
    def is_past(text):
        return bool(text) and date.fromisoformat(text) < today

    births = {head.read_profile().birth_date for head in heads} - {""}
    verified = date(1970, 1, 1) + timedelta(max(head.standing.day for head in heads))
    in_force = {held.number for held in one.licenses if held.status == "active" and not is_past(held.expires)}
    in_force |= {(held.expires,) for held in one.dea_registrations if held.expires and not is_past(held.expires)}
    return {
        "conflicting_birth_dates": len(births) > 1 and "birth_date" not in overridden,
        "active_after_death": is_past(one.death_date) and bool(one.npi) + len(in_force),
        "expired_license": len(
            {
                (held.number, held.status == "expired" or held.expires)
                for held in one.licenses
                if held.status == "expired" or is_past(held.expires)
            }
        ),
        "expired_dea": len({held.expires for held in one.dea_registrations if is_past(held.expires)}),
        "unverified": (today - verified).days >= 90,
        "zip_state_mismatch": len({(at.zip, at.state) for at in one.addresses if _STATE_OF[at.zip] != at.state}),
    }


def _in_common(one, other):
    for field in ("npi", "national_id"):
        if getattr(one, field) and getattr(one, field) == getattr(other, field):
            yield field
    yield from {held.number for held in one.dea_registrations} & {held.number for held in other.dea_registrations}
    for ours in one.licenses:
        for theirs in other.licenses:
            if ours.number == theirs.number and (ours.type == theirs.type or not ours.type or not theirs.type):
                yield ours.number
