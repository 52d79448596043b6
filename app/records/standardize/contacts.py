"""Phone numbers and email addresses."""

import re
from functools import lru_cache

import phonenumbers

from app.records.standardize.identifiers import is_filler
from app.records.standardize.text import CACHE, Invalid, read_digits

# No North American number starts with a zero, and most others do at home.
_FOREIGN = re.compile(r"\(?0(?:[ ().-]{0,2}[0-9]){9,10}")
_EMAIL = re.compile(r"[^@\s<>,;]+@[^@\s<>,;.]+(?:\.[^@\s<>,;.]+)+")


@lru_cache(maxsize=CACHE)
def read_phone(text: str, country: str = "") -> str:
    """E.164, without any extension. A foreign number whose country is not known keeps its bare digits."""
    region = country if country in phonenumbers.SUPPORTED_REGIONS else "US"
    if region == "US" and _FOREIGN.fullmatch(text) and not is_filler(bare := re.sub("[^0-9]", "", text)):
        return bare
    try:
        number = phonenumbers.parse(read_digits(text), region)
    except phonenumbers.NumberParseException:
        raise Invalid("is not a phone number") from None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        raise Invalid("has too few or too many digits")
    digits = phonenumbers.national_significant_number(number)
    if is_filler(digits):
        raise Invalid("is filler")
    if number.country_code == 1 and digits[0] in "01":
        raise Invalid("has no area code")
    return f"+{number.country_code}{digits}"


def read_email(text: str) -> str:
    email = text.lower().rpartition("<")[2].removesuffix(">").removeprefix("mailto:")
    if not _EMAIL.fullmatch(email):
        raise Invalid("is not an email address")
    return email
