"""Who each party is. Only this file changes when practitioners merge, split, arrive or go."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import json

from app.activity.lake import Lake, new_name, open_lake
from app.activity.model import Manifest, Ties, manifest_of
from app.errors import Superseded
from app.mappers.backend import Backend
from app.mappers.store import SPECS, Store
from app.mappers.tables import Table
from app.pipeline.feed import between, published_position

SHELF = "ties"
_LOT = 5000
_tying = threading.Lock()


def _table(store: Store) -> Table[str, Ties]:
    return Table(store.rows, SPECS["activity_state"], Ties)


def current_ties(backend: Backend, manifest: Manifest, afresh: bool = False) -> str:
    """The file that ties all the manifest's parties as the practitioners now stand. It is made if need be."""
    store = backend.store
    wanted = Ties("", manifest.parties, published_position(store), store.current_version().version, manifest.folder)
    if not afresh and (ties := _table(store).one(SHELF)) and _serves(ties, wanted):
        return ties.file
    with _tying:
        step = store.begin("activity-ties")
        ties = _table(store).one(SHELF) or Ties()
        if not afresh and _serves(ties, wanted):
            return ties.file
        # Read again, as those ties may be of later parties and a later position.
        manifest = manifest_of(store)
        wanted.parties, wanted.position = manifest.parties, published_position(store)
        with open_lake(backend.settings, manifest) as lake:
            shelf = lake.shelf(SHELF)
            wanted.file = _retie(store, lake, manifest, Ties() if afresh else ties, wanted)
            strays, due = shelf.strays([wanted.file], step.memo)
            # Another process has tied them meanwhile. This file is as good, and lasts long enough.
            with suppress(Superseded):
                store.commit(step, json.encode(strays), _table(store).changes({SHELF: wanted}))
                shelf.remove(due)
    return wanted.file


def _serves(ties: Ties, wanted: Ties) -> bool:
    is_abreast = ties.parties >= wanted.parties and ties.position >= wanted.position
    return is_abreast and (ties.model, ties.folder) == (wanted.model, wanted.folder)


def _retie(store: Store, lake: Lake, manifest: Manifest, before: Ties, wanted: Ties) -> str:
    # Imported here, as a report whose ties are current must not pay for loading the matcher.
    import pyarrow

    from app.activity import parties

    run, shelf = lake.sql.execute, lake.shelf(SHELF)
    # Past this many changes, looking at each would cost more than tying every party again.
    most, is_usable = _LOT + 2 * wanted.parties, (before.model, before.folder) == (wanted.model, wanted.folder)
    changed = [
        one.event.id for one in islice(between(store, before.position, wanted.position), most if is_usable else 0)
    ]
    old = shelf.scan([before.file]) if is_usable and len(changed) < most else ""
    run("CREATE TEMP TABLE stale (party INTEGER)")
    run(f"INSERT INTO stale FROM range({before.parties + 1 if old else 0}, {wanted.parties + 1})")
    if old:
        run("CREATE TEMP TABLE touched (mark BIGINT)")
        for marks in parties.marks_of(store, {*changed}):
            lake.sql.from_arrow(pyarrow.table({"mark": pyarrow.array(marks, pyarrow.int64())})).insert_into("touched")
        watched = f"SELECT party, unnest(marks) AS mark FROM {old}"
        run(f"INSERT INTO stale SELECT DISTINCT party FROM ({watched}) SEMI JOIN touched USING (mark)")
    if not lake.rows("FROM stale LIMIT 1"):
        return before.file
    lake.sql.from_arrow(parties.SCHEMA.empty_table()).create("tied")
    for lot in _stale(lake, manifest):
        lake.sql.from_arrow(parties.tie(store, lot)).insert_into("tied")
    rest = f"UNION ALL FROM {old} ANTI JOIN stale USING (party)" if old else ""
    shelf.write(name := new_name(""), f"FROM tied {rest} ORDER BY party")
    return name


def _stale(lake: Lake, manifest: Manifest) -> Iterator[list[tuple[int, str]]]:
    """Parties' numbers and cells. The party 0 is that of rows that name nobody."""
    named = f"SELECT number, name FROM {lake.scan(manifest.names['party'])} UNION ALL " if manifest.parties else ""
    lake.sql.execute(
        f"CREATE TEMP TABLE waiting AS SELECT number, name, (row_number() OVER () - 1) // {_LOT} AS lot "
        f"FROM ({named} SELECT 0 AS number, '{{}}' AS name) WHERE number IN (FROM stale)"
    )
    for (lot,) in lake.rows("SELECT DISTINCT lot FROM waiting"):
        yield lake.rows(f"SELECT number, name FROM waiting WHERE lot = {lot}")
