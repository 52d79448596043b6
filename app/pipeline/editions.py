"""Keeps a golden record when a different one replaces it. The current one is never copied.

An edition is whole, not a difference from another. So whichever editions racing publishers keep, comparing each with
the next tells a true story that ends in the current record.
"""

import zlib
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from app.golden.model import Practitioner
from app.mappers.rows import Write
from app.mappers.store import Store
from app.mappers.stored.groups import Edition, Published

# What most golden records have in common, which halves their compressed size. It is part of the stored format.
_DICTIONARY = (
    b'{"id":"P0000","kind":"person","npi":null,"first_name":"","middle_name":null,"last_name":"","suffix":null,'
    b'"organization_name":null,"sex":null,"birth_date":null,"death_date":null,"national_id":null,'
    b'"npi_deactivated":null,"npi_reactivated":null,"npi_active":true,"other_npis":[],"other_names":[],'
    b'"credentials":["MD"],"specialties":[{"name":"","taxonomy":""}],"affiliations":[],"addresses":[{"street":"",'
    b'"unit":"","city":"","state":"","zip":"","zip4":"","country":"","use":"","extra":""}],"phones":["+1"],"faxes":[],'
    b'"emails":[],"licenses":[{"number":"","state":"","type":"","status":"active","expires":""}],'
    b'"dea_registrations":[],"exclusions":[],"records":[{"source":"","record_id":""}],"findings":[],'
    b'"provenance":{"npi":{"source":"","record_id":"","rule":"only","sources":1},"first_name":{"source":"'
)
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Practitioner | None).decode


def keep_editions(store: Store, before: Mapping[int, Published], after: Mapping[int, Published]) -> Write:
    """Sets `since` and `kept` on each of `after`. The write must be durable before they are stored."""
    editions = []
    for number, new in after.items():
        old = before.get(number)
        if old and old.position == new.position:
            continue
        new.since = new.position
        if old is None:
            continue
        if _values(old) == _values(new):
            new.since, new.kept = old.since, old.kept
            # Origins change whenever sources take turns to confirm a value. Only the first of them explain it.
            if old.kept or old.practitioner == new.practitioner:
                continue
            new.kept = True
        editions.append((number, f"{old.position:016x}", pack(old)))
    return store.editions.changes(editions)


def pack(entry: Published) -> Edition:
    packer = zlib.compressobj(zdict=_DICTIONARY)
    return Edition(entry.since, entry.position, packer.compress(_encode(entry.practitioner)) + packer.flush())


def unpack(edition: Edition) -> Practitioner | None:
    found: Practitioner | None = _decode(zlib.decompressobj(zdict=_DICTIONARY).decompress(edition.practitioner))
    return found


def _values(entry: Published) -> Practitioner | int:
    return replace(entry.practitioner, provenance={}) if entry.practitioner else entry.merged_into
