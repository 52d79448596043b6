"""Scenarios that have been saved, each with what it came to then."""

from typing import Any

from msgspec import Struct

from app.activity.what_if import Projection, Scenario, project
from app.errors import NotFound
from app.mappers.backend import Backend
from app.mappers.store import SPECS, Store
from app.mappers.tables import Table
from app.records.sources import check_name
from app.records.versions import now, to_text


class SavedScenario(Struct):
    name: str
    saved_by: str
    saved_at: str
    # Those of a scenario's fields that it sets.
    scenario: dict[str, Any]
    projection: Projection


def _table(store: Store) -> Table[str, SavedScenario]:
    return Table(store.rows, SPECS["scenarios"], SavedScenario)


def save(backend: Backend, name: str, asked: Scenario, by: str) -> SavedScenario:
    """It replaces any of that name."""
    given = asked.model_dump(mode="json", include={*Scenario.model_fields}, exclude_defaults=True)
    saved = SavedScenario(check_name(name, "scenario"), by, to_text(now()), given, project(backend, asked))
    backend.store.write(_table(backend.store).changes({name: saved}))
    return saved


def find(store: Store, name: str) -> SavedScenario:
    if not (saved := _table(store).one(check_name(name, "scenario"))):
        raise NotFound(f"There is no scenario {name}")
    return saved


def every(store: Store) -> list[SavedScenario]:
    return sorted((saved for _, saved in _table(store).scan()), key=lambda saved: saved.name)


def delete(store: Store, name: str) -> SavedScenario:
    saved = find(store, name)
    store.write(_table(store).changes({}, [name]))
    return saved
