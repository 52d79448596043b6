"""Showing and correcting how a source's columns are read."""

from collections.abc import Collection
from copy import deepcopy
from typing import Annotated

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field

from app.errors import BadInput, Conflict, NotFound
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.pipeline.mappings import mapping_of, save_mapping
from app.records.columns import plain_name, read_spec, spec_of, target_of
from app.records.layouts import MOST_COLUMNS, NAME_LENGTH, choose_key, rename
from app.records.mapping import Drift, SourceMapping
from app.records.sources import check_name
from app.records.versions import to_text
from app.services.sources import reading_again

_SHOWN_DRIFTS = 50
Column = Annotated[str, Field(min_length=1, max_length=NAME_LENGTH)]


class MappingChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    columns: dict[Column, str] = Field(
        {},
        max_length=MOST_COLUMNS,
        description='The field for each column, such as "phone" or "phone@1". "" keeps it raw.',
    )
    key: list[Column] | None = Field(
        None, min_length=1, max_length=20, description="The columns that make a row's id. Only before the first load."
    )
    exclusions: bool | None = Field(None, description="Whether its tables are read as lists of exclusions.")


class ShownColumn(Struct):
    name: str
    # Empty where it is kept raw.
    field: str
    corrected: bool
    key: bool
    missing: bool


class ShownMapping(Struct):
    source: str
    version: int
    # The file or request that it was recognised from, or who corrected it.
    origin: str
    made_at: str
    exclusions: bool
    columns: list[ShownColumn]
    # The source's latest, newest first.
    drift: list[Drift]


def find_mapping(store: Store, name: str, version: int | None = None) -> ShownMapping:
    mapping = store.mappings.one(f"{check_name(name)}/{version}") if version else mapping_of(store, check_name(name))
    if not mapping or not mapping.version:
        raise NotFound(f"The source {name} has no mapping" + (f" of version {version}" if version else " yet"))
    columns = [
        ShownColumn(mapping.names[one], spec, one in mapping.corrected, one in mapping.key, one in mapping.missing)
        for one, spec in mapping.specs.items()
    ]
    drifts = drift_of(store, name)
    return ShownMapping(
        name, mapping.version, mapping.origin, to_text(mapping.made_at), mapping.exclusions, columns, drifts
    )


def drift_of(store: Store, name: str) -> list[Drift]:
    return store.drifts.get([name]).get(name, [])[:_SHOWN_DRIFTS]


def change_mapping(
    backend: Backend, name: str, change: MappingChange, by: str, coming: Collection[str] = ()
) -> Batch | None:
    """Saves a new version, and queues the source's stored records to be read again. Returns that batch, if any.

    `coming` are the columns of a file that is about to be loaded, which the source need not have sent yet.
    """
    store = backend.store
    while True:
        before = mapping_of(store, check_name(name))
        mapping = changed_mapping(store, name, before, change, coming)
        if mapping == before:
            return None
        with reading_again(backend, name) as batches:
            saved = save_mapping(store, name, mapping, f"corrected by {by}")
        if saved:
            return batches[0] if batches else None


def changed_mapping(
    store: Store, source: str, before: SourceMapping, change: MappingChange, coming: Collection[str]
) -> SourceMapping:
    """Stores nothing."""
    mapping, has_records = deepcopy(before), next(store.refs_of(source), None) is not None
    for column, text in change.columns.items():
        name, spec = (
            _plain(column, before, has_records and column not in coming),
            spec_of(read_spec(text.strip().lower())),
        )
        was = before.specs.get(name, spec_of(target_of(column)))
        replaced = next((old for old in mapping.missing if spec and before.specs[old] == spec and old != name), None)
        if "record_id" in (was, spec) and was != spec and (name == "recordid" or (has_records and not replaced)):
            raise Conflict(
                f"That would change the records' ids, which {column!r} cannot do. Load them into a new source"
            )
        mapping.specs[name], mapping.corrected = spec, sorted({*mapping.corrected, name})
        mapping.names.setdefault(name, column)
        if replaced:
            rename(mapping, replaced, name)
    if change.key:
        if has_records:
            raise Conflict("The key cannot change once the source has records. Load them into a new source")
        choose_key(mapping, [_plain(column, before, has_records) for column in change.key])
    if change.exclusions is not None:
        mapping.exclusions = change.exclusions
    if len(mapping.specs) > MOST_COLUMNS:
        raise BadInput(f"A mapping may have {MOST_COLUMNS:,} columns")
    return mapping


def _plain(column: str, mapping: SourceMapping, has_records: bool) -> str:
    name = plain_name(column)
    if not name or not column.isprintable():
        raise BadInput(f"{column!r} cannot name a column")
    # A slip of the keys would otherwise change nothing, without a word.
    if has_records and mapping.layouts and name not in mapping.specs:
        raise BadInput(f"The source has sent no column {column!r}. `masterfile mappings show` lists its columns")
    return name
