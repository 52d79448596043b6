"""Who each row is, how sure that is, and who else it may be."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from app.golden.model import name_of
from app.mappers.store import Store
from app.mappers.stored.records import Sketch
from app.matching.comparisons import LEVELS
from app.matching.likeness import are_unlike
from app.matching.rules import Rules
from app.matching.traits import Traits, traits_of
from app.pipeline.traffic import filled_fields
from app.records.model import Exclusion, OtherName, Profile
from app.records.standardize.text import words
from app.services.matches import Candidate, Ranking, rank

_LISTED = filled_fields(Profile(exclusions=(Exclusion(),)))
_IDENTIFIERS = ("npi", "person key", "license", "dea or email", "national id")


class Agreement(NamedTuple):
    words: str
    namesake: bool
    # By an identifier, or by the name beside a birth date, street or phone. A name and a town are too little.
    is_personal: bool


class Identity(Struct, gc=False):
    # The row, without its NPI if that is evidently not theirs.
    profile: Profile
    # 0 for nobody.
    practitioner: int = 0
    confidence: float = 0
    matched_by: str = ""
    # Sure enough that what is known of the practitioner is known of the row.
    is_firm: bool = False
    # The probability of each other practitioner whom it may be, best first.
    others: dict[int, float] = {}
    # Records of exclusions that matching came upon.
    near: list[str] = []
    # The row as it may have been meant, or was written.
    variants: list[Profile] = []
    # Who has the row's NPI, where that is not the match.
    npi_holders: list[int] = []


class _Look(NamedTuple):
    identity: Identity
    # Stored records that give the row's NPI, and whether all of them have other names.
    holders: list[str]
    is_foreign: bool
    # Whether a namesake with the same birth date has another NPI.
    is_contested: bool


def identify(store: Store, rules: Rules, profiles: Sequence[Profile], source: str) -> list[Identity]:
    looks = _look(store, rules, profiles, source)
    # Senders give their clinic's NPI, or the next row's. A wrong NPI rules out the right person, and their exclusion.
    doubtful = [look for look in looks if look.is_foreign or look.is_contested]
    bare = [replace(look.identity.profile, npi="") for look in doubtful]
    for look, second in zip(doubtful, _look(store, rules, bare, source) if bare else (), strict=True):
        _reconsider(look, second.identity)
    unplaced = [look for look in looks if look.is_foreign or not look.identity.practitioner]
    nodes = store.nodes.get({ref for look in unplaced for ref in look.holders})
    for identity, holders, _, _ in unplaced:
        numbers = {nodes[ref].practitioner for ref in holders if ref in nodes and nodes[ref].facts}
        identity.npi_holders = sorted(numbers - {identity.practitioner})
        identity.variants += () if identity.practitioner else _other_readings(identity.profile)
    return [look.identity for look in looks]


def _other_readings(row: Profile) -> Iterator[Profile]:
    """The roster and a list may have read one name differently."""
    if row.kind != "person":
        return
    # Nothing shows that Golden Years is a business, or that Ada Quill MD is her practice.
    if not row.birth_date:
        titled = (OtherName(last_name=f"{name_of(row)} {credential}") for credential in row.credentials)
        yield Profile("organization", organization_name=name_of(row), other_names=tuple(titled))
    # Names in each other's places are found anyway, unless one has several words.
    given = f"{row.first_name} {row.middle_name}".strip()
    if given and len(row.middle_name) != 1 and len(words(given)) + len(words(row.last_name)) > 2:
        yield replace(row, first_name=row.last_name, middle_name="", last_name=given)


def _reconsider(look: _Look, bare: Identity) -> None:
    identity = look.identity
    identity.near += bare.near
    if look.is_foreign and bare.practitioner and not identity.practitioner:
        identity.variants.append(identity.profile)
        identity.profile, identity.others = bare.profile, bare.others
        identity.practitioner, identity.confidence = bare.practitioner, bare.confidence
        identity.matched_by, identity.is_firm = bare.matched_by, bare.is_firm
    else:
        identity.variants.append(bare.profile)
        others = ({bare.practitioner: bare.confidence} if bare.practitioner else {}) | bare.others
        identity.others |= {number: share for number, share in others.items() if number != identity.practitioner}


def _look(store: Store, rules: Rules, profiles: Sequence[Profile], source: str) -> list[_Look]:
    records = [traits_of(profile, source) for profile in profiles]
    rankings, (_, sketches, compared) = rank(store, rules.model, records, source)
    levels = np.stack([compared.levels[name] for name in LEVELS], axis=1)
    looks = []
    for profile, own, ranking in zip(profiles, records, rankings, strict=True):
        identity = Identity(profile, near=[ref for ref in ranking.met if sketches[ref].filled & _LISTED])
        _choose(identity, [(one, _agreement(levels[one.at].tobytes())) for one in ranking.candidates], rules)
        looks.append(_check_npi(identity, own, ranking, sketches))
    return looks


def _choose(identity: Identity, candidates: Sequence[tuple[Candidate, Agreement]], rules: Rules) -> None:
    """As a stored record would be linked: from the threshold, and by a margin over the runner-up."""
    thresholds = rules.thresholds
    if candidates:
        (best, agreement), runner_up = candidates[0], candidates[1][0].probability if len(candidates) > 1 else 0
        if best.probability >= max(thresholds.link, runner_up * 2**thresholds.margin):
            identity.practitioner, identity.confidence = best.practitioner, best.probability
            identity.matched_by = agreement.words
            identity.is_firm = agreement.is_personal and best.probability >= thresholds.review_to
    identity.others = {
        one.practitioner: one.probability
        for one, agreement in candidates[bool(identity.practitioner) :]
        if one.probability >= thresholds.review_from or (agreement.namesake and not identity.practitioner)
    }


def _check_npi(identity: Identity, own: Traits, ranking: Ranking, sketches: Mapping[str, Sketch]) -> _Look:
    if not own.npi:
        return _Look(identity, [], False, False)
    met = [(ref, sketches[ref].read_traits()) for ref in ranking.met]
    holders = {ref: traits for ref, traits in met if traits.npi == own.npi}
    if holders:
        named = [one for one in holders.values() if one.last]
        return _Look(identity, [*holders], bool(named) and all(are_unlike(own, one) for one in named), False)
    twins = (one for _, one in met if one.npi and one.birth and one.birth == own.birth)
    return _Look(identity, [], False, any(one.last == own.last and not are_unlike(own, one) for one in twins))


@lru_cache(maxsize=4096)
def _agreement(numbers: bytes) -> Agreement:
    """From a pair's level in each comparison."""
    levels = {name: LEVELS[name][number] for name, number in zip(LEVELS, numbers, strict=True)}
    first, last, place = levels["first name"], levels["last name"], levels["place"]
    namesake = bool(levels["organization"]) or (last == "same" and first in ("same", "nickname", "swapped"))
    alike = last in ("same", "typo", "former or part") and first in ("same", "nickname", "typo", "swapped")
    is_personal = any(levels[name] == "same" for name in _IDENTIFIERS) or (
        (namesake or alike) and (levels["birth date"] == "same" or place in ("phone", "street"))
    )
    agreed = [name for name in (*_IDENTIFIERS, "birth date") if levels[name].startswith("same")]
    for name in ("first name", "middle name", "last name"):
        if level := levels[name]:
            label = "name" if levels["organization"] else name
            agreed.append(label if level == "same" else f"{label} ({level.partition(',')[0]})")
    agreed += [place] if place not in ("", "different") else []
    agreed += ["specialty"] if levels["calling"].startswith("same specialty") else []
    return Agreement(", ".join(agreed), namesake or (last == "same" and first == "initial"), is_personal)
