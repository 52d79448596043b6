"""For each golden field: when two values are the same, and how a winner is chosen."""

import msgspec

from app.golden.survivorship import Policy
from app.records.model import Address, DeaRegistration, License, OtherName, Specialty, Value
from app.records.standardize.identifiers import license_core
from app.records.standardize.text import fold


def _is_initial_of(short: str, full: str) -> bool:
    return len(short) == 1 and full.startswith(short)


def _lacks_parts_of(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    return short[0] in ("", full[0]) and all(part in ("", other) for part, other in zip(short, full, strict=True))


def _fill_gaps[V: Value](values: list[V]) -> V:
    """The best value, with each part that it lacks from the next best that has it."""
    parts = zip(*map(msgspec.structs.astuple, values), strict=True)
    return type(values[0])(*(next(filter(None, choices), choices[0]) for choices in parts))


def _address_key(address: Address) -> tuple[str, ...]:
    # So that a mailing address is a vote for the same place of practice, and never swallows one.
    use = "" if address.use == "mailing" else "practice"
    unit = fold(address.unit.rpartition(" ")[2])
    return fold(address.street), unit, fold(address.city), address.state, address.zip, use


def _license_key(held: License) -> tuple[str, ...]:
    return license_core(held.number), held.state, held.type


def _dea_key(held: DeaRegistration) -> tuple[str, ...]:
    return held.number, held.state


def _specialty_key(specialty: Specialty) -> tuple[str, ...]:
    return fold(specialty.name), specialty.taxonomy


def _name_key(name: OtherName) -> tuple[str, ...]:
    return fold(name.first_name), fold(name.last_name)


SINGLE = {
    "npi": Policy("npi", str, changes=False),
    "first_name": Policy("first_name", fold, changes=False, abridges=_is_initial_of),
    "middle_name": Policy("middle_name", fold, changes=False, abridges=_is_initial_of),
    "last_name": Policy("last_name", fold),
    "suffix": Policy("suffix", str, changes=False),
    "organization_name": Policy("organization_name", fold),
    "sex": Policy("sex", str, changes=False),
    "birth_date": Policy("birth_date", str, changes=False),
    "death_date": Policy("death_date", str, changes=False),
    "national_id": Policy("national_id", str, changes=False),
}
LISTS = {
    "other_npis": Policy("other_npis", str),
    "other_names": Policy("other_names", _name_key),
    "credentials": Policy("credential", str),
    "specialties": Policy("specialty", _specialty_key, abridges=_lacks_parts_of),
    "affiliations": Policy("affiliation", fold),
    "addresses": Policy("address", _address_key, abridges=_lacks_parts_of),
    "phones": Policy("phone", str),
    "faxes": Policy("fax", str),
    "emails": Policy("email", str),
    "licenses": Policy("license", _license_key, abridges=_lacks_parts_of, combine=_fill_gaps),
    "dea_registrations": Policy("dea", _dea_key, abridges=_lacks_parts_of, combine=_fill_gaps),
    "exclusions": Policy("exclusion", msgspec.structs.astuple),
}
TRUST_NAMES = tuple(policy.trust_name for policy in (SINGLE | LISTS).values())
