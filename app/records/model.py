"""A record in standard form. Dates are ISO text, and a missing value is empty."""

from typing import Literal

from msgspec import Struct
from xxhash import xxh3_64_intdigest

Kind = Literal["person", "organization", ""]


class Value(Struct, frozen=True, gc=False):
    pass


class OtherName(Value, frozen=True):
    """A former name, nickname or trade name. An organization's stands in last_name."""

    first_name: str = ""
    middle_name: str = ""
    last_name: str = ""


class Address(Value, frozen=True):
    street: str = ""
    unit: str = ""
    city: str = ""
    state: str = ""
    zip: str = ""
    zip4: str = ""
    country: str = ""
    use: str = ""
    # What else the lines say: a department, a building, a person, a box beside the street.
    extra: str = ""


class Specialty(Value, frozen=True):
    name: str = ""
    taxonomy: str = ""


class License(Value, frozen=True):
    number: str
    state: str = ""
    type: str = ""
    status: str = ""
    expires: str = ""


class DeaRegistration(Value, frozen=True):
    number: str
    state: str = ""
    schedules: tuple[str, ...] = ()
    expires: str = ""


class Exclusion(Value, frozen=True):
    date: str = ""
    reinstated: str = ""
    # The list's own code or words for the action.
    exclusion_type: str = ""


class Finding(Value, frozen=True):
    """Something wrong with one field of a usable record. It never quotes the value, which not every role may see."""

    field: str
    code: str
    message: str


class Profile(Struct, omit_defaults=True, gc=False):
    """What one record says about a practitioner."""

    kind: Kind = ""
    npi: str = ""
    national_id: str = ""
    first_name: str = ""
    middle_name: str = ""
    last_name: str = ""
    suffix: str = ""
    organization_name: str = ""
    sex: str = ""
    birth_date: str = ""
    death_date: str = ""
    npi_deactivated: str = ""
    npi_reactivated: str = ""
    other_names: tuple[OtherName, ...] = ()
    credentials: tuple[str, ...] = ()
    specialties: tuple[Specialty, ...] = ()
    affiliations: tuple[str, ...] = ()
    addresses: tuple[Address, ...] = ()
    phones: tuple[str, ...] = ()
    faxes: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()
    licenses: tuple[License, ...] = ()
    dea_registrations: tuple[DeaRegistration, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    # Further NPIs that the record gives, as an exclusion list may for one person and their businesses.
    other_npis: tuple[str, ...] = ()
    # The source's own key for the person, which all its records of them share.
    person_key: str = ""
    findings: tuple[Finding, ...] = ()


def make_ref(source: str, record_id: str) -> str:
    """A record's name across the whole masterfile. A source's name has no slash."""
    return f"{source}/{record_id}"


def split_ref(ref: str) -> tuple[str, str]:
    source, _, record_id = ref.partition("/")
    return source, record_id


def hash_of(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def lane_of(source: str, record_id: str, lanes: int) -> int:
    return hash_of(make_ref(source, record_id)) % lanes
