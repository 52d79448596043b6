"""The named schemas of the OpenAPI document."""

import json
from typing import Any

import msgspec
from pydantic import TypeAdapter

_REFERENCE = "#/components/schemas/"


class Schemas:
    """Each library is given all its types at once, as only then does it tell apart two classes with one name."""

    def __init__(self) -> None:
        self._wanted: dict[Any, dict[str, Any]] = {}

    def of(self, kind: Any) -> dict[str, Any]:
        """Empty until `components` is called."""
        return self._wanted.setdefault(kind, {})

    def components(self) -> dict[str, Any]:
        # Models at the edge are pydantic's. What comes straight from the store is msgspec's.
        structs = [kind for kind in self._wanted if isinstance(kind, type) and issubclass(kind, msgspec.Struct)]
        models = [kind for kind in self._wanted if kind not in structs]
        schemas, stored = msgspec.json.schema_components(structs, ref_template=_REFERENCE + "{name}")
        # Money is sent as numbers, which msgspec cannot be told.
        stored = json.loads(json.dumps(stored).replace('"string", "format": "decimal"', '"number"'))
        more, edge = _model_schemas(models, set(stored))
        for kind, schema in zip([*structs, *models], [*schemas, *more], strict=True):
            self._wanted[kind].update(schema)
        return dict(sorted((stored | edge).items()))


def _model_schemas(kinds: list[Any], taken: set[str]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    by_place, definitions = TypeAdapter.json_schemas(
        [(place, "validation", TypeAdapter(kind)) for place, kind in enumerate(kinds)],
        ref_template=_REFERENCE + "{model}",
    )
    # No class has a hyphen in its name.
    names = {name: f"{name}-model" if name in taken else name for name in definitions.get("$defs", {})}
    text = json.dumps([[by_place[place, "validation"] for place in range(len(kinds))], definitions.get("$defs", {})])
    for old, new in names.items():
        text = text.replace(f'"{_REFERENCE}{old}"', f'"{_REFERENCE}{new}"')
    schemas, components = json.loads(text)
    return schemas, {names[name]: schema for name, schema in components.items()}
