"""Whether a record is of a person or an organization, and its names."""

import re

from app.records.model import Kind, OtherName, Profile
from app.records.standardize import names
from app.records.standardize.businesses import has_legal_form, is_business
from app.records.standardize.full_names import read_full_name
from app.records.standardize.names import Name
from app.records.standardize.reading import NAME_FIELDS, Fields, Reading, several
from app.records.standardize.text import Invalid, fold, is_placeholder, undo_number

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("1", "type1", "npi1", "person", "individual", "ind", "i", "practitioner"), "person"),
    **dict.fromkeys(("2", "type2", "npi2", "organization", "organisation", "org", "o"), "organization"),
    **dict.fromkeys(("facility", "group", "business", "entity"), "organization"),
}
_ALIAS = re.compile(r" \(?(?:a\.?k\.?a\.?|a/k/a|f/k/a|fka) ([^()]+)\)?", re.IGNORECASE)
_DROPPED = "held something that is not a name, which was dropped"


def add_names(profile: Profile, reading: Reading) -> None:
    main = reading.main
    profile.kind = reading.read(main, "kind", _read_kind) or _evident_kind(profile, main)
    if profile.kind == "organization":
        _name_organization(profile, main)
    else:
        _name_person(profile, reading)
    for slot, fields in reading.slots.items():
        others = []
        if "other_names" in fields:
            others += reading.read_each("other_names", several(fields["other_names"]), _read_other_name, profile.kind)
        # The further items of a JSON array of names.
        if slot and any((name := _person_name(reading, fields))[:3]):
            others.append(OtherName(*name[:3]))
        if others:
            profile.other_names = reading.added("other_names", profile.other_names, others)


def _read_kind(text: str) -> Kind:
    try:
        return _KINDS[fold(undo_number(text))]
    except KeyError:
        raise Invalid("is neither person nor organization") from None


def _evident_kind(profile: Profile, main: Fields) -> Kind:
    """Nothing for a person, whose name has yet to prove usable."""
    if "first_name" in main and not ("organization_name" in main and is_placeholder(main["first_name"])):
        return ""
    whole = main.get("full_name") or main.get("last_name", "")
    if not whole or ("organization_name" in main and is_placeholder(whole)):
        return "organization" if "organization_name" in main else ""
    personal = profile.sex or profile.birth_date or "middle_name" in main
    return "organization" if is_business(whole) and (not personal or has_legal_form(whole)) else ""


def _name_organization(profile: Profile, main: Fields) -> None:
    parts = (main[field] for field in NAME_FIELDS[:3] if not is_placeholder(main.get(field, "")))
    written = (
        main.get("organization_name"),
        main.get("full_name") or " ".join(parts),
        main.get("other_organization_name"),
    )
    profile.organization_name, *others = list(dict.fromkeys(filter(None, written))) or [""]
    profile.other_names = tuple(OtherName(last_name=other) for other in others)


def _name_person(profile: Profile, reading: Reading) -> None:
    main = reading.main
    # Beside a person's name, an organization is where they work.
    if "organization_name" in main or "other_organization_name" in main:
        profile.affiliations = tuple(filter(None, map(main.get, ("organization_name", "other_organization_name"))))
    if "full_name" in main and "first_name" in main and "last_name" in main and is_business(main["full_name"]):
        profile.affiliations += (main["full_name"],)
        main = {field: text for field, text in main.items() if field != "full_name"}
    name = _person_name(reading, main)
    if name.first or name.last:
        profile.kind = "person"
    profile.first_name, profile.middle_name, profile.last_name, profile.suffix = name[:4]
    profile.credentials, profile.other_names = name.credentials, name.others
    if "other_first_name" in main or "other_middle_name" in main or "other_last_name" in main:
        first, middle, last = (_without_junk(reading, main, f"other_{field}") for field in NAME_FIELDS[:3])
        former = names.read_parts(first or name.first, middle, last or name.last, "")
        other = OtherName(former.first or name.first, former.middle, former.last or name.last)
        if (other.first_name, other.middle_name or name.middle, other.last_name) != name[:3]:
            profile.other_names += (other,)


def _person_name(reading: Reading, fields: Fields) -> Name:
    first = _without_junk(reading, fields, "first_name")
    middle = _without_junk(reading, fields, "middle_name")
    last = _without_junk(reading, fields, "last_name")
    full = _without_junk(reading, fields, "full_name")
    field = "full_name" if full else "last_name"
    if "," in last and not (first or full):
        full, last = last, ""
    name = names.read_parts(first, middle, last, fields.get("suffix", ""))
    if "suffix" in fields and not any(names.read_suffix(fields["suffix"])):
        reading.find("suffix", "invalid", "is neither a generation nor a credential")
    if full:
        name = _merged(name, _with_aliases(full))
    for part in name.dropped:
        reading.find(field if full else f"{part}_name", "junk", _DROPPED)
    return name


def _with_aliases(text: str) -> Name:
    written, *aliases = _ALIAS.split(text)
    name = read_full_name(written + "".join(aliases[1::2]))
    if not aliases:
        return name
    return name._replace(others=(*name.others, *(OtherName(*read_full_name(alias)[:3]) for alias in aliases[::2])))


def _merged(parts: Name, whole: Name) -> Name:
    """The separate fields decide. The full name fills their gaps, or is another name if it contradicts them."""
    if not any(parts):
        return whole
    credentials = tuple(dict.fromkeys(parts.credentials + whole.credentials))
    others, dropped = parts.others + whole.others, parts.dropped + whole.dropped
    if parts.first and parts.last and (fold(parts.first), fold(parts.last)) != (fold(whole.first), fold(whole.last)):
        reordered = sorted(fold("".join(parts[:3]))) == sorted(fold("".join(whole[:3])))
        others += () if reordered or not whole.last else (OtherName(*whole[:3]),)
        whole = Name(suffix=whole.suffix)
    first, middle, last, suffix = (given or found for given, found in zip(parts[:4], whole[:4], strict=True))
    return Name(first, middle, last, suffix, credentials, others, dropped)


def _without_junk(reading: Reading, fields: Fields, field: str) -> str:
    if field not in fields:
        return ""
    kept = names.drop_junk(fields[field])
    if kept != fields[field].strip("-, "):
        reading.find(field, "junk", _DROPPED)
    return kept


def _read_other_name(text: str, kind: Kind) -> OtherName | None:
    if is_placeholder(text) and not text.istitle():
        return None
    if kind == "organization":
        return OtherName(last_name=text)
    name = read_full_name(names.drop_junk(text))
    if not name.last:
        raise Invalid("holds something that is not a name")
    return OtherName(*name[:3])
