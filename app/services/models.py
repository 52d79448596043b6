"""The versions of the model and thresholds."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Struct
from msgspec.structs import asdict, replace
from pydantic import BaseModel, Field

from app.errors import BadInput, NotFound
from app.mappers.store import ONLY, Store
from app.mappers.stored.groups import Census, ModelVersion
from app.matching.thresholds import LEAST_MATCHES, LEAST_RECORDS, Thresholds
from app.pipeline.failures import outlast
from app.records.versions import now, to_text

_PATIENCE_SECONDS = 30
# By this share of the records that it was trained on, a model's prior and frequencies are out of date.
_GROWTH = 0.25
# Lower, and nearly every candidate pair would be a link.
Probability = Annotated[float, Field(ge=0.01, le=0.999999)]


class ThresholdChange(BaseModel):
    """What is left out stays as it is, except that the review window widens to hold the link threshold."""

    link: Probability | None = None
    review_from: Probability | None = None
    review_to: Probability | None = None
    margin: float | None = Field(None, ge=0, le=6)

    def applied_to(self, before: Thresholds) -> Thresholds:
        link = self.link or before.link
        widened = {"review_from": min(before.review_from, link), "review_to": max(before.review_to, link)}
        after = Thresholds(**asdict(before) | widened | self.model_dump(exclude_none=True))
        if not after.review_from <= after.link <= after.review_to:
            window = f"{after.review_from} to {after.review_to}"
            raise BadInput(f"The review window, {window}, must hold the link threshold, {after.link}")
        return after


class Version(Struct):
    version: int
    in_use: bool
    trained: bool
    # How many records it was trained on.
    records: int
    thresholds: Thresholds
    origin: str
    made_at: str | None
    # False until every record is grouped as it says.
    relinked: bool


class Versions(Struct):
    # Newest first.
    results: list[Version]
    advice: str | None


def list_versions(store: Store) -> Versions:
    current = store.current_version()
    found = {0: ModelVersion()} | dict(store.model_versions.scan()) | {current.version: current}
    return Versions([shown(found[number], current) for number in sorted(found, reverse=True)], training_advice(store))


def shown(one: ModelVersion, current: ModelVersion) -> Version:
    in_use, made_at = one.version == current.version, to_text(one.made_at) if one.made_at else None
    return Version(
        one.version, in_use, bool(one.digest), one.records, one.thresholds, one.origin, made_at, one.relinked
    )


def find_version(store: Store, number: int | None) -> ModelVersion:
    """By default, the one in use."""
    found = (
        store.current_version() if number is None else store.model_versions.one(number) if number else ModelVersion()
    )
    if found is None:
        raise NotFound(f"There is no model version {number}")
    return found


def rolled_back(store: Store, current: ModelVersion, number: int | None) -> ModelVersion:
    """By default, to the version that the current one was made from."""
    if number is None and current.follows is None:
        raise BadInput("The built-in model and default thresholds are in use, so there is nothing to roll back")
    earlier = find_version(store, current.follows if number is None else number)
    return replace(earlier, origin=f"rollback to {earlier.version}")


def put_in_use(store: Store, change: Callable[[ModelVersion], ModelVersion]) -> ModelVersion:
    """Makes a new version from the one in use. Its records have yet to be relinked."""

    def numbered(current: ModelVersion) -> ModelVersion:
        return replace(change(current), version=current.version + 1, made_at=now(), relinked=False)

    return _update(store, numbered)


def mark_relinked(store: Store, number: int) -> ModelVersion:
    """Unless another version has taken over meanwhile. Returns the one in use."""
    return _update(store, lambda current: replace(current, relinked=current.relinked or current.version == number))


def _update(store: Store, change: Callable[[ModelVersion], ModelVersion]) -> ModelVersion:
    def attempt() -> ModelVersion:
        step = store.begin("models")
        made = change(store.current_version())
        store.commit(
            step, b"", store.model_versions.changes({made.version: made}), store.model_in_use.changes({ONLY: made})
        )
        return made

    return outlast(attempt, _PATIENCE_SECONDS)


def training_advice(store: Store) -> str | None:
    current, census = store.current_version(), store.census.one(ONLY) or Census()
    if not current.relinked:
        return "A change of model has not been finished. If it was interrupted, run `masterfile models relink`"
    if census.records < LEAST_RECORDS or census.records - census.practitioners < LEAST_MATCHES:
        return None
    if not current.digest:
        return "There are enough records to train on: `masterfile train` finds links that the built-in model misses"
    if census.records > current.records * (1 + _GROWTH):
        return (
            f"The model was trained on {current.records:,} records, and there are now {census.records:,}: "
            "run `masterfile train` again, as a model of a smaller file links too readily"
        )
    return None
