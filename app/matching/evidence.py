"""Why a pair has its score, field by field."""

from collections.abc import Callable, Iterable

import numpy as np
from msgspec import Struct

from app.matching.comparisons import LEVELS, Compared
from app.matching.model import Model
from app.records.model import Profile

# Whose values only stewards and administrators may see.
RESTRICTED = frozenset({"birth date", "national id", "dea or email"})

_VALUES: dict[str, Callable[[Profile], Iterable[str]]] = {
    "npi": lambda profile: [profile.npi],
    "person key": lambda profile: [profile.person_key],
    "license": lambda profile: (f"{held.state} {held.number}" for held in profile.licenses),
    "dea or email": lambda profile: [*(held.number for held in profile.dea_registrations), *profile.emails],
    "national id": lambda profile: [profile.national_id],
    "first name": lambda profile: [profile.first_name],
    "middle name": lambda profile: [profile.middle_name],
    "last name": lambda profile: [profile.last_name or profile.organization_name],
    "organization": lambda profile: [profile.organization_name],
    "suffix": lambda profile: [profile.suffix],
    "sex": lambda profile: [profile.sex],
    "birth date": lambda profile: [profile.birth_date],
    "place": lambda profile: [
        *(" ".join(filter(None, (one.street, one.city, one.state, one.zip))) for one in profile.addresses[:2]),
        *profile.phones,
    ],
    "calling": lambda profile: [*profile.credentials, *(held.name or held.taxonomy for held in profile.specialties)],
}


class Evidence(Struct):
    """One line of the sum. The weights of all lines add up to the score."""

    comparison: str
    level: str
    # In bits: each one doubles the odds.
    weight: float
    # What the weight has lost because the value is common.
    common: float = 0
    left: str | None = None
    right: str | None = None


def evidence_of(model: Model, compared: Compared, at: int, left: Profile, right: Profile) -> list[Evidence]:
    """For the pair at this place, whose two records these are. A field that either lacks has no line."""
    pair = compared.where(np.array([at]))
    discounts = model.discounts(pair)
    bits = {name: int(scores[0]) / 100 for name, scores in model.weigh(pair, discounts).items()}
    lines = [Evidence("prior", "before anything is compared", bits["prior"])]
    for name, found in pair.levels.items():
        if level := LEVELS[name][found[0]]:
            common = int(discounts[name][0]) / 100 if name in discounts else 0
            values = ("; ".join(filter(None, _VALUES[name](profile))) for profile in (left, right))
            lines.append(Evidence(name, level, bits[name], common, *values))
    if bits["relatives"]:
        lines.append(Evidence("relatives", "may share a surname and a practice", bits["relatives"]))
    return lines
