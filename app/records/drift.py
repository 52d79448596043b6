"""Notices when a feed has changed so that its rows would blank or corrupt what it sent before."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from app.records.columns import Dialect, RawRecord
from app.records.model import Profile
from app.records.standardize.profile import standardize
from app.records.standardize.text import fold
from app.records.versions import now

# Rows looked at in each lot.
SAMPLE = 40
# Fewer could well be corrections.
LEAST_ROWS = 10
_MOST, _NEARLY_ALL = 0.6, 0.8
# A record's values by field.
Values = dict[str, set[str]]


class Harm(NamedTuple):
    # Fields that most records would lose.
    blanked: set[str]
    # What is wrong with every row, if anything.
    corruption: str


def values_of(profile: Profile) -> Values:
    return {field: held for field, texts in _columns(profile).items() if (held := set(map(fold, texts)) - {""})}


def _columns(profile: Profile) -> dict[str, Iterable[str]]:
    single = "npi national_id first_name middle_name last_name suffix organization_name sex birth_date death_date"
    columns: dict[str, Iterable[str]] = {field: [getattr(profile, field)] for field in single.split()}
    columns |= {
        "credential": profile.credentials,
        "phone": profile.phones,
        "fax": profile.faxes,
        "email": profile.emails,
    }
    columns |= {"affiliation": profile.affiliations, "address": [one.street for one in profile.addresses]}
    columns |= {part: [getattr(one, part) for one in profile.addresses] for part in ("city", "state", "zip")}
    columns["specialty"] = [one.name for one in profile.specialties]
    columns["taxonomy"] = [one.taxonomy for one in profile.specialties]
    columns["address_2"] = [one.unit for one in profile.addresses]
    columns["other_names"] = [one.first_name + one.last_name for one in profile.other_names]
    for part in ("number", "state", "type", "status", "expires"):
        columns[f"license_{part}"] = [getattr(one, part) for one in profile.licenses]
    for part in ("number", "state", "schedules", "expires"):
        columns[f"dea_{part}"] = ["".join(getattr(one, part)) for one in profile.dea_registrations]
    columns["exclusion_date"] = [one.date for one in profile.exclusions]
    columns["reinstatement_date"] = [one.reinstated for one in profile.exclusions]
    return columns


FIELDS = frozenset(_columns(Profile()))


def read(raw: RawRecord, dialect: Dialect) -> Profile | None:
    """None for a row that the pipeline will refuse, for whatever reason: it changes nothing, and is reported there."""
    with suppress(Exception):
        return standardize(raw, now(), dialect)
    return None


def sample_of(count: int) -> range:
    return range(0, count, max(count // SAMPLE, 1))


def mostly_valid(rows: Sequence[RawRecord], dialect: Dialect) -> set[str]:
    """The fields that most rows have a valid value for."""
    profiles = _read_sample(rows, dialect)
    valid = Counter(field for profile in profiles for field in values_of(profile))
    return {field for field, count in valid.items() if count >= _MOST * len(profiles)}


def mostly_invalid(rows: Sequence[RawRecord], dialect: Dialect) -> set[str]:
    """The fields that nearly all of many rows give a value for that cannot be read."""
    profiles, invalid = _read_sample(rows, dialect), Counter[str]()
    for profile in profiles:
        invalid.update({one.field for one in profile.findings if one.code in ("invalid", "junk")})
    return {field for field, count in invalid.items() if count >= max(2 * LEAST_ROWS, _NEARLY_ALL * len(profiles))}


def _read_sample(rows: Sequence[RawRecord], dialect: Dialect) -> list[Profile]:
    return [profile for at in sample_of(len(rows)) if (profile := read(rows[at], dialect))]


def harm_in(changes: Sequence[tuple[Values, Values]]) -> Harm:
    """From some records as they are stored, and as they would be."""
    held = Counter(field for old, _ in changes for field in old)

    def common(counts: Counter[str], share: float) -> list[str]:
        return sorted(field for field, count in counts.items() if count >= max(LEAST_ROWS, share * held[field]))

    moved = Counter(
        (field, other)
        for old, new in changes
        for field in old
        if old[field].isdisjoint(new.get(field, ()))
        for other in new
        if new[other] == old[field] and new[other] != old.get(other)
    )
    for (field, other), count in moved.most_common(1):
        if count >= max(LEAST_ROWS, _MOST * held[field]):
            return Harm(set(), f"What was {field} now stands as {other}, so the columns seem to have moved")
    if sum(_are_strangers(*change) for change in changes) >= max(2 * LEAST_ROWS, _NEARLY_ALL * len(changes)):
        return Harm(set(), "The record ids now name other people, so the rows seem to have been renumbered")
    return Harm(set(common(Counter(field for old, new in changes for field in old.keys() - new.keys()), _MOST)), "")


def _are_strangers(old: Values, new: Values) -> bool:
    telling = [
        field for field in ("npi", "first_name", "last_name", "organization_name") if field in old and field in new
    ]
    return len(telling) > 1 and all(old[field] != new[field] for field in telling)
