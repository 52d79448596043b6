"""The parts of a record that matching looks at, folded for comparison."""

import re
from functools import lru_cache

from msgspec import Struct

from app.records.model import Address, Kind, Profile
from app.records.standardize.businesses import is_business
from app.records.standardize.identifiers import is_filler, license_core
from app.records.standardize.specialties import family_of
from app.records.standardize.text import CACHE, fold, words
from app.records.zip_codes import place_of

_PARTICLES = frozenset({"de", "del", "la", "las", "los", "van", "von", "der", "den", "al", "el", "st", "di", "da", "y"})
_LEGAL_FORMS = frozenset({"the", "inc", "llc", "pllc", "llp", "pc", "pa", "ltd", "corp", "corporation", "co", "and"})
# Credentials that one person seldom holds two of, and the profession that each stands for.
_PROFESSIONS = {
    credential: profession
    for profession, credentials in {
        "medical": "MD MBBS MBChB",
        "osteopathic": "DO",
        "dental": "DDS DMD BDS",
        "podiatric": "DPM",
        "optometric": "OD",
        "chiropractic": "DC",
        "pharmacy": "PharmD RPh",
        "assistant": "PA PA-C RPA-C",
        "nursing": "RN NP NP-C APRN APN ARNP CRNP CNP FNP FNP-C FNP-BC ANP CNS CNM CRNA DNP",
        "therapy": "PT DPT MPT MSPT RPT OT OTR OTR/L",
    }.items()
    for credential in credentials.split()
}


class Place(Struct, frozen=True, array_like=True, gc=False):
    state: str = ""
    city: str = ""
    zip: str = ""
    street: str = ""
    # Of the ZIP code, in hundredths of a degree. Both are 0 where it is not known.
    north: int = 0
    east: int = 0
    # The square of one degree that it lies in.
    area: str = ""


class Traits(Struct, frozen=True, array_like=True, gc=False):
    kind: Kind = ""
    # The first word of the given names, and the rest: feeds divide Mary Ann Lee between their fields in every way.
    first: str = ""
    middle: str = ""
    # An organization's name stands here.
    last: str = ""
    # Former first names, and a first name of several words as one.
    other_firsts: tuple[str, ...] = ()
    # The words of a middle name that has several.
    middles: tuple[str, ...] = ()
    # Former surnames, and the parts of a double one.
    other_lasts: tuple[str, ...] = ()
    generation: str = ""
    sex: str = ""
    birth: str = ""
    npi: str = ""
    national_id: str = ""
    # The source, and its own key for the person.
    person_key: str = ""
    licenses: tuple[str, ...] = ()
    # DEA numbers and email addresses: one in common is evidence for a match, and none in common is not against it.
    marks: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()
    place: Place = Place()
    second_place: Place = Place()
    profession: str = ""
    specialties: tuple[str, ...] = ()
    # The broad fields that the specialties belong to.
    families: tuple[str, ...] = ()

    @property
    def license_states(self) -> tuple[str, ...]:
        return self.licenses and tuple([held[:2] for held in self.licenses])


def traits_of(profile: Profile, source: str = "") -> Traits:
    first, *middles = (*(_given_words(profile.first_name) or ("",)), *_middle_words(profile.middle_name))
    last = fold(profile.last_name) or _organization(profile.organization_name)
    firsts = {fold(profile.first_name)}
    lasts = _parts(profile.last_name)
    for other in profile.other_names:
        if profile.kind == "organization":
            lasts.add(_organization(other.last_name))
        elif other.first_name or not is_business(other.last_name):
            firsts.add(fold(other.first_name))
            lasts.update(_parts(other.last_name), [fold(other.last_name)])
    places = [*dict.fromkeys(map(_place, profile.addresses)), Place(), Place()]
    # A number with a suffix is a hospital's.
    dea = [held.number for held in profile.dea_registrations if "-" not in held.number]
    licenses = {f"{held.state}:{license_core(held.number)}" for held in profile.licenses if held.state}
    return Traits(
        kind=profile.kind,
        first=first,
        middle="".join(middles),
        last=last,
        other_firsts=tuple(sorted(firsts - {first, ""})),
        middles=tuple(middles) if len(middles) > 1 else (),
        other_lasts=tuple(sorted(lasts - {last, ""})),
        generation="Jr" if profile.suffix == "II" else "Sr" if profile.suffix == "I" else profile.suffix,
        sex=profile.sex,
        birth="" if profile.birth_date in ("1900-01-01", "1901-01-01") else profile.birth_date,
        npi=profile.npi,
        national_id=profile.national_id,
        person_key=profile.person_key and f"{source}/{profile.person_key}",
        licenses=tuple(sorted(held for held in licenses if not is_filler(held[3:]))),
        marks=(*dea, *profile.emails),
        phones=profile.phones,
        place=places[0],
        second_place=places[1],
        profession=next((_PROFESSIONS[held] for held in profile.credentials if held in _PROFESSIONS), ""),
        specialties=tuple(sorted({fold(held.name) or held.taxonomy for held in profile.specialties} - {"specialist"})),
        families=tuple(sorted({family_of(held.name, held.taxonomy) for held in profile.specialties} - {""})),
    )


@lru_cache(maxsize=CACHE)
def _given_words(name: str) -> tuple[str, ...]:
    """J.R. is two initials."""
    return words(name.replace(".", " "))


@lru_cache(maxsize=CACHE)
def _middle_words(name: str) -> tuple[str, ...]:
    """So is a middle name such as BW."""
    found = _given_words(name)
    return tuple(found[0]) if len(found) == 1 and re.fullmatch("[^aeiouy]{2,3}", found[0]) else found


def _parts(name: str) -> set[str]:
    return {word for word in words(name) if len(word) > 1 and word not in _PARTICLES}


def _organization(name: str) -> str:
    return "".join(word for word in words(name) if word not in _LEGAL_FORMS)


def _place(address: Address) -> Place:
    city = fold(address.city)
    # A city or street means something only together with what surrounds it.
    street = f"{fold(address.street)}@{address.zip[:3] or city}" if address.street else ""
    return Place(address.state or fold(address.country), city, address.zip, street, *_position(address.zip))


@lru_cache(maxsize=CACHE)
def _position(zip_code: str) -> tuple[int, int, str]:
    _, north, east, _ = place_of(zip_code)
    return north, east, f"{north // 100},{east // 100}" if north else ""
