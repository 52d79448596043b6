"""Ties parties to practitioners: by an identifier that one practitioner holds, or else by the matcher."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b

import msgspec
import pyarrow
from msgspec import Struct

from app.activity.model import secret_of
from app.eligibility.keys import identifier_keys
from app.golden.model import Practitioner, name_of
from app.lots import in_lots
from app.mappers.store import ONLY, Store
from app.matching.keys import keys_of
from app.matching.likeness import are_unlike
from app.matching.traits import Traits, traits_of
from app.pipeline.rules import current_rules
from app.records.model import Profile
from app.records.standardize.identifiers import is_filler_npi
from app.records.standardize.profile import Unusable, standardize
from app.records.standardize.specialties import read_specialty
from app.records.standardize.states import state_code
from app.records.versions import now
from app.services.dossiers import MOST_HOLDERS
from app.services.screening.identities import identify

SCHEMA = pyarrow.schema(
    {
        "party": pyarrow.int32(),
        # What reports group by: the practitioner's number, else an unmatched NPI, else a hash above any NPI.
        "who": pyarrow.int64(),
        "matched": pyarrow.bool_(),
        # Sure enough that what is known of the practitioner is known of the party.
        "firm": pyarrow.bool_(),
        **dict.fromkeys(("name", "npi", "state", "specialty"), pyarrow.string()),
        # What would change the tie: blocking keys, and practitioners' numbers negated.
        "marks": pyarrow.list_(pyarrow.int64()),
    }
)
_MATCHED_AT_ONCE = 500


class _Party(Struct, gc=False):
    number: int
    cells: dict[str, str]
    profile: Profile
    traits: Traits
    marks: set[int]
    practitioner: int = 0
    firm: bool = False


def marks_of(store: Store, changed: Collection[int]) -> Iterator[list[int]]:
    """Of practitioners that have changed, in lots."""
    for numbers in in_lots(changed):
        heads = store.heads.get({ref for group in store.groups.get(numbers).values() for ref in group.members})
        yield [*(-number for number in numbers), *(key for head in heads.values() for key in head.keys)]


def tie(store: Store, lot: Sequence[tuple[int, str]]) -> pyarrow.Table:
    """From parties' numbers and cells."""
    parties = [_read(number, msgspec.json.decode(cells)) for number, cells in lot]
    if (census := store.census.one(ONLY)) and census.records:
        for some in in_lots(_by_identifier(store, parties), _MATCHED_AT_ONCE):
            _by_matcher(store, some)
    published = store.practitioners.get({party.practitioner for party in parties})
    golden, secret = {number: entry.practitioner for number, entry in published.items()}, secret_of(store)
    rows = [_row(one, golden.get(one.practitioner), secret) for one in parties]
    return pyarrow.table([*map(list, zip(*rows, strict=True))], schema=SCHEMA)


def _read(number: int, cells: dict[str, str]) -> _Party:
    if "specialty" in cells:
        # Open Payments gives the whole path, from the broadest.
        cells["specialty"] = cells["specialty"].rpartition("|")[2].strip()
    profile = Profile()
    with suppress(Unusable):
        profile = standardize(cells, now())
    traits = traits_of(profile)
    return _Party(number, cells, profile, traits, {*keys_of(traits)})


def _by_identifier(store: Store, parties: Sequence[_Party]) -> Iterator[_Party]:
    """Gives those that are left for the matcher. A licence's number is one of those, as professions share them."""
    keyed = {
        one.number: identifier_keys(one.profile)[0]
        for one in parties
        if (one.profile.npi and not is_filler_npi(one.profile.npi)) or (not one.profile.npi and one.traits.marks)
    }
    holders = store.alternate_keys.get({*keyed.values()}, MOST_HOLDERS)
    refs = {ref for some in holders.values() for ref in some}
    nodes, heads = store.nodes.get(refs), store.heads.get(refs)
    for one in parties:
        held = [ref for ref in holders.get(keyed.get(one.number, -1), ()) if ref in nodes and nodes[ref].facts]
        numbers = {nodes[ref].practitioner for ref in held}
        named = [traits for ref in held if (traits := heads[ref].traits) and traits.last]
        # Senders give their clinic's NPI, or mistype one.
        is_foreign = one.traits.first and named and all(are_unlike(one.traits, other) for other in named)
        if len(numbers) == 1 and not is_foreign:
            one.practitioner, one.firm = min(numbers), True
            one.marks = {keyed[one.number]}
        elif one.traits.last or one.traits.licenses:
            yield one
        one.marks.update(-number for number in numbers)


def _by_matcher(store: Store, parties: Sequence[_Party]) -> None:
    rules = current_rules(store)
    for party, found in zip(parties, identify(store, rules, [one.profile for one in parties], ""), strict=True):
        party.marks.update(-number for number in (found.practitioner, *found.others, *found.npi_holders) if number)
        # What a steward would have been asked about is left unmatched.
        if found.is_firm or (found.confidence >= rules.thresholds.review_to and not found.others):
            party.practitioner, party.firm = found.practitioner, found.is_firm


def _row(party: _Party, found: Practitioner | None, secret: bytes) -> tuple[object, ...]:
    """A row's own state and specialty come before the practitioner's, as they were true at the time."""
    profile, cells = party.profile, party.cells
    state, specialty = state_code(cells.get("state", "")), read_specialty(cells.get("specialty", ""))
    if found is None:
        given = {field: text for field, text in cells.items() if field not in ("state", "specialty")}
        # With the secret, or a reader could find a DEA number by trying each.
        unnamed = 2**47 | int.from_bytes(blake2b(msgspec.json.encode(given), key=secret, digest_size=6).digest())
        who = int(profile.npi) if profile.npi else unnamed
        return party.number, who, False, False, name_of(profile), profile.npi, state, specialty, [*party.marks]
    places = [one.state for one in found.addresses] + [one.state for one in found.licenses]
    state = state or next(filter(None, places), "")
    specialty = specialty or next((one.name for one in found.specialties if one.name), "")
    tied = party.number, party.practitioner, True, party.firm
    return *tied, found.name, found.npi or "", state, specialty, [*party.marks]
