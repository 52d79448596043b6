"""Stored models, and the rules that are in use."""

import hashlib

import msgspec

from app.mappers.store import Store
from app.mappers.stored.groups import ModelVersion
from app.matching.model import Model, built_in
from app.matching.rules import Rules

# The last that was read, by digest: a model is large, and never changes.
_models: dict[str, Model] = {}


def current_rules(store: Store) -> Rules:
    version = store.current_version()
    return Rules(version.version, model_of(store, version), version.thresholds)


def model_of(store: Store, version: ModelVersion) -> Model:
    if not version.digest:
        return built_in()
    model = _models.get(version.digest)
    if model is None:
        model = msgspec.json.decode(store.models.get([version.digest])[version.digest], type=Model)
        _models.clear()
        _models[version.digest] = model
    return model


def digest_of(model: Model) -> str:
    return hashlib.sha256(msgspec.json.encode(model)).hexdigest()[:32]


def save_model(store: Store, model: Model) -> str:
    """Returns its digest. Nothing uses it until a version names that."""
    digest = digest_of(model)
    store.write(store.models.changes({digest: msgspec.Raw(msgspec.json.encode(model))}))
    return digest
