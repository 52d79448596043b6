"""Takes FHIR bundles apart, and passes over the resources that are no practitioners."""

from collections.abc import Callable, Iterator

import msgspec

from app.records.fhir import is_resource
from app.records.fhir.references import Bundled
from app.records.readers.rows import Row

# Outside a bundle only these are passed over, because a roster may have a "resourceType" of its own.
_OTHER_TYPES = frozenset(
    {"Organization", "OrganizationAffiliation", "Location", "Endpoint", "HealthcareService", "InsurancePlan"}
    | {"VerificationResult", "Schedule", "Slot", "Group", "CareTeam", "OperationOutcome", "Parameters", "Provenance"}
    | {"Patient", "Person", "RelatedPerson", "Encounter", "Observation", "Condition", "Procedure", "Immunization"}
    | {"AllergyIntolerance", "CarePlan", "Claim", "Coverage", "Device", "DiagnosticReport", "DocumentReference"}
    | {"ExplanationOfBenefit", "Medication", "MedicationAdministration", "MedicationRequest", "ServiceRequest"}
)


class _Entry(msgspec.Struct):
    full_url: str | None = msgspec.field(name="fullUrl", default=None)
    # Each is read on its own, so that a fault in one leaves the others.
    resource: msgspec.Raw = msgspec.Raw()


class _Bundle(msgspec.Struct, tag_field="resourceType", tag="Bundle"):
    entry: list[_Entry] | None = None


class _Typed(msgspec.Struct):
    kind: object = msgspec.field(name="resourceType", default=None)


def resource_type(text: str) -> object:
    try:
        return msgspec.json.decode(text, type=_Typed).kind if '"resourceType"' in text else None
    except msgspec.DecodeError, RecursionError:
        return None


def is_other_resource(kind: object) -> bool:
    return isinstance(kind, str) and kind in _OTHER_TYPES


def read_bundle(text: str, read: Callable[[int, str], Row]) -> Iterator[Row]:
    """Positions count its entries, from 1."""
    try:
        entries = list(_entries(text, nested=False))
    except msgspec.ValidationError as error:
        yield Row(1, text, f"The bundle is malformed: {error}")
        return
    rows = [(url, read(place, resource)) for place, (url, resource) in enumerate(entries, 1) if resource]
    bundled = Bundled([(url, row.raw) for url, row in rows if not row.fault])
    for url, row in rows:
        if not row.fault and is_resource(row.raw):
            yield Row(row.position, bundled.with_context(url, row.raw))
        elif row.fault and resource_type(row.raw) in ("Practitioner", "PractitionerRole", None):
            yield row
        elif not row.fault and row.raw.get("resourceType") in (None, "Bundle"):
            yield Row(row.position, row.raw, "The entry has no resourceType, or is a bundle that lies too deep")


def _entries(text: str, *, nested: bool) -> Iterator[tuple[str, str]]:
    """The answer to a batch of searches is a bundle of bundles."""
    for entry in msgspec.json.decode(text, type=_Bundle).entry or ():
        resource = bytes(entry.resource).decode()
        if not nested and resource_type(resource) == "Bundle":
            yield from _entries(resource, nested=True)
        else:
            yield entry.full_url or "", resource
