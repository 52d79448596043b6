"""Sets up the demo, and says what to try."""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from app.activity import loading
from app.demo.activity import write_activity
from app.demo.feeds import write_feeds
from app.demo.standing import cast_of, write_standing
from app.errors import Conflict, NotFound
from app.mappers.backend import Backend
from app.records.versions import now, to_datetime
from app.services import files, practitioners
from app.services.keys import create_key, revoke_key
from app.services.loading import Options
from app.services.sessions import make_link
from app.services.sources import SourceChange, change_source, list_sources
from app.services.users import create_user

_RECORDS, _SEED = 5000, 1
_SETTINGS = {
    "registry": SourceChange(unique=True, field_trust={"npi": 90}),
    "state-board": SourceChange(
        unique=True, authority=True, field_trust={"first_name": 80, "middle_name": 80, "license": 90}
    ),
    "health-plan": SourceChange(trust=40, field_trust={"specialty": 60}),
    "pharmacy": SourceChange(trust=30, field_trust={"dea": 80}),
    "dea": SourceChange(unique=True, authority=True, field_trust={"dea": 90}),
    "exclusions": SourceChange(exclusions=True, trust=20),
}
_ACTIVITY = ("claims", "appointments", "payments")
_NEWCOMER = {"record_id": "1", "full_name": "Dr. Ottilie Brandywick, MD", "specialty": "Cardiology", "city": "Boston"}


def load_feeds(backend: Backend, say: Callable[[str], None]) -> None:
    present = {source.name for source in list_sources(backend.store)}
    # Either the demo has all been loaded here before, or nothing else has.
    own = {"demo", *_SETTINGS, *_ACTIVITY}
    if present and not ("demo" in present and (present <= own or present >= own)):
        raise Conflict("This masterfile holds other records, and the demo would mix invented people into them")
    change_source(backend, "demo", SourceChange(trust=60))
    with tempfile.TemporaryDirectory() as folder:
        feeds = write_feeds(Path(folder), _RECORDS, _SEED)
        cast, today = cast_of(_RECORDS, _SEED), to_datetime(now()).date()
        standing = write_standing(Path(folder), cast, today)
        loaded = backend.store.last_batches.get(own)
        for name, path in (*feeds.items(), *standing.items()):
            change_source(backend, name, _SETTINGS[name])
            if name not in loaded:
                with files.open_file(path) as file:
                    status = files.load(backend, [file], Options(name))
                say(f"Loaded {status.new + status.changed:,} invented records from {name}")
        for name, path in write_activity(Path(folder), cast, today, _SEED).items():
            if name not in loaded:
                with files.open_file(path) as file:
                    taken = loading.load(backend, name, file, loading.Options(), lambda _: None)
                say(f"Loaded {taken.new:,} invented {name}")


def guide(backend: Backend, data: Path, port: int) -> str:
    """Makes a new key each time, as a stored one cannot be shown again."""
    with suppress(NotFound):
        revoke_key(backend.store, "demo")
    key = create_key(backend.store, "demo", "admin")
    with suppress(Conflict):
        create_user(backend.store, "demo", "admin", None)
    cardiologists = practitioners.search(backend, "cardiology", limit=100).results
    star = max(
        cardiologists, key=lambda one: (len(one.records), len(one.other_names), len(one.last_name or ""), one.id)
    )
    last, url = (star.last_name or "").lower(), f"http://127.0.0.1:{port}"
    misspelt = last[:2] + last[3:4] + last[2:3] + last[4:]
    script = Path(sys.executable).with_name("masterfile")
    command = shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "app"])
    answers = "\n".join(
        f"- {one.first} {one.last} (NPI {one.npi}) is {answer} in {one.practice.state}"
        for answer, one in cast_of(_RECORDS, _SEED).examples().items()
    )
    return f"""
Masterfile is serving {backend.index.count():,} invented practitioners from {len(_SETTINGS)} feeds at {url}
Ctrl-C stops it. This link signs you in to the console, once:

  {url}{make_link(backend.store, "demo")}

There, ask who may prescribe schedule 2:

{answers}

In another terminal:

  export KEY={key}
  export MASTERFILE_DATA={shlex.quote(str(data.absolute()))}

Push a record:

  curl -H "Authorization: Bearer $KEY" -H "Content-Type: application/json" {url}/v1/sources/demo/records \\
    -d '{json.dumps(_NEWCOMER)}'

A moment later, search for it:

  curl -H "Authorization: Bearer $KEY" "{url}/v1/practitioners?q=brandiwick+cardiology"

Search with a typo, see where each value came from, and look at what was refused:

  {command} search {shlex.quote(f"cardiology {misspelt}")}
  {command} show {star.id}
  {command} dead-letters list
"""
