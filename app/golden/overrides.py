"""A steward's value for a golden field."""

import re
from typing import Any, NamedTuple

from app.errors import BadInput
from app.golden.model import Origin
from app.golden.policies import LISTS, SINGLE
from app.records.model import Profile
from app.records.standardize.profile import standardize
from app.records.versions import now

# By a record's name for each. NPIs, licences, DEA numbers and exclusions are left out: they decide who is linked and
# who may prescribe, so they must come from a source.
FIELDS = {
    policy.trust_name: field
    for field, policy in (SINGLE | LISTS).items()
    if policy.trust_name not in ("npi", "other_npis", "license", "dea", "exclusion", "other_names")
}
# The fields that only one kind of practitioner has.
ONLY_OF = {"organization_name": "organization"} | dict.fromkeys(
    ("first_name", "middle_name", "last_name", "suffix", "sex", "birth_date", "death_date"), "person"
)
# A record needs a name or an identifier to be read at all.
_ANY_NPI = {"npi": "1234567893"}


class Override(NamedTuple):
    decision: int
    field: str
    # With only that field.
    profile: Profile


def read_override(name: str, text: str) -> tuple[str, Profile]:
    """The golden field, and the value read as a record's would be. No text removes a single value."""
    if name not in FIELDS:
        raise BadInput(f"{name[:40]!r} cannot be overridden. These can: {', '.join(FIELDS)}")
    if not is_text(text):
        raise BadInput("The value is not valid UTF-8")
    field = FIELDS[name]
    if field in LISTS and not text.strip():
        raise BadInput(f"Give a value for {name}: an override adds to a list, and cannot empty it")
    named = {"first_name": "Ann", "last_name": "Ash"} if field != "organization_name" else {}
    profile = standardize(_ANY_NPI | named | {name: text}, now())
    value = getattr(profile, field)
    if faults := [finding.message for finding in profile.findings if finding.field != "npi"]:
        raise BadInput(f"The value cannot be used: {faults[0]}")
    if not value and text.strip():
        raise BadInput(f"The value cannot be read as {name}")
    # Only the one field is kept, so the rest of "Smith Jr" would be lost without a word.
    for other in ("middle_name", "suffix", "credential"):
        if other != name and getattr(profile, FIELDS[other]):
            raise BadInput(f"The value also holds a {other}: override each field by itself")
    return field, Profile(**{field: value})


def is_text(text: str) -> bool:
    """False for a command's argument with bytes that could not be decoded, which cannot be stored."""
    return not re.search("[\ud800-\udfff]", text)


def apply(override: Override, values: dict[str, Any], provenance: dict[str, Any]) -> None:
    """Replaces or removes a single value. In a list, the steward's values come first, and the others stay."""
    field, origin = override.field, Origin("steward", str(override.decision), "override", 1)
    value = getattr(override.profile, field)
    if field in SINGLE:
        values[field], provenance[field] = value or None, origin
        return
    policy = LISTS[field]

    def covers(full: Any, short: Any) -> bool:
        keys = policy.key(short), policy.key(full)
        return keys[0] == keys[1] or bool(policy.abridges and policy.abridges(*keys))

    earlier = list(zip(values.get(field, ()), provenance.get(field, ()), strict=True))
    # A street alone picks out the whole address that a source gives, rather than standing beside it.
    first = dict.fromkeys(
        next((held for held, _ in earlier if covers(held, one) and not covers(one, held)), one) for one in value
    )
    others = [(held, source) for held, source in earlier if not any(covers(one, held) for one in first)]
    values[field] = (*first, *(held for held, _ in others))
    provenance[field] = [origin] * len(first) + [source for _, source in others]
