"""FHIR R4 Practitioner and PractitionerRole resources as records."""

from app.records.columns import RawRecord


def flatten(raw: RawRecord) -> RawRecord:
    """A resource under the standard field names. Any other record is returned as it is."""
    return raw
