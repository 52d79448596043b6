"""The parts of FHIR's types that are written. FHIR forbids empty strings and lists, so defaults are left out."""

from typing import Literal

from msgspec import Struct


class Element(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    pass


class Resource(Element, frozen=True, tag_field="resourceType"):
    pass


class Coding(Element, frozen=True):
    system: str
    code: str


class CodeableConcept(Element, frozen=True):
    coding: tuple[Coding, ...] = ()
    text: str = ""


class Extension(Element, frozen=True):
    url: str
    extension: tuple[Extension, ...] = ()
    value_code: str = ""
    value_codeable_concept: CodeableConcept | None = None


class Reference(Element, frozen=True):
    display: str


class Period(Element, frozen=True):
    end: str


class Meta(Element, frozen=True):
    version_id: str
    last_updated: str


class Identifier(Element, frozen=True):
    type: CodeableConcept
    value: str
    system: str = ""
    assigner: Reference | None = None


class HumanName(Element, frozen=True):
    use: str = ""
    family: str = ""
    given: tuple[str, ...] = ()
    suffix: tuple[str, ...] = ()


class ContactPoint(Element, frozen=True):
    system: Literal["phone", "fax", "email"]
    value: str


class FhirAddress(Element, frozen=True):
    type: str = ""
    line: tuple[str, ...] = ()
    city: str = ""
    state: str = ""
    postal_code: str = ""
    country: str = ""


class Qualification(Element, frozen=True):
    code: CodeableConcept
    identifier: tuple[Identifier, ...] = ()
    period: Period | None = None
    extension: tuple[Extension, ...] = ()


class FhirPractitioner(Resource, frozen=True, tag="Practitioner"):
    id: str
    meta: Meta
    identifier: tuple[Identifier, ...] = ()
    active: bool | None = None
    name: tuple[HumanName, ...] = ()
    telecom: tuple[ContactPoint, ...] = ()
    address: tuple[FhirAddress, ...] = ()
    gender: str = ""
    birth_date: str = ""
    qualification: tuple[Qualification, ...] = ()
