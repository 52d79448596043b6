"""FHIR R4 Practitioner and PractitionerRole resources as records."""

from app.records.fhir.resources import flatten, is_resource

__all__ = ["flatten", "is_resource"]
