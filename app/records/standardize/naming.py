"""Whether a record is of a person or an organization, and its names."""

import re

from app.records.model import OtherName, Profile
from app.records.standardize import names
from app.records.standardize.aliases import Names, listed_names, split_whole_name
from app.records.standardize.businesses import is_business
from app.records.standardize.kinds import evident_kind, read_kind
from app.records.standardize.people import other_names, person_name, without_junk
from app.records.standardize.reading import NAME_FIELDS, Fields, Reading
from app.records.standardize.text import fold, is_placeholder, words

_PROVIDER_NUMBER = re.compile(r" ?- ?\d{7,}$")
_FORMER = ("other_first_name", "other_middle_name", "other_last_name")


def add_names(profile: Profile, reading: Reading) -> None:
    main = reading.main
    profile.kind = reading.read(main, "kind", read_kind) or evident_kind(profile, reading)
    if profile.kind == "organization":
        _name_organization(profile, main)
    else:
        _name_person(profile, reading)
    for slot, fields in reading.slots.items():
        others = []
        if profile.kind != "organization" and not fields.keys().isdisjoint(_FORMER):
            others += _former_name(profile, reading, fields)
        for field in ("other_organization_name", "other_names"):
            if field in fields:
                listed = listed_names(fields[field], field != "other_names" or profile.kind == "organization")
                others += _other_names(profile, reading, listed)
        # The further items of a JSON array of names.
        if slot and not fields.keys().isdisjoint(NAME_FIELDS) and any((name := person_name(reading, fields))[:3]):
            others.append(OtherName(*name[:3]))
        if others:
            profile.other_names = reading.added("other_names", profile.other_names, others)


def _other_names(profile: Profile, reading: Reading, listed: Names) -> list[OtherName]:
    if profile.kind == "organization":
        found = (*listed.aliases, *listed.trade_names)
        return [OtherName(last_name=name) for name in found if fold(name) != fold(profile.organization_name)]
    return other_names(reading, listed, profile.first_name)


def _name_organization(profile: Profile, main: Fields) -> None:
    first, middle, last = ("" if is_placeholder(main.get(field, "")) else main[field] for field in NAME_FIELDS[:3])
    # A long name that is typed as a surname runs on into the first name's cell.
    parts = " ".join(filter(None, (last, first, middle) if " " in last else (first, middle, last)))
    whole = main.get("full_name", "")
    written = [text for text in (main.get("organization_name", ""), whole) if not is_placeholder(text)]
    if written and first and last:
        # Its owner or contact.
        profile.affiliations = (parts,)
    elif parts and not whole:
        written.append(parts)
    found: dict[str, str] = {}
    for text in written or [main.get("other_organization_name", "")]:
        own, aliases, trade_names, related = split_whole_name(_PROVIDER_NUMBER.sub("", text))
        for name in filter(None, (own, *aliases, *trade_names)):
            found.setdefault(fold(name), name)
        profile.affiliations += related
    profile.organization_name, *others = list(found.values()) or [""]
    profile.other_names = tuple(OtherName(last_name=other) for other in others)


def _name_person(profile: Profile, reading: Reading) -> None:
    main, workplaces = reading.main, []
    if "full_name" in main and "first_name" in main and "last_name" in main and is_business(main["full_name"]):
        workplaces.append(main["full_name"])
        main = {field: text for field, text in main.items() if field != "full_name"}
    name = person_name(reading, main)
    if name.first or name.last:
        profile.kind = "person"
    profile.first_name, profile.middle_name, profile.last_name, profile.suffix = name[:4]
    profile.credentials, profile.other_names = name.credentials, name.others
    # Beside a person's name, an organization is where they work, unless it only repeats the name.
    if "organization_name" in main and not set(words(main["organization_name"])) <= set(words(" ".join(name[:4]))):
        workplaces.insert(0, main["organization_name"])
    if workplaces or name.workplaces:
        profile.affiliations = tuple(text.replace("\n", " ") for text in (*workplaces, *name.workplaces))


def _former_name(profile: Profile, reading: Reading, fields: Fields) -> list[OtherName]:
    """The parts that it lacks are the present name's."""
    first, middle, last = (without_junk(reading, field, fields.get(field, "")) for field in _FORMER)
    present = profile.first_name, profile.middle_name, profile.last_name
    former = names.read_parts(first or present[0], middle, last or present[2], "")
    other = OtherName(former.first or present[0], former.middle, former.last or present[2])
    return [other] if (other.first_name, other.middle_name or present[1], other.last_name) != present else []
