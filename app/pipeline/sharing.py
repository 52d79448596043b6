"""Identifiers that different practitioners hold.

The other holder has not changed, and belongs to another publisher, so nothing is written for them. A publisher only
notes which of its practitioner's identifiers someone else's record has too. Keys are stored before their records are
published, so of any two holders at least one has noted the other. Who holds a noted identifier is read when asked.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from app.golden.checks import is_overridden
from app.golden.model import Practitioner
from app.mappers.rows import Write
from app.mappers.store import Store
from app.mappers.stored.groups import Published
from app.matching.ids import Group
from app.matching.keys import identifier_key
from app.records.standardize.identifiers import is_filler, license_core


class Holder(NamedTuple):
    practitioner: Practitioner
    # The identifier, in words that any role may see.
    label: str
    # Whether their publisher noted it.
    noted: bool


# An identifier's alternate key, its label, and for a licence the profession if known.
Identifier = tuple[int, str, str]


def identifiers_of(one: Practitioner) -> list[Identifier]:
    found = [(identifier_key("npi", one.npi), f"The NPI {one.npi}", "")] if one.npi else []
    if one.national_id:
        found.append((identifier_key("national_id", one.national_id), "The national id", ""))
    for dea in one.dea_registrations:
        # A number with a suffix is a hospital's.
        if "-" not in dea.number:
            found.append((identifier_key("mark", dea.number), "A DEA number", ""))
    for held in one.licenses:
        if held.state and not is_filler(core := license_core(held.number)):
            key = identifier_key("license", f"{held.state}:{core}")
            found.append((key, f"The licence {held.state} {held.number}", held.type))
    return found


def note_contested(store: Store, groups: Mapping[int, Group], published: Mapping[int, Published]) -> Write:
    """Sets `contested` on each. Returns the write for stewards' national ids, which no record need have."""
    people = {number: entry.practitioner for number, entry in published.items() if entry.practitioner}
    held = [(number, key) for number, one in people.items() for key, _, _ in identifiers_of(one)]
    # One more than a group has is sure to include an outsider, if there is any.
    most = max((len(group.members) for group in groups.values()), default=0) + 1
    blocks = store.alternate_keys.get([key for _, key in held], most)
    overridden = {
        number: identifier_key("national_id", one.national_id)
        for number, one in people.items()
        if one.national_id and is_overridden(one, "national_id")
    }
    contested = [(number, key) for number, key in held if not set(groups[number].members).issuperset(blocks[key])]
    for number, key in sorted({*contested, *overridden.items()}):
        published[number].contested += (key,)
    return store.overridden_ids.changes({str(number): [key] for number, key in overridden.items()}, {})


def sharers_of(store: Store, keys: Collection[int]) -> dict[int, dict[int, Holder]]:
    """For each identifier, by id, those who share it. Nobody, where it has one holder."""
    blocks, overridden = store.alternate_keys.get(keys), store.overridden_ids.get(keys)
    nodes = store.nodes.get({ref for refs in blocks.values() for ref in refs})
    candidates = {
        key: {nodes[ref].practitioner for ref in blocks[key] if ref in nodes}.union(map(int, overridden[key]))
        for key in keys
    }
    entries = store.practitioners.get({number for some in candidates.values() if len(some) > 1 for number in some})
    return {
        key: _sharers(key, {number: entries[number] for number in sorted(some) if number in entries})
        for key, some in candidates.items()
    }


def _sharers(key: int, candidates: Mapping[int, Published]) -> dict[int, Holder]:
    holders: dict[int, Holder] = {}
    professions: dict[int, set[str]] = {}
    for number, entry in candidates.items():
        if one := entry.practitioner:
            for held, label, profession in identifiers_of(one):
                if held == key:
                    holders.setdefault(number, Holder(one, label, key in entry.contested))
                    professions.setdefault(number, set()).add(profession)
    return {number: holders[number] for number in rivals(professions)}


def rivals(professions: Mapping[int, set[str]]) -> list[int]:
    """Of one identifier's holders, those with a rival. Each profession numbers its licences apart from the others."""
    if len(professions) < 2:
        return []
    counts = Counter(profession for own in professions.values() for profession in own)
    return [number for number, own in professions.items() if counts[""] or any(counts[one] > 1 for one in own)]
