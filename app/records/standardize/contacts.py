"""Phone numbers and email addresses."""

import re
from functools import lru_cache

import phonenumbers

from app.records.standardize.identifiers import is_filler
from app.records.standardize.text import CACHE, Invalid, read_digits

# No North American number starts with a zero, and most others do at home.
_FOREIGN = re.compile(r"\(?0(?:[ ().-]{0,2}[0-9]){9,10}")
# These need no parser.
_TEN_DIGITS = re.compile(r"\(?([2-9][0-9]{2})\)?[ -]?([0-9]{3})[ -]?([0-9]{4})")
_EMAIL = re.compile(r"[^@\s<>,;]+@[^@\s<>,;.]+(?:\.[^@\s<>,;.]+)+")


@lru_cache(maxsize=CACHE)
def read_phone(text: str, country: str = "") -> str:
    """E.164, without any extension. A foreign number whose country is not known keeps its bare digits."""
    region = country if country in phonenumbers.SUPPORTED_REGIONS else "US"
    if region == "US" and _FOREIGN.fullmatch(text) and not is_filler(bare := re.sub("[^0-9]", "", text)):
        return bare
    plain = _TEN_DIGITS.fullmatch(text) if region == "US" else None
    code, digits = (1, "".join(plain.groups())) if plain else parse_phone(text, region)
    if is_filler(digits):
        raise Invalid("is filler")
    if code == 1 and digits[0] in "01":
        raise Invalid("has no area code")
    return f"+{code}{digits}"


def parse_phone(text: str, region: str) -> tuple[int | None, str]:
    """The country's code, and the digits after it."""
    try:
        number = phonenumbers.parse(read_digits(text), region)
    except phonenumbers.NumberParseException:
        raise Invalid("is not a phone number") from None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        raise Invalid("has too few or too many digits")
    return number.country_code, phonenumbers.national_significant_number(number)


def read_email(text: str) -> str:
    email = text.lower().rpartition("<")[2].removesuffix(">").removeprefix("mailto:")
    if not _EMAIL.fullmatch(email):
        raise Invalid("is not an email address")
    return email
