"""A raw record's id, content digest and stated date: all that is needed to route and order it."""

from typing import NamedTuple

import msgspec
from xxhash import xxh3_128_hexdigest

from app.records.columns import RawRecord, plain_name, target_of, text_of
from app.records.standardize.text import is_placeholder, undo_number

_encode = msgspec.json.Encoder(order="deterministic").encode
_NPPES_ENTITY, _NPPES_DEACTIVATION = "entitytypecode", "npideactivationdate"


class Identity(NamedTuple):
    record_id: str
    digest: str
    updated_at: str


def identify(raw: RawRecord) -> Identity:
    """The digest ignores the order and spelling of column names, empty values, and spaces around values."""
    content: list[tuple[str, str]] = []
    found: dict[str, tuple[int, str]] = {}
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
    stated = found.get("record_id", (0, ""))[1]
    # Rows that all say "n/a" for their id are different records, not versions of one.
    record_id = undo_number(stated) if stated and not is_placeholder(stated) else _derived_id(dict(content), digest)
    return Identity(record_id, digest, found.get("updated_at", (0, ""))[1])


def _derived_id(content: dict[str, str], digest: str) -> str:
    npi = undo_number(content.get("npi", ""))
    if len(npi) == 10 and npi.isdigit():
        if _NPPES_ENTITY in content:
            return npi
        # NPPES blanks a deactivated row. As a record of its own, it leaves the descriptive one standing.
        if _NPPES_DEACTIVATION in content:
            return f"{npi}:deactivation"
    # An NPI alone is no key: senders repeat one for several rows, and even for several people.
    return digest[:24]
