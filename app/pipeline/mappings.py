"""Sources' mappings. A version is claimed under SOURCE/VERSION, so of two racing changes one wins."""

from collections.abc import Collection

from msgspec.structs import replace

from app.mappers.store import ONLY, Store
from app.records.mapping import SourceMapping
from app.records.versions import now

# Each source's version, only so that one request can ask for its row and the next version together.
_last_seen: dict[str, int] = {}


def mappings_of(store: Store, names: Collection[str]) -> dict[str, SourceMapping]:
    """The row under a source's own name is only where to start: it is written second, and may be behind."""
    asked = {*names, *(f"{name}/{_last_seen.get(name, 0) + 1}" for name in names)}
    rows = store.mappings.get(asked)
    found = {name: rows.get(name) or SourceMapping() for name in names}
    for name in names:
        while True:
            key = f"{name}/{found[name].version + 1}"
            if not (later := rows.get(key) if key in asked else store.mappings.one(key)):
                break
            found[name] = later
        _last_seen[name] = found[name].version
    return found


def mapping_of(store: Store, name: str) -> SourceMapping:
    return mappings_of(store, [name])[name]


def save_mapping(store: Store, name: str, changed: SourceMapping, origin: str) -> SourceMapping | None:
    """`changed` has the version that it was made from. Gives None if another change to that has come first."""
    made = replace(changed, version=changed.version + 1, made_at=now(), origin=origin)
    if store.mappings.claim(f"{name}/{made.version}", made) != made:
        return None
    store.write(store.mappings.changes({name: made}))
    return made


def taxonomy_names(store: Store) -> dict[str, str]:
    """From the user's NUCC file, by code."""
    return store.taxonomy.one(ONLY) or {}
