"""Where a record's practitioner is, and how to reach them."""

import re

from app.records.columns import CONFLICT
from app.records.model import Address, Profile
from app.records.standardize import addresses, contacts
from app.records.standardize.reading import Fields, Reading, several
from app.records.standardize.states import read_state

# A comma or slash parts two numbers only where a whole number follows: 617/555-0142 is one.
_BETWEEN_PHONES = re.compile(r"[;|]|(?<=\d{4}) ?(?:[,/]|or| ) ?(?=(?:\+?1\W?)?\(?\d{3}\W{0,2}\d{3}\W?\d{4})")
_BETWEEN_EMAILS = re.compile(r"[;|,]")


def add_location(profile: Profile, reading: Reading, fields: Fields, use: str) -> None:
    country = addresses.read_country(fields["country"]) if "country" in fields else ""
    if address := _foreign_address(fields, country, use) if country else _address(reading, fields, use):
        profile.addresses = reading.added("address", profile.addresses, [address])
    if "phone" in fields:
        profile.phones = reading.added("phone", profile.phones, _phones(reading, fields, "phone", country))
    if "fax" in fields:
        profile.faxes = reading.added("fax", profile.faxes, _phones(reading, fields, "fax", country))
    if "email" in fields:
        emails = reading.read_each("email", several(fields["email"], _BETWEEN_EMAILS), contacts.read_email)
        profile.emails = reading.added("email", profile.emails, emails)
    if "affiliation" in fields:
        profile.affiliations = reading.added("affiliation", profile.affiliations, several(fields["affiliation"]))


def _phones(reading: Reading, fields: Fields, field: str, country: str) -> list[str]:
    return reading.read_each(field, several(fields[field], _BETWEEN_PHONES), contacts.read_phone, country)


def _foreign_address(fields: Fields, country: str, use: str) -> Address:
    street, unit, city, state, code = (
        fields.get(field, "").upper() for field in ("address", "address_2", "city", "state", "zip")
    )
    return Address(street, unit, city, state, code, "", country, use)


def _address(reading: Reading, fields: Fields, use: str) -> Address | None:
    lines = addresses.read_lines(fields.get("address", ""), fields.get("address_2", ""))
    if lines.state or lines.zip:
        written = {"city": lines.city, "state": lines.state, "zip": lines.zip}
        fields = {field: text for field, text in written.items() if text} | fields
    city = reading.read(fields, "city", addresses.read_city) or ""
    state = reading.read(fields, "state", read_state) or ""
    zip5, zip4 = reading.read(fields, "zip", addresses.read_zip, state) or ("", "")
    if lines.state not in ("", state) or not zip5.endswith(lines.zip[:5]):
        reading.find("zip" if lines.state in ("", state) else "state", "conflict", CONFLICT)
    extra = lines.extra
    if lines.city and addresses.read_city(lines.city) != city:
        extra = f"{extra} {lines.city}".lstrip()
    if lines.street or city or state or zip5 or lines.unit or extra:
        return Address(lines.street, lines.unit, city, state, zip5, zip4, "", use, extra)
    return None
