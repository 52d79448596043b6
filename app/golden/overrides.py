"""A steward's value for a golden field."""

from typing import Any, NamedTuple

from app.errors import BadInput
from app.golden.model import Origin
from app.golden.policies import LISTS, SINGLE
from app.records.model import Profile
from app.records.standardize.profile import standardize
from app.records.versions import now

# By a record's name for each. Identifiers and standing are left out: they decide who is linked and who may prescribe,
# so they must come from a source.
FIELDS = {
    policy.trust_name: field
    for field, policy in (SINGLE | LISTS).items()
    if policy.trust_name not in ("npi", "license", "dea", "exclusion", "other_names")
}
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
    field = FIELDS[name]
    named = {"first_name": "Ann", "last_name": "Ash"} if field != "organization_name" else {}
    profile = standardize(_ANY_NPI | named | {name: text}, now())
    value = getattr(profile, field)
    if faults := [finding.message for finding in profile.findings if finding.field != "npi"]:
        raise BadInput(f"The value cannot be used: {faults[0]}")
    if not value and (text.strip() or field in LISTS):
        raise BadInput(f"The value cannot be read as a {name}")
    return field, Profile(**{field: value})


def apply(override: Override, values: dict[str, Any], provenance: dict[str, Any]) -> None:
    """Replaces or removes a single value. In a list, the steward's values come first, and the others stay."""
    field, origin = override.field, Origin("steward", str(override.decision), "override", 1)
    value = getattr(override.profile, field)
    if field in SINGLE:
        values[field], provenance[field] = value or None, origin
        return
    key = LISTS[field].key
    earlier = zip(values.get(field, ()), provenance.get(field, ()), strict=True)
    others = [(held, source) for held, source in earlier if key(held) not in map(key, value)]
    values[field] = (*value, *(held for held, _ in others))
    provenance[field] = [origin] * len(value) + [source for _, source in others]
