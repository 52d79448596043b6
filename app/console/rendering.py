"""The templates, and the ways in which they write values. All that they are given is escaped."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import msgspec
from xxhash import xxh3_64_hexdigest

from app.golden.model import Member, Practitioner
from app.matching.thresholds import percent
from app.records.model import Address, DeaRegistration, Exclusion, Finding, License, Specialty
from app.records.versions import to_text

_SPELLINGS = {"npi": "NPI", "npis": "NPIs", "dea": "DEA", "zip": "ZIP", "license": "licence", "licenses": "licences"}


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


def text_of(value: Any) -> str:
    """One value of a profile or a golden record."""
    match value:
        case bool():
            return "yes" if value else "no"
        case Address():
            parts = (value.street, value.unit, value.city, f"{value.state} {value.zip}".strip(), value.country)
            return ", ".join(filter(None, parts)) + (" (mailing)" if value.use == "mailing" else "")
        case Specialty():
            return value.name or value.taxonomy
        case License():
            name = " ".join(filter(None, (value.state, value.type, value.number)))
            return _details(name, value.status, value.expires and f"expires {value.expires}")
        case DeaRegistration():
            schedules = " ".join(value.schedules)
            return _details(value.number, value.state, schedules, value.expires and f"expires {value.expires}")
        case Exclusion():
            start = f"From {value.date}" if value.date else "Undated"
            return _details(start, value.reinstated and f"reinstated {value.reinstated}", value.exclusion_type)
        case Member():
            return f"{value.source}/{value.record_id}"
        case Finding():
            return value.message
        case msgspec.Struct():
            return " ".join(filter(None, map(text_of, msgspec.structs.astuple(value))))
        case tuple() | list():
            return "; ".join(map(text_of, value))
    return "" if value is None else str(value)


def texts_of(field: str, value: Any) -> list[str]:
    """A field's values, whether it has one or a list."""
    texts = [text_of(one) for one in (value if isinstance(value, tuple | list) else [value])]
    if field in ("phones", "faxes"):
        return [re.sub(r"^\+1(\d{3})(\d{3})(\d{4})", r"(\1) \2-\3", text) for text in texts if text]
    return [*filter(None, texts)]


def proper(text: str) -> str:
    """For a heading or a list, where a source wrote a name in capitals. Tables show it as stored."""

    def word(found: re.Match[str]) -> str:
        return (
            found[0]
            if found[0] in ("II", "III", "IV")
            else re.sub("^Mc(.)", lambda mc: f"Mc{mc[1].upper()}", found[0].title())
        )

    return re.sub(r"\b[A-Z]{2,}\b", word, text)


def name_for(one: Practitioner) -> str:
    return one.organization_name or proper(one.name) or "No name"


def label(name: str) -> str:
    text = " ".join(_SPELLINGS.get(word, word) for word in name.replace("_", " ").split())
    return text[:1].upper() + text[1:]


def url(path: str, *parts: object, **query: object) -> str:
    """The parts are escaped and added to the path. Empty parameters are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return "/".join([path, *(quote(str(part), safe="") for part in parts)]) + (given and f"?{given}")


def when(moment: int | str) -> str:
    """To the minute, from microseconds or ISO text."""
    text = to_text(moment) if isinstance(moment, int) else moment
    return f"{text[:10]} {text[11:16]} UTC" if len(text) > 10 else text


@cache
def static(name: str) -> str:
    """Names the content, so that browsers may keep it for good."""
    return f"/static/{name}?v={xxh3_64_hexdigest(files(__package__).joinpath('static', name).read_bytes())}"


def _details(*parts: str) -> str:
    return " · ".join(filter(None, parts))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=text_of, proper=proper, name=name_for, label=label, when=when, percent=percent, number="{:,}".format
    )
    environment.globals.update(url=url, static=static, texts_of=texts_of)
    return environment
