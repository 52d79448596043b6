"""Changes the model or thresholds, and brings the groups into line while feeds go on."""

from collections.abc import Callable
from contextlib import ExitStack

from msgspec import Struct
from msgspec.structs import replace

from app.lots import in_lots
from app.mappers.backend import Backend
from app.mappers.store import ONLY
from app.mappers.stored.groups import Census, ModelVersion
from app.matching.labels import labels_of
from app.matching.model import Model
from app.matching.rules import Rules
from app.matching.thresholds import LEAST_MATCHES, LEAST_RECORDS
from app.matching.training import fit
from app.pipeline.intake import new_batch
from app.pipeline.prompts import MOST_REFS, prompt
from app.pipeline.rules import current_rules, digest_of, model_of, save_model
from app.services import models
from app.services.decisions import standing_decisions
from app.services.forecast import Forecast, Forecasting
from app.services.progress import Waiter
from app.services.survey import Survey, survey

# Few, so that pushed records do not wait behind the relinking.
_PARTS_AHEAD = 12
_PARTS_UNHELPED = 3
Say = Callable[[str], None]
Change = Callable[[ModelVersion], ModelVersion]


class Outcome(Struct):
    # The one in use afterwards.
    version: models.Version
    records: int
    # Null where nothing was to be done, and `note` says why.
    changes: Forecast | None
    note: str | None = None


def train(backend: Backend, dry_run: bool, say: Say) -> Outcome:
    store = backend.store
    seen = _survey(backend, say)
    say(f"Fitting a model. Records: {len(seen.refs):,}; candidate pairs: {len(seen.compared.pairs):,}")
    model, matches = fit(seen.compared, labels_of(seen.compared, standing_decisions(store), seen.places))
    if model is None:
        current = store.current_version()
        note = (
            f"Too little data to train on, so {'the trained' if current.digest else 'the built-in'} model stays. "
            f"Training needs {LEAST_RECORDS:,} records, {LEAST_MATCHES} of which surely repeat a person; "
            f"there are {len(seen.refs):,}, and {matches:,}"
        )
        return Outcome(models.shown(current, current), len(seen.refs), None, note)
    digest = digest_of(model) if dry_run else save_model(store, model)

    def trained(current: ModelVersion) -> ModelVersion:
        return ModelVersion(0, digest, current.thresholds, len(seen.refs), "train", current.version)

    return _switch(backend, trained, dry_run, say, seen, model)


def roll_back(backend: Backend, number: int | None, dry_run: bool, say: Say) -> Outcome:
    return _switch(backend, lambda current: models.rolled_back(backend.store, current, number), dry_run, say)


def set_thresholds(backend: Backend, change: models.ThresholdChange, dry_run: bool, say: Say) -> Outcome:
    def changed(current: ModelVersion) -> ModelVersion:
        thresholds = change.applied_to(current.thresholds)
        return replace(current, thresholds=thresholds, origin="thresholds", follows=current.version)

    return _switch(backend, changed, dry_run, say)


def relink(backend: Backend, say: Say, seen: Survey | None = None) -> Outcome:
    """Under the version in use. Safe to interrupt and to repeat."""
    store, waiter, batch = backend.store, Waiter(backend), new_batch("", "relink")
    rules, seen = current_rules(store), seen or _survey(backend, say)
    # Once this is through, no step of the grouper can still be at work under earlier rules.
    Waiter(backend).until_now()
    say("Regrouping the records that need it")
    forecasting = Forecasting(store, seen, rules)
    with ExitStack() as helper:
        for lot in in_lots(forecasting.touched(), MOST_REFS):
            prompt(backend, batch, [one.ref for one in lot], seen.surveyed(lot, rules))
            if batch.parts == _PARTS_UNHELPED:
                helper.enter_context(waiter.helped())
            waiter.until_searchable(batch, range(max(batch.parts - _PARTS_AHEAD, 0))[-1:])
        waiter.until_searchable(batch)
    current = models.mark_relinked(store, rules.version)
    return Outcome(models.shown(current, current), len(seen.refs), forecasting.forecast)


def _switch(
    backend: Backend, change: Change, dry_run: bool, say: Say, seen: Survey | None = None, model: Model | None = None
) -> Outcome:
    store, current = backend.store, backend.store.current_version()
    wanted = change(current)
    if current.relinked and (wanted.digest, wanted.thresholds) == (current.digest, current.thresholds):
        records = len(seen.refs) if seen else (store.census.one(ONLY) or Census()).records
        return Outcome(
            models.shown(current, current), records, None, "That model and those thresholds are in use already"
        )
    seen = seen or _survey(backend, say)
    if dry_run:
        rules = Rules(current.version + 1, model or model_of(store, wanted), wanted.thresholds)
        return Outcome(models.shown(current, current), len(seen.refs), Forecasting(store, seen, rules).whole())
    models.put_in_use(store, change)
    return relink(backend, say, seen)


def _survey(backend: Backend, say: Say) -> Survey:
    """Of all that had been accepted when it was called."""
    Waiter(backend).until_now()
    say("Comparing the stored records")
    return survey(backend.store, current_rules(backend.store).model.block_limit)
