"""A period's facts and rollups, as files.

Nothing is ever changed in place. A fact that is superseded is written again with its measures negated, so that any sum
over any files is right. The two rows cancel once their segments are merged.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.activity.lake import Lake, new_name
from app.activity.model import MEASURES, OUTCOMES, Kind, Segment

STAMP = "dated, accepted, position"
CONTENT = ("kind", "day", "written", "basis", "party", "drug", "pharmacy", "payer", *MEASURES)
COLUMNS = f"block, key, {STAMP}, source, {', '.join(CONTENT)}, sign"
NEGATED = f"* REPLACE (-1 AS sign, {', '.join(f'-{name} AS {name}' for name in MEASURES)})"
NO_NAMES = "(SELECT 0 AS number, '' AS code, '' AS name, '' AS named WHERE false)"
# Fewer facts are read as quickly as their rollups would be.
ROLLED_FROM = 30_000


class Rollup(NamedTuple):
    # It is sorted by the first, so that a filter on that reads little of it.
    columns: tuple[str, ...]
    # Whether its day is only the first of the month.
    monthly: bool = False


# Smallest first. The facts themselves are sorted by drug.
ROLLUPS = {
    "days": Rollup(("day", "payer", "source")),
    "drugs": Rollup(("drug", "day", "source")),
    "pharmacies": Rollup(("pharmacy", "day", "source")),
    "parties": Rollup(("party", "day", "source"), monthly=True),
    "payer-drugs": Rollup(("payer", "drug", "day", "source"), monthly=True),
    "payer-parties": Rollup(("payer", "party", "day", "source"), monthly=True),
    "party-days": Rollup(("party", "day", "drug", "pharmacy", "payer", "source")),
    "pharmacy-days": Rollup(("pharmacy", "day", "drug", "party", "payer", "source")),
}


def files_of(segment: Segment) -> list[str]:
    return [f"{segment.name}-{file}" for file in ("facts", *(("blocks", *ROLLUPS) if segment.rolled else ()))]


def facts_of(lake: Lake, segments: Sequence[Segment]) -> str:
    return lake.scan(f"{segment.name}-facts" for segment in segments)


def uncancelled(rows: str) -> str:
    """SQL for those rows of a table whose opposite is not in it too."""
    same = f"USING (block, key, {STAMP})"
    return (
        f"SELECT * FROM (FROM {rows} WHERE sign > 0) ANTI JOIN (FROM {rows} WHERE sign < 0) {same} UNION ALL "
        f"SELECT * FROM (FROM {rows} WHERE sign < 0) ANTI JOIN (FROM {rows} WHERE sign > 0) {same}"
    )


def holding(lake: Lake, segments: Sequence[Segment], wanted: str) -> list[Segment]:
    """Those that have any block of a table, found without reading their facts."""
    found: set[str] = set()
    by_file = {f"{one.name}-{'blocks' if one.rolled else 'facts'}": one for one in segments}
    for rolled in (True, False):
        if names := [name for name, one in by_file.items() if one.rolled == rolled]:
            blocks = lake.scan(names, ", filename = true")
            query = f"SELECT DISTINCT filename FROM {blocks} WHERE block IN (SELECT block FROM {wanted})"
            found.update(path.rpartition("/")[2] for (path,) in lake.rows(query))
    return [one for name, one in by_file.items() if f"{name.rpartition('/')[2]}.parquet" in found]


def add_rows(lake: Lake, segments: Sequence[Segment], table: str) -> list[Segment]:
    """Writes a table's rows, and gives the segments that then stand.

    New rows are merged with a period's latest segments unless those are far larger. So a period has few segments, and
    each row is written only a few times.
    """
    kept = list(segments)
    period = "coalesce(left(day::VARCHAR, if(basis = 'year', 4, 7)), '')"
    lake.sql.execute(f"CREATE OR REPLACE TEMP TABLE placed AS SELECT *, {period} AS period FROM {table} ORDER BY day")
    for kind, name, rows in lake.rows("SELECT kind, period, count(*) FROM placed GROUP BY ALL ORDER BY ALL"):
        merged = []
        for one in [one for one in reversed(kept) if (one.kind, one.period) == (kind, name)]:
            if one.rows > 2 * rows and one.rows >= ROLLED_FROM // 10:
                break
            merged.append(one)
            kept.remove(one)
            rows += one.rows
        new = f"SELECT {COLUMNS} FROM placed WHERE kind = '{kind}' AND period = '{name}'"
        both = f"{new} UNION ALL SELECT {COLUMNS} FROM {facts_of(lake, merged)}" if merged else new
        kept += _write(lake, kind, name, uncancelled(f"({both})"))
    return kept


def _write(lake: Lake, kind: Kind, period: str, query: str) -> Iterator[Segment]:
    from duckdb import ConversionException

    name = new_name(f"{kind}/{period or 'undated'}/")
    if not (rows := lake.write(f"{name}-facts", f"SELECT {COLUMNS} FROM ({query}) ORDER BY drug, party, day")):
        return
    facts, rolled = lake.scan([f"{name}-facts"]), rows >= ROLLED_FROM
    try:
        if rolled:
            lake.write(f"{name}-blocks", f"SELECT DISTINCT block FROM {facts}")
            for file, rollup in ROLLUPS.items():
                lake.write(f"{name}-{file}", _summed(rollup, facts), packed=False)
    except ConversionException:
        # Sums too large for a column. Queries add up the facts, which they can do in any size.
        rolled = False
    ((has_outcomes,),) = lake.rows(f"SELECT bool_or({' OR '.join(f'{one} != 0' for one in OUTCOMES)}) FROM {facts}")
    yield Segment(name, kind, period, rows, rolled, has_outcomes)


def _summed(rollup: Rollup, facts: str) -> str:
    day = "date_trunc('month', day)::DATE AS day" if rollup.monthly else "day"
    keys = ", ".join(day if column == "day" else column for column in rollup.columns)
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in MEASURES)
    return f"SELECT {keys}, {sums} FROM {facts} GROUP BY ALL ORDER BY 1, 2"
