"""References between resources, within a bundle and beyond it."""

import re

from app.records.fhir.elements import Element, every, one, text

# No element of FHIR has this name. It holds what a resource's bundle said about the things that it refers to.
CONTEXT = "_bundle"
_LITERAL = re.compile(r"(?:.*/)?([A-Z][A-Za-z]+)/([^/?#\s]+)(?:/_history/[^/]*)?/?")
_URN = re.compile(r"urn:(?:uuid|oid):(\S+)")
_KEPT = ("name", "address", "telecom")


def key_of(reference: str, kind: str) -> str:
    """Such as "Practitioner/12", from a relative, absolute, versioned or URN reference to a resource of that kind."""
    if urn := _URN.fullmatch(reference):
        return f"{kind}/{urn[1]}"
    literal = _LITERAL.fullmatch(reference.partition("?")[0])
    return f"{kind}/{literal[2]}" if literal and literal[1] == kind else ""


def own_key(resource: Element) -> str:
    kind = text(resource, "resourceType")
    if own := text(resource, "id"):
        return key_of(own, kind) or f"{kind}/{own}"
    return key_of(text(one(resource, CONTEXT), "fullUrl"), kind)


def resolve(resource: Element, reference: Element) -> Element:
    """What the resource contains, or its bundle said, of the target."""
    target = text(reference, "reference")
    if target.startswith("#"):
        return next((held for held in every(resource, "contained") if text(held, "id") == target[1:]), {})
    return one(resource, CONTEXT, target)


class Bundled:
    """The resources of one bundle, by the references that lead to them."""

    def __init__(self, entries: list[tuple[str, Element]]) -> None:
        self._resources = {own_key(resource): resource for _, resource in entries} | dict(entries)
        self._resources.pop("", None)

    def with_context(self, full_url: str, resource: Element) -> Element:
        """Unchanged, unless it cannot be understood without its bundle."""
        context: dict[str, object] = {"fullUrl": full_url} if full_url and not text(resource, "id") else {}
        for element, kind in (("organization", "Organization"), ("location", "Location")):
            for reference in every(resource, element):
                target = text(reference, "reference")
                if found := self._find(target, kind):
                    context[target] = {name: found[name] for name in _KEPT if name in found}
        target = text(one(resource, "practitioner"), "reference")
        key = own_key(self._find(target, "Practitioner"))
        if key and key != key_of(target, "Practitioner"):
            context[target] = {"reference": key}
        return {**resource, CONTEXT: context} if context else resource

    def _find(self, target: str, kind: str) -> Element:
        found = self._resources.get(target) or self._resources.get(key_of(target, kind), {})
        return found if found.get("resourceType") == kind else {}
