"""Sources and their settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from app.errors import BadInput, NotFound
from app.golden.policies import TRUST_NAMES
from app.mappers.backend import Backend
from app.mappers.store import Store
from app.mappers.stored.batches import Batch
from app.pipeline.intake import new_batch, plain_intake
from app.records.model import split_ref
from app.records.sources import DateOrder, Source, check_name
from app.records.standardize.states import read_state
from app.records.versions import to_text
from app.settings import describe

Trust = Annotated[int, Field(ge=0, le=100)]


class SourceChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    unique: bool | None = Field(None, description="The source has one record per person.")
    authority: bool | None = Field(None, description="It may establish licence and DEA standing.")
    exclusions: bool | None = Field(None, description="Its rows are exclusions or sanctions.")
    trust: Trust | None = Field(None, description="For every field without a trust of its own. The default is 50.")
    field_trust: dict[str, Trust | None] = Field({}, description="By field. Null removes a field's own trust.")
    date_order: DateOrder | None = Field(None, description="How to read 01/02/2024.")
    license_state: str | None = Field(
        None, max_length=40, description='The state of its licences that name none, such as "AR". "" removes it.'
    )

    @field_validator("license_state")
    @classmethod
    def _known_state(cls, text: str | None) -> str | None:
        return text and read_state(text)

    @field_validator("field_trust")
    @classmethod
    def _known_fields(cls, trust: dict[str, int | None]) -> dict[str, int | None]:
        if unknown := sorted(trust.keys() - set(TRUST_NAMES)):
            raise ValueError(f"{unknown[0][:40]!r} is not one of {', '.join(TRUST_NAMES)}")
        return trust

    def applied_to(self, source: Source) -> Source:
        merged = source.field_trust | self.field_trust
        return replace(
            source,
            **self.model_dump(exclude_none=True, exclude={"field_trust"}),
            field_trust={field: trust for field, trust in sorted(merged.items()) if trust is not None},
        )


def read_change(settings: Mapping[str, object]) -> SourceChange:
    try:
        return SourceChange.model_validate(settings)
    except ValidationError as error:
        raise BadInput(describe(error)) from None


class SourceSummary(Struct):
    name: str
    unique: bool
    authority: bool
    exclusions: bool
    trust: int
    field_trust: dict[str, int]
    date_order: DateOrder | None
    license_state: str | None
    last_batch: str | None
    last_batch_at: str | None


def list_sources(store: Store) -> list[SourceSummary]:
    batches, sources = dict(store.last_batches.scan()), dict(store.sources.scan())
    return [_summary(sources.get(name) or Source(name), batches.get(name)) for name in sorted({*batches, *sources})]


def find_source(store: Store, name: str) -> SourceSummary:
    source, batch = store.sources.one(check_name(name)), store.last_batches.one(name)
    if not source and not batch:
        raise NotFound(f"There is no source named {name}")
    return _summary(source or Source(name), batch)


def _summary(source: Source, batch: Batch | None) -> SourceSummary:
    last = (batch.id, to_text(batch.accepted_at)) if batch else (None, None)
    flags = source.unique, source.authority, source.exclusions
    reading = source.date_order, source.license_state or None
    return SourceSummary(source.name, *flags, source.trust, source.field_trust, *reading, *last)


def change_source(backend: Backend, name: str, change: SourceChange) -> tuple[Source, Batch | None]:
    """Saves the settings, and queues the source's records to be read again under them. Returns that batch, if any.

    If this is interrupted, any later call for the source finishes it.
    """
    store = backend.store
    before = store.settings_of([check_name(name)])[name]
    source = change.applied_to(before)
    if source == before and source.applied and (store.last_batches.one(name) or store.sources.one(name)):
        return source, None
    store.write(store.sources.changes({name: replace(source, applied=False)}))
    batch = read_again(backend, name)
    return replace(source, applied=True), batch


@contextmanager
def reading_again(backend: Backend, name: str, needed: bool = True) -> Iterator[list[Batch]]:
    """Around a change to how a source is read. The list then has the batch in which its records are read again."""
    batches: list[Batch] = []
    if needed:
        mark_unapplied(backend.store, name)
    yield batches
    if needed and (batch := read_again(backend, name)):
        batches.append(batch)


def mark_unapplied(store: Store, name: str) -> None:
    """So that `verify` tells if the reading again is interrupted, and any later change or load finishes it."""
    store.write(store.sources.changes({name: replace(store.settings_of([name])[name], applied=False)}))


def read_again(backend: Backend, name: str) -> Batch | None:
    """Queues all the records of a source that has been marked as not applied."""
    store = backend.store
    source, intake = store.settings_of([name])[name], plain_intake(backend, new_batch(name, "settings"))
    for refs in store.refs_of(name):
        for ref in refs:
            intake.add_rereading(split_ref(ref)[1])
        intake.flush()
    # Read again, so as not to undo a change that was made meanwhile.
    if store.sources.one(name) == source:
        store.write(store.sources.changes({name: replace(source, applied=True)}))
    return intake.batch if intake.batch.accepted else None


def summary_of(store: Store, source: Source) -> SourceSummary:
    return _summary(source, store.last_batches.one(source.name))
