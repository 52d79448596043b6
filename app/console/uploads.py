"""Uploading a file. The browser sends it for each preview and again to load it, so no server keeps it meanwhile."""

import io
import re
import secrets
from dataclasses import replace

import falcon
from msgspec import json
from pydantic import Field
from xxhash import xxh3_64_hexdigest

from app.console.fields import CHOICES, KEPT_RAW, Columns
from app.console.views import View, page, upload
from app.errors import Conflict
from app.mappers.stored.batches import Transfer
from app.records.sources import DateOrder, check_name
from app.rest.bodies import FILE_BYTES
from app.rest.operations import Call, Model, Reply
from app.services import trials
from app.services.loading import Options
from app.services.plans import File
from app.services.records import read_as_of
from app.services.sources import read_change
from app.services.trends import STATES

_SETTINGS = {"unique", "authority", "exclusions", "date_order", "license_state"}


class Target(Model):
    source: str = ""


class Reading(Columns):
    name: str = Field("upload", max_length=255)
    as_of: str | None = None
    snapshot: bool = False
    accept_drift: bool = False
    # What is left out stays as the source has it.
    unique: bool | None = None
    authority: bool | None = None
    exclusions: bool | None = None
    date_order: DateOrder | None = None
    license_state: str | None = None


class Loading(Reading):
    transfer: str = Field(pattern="^[0-9a-f]{24}$")
    # The mark of the question that was agreed to.
    agreed: str = ""


def show_upload(call: Call) -> View:
    return View("upload.html", {"source": call.query.source, "states": STATES, "most_bytes": FILE_BYTES})


def preview_file(call: Call) -> View:
    store, options = call.backend.store, _options(call)
    trial = trials.try_out(store, _file(call), options, call.query.specs())
    context = {
        "trial": trial,
        "fault": _without_command(trial.fault),
        "notes": map(_without_command, trial.preview.notes if trial.preview else ()),
        "source": options.source,
        "is_new": not store.last_batches.one(options.source),
        "mark": _mark_of(trial.question),
        "transfer": secrets.token_hex(12),
    }
    return View("parts/trial.html", context | {"choices": CHOICES, "raw": KEPT_RAW})


def load_file(call: Call) -> View:
    store, query, file, notes = call.backend.store, call.query, _file(call), list[str]()
    size = max(file.stream.seek(0, io.SEEK_END), 1)

    def agrees(question: str) -> bool:
        if query.agreed != _mark_of(question):
            raise Conflict(f"{question}. Nothing was loaded: preview the file again, and agree to that if it is right")
        return True

    def advance(rows: int) -> None:
        store.write(store.transfers.changes({query.transfer: Transfer(rows, file.stream.tell() / size)}))

    options = replace(_options(call), agrees=agrees, say=notes.append, on_progress=advance)
    try:
        status = trials.load(call.backend, file, options, query.specs(), call.key.name)
    finally:
        store.write(store.transfers.changes({}, [query.transfer]))
    return View("parts/loaded.html", {"status": status, "notes": map(_without_command, notes), "name": file.name})


def show_progress(call: Call) -> Reply:
    """Null until the first rows are durable, and after the end."""
    return Reply(json.encode(call.backend.store.transfers.one(call.path["id"])), falcon.MEDIA_JSON)


def _options(call: Call) -> Options:
    query = call.query
    name, change = check_name(call.path["source"]), read_change(query.model_dump(include=_SETTINGS))
    return Options(name, change, read_as_of(query.as_of), query.snapshot, query.accept_drift)


def _file(call: Call) -> File:
    return File(call.body.stream, call.query.name or "upload", call.body.charset)


def _without_command(advice: str) -> str:
    """The page has a control for whatever its last sentence would have the user type."""
    return re.sub(r" [A-Z][a-z ]+: masterfile .*", "", advice)


def _mark_of(question: str) -> str:
    return xxh3_64_hexdigest(question.encode(errors="replace"))


# No source's name starts with an underscore.
OPERATIONS = [
    page("/sources/_upload", show_upload, ("admin",), Target),
    page("/sources/_upload/{id}", show_progress, ("admin",)),
    upload("/sources/{source}/preview", preview_file, ("admin",), Reading),
    upload("/sources/{source}/files", load_file, ("admin",), Loading),
]
