"""Sources' mappings. A version is claimed under SOURCE/VERSION, so of two racing changes one wins."""

from collections.abc import Collection

from msgspec.structs import replace

from app.mappers.store import ONLY, Store
from app.records.mapping import SourceMapping
from app.records.versions import now


def mappings_of(store: Store, names: Collection[str]) -> dict[str, SourceMapping]:
    """The row under a source's own name is only where to start: it is written second, and may be behind."""
    found = {name: SourceMapping() for name in names} | store.mappings.get(names)
    while later := store.mappings.get([f"{name}/{mapping.version + 1}" for name, mapping in found.items()]):
        found |= {key.partition("/")[0]: mapping for key, mapping in later.items()}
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
