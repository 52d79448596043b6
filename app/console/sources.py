"""Sources: their health, settings and mappings."""

from typing import Literal

from pydantic import Field, create_model

from app.console import uploads
from app.console.fields import CHOICES, KEPT_RAW, Columns
from app.console.rendering import url
from app.console.views import Go, View, action, page
from app.errors import Conflict
from app.golden.policies import TRUST_NAMES
from app.mappers.stored.batches import Batch
from app.pipeline.mappings import mapping_of
from app.records.columns import plain_name
from app.records.sources import DateOrder
from app.rest.operations import READERS, Call, Model
from app.search.query import parse
from app.services import health, mappings, sources, trends

_PAGE, _SPARK_DAYS, _DAYS, _HOURS = 50, 14, 90, 48


class Listing(Model):
    q: str = ""
    show: Literal["all", "troubled"] = "all"
    start: int = Field(0, ge=0, lt=2**31)


class Flags(Model):
    """A box that is not ticked is not sent."""

    unique: bool = False
    authority: bool = False
    exclusions: bool = False
    trust: sources.Trust
    date_order: DateOrder | None = None
    license_state: str = ""


Settings = create_model(  # type: ignore[call-overload]
    "Settings", __base__=Flags, **{f"trust_{name}": (sources.Trust | None, None) for name in TRUST_NAMES}
)


class Remapping(Columns):
    # The one that the page showed.
    version: int
    exclusions: bool = False


def show_sources(call: Call) -> View:
    query, store = call.query, call.backend.store
    found = [one for one in sources.list_sources(store) if query.q.strip().lower() in one.name.lower()]
    names = [one.name for one in (found if query.show == "troubled" else found[query.start : query.start + _PAGE])]
    states = health.health_of(store, names)
    if query.show == "troubled":
        found = [one for one in found if any(states[one.name])]
    shown = found[query.start : query.start + _PAGE]
    days = trends.daily_of(store, [one.name for one in shown], _SPARK_DAYS)
    context = {"sources": shown, "total": len(found), "health": states, "days": days, "query": query, "size": _PAGE}
    return View("sources.html", context)


def show_source(call: Call) -> View:
    store, source = call.backend.store, _source(call)
    name, deliveries = source.name, health.deliveries_of(store, source.name)
    context = {
        "source": source,
        "health": health.health_of(store, [name])[name],
        "practitioners": call.backend.index.search(parse("", {"source": name}), 1).total,
        "hours": health.hourly(store, name, _HOURS),
        "days": trends.daily_of(store, [name], _DAYS)[name],
        "fill_rates": health.fill_rates(deliveries),
        "batches": health.batches_of(store, name, deliveries),
        "drift": mappings.drift_of(store, name),
    }
    return View("source.html", context)


def show_settings(call: Call) -> View:
    return View("source_settings.html", {"source": _source(call), "trust_names": TRUST_NAMES, "states": trends.STATES})


def change_settings(call: Call) -> Go:
    name, given = _source(call).name, call.body.model_dump()
    by_field = {field: given.pop(f"trust_{field}") for field in TRUST_NAMES}
    _, batch = sources.change_source(call.backend, name, sources.read_change(given | {"field_trust": by_field}))
    return Go(url("/sources", name, "settings"), _saved(batch))


def show_mapping(call: Call) -> View:
    store, source = call.backend.store, _source(call)
    mapping = mappings.find_mapping(store, source.name) if mapping_of(store, source.name).version else None
    return View("source_mapping.html", {"source": source, "mapping": mapping, "choices": CHOICES, "raw": KEPT_RAW})


def change_mapping(call: Call) -> Go:
    name, form = _source(call).name, call.body
    before = mapping_of(call.backend.store, name)
    if before.version != form.version:
        raise Conflict("The mapping has changed since this page was shown: reload it, and try again")
    changed = {column: spec for column, spec in form.specs().items() if before.specs.get(plain_name(column)) != spec}
    change = mappings.MappingChange(columns=changed, exclusions=form.exclusions)
    batch = mappings.change_mapping(call.backend, name, change, call.key.name)
    return Go(url("/sources", name, "mapping"), _saved(batch))


def _source(call: Call) -> sources.SourceSummary:
    return sources.find_source(call.backend.store, call.path["source"])


def _saved(batch: Batch | None) -> str:
    return f"Saved. Records being read again: {batch.accepted:,}" if batch else "Saved"


OPERATIONS = [
    page("/sources", show_sources, READERS, Listing),
    page("/sources/{source}", show_source, READERS),
    page("/sources/{source}/settings", show_settings, READERS),
    action("/sources/{source}/settings", change_settings, ("admin",), Settings),
    page("/sources/{source}/mapping", show_mapping, READERS),
    action("/sources/{source}/mapping", change_mapping, ("admin",), Remapping),
    *uploads.OPERATIONS,
]
