"""Which columns of a feed are read. Any other may identify a patient, and goes no further than this."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

from app.activity.model import Kind
from app.errors import BadInput
from app.records.columns import plain_name
from app.records.readers.header import Expected

_TABLE = tomllib.loads(files(__package__).joinpath("columns.toml").read_text(encoding="utf-8"))
PARTY, PRIVATE, FACT = (tuple(_TABLE[part]) for part in ("party", "private", "fact"))
FIELDS = (*PARTY, *PRIVATE, *FACT)
_NAMING = {"npi", "dea_number", "license_number", "last_name", "full_name", "organization_name"}
_OF_A_PATIENT = re.compile(r"patient|^pat|^pt|member|subscriber|insured|benefici|^bene(?!fit)|birth|dob|mrn|ssn")
_PART_D = {plain_name(name) for name in ("total_claim_count", "tot_clms")}
_KINDS: tuple[tuple[Kind, str], ...] = (
    ("payment", "^(?:dateofpayment|natureofpayment|totalamountofpayment|paymentid|manufacturer$)"),
    ("appointment", "^(?:appointment|noshow|missed)"),
    ("claim", "^(?:claim(?:id|n|date)|clmid)"),
    ("prescription", "^(?:drug|ndc|brnd|gnrc|generic|medication|rx|prescri|prscrbr|doses)"),
    ("payment", "^payment(?:date|amount)"),
)


def _spellings(names: str, bare: bool) -> list[str]:
    chosen = [name.lstrip("?") for name in names.split() if name.startswith("?") == bare]
    roles = _TABLE["practitioners"].split()
    return [*dict.fromkeys(plain_name(name.replace("*", role)) for name in chosen for role in roles)]


_NAMES = {**_TABLE["party"], **_TABLE["private"], **_TABLE["fact"]}
_SPELLINGS = {field: _spellings(names, False) for field, names in _NAMES.items()}
_BARE = {field: _spellings(names, True) for field, names in _NAMES.items()}
_KNOWN = {name for table in (_SPELLINGS, _BARE) for names in table.values() for name in names}


class Layout(NamedTuple):
    # By field.
    columns: dict[str, str]
    kind: Kind
    # CMS's sums for a year, with one row for each prescriber and drug.
    is_part_d: bool
    # Names and addresses that may be the patient's.
    withheld: list[str]


def header_of(told: Mapping[str, str]) -> Expected:
    known = _KNOWN | {*map(plain_name, told)}

    def fit(cells: list[str]) -> int:
        count = len(known.intersection(map(_plain, cells)))
        return count if count > 1 else 0

    return Expected(fit, "names two columns of activity, such as npi, drug, date and cost. --column names others")


def read_told(specs: Sequence[str]) -> dict[str, str]:
    """Fields by column, from COLUMN=FIELD. COLUMN= ignores one."""
    told = {}
    for spec in specs:
        column, sign, field = spec.rpartition("=")
        if not (sign and column) or field not in ("", *FIELDS):
            raise BadInput(f"Write COLUMN=FIELD, not {spec[:80]!r}. The fields are {', '.join(FIELDS)}")
        told[column] = field
    return told


def layout_of(columns: Sequence[str], told: Mapping[str, str], kind: Kind | None) -> Layout:
    by_name = {_plain(column): column for column in reversed(columns)}
    kind = kind or next((one for one, signs in _KINDS if any(re.match(signs, name) for name in by_name)), "claim")
    given = {field: by_name[_plain(column)] for column, field in told.items() if field and _plain(column) in by_name}
    free = {name: column for name, column in by_name.items() if name not in map(_plain, told)}
    # In a claim, "recipient" is what Medicaid calls the patient.
    usable = {name: one for name, one in free.items() if kind == "payment" or not name.startswith("recipient")}
    found = _first_of(_SPELLINGS, usable) | given
    bare = {field: column for field, column in _first_of(_BARE, usable).items() if field not in found}
    has_patients = any(map(_OF_A_PATIENT.search, by_name)) or usable != free
    if has_patients or (kind != "payment" and not _NAMING.isdisjoint(found)):
        return Layout(found, kind, not _PART_D.isdisjoint(free), [*bare.values()])
    return Layout(bare | found, kind, not _PART_D.isdisjoint(free), [])


def _first_of(spellings: Mapping[str, list[str]], columns: Mapping[str, str]) -> dict[str, str]:
    found = {field: next(filter(None, map(columns.get, names)), "") for field, names in spellings.items()}
    return {field: column for field, column in found.items() if column}


def _plain(column: str) -> str:
    """Without a unit, as in "Cost ($)" and "Amount (USD)"."""
    return plain_name(re.sub(r"(?i)\((?:usd|us\$|dollars)\)", "", column[:200]))
