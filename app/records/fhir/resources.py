"""Puts what a resource says under the standard field names."""

import re
from typing import Any
from urllib.parse import unquote

from app.records.columns import RawRecord
from app.records.fhir.elements import Element, every, one, text, texts, wording
from app.records.fhir.identifiers import read_identifiers
from app.records.fhir.references import key_of, own_key, resolve

_KINDS = ("Practitioner", "PractitionerRole")
_NAME_USES = {"official": 0, "usual": 1, "": 1, "nickname": 3, "old": 4, "maiden": 4}
_CONTACTS = {"phone": "phone", "sms": "phone", "fax": "fax", "email": "email"}
_TAXONOMY = re.compile(r"\d{3}[0-9A-Z]{6}X")
_BY_IDENTIFIER = re.compile(r"Practitioner\?identifier=([^|&]*)\|([^&]+)$")


def is_resource(raw: RawRecord) -> bool:
    return raw.get("resourceType") in _KINDS


def flatten(raw: RawRecord) -> RawRecord:
    """A resource under the standard field names. Any other record is returned as it is."""
    if not is_resource(raw):
        return raw
    fields = _person(raw, [raw]) | {"person_key": own_key(raw)} if raw["resourceType"] == _KINDS[0] else _role(raw)
    fields |= {"record_id": own_key(raw), "updated_at": text(one(raw, "meta"), "lastUpdated")}
    return {field: value for field, value in fields.items() if value}


def _person(person: Element, holders: list[Element]) -> dict[str, Any]:
    """The holders are the elements whose identifiers, contacts and addresses are the person's."""
    fields = read_identifiers(holders) | _names(person) | _contacts(holders)
    concepts = every(person, "qualification", "code")
    return fields | {
        "sex": sex if (sex := text(person, "gender")) not in ("other", "unknown") else "",
        "birth_date": text(person, "birthDate"),
        "address": list(map(_address, _current([place for held in holders for place in every(held, "address")]))),
        "specialty": [specialty for concept in concepts if "taxonomy" in (specialty := _specialty(concept))],
    }


def _role(role: Element) -> dict[str, Any]:
    reference = one(role, "practitioner")
    target, person = text(reference, "reference"), resolve(role, reference)
    search = _BY_IDENTIFIER.search(unquote(target))
    sought = {"identifier": {"system": search[1], "value": search[2]}} if search else {}
    # A location's own identifiers are not the practitioner's.
    places = [resolve(role, place) for place in every(role, "location")]
    reached = [{"address": place.get("address"), "telecom": place.get("telecom")} for place in places]
    fields = _person(person, [person, reference, sought, role, *reached])
    if not every(person, "name"):
        fields["full_name"] = text(reference, "display")
    coded = [specialty for concept in every(role, "code") if "taxonomy" in (specialty := _specialty(concept))]
    fields["specialty"] += list(filter(None, map(_specialty, every(role, "specialty")))) or coded
    employer = one(role, "organization")
    return fields | {
        "person_key": key_of(text(person, "reference") or target, "Practitioner"),
        "affiliation": text(resolve(role, employer), "name") or text(employer, "display"),
    }


def _names(person: Element) -> dict[str, Any]:
    def rank(name: Element) -> tuple[bool, int]:
        return "end" in one(name, "period"), _NAME_USES.get(text(name, "use"), 2)

    names = [name for name in sorted(every(person, "name"), key=rank) if _parts(name)]
    if not names:
        return {}
    current = _parts(names[0])
    # A former name often gives only the part that changed.
    kept = {field: current[field] for field in ("first_name", "last_name") if field in current}
    others = [parts.get("full_name") or kept | parts for parts in map(_parts, names[1:])]
    return current | {"suffix": ", ".join(texts(names[0], "suffix")), "other_names": others}


def _parts(name: Element) -> dict[str, str]:
    first, *middle = texts(name, "given") or [""]
    parts = {"first_name": first, "middle_name": " ".join(middle), "last_name": text(name, "family")}
    if not (first and parts["last_name"]):
        parts["full_name"] = text(name, "text")
    return {field: part for field, part in parts.items() if part}


def _current(elements: list[Element]) -> list[Element]:
    """A practice's before a home's."""
    in_use = (element for element in elements if text(element, "use") != "old")
    return sorted(in_use, key=lambda element: text(element, "use") == "home")


def _contacts(holders: list[Element]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for contact in _current([contact for holder in holders for contact in every(holder, "telecom")]):
        if (field := _CONTACTS.get(text(contact, "system"))) and (value := text(contact, "value")):
            found.setdefault(field, []).append(value.removeprefix("tel:").removeprefix("mailto:"))
    return {field: "; ".join(dict.fromkeys(values)) for field, values in found.items()}


def _address(address: Element) -> dict[str, str]:
    street, *more = texts(address, "line") or [text(address, "text")]
    parts = {"value": street, "address_2": ", ".join(more), "zip": text(address, "postalCode")}
    parts |= {name: text(address, name) for name in ("city", "state", "country")}
    return {field: part for field, part in parts.items() if part}


def _specialty(concept: Element) -> dict[str, str]:
    codes = (text(coding, "code") for coding in every(concept, "coding"))
    parts = {"value": wording(concept), "taxonomy": next(filter(_TAXONOMY.fullmatch, codes), "")}
    return {field: part for field, part in parts.items() if part}
