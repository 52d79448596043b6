"""Where a record's practitioner is, and how to reach them."""

import re

from app.records.columns import CONFLICT
from app.records.model import Address, Profile
from app.records.standardize import addresses, contacts
from app.records.standardize.places import read_place, split_addresses
from app.records.standardize.reading import Fields, Reading, several
from app.records.standardize.states import read_first_state

# A comma or slash parts two numbers only where a whole number follows: 617/555-0142 is one.
_BETWEEN_PHONES = re.compile(r"[;|]|(?<=\d{4}) ?(?:[,/]|or| ) ?(?=(?:\+?1\W?)?\(?\d{3}\W{0,2}\d{3}\W?\d{4})")
_ADDRESS = frozenset({"address", "address_2", "city_state_zip", "city", "state", "zip"})
_BETWEEN_EMAILS = re.compile(r"[;|,]")


def add_location(profile: Profile, reading: Reading, fields: Fields, use: str) -> None:
    country = addresses.read_country(fields["country"]) if "country" in fields else ""
    if country:
        profile.addresses = reading.added("address", profile.addresses, [_foreign_address(fields, country, use)])
    elif not fields.keys().isdisjoint(_ADDRESS):
        found = [address for one in _each_address(fields) if (address := _address(reading, one, use))]
        profile.addresses = reading.added("address", profile.addresses, found)
    if "phone" in fields:
        profile.phones = reading.added("phone", profile.phones, _phones(reading, fields, "phone", country))
    if "fax" in fields:
        profile.faxes = reading.added("fax", profile.faxes, _phones(reading, fields, "fax", country))
    if "email" in fields:
        emails = reading.read_each("email", several(fields["email"], _BETWEEN_EMAILS), contacts.read_email)
        profile.emails = reading.added("email", profile.emails, emails)
    if "affiliation" in fields:
        profile.affiliations = reading.added("affiliation", profile.affiliations, several(fields["affiliation"]))


def _each_address(fields: Fields) -> list[Fields]:
    """Parts the cells that hold more than their own field. What has a column of its own is taken from there."""
    if "city_state_zip" in fields:
        return [one | fields for one in map(_place_fields, fields["city_state_zip"].replace("\n", ";").split(";"))]
    if "city" in fields:
        place = read_place(fields["city"])
        if place.state or place.zip:
            return [_place_fields(fields["city"]) | fields | {"city": place.before}]
    elif "address" in fields and "state" not in fields and "zip" not in fields:
        first, *others = split_addresses(fields["address"]) or ({},)
        return [{field: text for field, text in fields.items() if field != "address"} | first, *others]
    return [fields]


def _place_fields(text: str) -> Fields:
    return {field: part for field, part in zip(("city", "state", "zip"), read_place(text.strip()), strict=True) if part}


def _phones(reading: Reading, fields: Fields, field: str, country: str) -> list[str]:
    return reading.read_each(field, several(fields[field], _BETWEEN_PHONES), contacts.read_phone, country)


def _foreign_address(fields: Fields, country: str, use: str) -> Address:
    street, unit, city, state, code = (
        fields.get(field, "").upper().replace("\n", " ") for field in ("address", "address_2", "city", "state", "zip")
    )
    return Address(street, unit, city, state, code, "", country, use)


def _address(reading: Reading, fields: Fields, use: str) -> Address | None:
    lines = addresses.read_lines(fields.get("address", ""), fields.get("address_2", ""))
    if lines.state or lines.zip:
        written = {"city": lines.city, "state": lines.state, "zip": lines.zip}
        fields = {field: text for field, text in written.items() if text} | fields
    city = reading.read(fields, "city", addresses.read_city) or ""
    state = reading.read(fields, "state", read_first_state) or ""
    zip5, zip4 = reading.read(fields, "zip", addresses.read_zip, state) or ("", "")
    if lines.state not in ("", state) or not zip5.endswith(lines.zip[:5]):
        reading.find("zip" if lines.state in ("", state) else "state", "conflict", CONFLICT)
    extra = lines.extra
    if lines.city and addresses.read_city(lines.city) != city:
        extra = f"{extra} {lines.city}".lstrip()
    if lines.street or city or state or zip5 or lines.unit or extra:
        return Address(lines.street, lines.unit, city, state, zip5, zip4, "", use, extra)
    return None
