"""Reaches into a resource. Whatever is missing, or of the wrong type, is empty."""

from collections.abc import Mapping
from typing import Any

Element = Mapping[str, Any]


def every(element: Element, *path: str) -> list[Element]:
    """The objects at the end of a path, whether or not its steps repeat."""
    found = [element]
    for name in path:
        found = [item for parent in found for item in _items(parent.get(name)) if isinstance(item, dict)]
    return found


def one(element: Element, *path: str) -> Element:
    return next(iter(every(element, *path)), {})


def texts(element: Element, name: str) -> list[str]:
    plain = (str(item).strip() for item in _items(element.get(name)) if type(item) in (str, int))
    return list(filter(None, plain))


def text(element: Element, name: str) -> str:
    return " ".join(texts(element, name))


def wording(concept: Element) -> str:
    """What a CodeableConcept says to a person."""
    return text(concept, "text") or next(filter(None, (text(code, "display") for code in every(concept, "coding"))), "")


def extensions(element: Element, ending: str) -> list[Element]:
    return [extension for extension in every(element, "extension") if text(extension, "url").endswith(ending)]


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
