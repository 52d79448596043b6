"""Filter terms that keep a person's elements apart, as FHIR's search needs: a surname from a middle name, say."""

from functools import lru_cache

from app.golden.fhir.practitioner import GENDERS, names_of
from app.golden.model import Practitioner
from app.records.standardize.text import CACHE, fold, words

_NAME_WORDS = 6


def element_term(element: str, value: str) -> str:
    """Punctuation tells one email address from another."""
    return f"{element}:{''.join(value.lower().split()) if element == 'email' else fold(value)}"


def element_terms(found: Practitioner) -> list[str]:
    if found.kind != "person":
        return []
    terms = [f"id:{found.id.lower()}"]
    for name in names_of(found):
        terms += _name_terms("family", name.family)
        for given in name.given:
            terms += _name_terms("given", given)
    if found.npi:
        terms += "has:npi", f"npi:{found.npi}"
    for element, values in (("phone", found.phones), ("fax", found.faxes)):
        for number in values:
            terms.append(f"{element}:{number.lstrip('+')}")
    for email in found.emails:
        terms.append(element_term("email", email))
    for held in found.licenses:
        terms.append(element_term("license", held.number))
    for address in found.addresses:
        if address.zip:
            terms.append(element_term("zip", address.zip) + address.zip4)
    if found.suffix and (found.first_name or found.last_name):
        terms.append(element_term("suffix", found.suffix))
    if found.sex:
        terms.append(f"gender:{GENDERS[found.sex]}")
    return terms


@lru_cache(maxsize=CACHE)
def _name_terms(element: str, name: str) -> tuple[str, ...]:
    """From each word on, so that De La Cruz starts with "de la", with "la" and with "cruz"."""
    parts = words(name)
    return tuple(f"{element}:{''.join(parts[start:])}" for start in range(min(len(parts), _NAME_WORDS)))
