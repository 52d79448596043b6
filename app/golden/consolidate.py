"""Builds a practitioner from their records."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple

from app.golden.model import Member, Origin, Practitioner, RecordFinding, format_id
from app.golden.overrides import Override, apply
from app.golden.policies import LISTS, SINGLE
from app.golden.survivorship import Witness, survive
from app.records.model import OtherName, Profile
from app.records.standardize.identifiers import is_filler_npi
from app.records.standardize.text import fold


def consolidate(number: int, witnesses: Sequence[Witness], overrides: Sequence[Override] = ()) -> Practitioner:
    """`witnesses` are in the order of their refs, and `overrides` oldest first."""
    values: dict[str, Any] = {}
    provenance: dict[str, Origin | list[Origin]] = {}
    # Each field's values across the records. Most fields have none.
    columns = dict(
        zip(Profile.__struct_fields__, zip(*[astuple(one.profile) for one in witnesses], strict=True), strict=True)
    )
    for field, policy in SINGLE.items():
        if any(columns[field]):
            offers = [(value, one, 0) for value, one in zip(columns[field], witnesses, strict=False) if value]
            if field == "npi" and len(offers) > 1:
                offers = [offer for offer in offers if not is_filler_npi(offer[0])] or offers
            values[field], provenance[field] = survive(policy, offers)[0]
    for override in overrides:
        if override.field in SINGLE:
            apply(override, values, provenance)
    columns["other_names"] = _other_names(witnesses, values)
    if any(columns["other_npis"]):
        columns["other_npis"] = tuple(
            [npi for npi in held if npi != values.get("npi")] for held in columns["other_npis"]
        )
    for field, policy in LISTS.items():
        if any(columns[field]):
            lists = zip(columns[field], witnesses, strict=False)
            survivors = survive(policy, [(value, one, at) for held, one in lists for at, value in enumerate(held)])
            values[field], origins = zip(*survivors, strict=False)
            provenance[field] = [*origins]
    for override in overrides:
        if override.field in LISTS:
            apply(override, values, provenance)
    # The latest of each stands, whoever gives it: trust never outvotes a deactivation.
    for field in ("npi_deactivated", "npi_reactivated"):
        if date := max(columns[field]):
            values[field], latest = date, witnesses[columns[field].index(date)]
            provenance[field] = Origin(latest.source.name, latest.record_id, "recency", 1)
    return Practitioner(
        format_id(number),
        "organization" if "organization" in columns["kind"] else "person",
        npi_active=values.get("npi_reactivated", "") >= values.get("npi_deactivated", "") if "npi" in values else None,
        records=tuple([Member(one.source.name, one.record_id) for one in witnesses]),
        findings=tuple(
            RecordFinding(found.field, found.code, found.message, one.source.name, one.record_id)
            for one in witnesses
            for found in one.profile.findings
        ),
        provenance=provenance,
        **values,
    )


def _other_names(witnesses: Sequence[Witness], golden: dict[str, Any]) -> tuple[list[OtherName], ...]:
    """Each record's names that are not the golden one, its own included, so that search still finds them."""
    first, last = (
        fold(golden.get("first_name") or ""),
        fold(golden.get("last_name") or golden.get("organization_name") or ""),
    )
    givens, surnames = ("", first, first[:1]), ("", last)
    found = []
    for one in witnesses:
        profile = one.profile
        own = OtherName(profile.first_name, profile.middle_name, profile.last_name or profile.organization_name)
        names = (*profile.other_names, own)
        found.append(
            [name for name in names if fold(name.last_name) not in surnames or fold(name.first_name) not in givens]
        )
    return tuple(found)
