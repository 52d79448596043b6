"""A person's name, from whichever fields give it."""

import re

from app.records.model import OtherName
from app.records.standardize import names
from app.records.standardize.aliases import Names, split_whole_name
from app.records.standardize.businesses import is_business
from app.records.standardize.credentials import is_credential
from app.records.standardize.full_names import read_full_name
from app.records.standardize.name_cells import close_hyphens, read_cell
from app.records.standardize.name_order import has_given_after_comma, is_surname_first, with_comma
from app.records.standardize.names import Name
from app.records.standardize.reading import NAME_FIELDS, Fields, Reading
from app.records.standardize.text import fold

_DROPPED = "held something that is not a name, which was dropped"
# "Ash (Oak), Ann" and "Ann Ash (Oak)"; in "Ann (Nan) Ash" it is a nickname.
_FORMER_SURNAME = re.compile(r"^([^,()]+?) ?\(([^,()]+)\)(?=,|$)")
# In capitals, "ASHGROVE DO, ANN" is an osteopath; but a short surname, or Nguyen, may be followed by the surname Do.
_OSTEOPATH = re.compile(r"^((?!NGUYEN|TRUONG|HOANG|HUYNH)[^\s,]{5,}) DO(?=,? \w)")
# A slip of one key: "Ashgrove. Ann". No title is so long.
_STOP_FOR_COMMA = re.compile(r"^([^\s.]{6,})\. ")
_SURNAMES = re.compile(r"^([^\s,/]+)((?: ?/ ?[^\s,/]+)+)(?=,)")


def person_name(reading: Reading, fields: Fields) -> Name:
    if "full_name" not in fields and "first_name" not in fields and "," in fields.get("last_name", ""):
        name = _from_parts(reading, {field: text for field, text in fields.items() if field != "last_name"})
        return _merged(name, _from_whole(reading, "last_name", fields["last_name"]))
    if "full_name" not in fields:
        return _from_parts(reading, fields)
    return _merged(_from_parts(reading, fields), _from_whole(reading, "full_name", fields["full_name"]))


def _from_parts(reading: Reading, fields: Fields) -> Name:
    first, middle, last = fields.get("first_name", ""), fields.get("middle_name", ""), fields.get("last_name", "")
    suffix = fields.get("suffix", "")
    if suffix and not any(names.read_suffix(suffix)):
        reading.find("suffix", "invalid", "is neither a generation nor a credential")
    written = first + middle + last
    if written.isalpha() or not written:
        name = names.read_parts(first, middle, last, suffix)
    else:
        name = _from_cells(reading, (first, middle, last), suffix)
    for part in name.dropped:
        reading.find(f"{part}_name", "junk", _DROPPED)
    return name


def _from_cells(reading: Reading, texts: tuple[str, str, str], suffix: str) -> Name:
    cells = list(map(read_cell, texts))
    first, middle, last = (
        without_junk(reading, field, cell.text) for field, cell in zip(NAME_FIELDS, cells, strict=False)
    )
    name = names.read_parts(first, middle, last, suffix)
    if not name.middle and " " in name.first and "given_names" in reading.variants:
        first, _, middle = name.first.partition(" ")
        name = name._replace(first=first, middle=middle)
    others = [OtherName(given, "", name.last) for cell in cells[:2] for given in cell.alternatives]
    others += [OtherName(name.first, "", surname) for surname in cells[2].alternatives]
    for cell in cells:
        if cell.aliases or cell.trade_names:
            others += other_names(reading, Names("", cell.aliases, cell.trade_names), name.first)
    return name._replace(others=(*name.others, *others)) if others else name


def _from_whole(reading: Reading, field: str, text: str) -> Name:
    found = split_whole_name(text)
    own, former = _take_surnames(found.own)
    own = without_junk(reading, field, close_hyphens(own))
    if not own:
        return Name()
    if " DO" in own and ("name_last_first" in reading.variants or has_given_after_comma(own)):
        own = _OSTEOPATH.sub(r"\1 D.O.", own)
    if "," not in own:
        own = _STOP_FOR_COMMA.sub(r"\1, ", own)
    evident = is_surname_first(own)
    if evident or (evident is None and "name_last_first" in reading.variants):
        own = with_comma(own)
    name = read_full_name(own)
    if name.dropped:
        reading.find(field, "junk", _DROPPED)
    if "/" in name.first:
        given = read_cell(name.first)
        nicknames = (OtherName(other, "", name.last) for other in given.alternatives)
        name = name._replace(first=given.text, others=(*name.others, *nicknames))
    if not (former or any(found[1:])):
        return name
    others = other_names(reading, found._replace(aliases=(*former, *found.aliases)), name.first)
    return name._replace(others=(*name.others, *others), workplaces=found.related)


def _take_surnames(text: str) -> tuple[str, list[str]]:
    """The name, and the other surnames that stand beside its own."""
    if "/" in text and (several := _SURNAMES.match(text)):
        return several[1] + text[several.end() :], several[2].replace("/", " ").split()
    if "(" in text and (former := _FORMER_SURNAME.match(text)):
        aside = re.sub(r"(?i)^n[eé]e ", "", former[2].strip())
        if names.drop_junk(former[0]) == former[0] and not is_credential(aside) and not names.read_suffix(aside)[0]:
            return former[1] + text[former.end() :], [aside]
    return text, []


def other_names(reading: Reading, found: Names, first_name: str) -> list[OtherName]:
    """An alias of one word is a surname."""
    others = []
    for text in found.aliases:
        if is_business(text):
            others.append(OtherName(last_name=text))
        elif (name := read_full_name(names.drop_junk(text))).last:
            others.append(OtherName(name.first or first_name, name.middle, name.last))
        else:
            reading.find("other_names", "invalid", "holds something that is not a name")
    return others + [OtherName(last_name=text) for text in found.trade_names]


def _merged(parts: Name, whole: Name) -> Name:
    """The separate fields decide. The full name fills their gaps, or is another name if it contradicts them."""
    if not any(parts):
        return whole
    credentials = tuple(dict.fromkeys(parts.credentials + whole.credentials))
    others, workplaces = parts.others + whole.others, whole.workplaces
    if parts.first and parts.last and (fold(parts.first), fold(parts.last)) != (fold(whole.first), fold(whole.last)):
        reordered = sorted(fold("".join(parts[:3]))) == sorted(fold("".join(whole[:3])))
        others += () if reordered or not whole.last else (OtherName(*whole[:3]),)
        whole = Name(suffix=whole.suffix)
    first, middle, last, suffix = (given or found for given, found in zip(parts[:4], whole[:4], strict=True))
    return Name(first, middle, last, suffix, credentials, others, workplaces=workplaces)


def without_junk(reading: Reading, field: str, text: str) -> str:
    kept = text and names.drop_junk(text)
    if kept != text.strip("-, "):
        reading.find(field, "junk", _DROPPED)
    return kept
