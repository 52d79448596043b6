"""Builds a practitioner from their records."""

from collections.abc import Sequence
from typing import Any

from app.golden.model import Member, Origin, Practitioner, RecordFinding, format_id
from app.golden.policies import LISTS, SINGLE, name_key
from app.golden.survivorship import Offer, Witness, survive
from app.records.model import OtherName
from app.records.standardize.identifiers import is_filler_npi


def consolidate(number: int, witnesses: Sequence[Witness]) -> Practitioner:
    """`witnesses` are in the order of their refs."""
    values: dict[str, Any] = {}
    provenance: dict[str, Origin | list[Origin]] = {}
    for field, policy in SINGLE.items():
        offers = [Offer(value, one, 0) for one in witnesses if (value := getattr(one.profile, field))]
        if field == "npi" and len(offers) > 1:
            offers = [offer for offer in offers if not is_filler_npi(offer.value)] or offers
        if offers:
            values[field], provenance[field] = survive(policy, offers)[0]
    for field, policy in LISTS.items():
        offers = [Offer(value, one, at) for one in witnesses for at, value in enumerate(getattr(one.profile, field))]
        if field == "other_names":
            surname = values.get("last_name") or values.get("organization_name", "")
            offers = _other_names(offers, witnesses, OtherName(values.get("first_name", ""), "", surname))
        if offers:
            values[field], origins = zip(*survive(policy, offers), strict=True)
            provenance[field] = list(origins)
    # The latest of each stands, whoever gives it: trust never outvotes a deactivation.
    for field in ("npi_deactivated", "npi_reactivated"):
        if dated := [one for one in witnesses if getattr(one.profile, field)]:
            latest = max(dated, key=lambda one: getattr(one.profile, field))
            values[field] = getattr(latest.profile, field)
            provenance[field] = Origin(latest.source.name, latest.record_id, "recency", 1)
    return Practitioner(
        format_id(number),
        "organization" if any(one.profile.kind == "organization" for one in witnesses) else "person",
        npi_active=values.get("npi_reactivated", "") >= values.get("npi_deactivated", "") if "npi" in values else None,
        records=tuple(Member(one.source.name, one.record_id) for one in witnesses),
        findings=tuple(
            RecordFinding(found.field, found.code, found.message, one.source.name, one.record_id)
            for one in witnesses
            for found in one.profile.findings
        ),
        provenance=provenance,
        **values,
    )


def _other_names(stated: list[Offer], witnesses: Sequence[Witness], golden: OtherName) -> list[Offer]:
    """Adds the names that lost, so that a practitioner is still found by them."""
    if not stated and len(witnesses) == 1:
        return stated
    first, last = name_key(golden)
    for one in witnesses:
        profile = one.profile
        surname = profile.last_name or profile.organization_name
        stated.append(Offer(OtherName(profile.first_name, profile.middle_name, surname), one, len(profile.other_names)))
    keys = (name_key(offer.value) for offer in stated)
    return [
        offer
        for offer, (given, surname) in zip(stated, keys, strict=True)
        if surname not in ("", last) or given not in ("", first, first[:1])
    ]
