"""Routes for screening."""

import json
import os
import threading
import weakref
from contextlib import ExitStack
from typing import Literal

from pydantic import Field

from app.errors import Unavailable
from app.limits import MOST_DAYS
from app.records.sources import DateOrder
from app.rest.operations import READERS, STEWARDS, Call, Download, Model, Operation
from app.services.plans import File
from app.services.screening.reports import report
from app.services.screening.runs import Request, Screening

NOTES_HEADER = "Masterfile-Notes"
# In each process. They share its one interpreter with every other request.
MAX_SCREENINGS = 2
_running = threading.BoundedSemaphore(MAX_SCREENINGS)
# Proxies refuse long headers.
_NOTES_LENGTH = 3000
_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}


class ScreenQuery(Model):
    format: Literal["csv", "json"] = "csv"
    date: str | None = Field(None, description="Judge exclusions and licences on this date. By default, today in UTC.")
    state: str | None = Field(None, description="Whose licence counts, for a row that names none. By default, its own.")
    max_age_days: int | None = Field(None, ge=0, le=MOST_DAYS, description="How old a list or licence may be.")
    column: list[str] = Field([], description="COLUMN=FIELD says what a column is, and COLUMN= ignores it.")
    source: str | None = Field(None, description="Read and weigh the rows as this source's.")
    date_order: DateOrder | None = None


def screen_roster(call: Call) -> Download:
    """A roster's own rows, each with its practitioner, exclusions, licence and corrections. Nothing is stored.

    The body is a file of any kind that `masterfile load` takes.
    """
    query, redacted = call.query, call.key.role not in STEWARDS
    request = Request(
        query.source, query.column, query.date_order, query.date, query.state, query.max_age_days, redacted
    )
    if not _running.acquire(blocking=False):
        raise Unavailable(f"{MAX_SCREENINGS} rosters are being screened")
    with ExitStack() as stack:
        stack.callback(_running.release)
        # The upload is closed when this returns, and its rows are read as the answer is sent.
        call.body.stream.flush()
        stream = stack.enter_context(os.fdopen(os.dup(call.body.stream.fileno()), "rb"))
        screening = Screening(call.backend, File(stream, "roster", call.body.charset), request)
        chunks = report(screening, query.format == "json")
        # However the answer ends, even before its first chunk, the server lets go of the chunks.
        weakref.finalize(chunks, stack.pop_all().close)
    disposition = f'attachment; filename="screened.{query.format}"'
    headers = {"Content-Disposition": disposition, NOTES_HEADER: _as_header(screening.notes)}
    return Download(chunks, _MEDIA_TYPES[query.format], headers)


def _as_header(notes: list[str]) -> str:
    """A JSON array in ASCII, of as many as fit."""
    shown: list[str] = []
    for note in notes:
        if len(json.dumps([*shown, note])) > _NOTES_LENGTH:
            return json.dumps([*shown, f"{len(notes) - len(shown):,} more are given with format=json"])
        shown.append(note)
    return json.dumps(shown)


OPERATIONS = [
    Operation(
        "POST",
        "/v1/screen",
        screen_roster,
        READERS,
        ScreenQuery,
        takes_file=True,
        downloads=tuple(_MEDIA_TYPES.values()),
        gives_headers=(NOTES_HEADER,),
    )
]
