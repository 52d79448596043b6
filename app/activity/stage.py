"""Takes facts from the log into files. One atomic step lists the new files and counts the parts as done."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import pyarrow
from msgspec import json
from msgspec.structs import astuple

from app.activity import segments
from app.activity.lake import Lake, new_name, open_lake, place
from app.activity.model import DIMENSIONS, Dimension, Fact, Facts, Manifest, Mention, manifest_of, manifests, secret_of
from app.activity.segments import COLUMNS, CONTENT, NEGATED, NO_NAMES, STAMP
from app.mappers.backend import Backend
from app.mappers.store import part_name
from app.mappers.stored.batches import Tally
from app.mappers.stored.groups import Progress
from app.pipeline.letters import close_letters, decode_all

_FULL = 20_000


def take_in(backend: Backend, bodies: Sequence[bytes]) -> None:
    """A part that has been taken in before is skipped."""
    store, parcels = backend.store, decode_all(backend, bodies, Facts)
    for _, some in groupby(parcels, lambda parcel: parcel.withdraws):
        parts = {part_name(parcel.batch, parcel.part): parcel for parcel in some}
        step(backend, lambda lake, manifest, parts=parts: _take(backend, lake, manifest, parts))  # type: ignore[misc]
        close_letters(store, [id for parcel in parts.values() for id in parcel.letters], "replayed")
        # After the step, which others may see row by row. Nothing is published, so no step of the grouper is awaited.
        store.write(store.grouped_parts.changes(dict.fromkeys(parts, Progress(0, 0))))


def step(backend: Backend, change: Callable[[Lake, Manifest], Mapping[str, Tally]]) -> None:
    """`change` writes files and lists them. If the process dies first, they are strays."""
    store = backend.store
    begun = store.begin("activity")
    manifest = manifest_of(store)
    place(backend.settings, manifest, secret_of(store))
    with open_lake(backend.settings, manifest) as lake:
        tallies = change(lake, manifest)
        strays, due = lake.strays(files_in(manifest), begun.memo)
        manifest.sweep_at = min(strays.values(), default=0)
        listed = manifests(store).changes({"manifest": manifest})
        store.commit(begun, json.encode(strays), listed, store.tallies.changes(tallies))
        lake.remove(due)


def files_in(manifest: Manifest) -> set[str]:
    return {file for some in (*manifest.names.values(), *map(segments.files_of, manifest.segments)) for file in some}


def _take(backend: Backend, lake: Lake, manifest: Manifest, parts: Mapping[str, Facts]) -> dict[str, Tally]:
    done = backend.store.tallies.get(parts)
    fresh = {name: parcel for name, parcel in parts.items() if name not in done}
    parcels, tallies = [*fresh.values()], {}
    if parcels and parcels[0].withdraws:
        _withdraw(lake, manifest, parcels[0])
    elif any(parcel.facts for parcel in parcels):
        _present(lake, parcels)
        tallies = absorb(lake, manifest)
    return {name: tallies.get(number, Tally()) for number, name in enumerate(fresh)}


def _present(lake: Lake, parcels: Sequence[Facts]) -> None:
    """As the tables that `absorb` takes."""
    facts = [(part, one.accepted, *astuple(fact)) for part, one in enumerate(parcels) for fact in one.facts]
    mentions = [
        (part, place, *astuple(mention))
        for part, one in enumerate(parcels)
        for place, mention in ((-1, Mention("source", one.source, one.source)), *enumerate(one.mentions, 1))
    ]
    for name, columns, rows in (
        ("parsed", ("part", "accepted", *Fact.__struct_fields__), facts),
        ("mentions", ("part", "place", "dimension", "code", "name"), mentions),
    ):
        lake.sql.register(name, pyarrow.table([*map(list, zip(*rows, strict=True))], columns))
    days = "try_cast(day AS DATE) AS day, try_cast(written AS DATE) AS written"
    lake.sql.execute(f"CREATE TEMP TABLE arrived AS SELECT * REPLACE ({days}), -1 AS source FROM parsed")


def absorb(lake: Lake, manifest: Manifest) -> dict[int, Tally]:
    """Takes in the table `arrived`, whose dimensions are places in the table `mentions`. Gives each part's tally."""
    run, joins = lake.sql.execute, ""
    for one in DIMENSIONS:
        _number(lake, manifest, one)
        joins += f" LEFT JOIN {one}_places {one}s ON ({one}s.part, {one}s.place) = (a.part, a.{one})"
    numbers = ", ".join(f"coalesce({one}s.number, 0)::INTEGER AS {one}" for one in DIMENSIONS)
    content = f"hash({', '.join(CONTENT)}) AS content"
    run(
        f"CREATE TEMP TABLE versions AS SELECT part, {COLUMNS}, {content} "
        f"FROM (SELECT a.* REPLACE ({numbers}), 1 AS sign FROM arrived a {joins})"
    )
    if held := segments.holding(lake, manifest.segments, "arrived"):
        run(f"CREATE TEMP TABLE met AS FROM {segments.facts_of(lake, held)} SEMI JOIN arrived USING (block, key)")
        run(f"INSERT INTO versions SELECT -1, {COLUMNS}, {content} FROM ({segments.uncancelled('met')})")
    # The part -1 is what stood before. It stays where it ties with what has come.
    run(
        "CREATE TEMP TABLE ranked AS SELECT *, lead(part) OVER key IS NULL AS stands, lag(content) OVER key AS before, "
        "lag(accepted) OVER key = accepted AS together, last(content) OVER (key ROWS BETWEEN CURRENT ROW AND "
        "UNBOUNDED FOLLOWING) AS final, bool_or(part < 0) OVER (key ROWS BETWEEN 1 FOLLOWING AND "
        f"UNBOUNDED FOLLOWING) AS behind FROM versions WINDOW key AS (PARTITION BY block, key ORDER BY {STAMP}, "
        "part < 0, content)"
    )
    run(
        f"CREATE TEMP VIEW changes AS SELECT {COLUMNS} FROM ranked WHERE stands AND part >= 0 UNION ALL "
        f"SELECT {COLUMNS} FROM (SELECT {NEGATED} FROM ranked WHERE part < 0 AND NOT stands)"
    )
    manifest.segments = segments.add_rows(lake, manifest.segments, "changes")
    counts = lake.rows(
        "SELECT part, count(*), count(*) FILTER (before IS NULL AND behind IS NOT true), "
        "count(*) FILTER (before != content AND behind IS NOT true), count(*) FILTER (behind AND content != final), "
        "count(*) FILTER (before != content AND together) FROM ranked WHERE part >= 0 GROUP BY part"
    )
    return {
        part: Tally(new, changed, rows - new - changed, older=older, conflicting=conflicting)
        for part, rows, new, changed, older, conflicting in counts
    }


def _number(lake: Lake, manifest: Manifest, dimension: Dimension) -> None:
    """Gives each new code the next number. Its name is the one of its latest fact, in whatever order they came."""
    files = manifest.names.get(dimension, [])
    known = lake.scan(files) if files else NO_NAMES
    own, run = f"(FROM mentions WHERE dimension = '{dimension}')", lake.sql.execute
    if dimension in ("party", "source"):
        given = f"SELECT code, any_value(name) AS name, '' AS named FROM {own} GROUP BY code"
    else:
        named = "if(name = '', '', concat(coalesce(day::VARCHAR, '0'), ' ', lpad(dated::VARCHAR, 18, '0'), name))"
        uses = f"SELECT part, {dimension} AS place, day, max(dated) AS dated FROM arrived GROUP BY ALL"
        given = (
            f"SELECT code, arg_max(name, {named}) AS name, max({named}) AS named "
            f"FROM {own} JOIN ({uses}) USING (part, place) GROUP BY code"
        )
    run(
        f"CREATE OR REPLACE TEMP TABLE given AS SELECT coalesce(k.number, (SELECT count(*) FROM {known}) + "
        "row_number() OVER (PARTITION BY k.number IS NULL ORDER BY code))::INTEGER AS number, code, g.name, g.named, "
        f"k.number IS NULL OR g.named > k.named AS is_news FROM ({given}) g LEFT JOIN {known} k USING (code)"
    )
    run(f"CREATE TEMP TABLE {dimension}_places AS SELECT part, place, number FROM {own} JOIN given USING (code)")
    if lake.rows("FROM given WHERE is_news LIMIT 1"):
        news = "SELECT number, code, name, named FROM given WHERE is_news"
        # Parties are many and never renamed, so a file of them that is large enough is left as it is.
        full = [
            one
            for one in files
            if dimension == "party" and lake.rows(f"FROM {lake.scan([one])} LIMIT 1 OFFSET {_FULL}")
        ]
        rest = lake.scan(files[len(full) :]) if files != full else NO_NAMES
        name = new_name(f"names/{dimension}-")
        lake.write(name, f"FROM {rest} ANTI JOIN ({news}) USING (number) UNION ALL {news} ORDER BY number")
        manifest.names[dimension] = [*full, name]
        if dimension == "party":
            ((manifest.parties,),) = lake.rows("SELECT max(number) FROM given")


def _withdraw(lake: Lake, manifest: Manifest, parcel: Facts) -> None:
    if manifest.segments:
        source = f"SELECT number FROM {lake.scan(manifest.names['source'])} WHERE code = ?"
        own = f"FROM {segments.facts_of(lake, manifest.segments)} WHERE accepted = ? AND source IN ({source})"
        lake.sql.execute(f"CREATE TEMP TABLE met AS {own}", [parcel.withdraws, parcel.source])
        changes = f"(SELECT {NEGATED} FROM ({segments.uncancelled('met')}))"
        manifest.segments = segments.add_rows(lake, manifest.segments, changes)
