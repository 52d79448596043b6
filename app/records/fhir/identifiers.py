"""A resource's NPI, DEA registrations, licences and credentials."""

import re
from typing import Any

from app.records.fhir.elements import Element, every, extensions, one, text, wording

_NPI = re.compile(r"\bnpi\b|2\.16\.840\.1\.113883\.4\.6(?![.\d])|national provider id", re.IGNORECASE)
_DEA = re.compile(r"\b(?:us)?dea(?:number)?\b|2\.16\.840\.1\.113883\.4\.814(?![.\d])|drug enforcement", re.IGNORECASE)
_LICENSE = re.compile("licen[cs]", re.IGNORECASE)
# From HL7 table 0203.
_LICENSE_TYPES = frozenset({"LN", "SL", "MD", "DO", "DDS", "DPM", "NP", "OD", "PA", "RN", "RPH", "APRN"})
_DEGREE_TABLE = "0360"
_ABBREVIATION = re.compile(r"[A-Z][A-Za-z.]{0,5}[A-Z]\.?(?:-[A-Z]{1,2})?")


def read_identifiers(holders: list[Element]) -> dict[str, Any]:
    """The first holder's NPI counts before the others'."""
    found: dict[str, list[Any]] = {"npi": [], "dea_number": [], "license_number": [], "credential": []}
    for holder in holders:
        qualifications = every(holder, "qualification")
        found["credential"] += filter(None, map(_credential, qualifications))
        held = [(own, granted) for granted in qualifications for own in every(granted, "identifier")]
        for identifier, qualification in [*held, *((own, {}) for own in every(holder, "identifier"))]:
            number, field = text(identifier, "value"), _field(identifier, qualification)
            if field == "npi":
                found[field] += [number] if number and text(identifier, "use") != "old" else []
            elif field and number:
                _add(found[field], _registration(field, number, identifier, qualification))
    return found | {"npi": next(iter(found["npi"]), "")}


def _field(identifier: Element, qualification: Element) -> str:
    codes = {text(coding, "code").upper() for coding in every(identifier, "type", "coding")}
    own = " ".join([text(identifier, "system"), wording(one(identifier, "type")), *codes])
    if _NPI.search(own):
        return "npi"
    said = f"{own} {wording(one(qualification, 'code'))}"
    if _DEA.search(said):
        return "dea_number"
    if "DL" in codes or "driver" in said.lower():
        return ""
    return "license_number" if codes & _LICENSE_TYPES or _LICENSE.search(said) else ""


def _registration(field: str, number: str, identifier: Element, qualification: Element) -> dict[str, str]:
    details = {
        "value": number,
        "state": _state(identifier, qualification),
        "expires": text(one(qualification, "period"), "end") or text(one(identifier, "period"), "end"),
    }
    if field == "license_number":
        statuses = (text(status, "valueCode") for status in _details(qualification, "status"))
        details |= {"type": _credential(qualification), "status": next(statuses, "")}
    return {name: value for name, value in details.items() if value}


def _add(registrations: list[dict[str, str]], new: dict[str, str]) -> None:
    """A number is often given twice: under its qualification with the details, and bare."""
    if not any(new.items() <= held.items() for held in registrations):
        registrations.append(new)


def _details(qualification: Element, name: str) -> list[Element]:
    """Da Vinci Plan-Net and the national directory put them in an extension."""
    return [detail for outer in every(qualification, "extension") for detail in extensions(outer, name)]


def _state(identifier: Element, qualification: Element) -> str:
    # It brings in the address libraries, which routing a record does not otherwise need.
    from app.records.standardize.states import state_code

    places = [*extensions(identifier, "jurisdiction"), *extensions(qualification, "jurisdiction")]
    for place in [*places, *_details(qualification, "whereValid")]:
        for coding in every(place, "valueCodeableConcept", "coding") + every(place, "valueCoding"):
            if state := state_code(text(coding, "code")):
                return state
    for issuer in (one(identifier, "assigner"), one(qualification, "issuer")):
        words = text(issuer, "display").replace(",", " ").split()[:20]
        # Longest first, for West Virginia. Two letters count only in first place, and MD may be the profession.
        for length in (3, 2, 1):
            for start in range(len(words) - length + 1):
                name = " ".join(words[start : start + length])
                if (len(name) > 3 or (not start and name.isupper() and name != "MD")) and (state := state_code(name)):
                    return state
    return ""


def _credential(qualification: Element) -> str:
    concept = one(qualification, "code")
    codes = (text(coding, "code") for coding in every(concept, "coding") if _DEGREE_TABLE in text(coding, "system"))
    said = text(concept, "text")
    return next(codes, said if _ABBREVIATION.fullmatch(said) and not _DEA.search(said) else "")
