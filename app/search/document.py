"""A practitioner as search sees them. Text is folded here, so an index only has to split it on spaces."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from jellyfish import metaphone
from msgspec import Struct

from app.golden.model import Practitioner
from app.records.standardize.identifiers import license_core
from app.records.standardize.specialties import SEARCH_WORDS
from app.records.standardize.states import STATE_NAMES
from app.records.standardize.text import CACHE, fold, words
from app.search.elements import element_terms
from app.search.ties import ties_of

TEXT_FIELDS = ("last", "first", "alias", "sound", "detail", "code", "filter")
FACETS = ("kind", "state", "city", "specialty", "credential", "source")
# Beside the facets, the field "filter" holds elements, the ids of ties, and the last name as a whole under this name.
WHOLE_LAST = "last"


class Document(Struct, gc=False):
    id: int
    revision: int
    last: str
    first: str
    # Middle, former and other names.
    alias: str
    sound: str
    # Specialty, place, credentials and affiliations.
    detail: str
    # NPI, licences, phones and the like. DEA numbers and birth dates are left out, as not every role may see them.
    code: str
    filter: str
    # The facets, as they are shown.
    kind: list[str]
    state: list[str]
    city: list[str]
    specialty: list[str]
    credential: list[str]
    source: list[str]


def facets_of(found: Practitioner) -> dict[str, list[str]]:
    return {
        "kind": [found.kind],
        "state": _distinct([address.state for address in found.addresses]),
        "city": _distinct([address.city for address in found.addresses]),
        "specialty": _distinct([specialty.name for specialty in found.specialties]),
        "credential": [*found.credentials],
        "source": _distinct([member.source for member in found.records]),
    }


@lru_cache(maxsize=CACHE)
def filter_term(facet: str, value: str) -> str:
    return f"{facet}:{value if facet == 'source' else fold(value)}"


def passes(found: Practitioner, filters: Mapping[str, str]) -> bool:
    """Whether a search with these filters would let the practitioner through."""
    facets = facets_of(found)
    return all(
        filter_term(facet, wanted) in [filter_term(facet, value) for value in facets[facet]]
        for facet, wanted in filters.items()
    )


def document_of(number: int, revision: int, found: Practitioner) -> Document:
    addresses = found.addresses
    facets = facets_of(found)
    last, first = found.last_name or found.organization_name or "", found.first_name or ""
    aliases = [found.middle_name or "", found.suffix or ""]
    for other in found.other_names:
        aliases += other.first_name, other.middle_name, other.last_name
    details: list[str | None] = [*facets["specialty"], *facets["city"], *facets["state"], *found.credentials]
    details += found.affiliations
    codes = [found.npi, *found.other_npis, *map(fold, found.emails)]
    for address in addresses:
        details += STATE_NAMES.get(address.state), address.street
        codes.append(fold(address.zip))
    for specialty in found.specialties:
        details.append(SEARCH_WORDS.get(specialty.name))
        codes.append(specialty.taxonomy.lower())
    for phone in found.phones + found.faxes:
        codes.append(phone.removeprefix("+1").lstrip("+"))
    for held in found.licenses:
        state, written, core = held.state.lower(), fold(held.number), license_core(held.number)
        codes += written, core, state + written, state + core
        details += held.state, STATE_NAMES.get(held.state)
    filters = [filter_term(facet, value) for facet, values in facets.items() for value in values]
    filters += element_terms(found)
    filters += [tie.id for tie in ties_of(found)]
    filters.append(f"{WHOLE_LAST}:{fold(last)}")
    return Document(
        number,
        revision,
        _name_terms(last),
        _name_terms(first),
        " ".join(map(_name_terms, filter(None, aliases))),
        f"{_sounds(last)} {_sounds(first)}",
        " ".join(map(_name_terms, _distinct(details))),
        " ".join(_distinct(codes)),
        " ".join(filters),
        **facets,
    )


def _distinct(values: Iterable[str | None]) -> list[str]:
    return [*filter(None, dict.fromkeys(values))]


@lru_cache(maxsize=CACHE)
def _name_terms(text: str) -> str:
    """Each word; and a short phrase as one word too, so that De La Cruz is found as Delacruz."""
    parts = words(text)
    return " ".join((*parts, "".join(parts)) if 1 < len(parts) <= 3 and not parts[0].isdigit() else parts)


@lru_cache(maxsize=CACHE)
def _sounds(text: str) -> str:
    return " ".join(map(sound_of, words(text)))


def sound_of(word: str) -> str:
    return metaphone(word).lower()
