"""A raw record's id, content digest and stated date: all that is needed to route and order it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec
from xxhash import xxh3_128_hexdigest

from app.records import limits
from app.records.columns import BY_NAME, Dialect, RawRecord, plain_name, text_of
from app.records.fhir import flatten
from app.records.standardize.dates import read_date
from app.records.standardize.text import CACHE, Invalid, fold, is_placeholder, undo_number

# The parts that a column can play in a key. An identifier alone is no key: senders repeat one for several people.
IDENTIFIER, NAME, DATE, DETAIL = "identifier", "name", "date", "detail"
# Counts only in a row with no identifier, where it tells namesakes apart.
PLACE = "place"
# By field. Names share one part, so that a row keeps its id when two are swapped, and the swap is noticed.
KEY_PARTS = {
    field: part if part == NAME else f"{part} {field}"
    for part, fields in {
        IDENTIFIER: "npi national_id license_number dea_number person_key mixed_numbers",
        NAME: "full_name name_last_first person_or_organization first_name given_names middle_name last_name "
        "last_or_organization_name organization_name",
        DATE: "birth_date exclusion_date reinstatement_date",
        DETAIL: "suffix license_state license_type exclusion_type exclusion_period",
        PLACE: "address city_state_zip city state zip specialty affiliation",
    }.items()
    for field in fields.split()
}
# The fields that can say who a row is.
IDENTIFYING = frozenset(field for field, part in KEY_PARTS.items() if part.startswith((IDENTIFIER, NAME)))

_encode = msgspec.json.Encoder(order="deterministic").encode
_NPPES_ENTITY = "entitytypecode"
NPPES_COLUMNS = frozenset({_NPPES_ENTITY, "npideactivationdate", "nppesdeactivationdate"})


class Identity(NamedTuple):
    record_id: str
    digest: str
    updated_at: str
    # Whether the id was made from key columns, which another row may share.
    keyed: bool = False


def identify(raw: RawRecord, dialect: Dialect = BY_NAME, key: Mapping[str, str] = {}) -> Identity:
    """The digest ignores the order and spelling of column names, empty values, and spaces around values."""
    content: list[tuple[str, str]] = []
    found: dict[str, tuple[int, str]] = {}
    target_of = dialect.target_of
    for column, value in raw.items():
        nested = not isinstance(value, str) and isinstance(value, dict | list | bool)
        text = _encode(value).decode() if nested else text_of(value)
        if not text:
            continue
        content.append((plain_name(column), text))
        target = target_of(column)
        if target and target.field in ("record_id", "updated_at") and not nested:
            found[target.field] = min(found.get(target.field, (target.rank, text)), (target.rank, text))
    content.sort()
    digest = xxh3_128_hexdigest(_encode(content))
    stated, updated_at = (found.get(field, (0, ""))[1] for field in ("record_id", "updated_at"))
    if (flat := flatten(raw)) is not raw:
        return Identity(flat.get("record_id") or digest[:24], digest, flat.get("updated_at", ""))
    # Rows that all say "n/a" for their id are different records, not versions of one.
    if stated and not is_placeholder(stated):
        return Identity(undo_number(stated), digest, updated_at)
    if record_id := _nppes_id(dict(content)):
        return Identity(record_id, digest, updated_at)
    record_id = _keyed_id(content, key)
    return Identity(record_id or digest[:24], digest, updated_at, bool(record_id))


def _nppes_id(content: dict[str, str]) -> str:
    npi = undo_number(content.get("npi", ""))
    if len(npi) != 10 or not npi.isdigit() or NPPES_COLUMNS.isdisjoint(content):
        return ""
    # NPPES blanks a deactivated row. As a record of its own, it leaves the descriptive one standing.
    return npi if _NPPES_ENTITY in content else f"{npi}:deactivation"


def _keyed_id(content: list[tuple[str, str]], key: Mapping[str, str]) -> str:
    """Empty where the row has too little to be told from a namesake's."""
    parts = [
        (key[column], _plain(key[column], text[: limits.VALUE_LENGTH])) for column, text in content if column in key
    ]
    parts = [(part, value) for part, value in parts if value]
    kinds = {part.partition(" ")[0] for part, _ in parts}
    if IDENTIFIER in kinds:
        parts = [(part, value) for part, value in parts if not part.startswith(PLACE)]
    elif NAME not in kinds or len(kinds) == 1:
        return ""
    return xxh3_128_hexdigest(_encode(sorted(set(parts))))[:24]


@lru_cache(maxsize=CACHE)
def _plain(part: str, text: str) -> str:
    """The same however a spreadsheet has saved it. It must not depend on the source's settings, which may change."""
    if is_placeholder(text):
        return ""
    if part.startswith(DATE):
        for order in ("mdy", "dmy"):
            try:
                return read_date(text, order)
            except Invalid:
                continue
    return fold(undo_number(text)).lstrip("0")
