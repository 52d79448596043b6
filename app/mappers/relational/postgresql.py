"""Changes in PostgreSQL. A mark is a snapshot: it lists the transactions that were open, to be looked for later.

So nothing depends on changes being committed in the order of their ids or times, and an open transaction holds up
no other's changes.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from psycopg import RawCursor
from sqlalchemy import Connection, CursorResult

from app.errors import BadInput
from app.mappers.relational import postgresql_ddl as ddl
from app.mappers.relational.capture import Capture, Found, Installation, Lag, Logged, quoted
from app.mappers.relational.postgresql_ddl import KeyColumn, Names, key_of
from app.records.following import Follow, Mode, Window

# From the catalog, so that the DDL can be printed before the account has any right.
_TABLE = """
SELECT c.oid, nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relname = $1 AND relkind IN ('r', 'p') AND coalesce(nspname = $2, pg_table_is_visible(c.oid))
"""
_UNIQUE = """
SELECT indisprimary, indimmediate,
    json_agg(json_build_array(attname, format_type(atttypid, atttypmod), nspname) ORDER BY place)
FROM pg_index, unnest(indkey::int2[], indclass::oid[]) WITH ORDINALITY AS k (number, class, place)
    JOIN pg_opclass o ON o.oid = class JOIN pg_namespace n ON n.oid = opcnamespace, pg_attribute
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND attrelid = indrelid AND attnum = number
GROUP BY indexrelid, indisprimary, indimmediate HAVING bool_and(attnotnull) ORDER BY indimmediate
"""
# With their copies on partitions. A trigger's xmin changes when it is disabled or enabled.
_TRIGGERS = """
SELECT count(*) FILTER (WHERE tgrelid = $1), bool_and(tgenabled <> 'D'), sum(xmin::text::bigint)::text FROM pg_trigger
WHERE tgname = ANY($2) AND (tgrelid = $1 OR tgrelid IN (SELECT relid FROM pg_partition_tree($1::oid)))
"""
# In terms that the index on xid serves: $1 is the mark.
_UNREAD = """(xid >= pg_snapshot_xmax($1::pg_snapshot) AND xid < pg_snapshot_xmax(pg_current_snapshot())
    OR xid = ANY(ARRAY(SELECT pg_snapshot_xip($1::pg_snapshot))))"""
_SETTINGS = ddl.SETTINGS | {
    # So that it fails a read: a hidden row would be taken for deleted.
    "row_security": "off",
    "lock_timeout": "10s",
    # A frozen follower must not keep its locks.
    "idle_in_transaction_session_timeout": "60s",
}
_MICROS = "(extract(epoch FROM {}) * 1000000)::bigint"


class PostgresqlCapture(Capture):
    def __init__(self, connection: Connection, follow: Follow) -> None:
        super().__init__(connection, follow)
        # It leaves placeholders to the server, so a % or : in a name needs no escaping.
        connection.connection.driver_connection.cursor_factory = RawCursor  # type: ignore[union-attr]
        found = self._run(_TABLE, follow.table, follow.schema).first()
        if found is None:
            raise self._no_table()
        self._oid, self._names = found.oid, Names(found.nspname, follow.table)
        self._mode: Mode = "id"
        self._key: list[KeyColumn] = []
        self._trigger_versions = ""

    def creation(self, mode: Mode, key: Sequence[str], reader: str | None) -> list[str]:
        return ddl.creation(self._names, mode, self._find_key(key, mode), reader)

    def removal(self) -> list[str]:
        return ddl.removal(self._names)

    def begin(self, reading_table: bool) -> Installation:
        names = self._names
        if self._run("SELECT pg_is_in_recovery()").scalar():
            raise BadInput("This server is a standby, whose snapshots do not list open transactions. Use the primary")
        if not self._run("SELECT to_regclass($1)", names.state).scalar():
            raise self._not_captured("it has no change table")
        reading_table |= self._run(f"SELECT mode FROM {names.state}").scalar() == "id"
        self._run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        self._run("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items()))
        # Before the snapshot is taken: to an older one, a table that is truncated or rewritten looks empty.
        self._run(f"LOCK {f'{names.table}, ' if reading_table else ''}{names.changes} IN ACCESS SHARE MODE")
        triggers, enabled, self._trigger_versions = self._run(_TRIGGERS, self._oid, list(ddl.TRIGGERS)).one()
        if triggers != len(ddl.TRIGGERS) or not enabled:
            raise self._not_captured("a trigger is missing or disabled")
        newest = f"greatest(pruned, (SELECT xid FROM {names.changes} ORDER BY xid DESC LIMIT 1))"
        *state, foreign = self._run(
            f"SELECT token::text, mode, key, {newest} >= pg_snapshot_xmax(pg_current_snapshot()) FROM {names.state}"
        ).one()
        if foreign:
            raise self._not_captured("its change table was restored from another server")
        installation = Installation(*state)
        self._mode, self._key = installation.mode, self._find_key(installation.key, installation.mode)
        schemas = ", ".join(quoted(column.operators) for column in self._key)
        self._run(f"SET LOCAL search_path = pg_catalog, {schemas}")
        return installation

    def mark(self) -> str:
        return str(self._run("SELECT pg_current_snapshot()::text").scalar())

    def timeline(self) -> str:
        timeline = "left(pg_walfile_name(pg_current_wal_lsn()), 8)"
        server, timeline = self._run(f"SELECT system_identifier, {timeline} FROM pg_control_system()").one()
        return f"{server}/{timeline}/{self._trigger_versions}"

    def has_all_since(self, mark: str) -> bool:
        # `pruned` is the newest transaction that lost a change, so any older one that has since ended may have too.
        return not self._run(
            f"""SELECT pg_snapshot_xmax(mark) > pg_snapshot_xmax(now) OR pruned >= pg_snapshot_xmax(mark) OR EXISTS (
                SELECT FROM pg_snapshot_xip(mark) was_open
                WHERE was_open <= pruned AND pg_visible_in_snapshot(was_open, now)
            ) FROM {self._names.state}, CAST($1 AS pg_snapshot) mark, pg_current_snapshot() now""",
            mark,
        ).scalar()

    def window(self, mark: str) -> Window | None:
        # Left to itself, the planner may walk the primary key from the oldest change.
        unread = f"WITH unread AS MATERIALIZED (SELECT id FROM {self._names.changes} WHERE {_UNREAD})"
        first, last = self._run(f"{unread} SELECT min(id), max(id) FROM unread", mark).one()
        return None if first is None else Window(self.mark(), first, last)

    def changes(self, mark: str, window: Window, limit: int) -> list[tuple[Logged, Found | None]]:
        page = f"""SELECT * FROM {self._names.changes} WHERE id BETWEEN $1 AND $2
            AND pg_visible_in_snapshot(xid, $3::pg_snapshot) AND NOT pg_visible_in_snapshot(xid, $4::pg_snapshot)
            ORDER BY id LIMIT {limit}"""
        found = "SELECT c.found_key, c.found_row"
        if self._mode == "id":
            values = self._key_values("c.row_key")
            same_key = " AND ".join(column.equals(value) for column, value in zip(self._key, values, strict=True))
            found = f"{self._select()} WHERE {same_key} LIMIT 1"
        rows = self._run(
            f"""SELECT c.id, {_MICROS.format("c.changed_at")}, c.row_key, found.*
            FROM ({page}) c LEFT JOIN LATERAL ({found}) found ON true ORDER BY c.id""",
            *(window.first, window.last, window.goal, mark),
        )
        return [(Logged(*row[:3]), Found(*row[3:]) if row[3] else None) for row in rows]

    def rows_after(self, key: str | None, limit: int) -> list[Found]:
        columns = ", ".join(f"t.{quoted(column.name)}" for column in self._key)
        beyond = f"WHERE ({columns}) > ({', '.join(self._key_values('$1'))})" if key else ""
        rows = self._run(f"{self._select()} {beyond} ORDER BY {columns} LIMIT {limit}", *([key] if key else []))
        return [Found(*row) for row in rows]

    def keys(self) -> Iterator[str]:
        self._run(f"DECLARE keys CURSOR FOR SELECT {key_of('t', self._key)} FROM {self._names.table} t")
        while keys := self._run("FETCH 10000 FROM keys").scalars().all():
            yield from keys

    def lag(self, mark: str, window: Window | None) -> Lag:
        window = window or Window(mark, 0, 0)
        query = f"""SELECT count(*), {_MICROS.format("min(changed_at)")} FROM {self._names.changes}
            WHERE {_UNREAD} AND NOT (id < $2 AND pg_visible_in_snapshot(xid, $3::pg_snapshot))"""
        return Lag(*self._run(query, mark, window.first, window.goal).one())

    def prune(self, mark: str) -> None:
        self._run(f"DELETE FROM {self._names.changes} WHERE xid < pg_snapshot_xmin($1::pg_snapshot)", mark)

    def _find_key(self, wanted: Sequence[str], mode: Mode) -> list[KeyColumn]:
        indexes = self._run(_UNIQUE, self._oid).all()
        unique = [[column[0] for column in columns] for _, _, columns in indexes]
        primary = next((names for names, index in zip(unique, indexes, strict=True) if index[0]), [])
        key = self._choose_key(wanted, unique, primary)
        _, immediate, columns = [one for one, names in zip(indexes, unique, strict=True) if {*names} == {*key}][-1]
        if mode == "row" and not immediate:
            # Two open transactions can then change one key, and commit in either order.
            raise BadInput(f"The key of {self._follow} is deferrable, so it can only be followed with --mode id")
        return [KeyColumn(*column) for column in columns]

    def _select(self) -> str:
        return f"SELECT {key_of('t', self._key)}, {ddl.ROW} FROM {self._names.table} t"

    def _key_values(self, key: str) -> list[str]:
        return [f"CAST({key}::json ->> {place} AS {column.type})" for place, column in enumerate(self._key)]

    def _run(self, query: str, *values: object) -> CursorResult[*tuple[Any, ...]]:
        return self._connection.exec_driver_sql(query, values, {"no_parameters": not values})
