"""Builds a record's Profile. A bad field is dropped with a finding; only a record that names nobody is refused."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from app.records import limits
from app.records.columns import MAILING_SLOT, RawRecord, read_slots
from app.records.model import (
    Address,
    DeaRegistration,
    Exclusion,
    Finding,
    Kind,
    License,
    OtherName,
    Profile,
    Specialty,
)
from app.records.sources import DateOrder
from app.records.standardize import addresses, contacts, dates, identifiers, names, specialties
from app.records.standardize.credentials import read_credentials
from app.records.standardize.full_names import read_full_name
from app.records.standardize.states import read_state
from app.records.standardize.text import Invalid, clean, fold, is_doubtful, undo_number, words
from app.records.versions import to_datetime

T = TypeVar("T")
Fields = dict[str, str]

_NAME_FIELDS = ("first_name", "middle_name", "last_name", "full_name")
_SEPARATOR = re.compile(r"\s*[;|]\s*")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("1", "person", "individual", "i"), "person"),
    **dict.fromkeys(("2", "organization", "organisation", "o"), "organization"),
}


class Unusable(ValueError):
    """The record has no name and no valid identifier."""


def standardize(raw: RawRecord, accepted: int, date_order: DateOrder | None = None) -> Profile:
    return _Reading(accepted, date_order).profile(raw)


class _Reading:
    def __init__(self, accepted: int, date_order: DateOrder | None) -> None:
        self._now = to_datetime(accepted)
        self._order = date_order
        self._findings: list[Finding] = []

    def profile(self, raw: RawRecord) -> Profile:
        slots = {slot: self._cleaned(fields) for slot, fields in sorted(read_slots(raw).items())}
        main = slots[0]
        profile = Profile(
            npi=self._read(main, "npi", identifiers.read_npi) or "",
            national_id=self._read(main, "national_id", identifiers.read_national_id) or "",
            sex=self._read(main, "sex", names.read_sex) or "",
            birth_date=self._past_date(main, "birth_date"),
            death_date=self._past_date(main, "death_date"),
            npi_deactivated=self._date(main, "npi_deactivated"),
            npi_reactivated=self._date(main, "npi_reactivated"),
        )
        self._name(profile, main)
        # NPPES flags its primary taxonomy in any slot.
        for fields in sorted(slots.values(), key=lambda fields: fields.get("primary_taxonomy") != "Y"):
            self._standing(profile, fields)
        for slot, fields in slots.items():
            self._contact(profile, fields, "mailing" if slot == MAILING_SLOT else "")
        self._check(profile, main)
        profile.findings = tuple(dict.fromkeys(self._findings))
        return profile

    def _cleaned(self, fields: Fields) -> Fields:
        cleaned = {}
        for field, text in fields.items():
            if len(text) > limits.VALUE_LENGTH:
                self._find(field, "too_long", f"is longer than {limits.VALUE_LENGTH} characters")
            elif (value := clean(text)) and (field in _NAME_FIELDS or not is_doubtful(value)):
                cleaned[field] = value
            elif field in _NAME_FIELDS:
                self._find(field, "junk", "holds a placeholder, not a name")
        return cleaned

    def _name(self, profile: Profile, main: Fields) -> None:
        kind = _KINDS.get(fold(undo_number(main["kind"])), "") if "kind" in main else ""
        whole = main.get("full_name") or ("" if "first_name" in main else main.get("last_name", ""))
        business = main.get("organization_name", "")
        if kind == "organization" or (not kind and (names.is_business(whole) or not any(map(main.get, _NAME_FIELDS)))):
            profile.organization_name = whole if names.is_business(whole) and not business else business or whole
            profile.kind = "organization" if kind or profile.organization_name else ""
            if "other_organization_name" in main:
                profile.other_names = (OtherName(last_name=main["other_organization_name"]),)
            return
        first, middle, last, full = (self._name_field(main, field) for field in _NAME_FIELDS)
        name = names.read_parts(first, middle, last, main.get("suffix", ""))
        if full and not (name.first and name.last):
            parsed = read_full_name(full)
            name = names.Name(*(given or found for given, found in zip(name, parsed, strict=True)))  # type: ignore[arg-type]
        profile.kind = "person" if kind or name.first or name.last else ""
        profile.first_name, profile.middle_name, profile.last_name, profile.suffix = name[:4]
        profile.credentials, profile.other_names = name.credentials, name.others
        if "other_first_name" in main or "other_last_name" in main:
            other = [names.drop_junk(main.get(f"other_{field}", "")) for field in _NAME_FIELDS[:3]]
            former = names.read_parts(other[0] or name.first, other[1], other[2] or name.last, "")
            profile.other_names += (OtherName(*former[:3]),)
        # Beside a person's name, an organization is where they work.
        profile.affiliations = (business,) if business else ()

    def _name_field(self, main: Fields, field: str) -> str:
        text = main.get(field, "")
        kept = names.drop_junk(text)
        if kept != text and fold(kept) != fold(text):
            self._find(field, "junk", "held something that is not a name, which was dropped")
        return kept

    def _standing(self, profile: Profile, fields: Fields) -> None:
        if "credential" in fields:
            profile.credentials = _added(profile.credentials, read_credentials(fields["credential"]))
        if "specialty" in fields or "taxonomy" in fields:
            profile.specialties = _added(profile.specialties, self._specialties(fields))
        if number := self._read(fields, "license_number", identifiers.read_license_number):
            held = License(
                number,
                self._read(fields, "license_state", read_state) or "",
                " ".join(read_credentials(fields.get("license_type", ""))),
                self._read(fields, "license_status", identifiers.read_license_status) or "",
                self._date(fields, "license_expires"),
            )
            profile.licenses = _added(profile.licenses, [held])
        if number := self._read(fields, "dea_number", identifiers.read_dea):
            registration = DeaRegistration(
                number,
                self._read(fields, "dea_state", read_state) or "",
                self._read(fields, "dea_schedules", identifiers.read_schedules) or (),
                self._date(fields, "dea_expires"),
            )
            profile.dea_registrations = _added(profile.dea_registrations, [registration])
        if "exclusion_date" in fields or "reinstatement_date" in fields:
            found = len(self._findings)
            start = self._date(fields, "exclusion_date")
            # An exclusion whose date cannot be read is still an exclusion.
            unreadable = len(self._findings) > found
            end = self._date(fields, "reinstatement_date")
            if start or end or unreadable:
                profile.exclusions = _added(profile.exclusions, [Exclusion(start, end)])

    def _specialties(self, fields: Fields) -> list[Specialty]:
        named = [specialties.read_specialty(text) for text in _several(fields.get("specialty", ""))]
        codes = self._read_several(fields, "taxonomy", specialties.read_taxonomy)
        if len(named) == len(codes) == 1:
            return [Specialty(named[0], codes[0])]
        coded = [Specialty(specialties.taxonomy_name(code), code) for code in codes]
        return [Specialty(name) for name in named if name] + coded

    def _contact(self, profile: Profile, fields: Fields, use: str) -> None:
        country = addresses.read_country(fields["country"]) if "country" in fields else ""
        if address := self._address(fields, country, use):
            profile.addresses = _added(profile.addresses, [address])
        if "phone" in fields:
            profile.phones = _added(profile.phones, self._read_several(fields, "phone", contacts.read_phone, country))
        if "fax" in fields:
            profile.faxes = _added(profile.faxes, self._read_several(fields, "fax", contacts.read_phone, country))
        if "email" in fields:
            profile.emails = _added(profile.emails, self._read_several(fields, "email", contacts.read_email))
        if "affiliation" in fields:
            profile.affiliations = _added(profile.affiliations, _several(fields["affiliation"]))
        if "other_names" in fields:
            profile.other_names = _added(profile.other_names, _other_names(profile, fields["other_names"]))

    def _address(self, fields: Fields, country: str, use: str) -> Address | None:
        first, second = fields.get("address", ""), fields.get("address_2", "")
        if country:
            city, state, code = (fields.get(field, "").upper() for field in ("city", "state", "zip"))
            return Address(first.upper(), second.upper(), city, state, code, "", country, use)
        lines = addresses.read_lines(first, second)
        if lines.state:
            fields = {"city": lines.city, "state": lines.state} | ({"zip": lines.zip} if lines.zip else {}) | fields
        city = self._read(fields, "city", addresses.read_city) or ""
        state = self._read(fields, "state", read_state) or ""
        zip5, zip4 = self._read(fields, "zip", addresses.read_zip, state) or ("", "")
        if lines.street or city or state or zip5:
            return Address(lines.street, lines.unit, city, state, zip5, zip4, "", use)
        return None

    def _check(self, profile: Profile, main: Fields) -> None:
        if not (profile.first_name or profile.last_name or profile.organization_name or _is_identified(profile)):
            causes = "".join(f"; {finding.message}" for finding in self._findings)
            raise Unusable(f"The record has no name and no valid NPI, DEA number, licence or national id{causes}")
        if profile.npi and identifiers.is_filler_npi(profile.npi):
            self._find("npi", "filler", "looks like filler, so it counts for little in matching")
        for registration in profile.dea_registrations:
            initials = {word[0] for word in words(profile.last_name)}
            if initials and "-" not in registration.number and registration.number[1].lower() not in {"9", *initials}:
                self._find("dea_number", "initial", "does not carry the surname's initial")
        updated = self._read(main, "updated_at", dates.read_moment, self._order)
        # A day's grace, for senders east of UTC.
        if updated and updated > self._now + timedelta(days=1):
            self._find("updated_at", "future", "is in the future; the time of acceptance is used")

    def _read(self, fields: Fields, field: str, reader: Callable[..., T], *arguments: Any) -> T | None:
        if field not in fields:
            return None
        try:
            return reader(fields[field], *arguments)
        except Invalid as reason:
            self._find(field, "invalid", str(reason))
            return None

    def _read_several(self, fields: Fields, field: str, reader: Callable[..., str], *arguments: Any) -> list[str]:
        values = (self._read({field: text}, field, reader, *arguments) for text in _several(fields.get(field, "")))
        return [value for value in values if value]

    def _date(self, fields: Fields, field: str) -> str:
        return self._read(fields, field, dates.read_date, self._order) or ""

    def _past_date(self, fields: Fields, field: str) -> str:
        if field not in fields:
            return ""
        return self._read(fields, field, dates.read_past_date, self._order, self._now.date().isoformat()) or ""

    def _find(self, field: str, code: str, message: str) -> None:
        self._findings.append(Finding(field, code, f"{field} {message}"))


def _is_identified(profile: Profile) -> bool:
    licensed = any(held.state for held in profile.licenses)
    return bool(profile.npi or profile.national_id or profile.dea_registrations or licensed)


def _other_names(profile: Profile, text: str) -> Iterable[OtherName]:
    for written in _several(text):
        if profile.kind == "organization":
            yield OtherName(last_name=written)
        elif (name := read_full_name(names.drop_junk(written))).last:
            yield OtherName(*name[:3])


def _several(text: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(text)))


def _added(held: tuple[T, ...], more: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*held, *more)))[: limits.VALUES_PER_FIELD]
