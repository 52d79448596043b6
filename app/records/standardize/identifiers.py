"""NPIs, DEA numbers, licences and national ids."""

import re
from functools import lru_cache
from string import ascii_lowercase

from stdnum import luhn

from app.records.standardize.text import CACHE, Invalid, fold, read_digits, undo_number

_SEPARATORS = re.compile(r"[\s,.-]|^NPI[:#]?")
_NPI = re.compile(r"[12][0-9]{9}")
NPI_SHAPED = re.compile(r"(?:(?<![0-9A-Za-z])|(?<=NPI))[12][0-9]{9}(?![0-9A-Za-z])")
_DEA = re.compile(r"([A-HJ-NP-UX][A-Z9])-?([0-9]{7})(?:-?([A-Z0-9]{1,10}))?")
_SCHEDULES = re.compile(r"(?:[2-5]N?)+")
_ALL_SCHEDULES = ("2", "2N", "3", "3N", "4", "5")
_SCHEDULE_RANGE = re.compile(r"(?<![\w-])([2-4]N?) ?(?:-|TO|THROUGH) ?([3-5])N?(?![\w-])")
_ROMAN_SCHEDULES = {"II": "2", "III": "3", "IV": "4", "V": "5"}
_COUNTS = ("01234567890", "9876543210")


def is_filler(digits: str) -> bool:
    """Digits typed to get past a form: all alike, or counting up or down."""
    return len(digits) >= 5 and (len(set(digits)) == 1 or digits in _COUNTS[0] or digits in _COUNTS[1])


def with_check_digit(start: str) -> str:
    """An NPI from its first nine digits."""
    return start + luhn.calc_check_digit("80840" + start)


_RUNS = [digit * 8 for digit in "0123456789"] + [run[at : at + 8] for run in _COUNTS for at in range(len(run) - 7)]
FILLER_NPIS = frozenset(with_check_digit(first + run) for first in "12" for run in _RUNS)


def read_npi(text: str) -> str:
    digits = _SEPARATORS.sub("", read_digits(text))
    if not digits.strip("0"):
        return ""
    if not _NPI.fullmatch(digits):
        raise Invalid("is not ten digits starting with 1 or 2")
    if not luhn.is_valid("80840" + digits):
        raise Invalid("fails its check digit")
    return digits


def npis_in(text: str) -> list[str]:
    """The valid NPIs among other numbers and words, in the order written."""
    return [digits for digits in NPI_SHAPED.findall(text) if luhn.is_valid("80840" + digits)]


def is_filler_npi(npi: str) -> bool:
    """Such an NPI is well formed, and is shown, but says little of who a record is."""
    return npi in FILLER_NPIS


def read_dea(text: str) -> str:
    """A hospital's number keeps the suffix that it gave the practitioner, after a hyphen."""
    parts = _DEA.fullmatch(text.upper().replace(" ", ""))
    if not parts:
        raise Invalid("is not two letters and seven digits")
    letters, digits, suffix = parts.groups()
    values = [int(digit) for digit in digits]
    if (sum(values[0:6:2]) + 2 * sum(values[1:6:2])) % 10 != values[6]:
        raise Invalid("fails its check digit")
    if not any(values):
        raise Invalid("is filler")
    return f"{letters}{digits}-{suffix}" if suffix else letters + digits


@lru_cache(maxsize=CACHE)
def read_schedules(text: str) -> tuple[str, ...]:
    """From forms such as "22N 33N 4 5", "2,2N,3" and "II, IIN, III". A range includes the non-narcotic schedules."""
    text = re.sub(r"SCHEDULES?|\bAND\b|\bC-?", " ", undo_number(text).upper())
    text = re.sub(r"III|II|IV|V", lambda roman: _ROMAN_SCHEDULES[roman[0]], text)
    text = re.sub(r"[\s,;/|&-]", "", _SCHEDULE_RANGE.sub(_spell_out, text))
    if not _SCHEDULES.fullmatch(text):
        raise Invalid("is not a list of schedules such as 2, 2N, 3, 3N, 4, 5")
    return tuple(sorted(set(re.findall(r"[23]N?|[45]", text))))


def _spell_out(span: re.Match[str]) -> str:
    return " ".join(one for one in _ALL_SCHEDULES if span[1] <= one and one[0] <= span[2]) or "?"


def read_license_number(text: str) -> str:
    number = read_digits(text).upper()
    if set(number).isdisjoint("123456789") or len(number) > 40 or number.startswith("NPI"):
        raise Invalid("is not a licence number")
    return number


@lru_cache(maxsize=CACHE)
def license_core(number: str) -> str:
    """A licence number without the letter prefix and zero padding that differ between sources."""
    return fold(number).lstrip(ascii_lowercase).lstrip("0")


def read_national_id(text: str) -> str:
    number = fold(read_digits(text)).upper()
    if len(number) < 5 or is_filler(number):
        raise Invalid("is too short, or filler")
    return number
