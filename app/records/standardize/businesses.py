"""Tells an organization's name from a person's."""

import re

from app.records.standardize.credentials import KNOWN
from app.records.standardize.text import fold

_LEGAL_FORMS = r"llc|pllc|llp|inc|incorporated|corp|corporation|ltd"
_TRADES = (
    r"associates|partners|hospitals?|clinics?|pharmacy|services|healthcare|pediatrics|orthopedics|dentistry|imaging"
    r"|laboratory|laboratories|institute|university|hospice|ambulance|home health|(?:urgent|primary) care"
    r"|(?:medical|health|dental|care|surgery|rehabilitation) (?:center|group|system|supply)"
)
_LEGAL_FORM = re.compile(rf"\b(?:{_LEGAL_FORMS})\b")
_ANY = re.compile(rf"\b(?:{_LEGAL_FORMS}|{_TRADES})\b")


def has_legal_form(text: str) -> bool:
    return bool(_LEGAL_FORM.search(_plain(text)))


def is_business(text: str) -> bool:
    """A trade's word may be a surname: "Hospital, Mary" and "Mary Hospital, MD" are people."""
    plain = _plain(text)
    if not _ANY.search(plain):
        return False
    if has_legal_form(plain):
        return True
    name, comma, _ = plain.partition(",")
    # After a business's name, PA is a professional association.
    if (last := fold(re.split("[ ,]", plain)[-1])) in KNOWN and last != "pa":
        return False
    return bool(_ANY.search(name)) and not (comma and " " not in name.strip())


def _plain(text: str) -> str:
    return text.lower().replace(".", "")
