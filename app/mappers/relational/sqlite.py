"""Changes in SQLite. It has one writer at a time, so ids are committed in order, and a mark is the last one given."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, CursorResult

from app.errors import BadInput
from app.mappers.relational.capture import Capture, Found, Installation, Lag, Logged, own_name, quoted
from app.records.following import Follow, Mode, Window

_EVENTS = ("insert", "update", "delete")
_MICROS = "CAST(round((julianday({}) - 2440587.5) * 86400000) AS INTEGER) * 1000"
_UNIQUE = """
SELECT json_group_array(c.name) FROM pragma_index_list(?1) i, pragma_index_info(i.name) k
    LEFT JOIN pragma_table_xinfo(?1) c ON c.cid = k.cid
WHERE i."unique" AND NOT i.partial GROUP BY i.name HAVING min(coalesce(c."notnull", 0))
"""


class SqliteCapture(Capture):
    def __init__(self, connection: Connection, follow: Follow) -> None:
        super().__init__(connection, follow)
        if follow.schema:
            raise BadInput("An SQLite database has no schemas")
        if not self._definition(follow.table):
            raise self._no_table()
        self._table = quoted(follow.table)
        self._changes, self._state = (quoted(own_name(follow.table, part)) for part in ("changes", "state"))
        self._mode: Mode = "id"
        self._key: list[str] = []
        self._types: dict[str, str] = {}

    def creation(self, mode: Mode, key: Sequence[str], reader: str | None) -> list[str]:
        if reader:
            raise BadInput("An SQLite database has no roles")
        self._inspect(mode, key)
        return [
            f"""CREATE TABLE {self._changes} (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    changed_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f')),
    row_key TEXT NOT NULL,
    found_key TEXT,
    found_row TEXT
)""",
            f"CREATE TABLE {self._state} (token TEXT PRIMARY KEY, mode TEXT NOT NULL, key TEXT NOT NULL)",
            f"INSERT INTO {self._state} VALUES (hex(randomblob(16)), '{mode}', {_literal(json.dumps(self._key))})",
            *map(self._trigger, _EVENTS),
        ]

    def removal(self) -> list[str]:
        triggers = [f"DROP TRIGGER IF EXISTS {quoted(own_name(self._follow.table, event))}" for event in _EVENTS]
        return [*triggers, f"DROP TABLE IF EXISTS {self._changes}", f"DROP TABLE IF EXISTS {self._state}"]

    def begin(self, reading_table: bool) -> Installation:
        self._run("BEGIN")
        if not self._definition(own_name(self._follow.table, "state")):
            raise self._not_captured("it has no change table")
        token, mode, key = self._run(f"SELECT token, mode, key FROM {self._state}").one()
        self._inspect(mode, json.loads(key))
        # A trigger here has to list the columns that it logs.
        if any(self._definition(own_name(self._follow.table, event)) != self._trigger(event) for event in _EVENTS):
            raise self._not_captured("a trigger is missing, or the table's columns have changed")
        return Installation(token, mode, self._key)

    def mark(self) -> str:
        name = own_name(self._follow.table, "changes")
        return str(self._run("SELECT seq FROM sqlite_sequence WHERE name = ?", name).scalar() or 0)

    def timeline(self) -> str:
        return ""

    def has_all_since(self, mark: str) -> bool:
        # A rollback gives its ids back, so only pruning leaves a gap.
        return self.lag(mark, None).changes == int(self.mark()) - int(mark)

    def window(self, mark: str) -> Window | None:
        goal = self.mark()
        return None if goal == mark else Window(goal, int(mark) + 1, int(goal))

    def changes(self, mark: str, window: Window, limit: int) -> list[tuple[Logged, Found | None]]:
        query = f"SELECT id, {_MICROS.format('changed_at')}, row_key, found_key, found_row FROM {self._changes}"
        rows = self._run(f"{query} WHERE id BETWEEN ? AND ? ORDER BY id LIMIT {limit}", window.first, window.last).all()
        if self._mode == "id":
            return [(Logged(*row[:3]), next(iter(self._rows("=", row[2], 1)), None)) for row in rows]
        return [(Logged(*row[:3]), Found(*row[3:]) if row[3] else None) for row in rows]

    def rows_after(self, key: str | None, limit: int) -> list[Found]:
        return self._rows(">", key, limit)

    def keys(self) -> Iterator[str]:
        return iter(self._run(f"SELECT {self._key_of('t')} FROM {self._table} t").scalars())

    def lag(self, mark: str, window: Window | None) -> Lag:
        query = f"SELECT count(*), {_MICROS.format('min(changed_at)')} FROM {self._changes} WHERE id >= ?"
        return Lag(*self._run(query, window.first if window else int(mark) + 1).one())

    def prune(self, mark: str) -> None:
        self._run(f"DELETE FROM {self._changes} WHERE id <= ?", int(mark))

    def _inspect(self, mode: Mode, key: Sequence[str]) -> None:
        table = self._follow.table
        columns = self._run("SELECT name, upper(type), pk FROM pragma_table_xinfo(?) ORDER BY cid", table).all()
        primary = [name for name, _, place in sorted(columns, key=lambda column: column[2]) if place]
        unique = [json.loads(names) for names in self._run(_UNIQUE, table).scalars()]
        self._mode, self._key = mode, self._choose_key(key, [primary, *unique], primary)
        self._types = {name: declared for name, declared, _ in columns}

    def _trigger(self, event: str) -> str:
        def log(row: str, only: str = "1") -> str:
            found = "NULL, NULL FROM (SELECT 1)"
            if self._mode == "row":
                # The row is looked up, since another trigger may have changed it again before this one runs.
                same_key = f"({self._columns('t')}) = ({self._columns(row)})"
                found = f"{self._found()} FROM (SELECT 1) LEFT JOIN {self._table} t ON {same_key}"
            return (
                f"    INSERT INTO {self._changes} (row_key, found_key, found_row)\n"
                f"    SELECT {self._key_of(row)}, {found} WHERE {only} AND {self._has_key(row)};\n"
            )

        moved = f"{self._key_of('OLD')} <> {self._key_of('NEW')}"
        body = {"insert": log("NEW"), "update": log("OLD", moved) + log("NEW"), "delete": log("OLD")}[event]
        name = quoted(own_name(self._follow.table, event))
        return f"CREATE TRIGGER {name} AFTER {event.upper()} ON {self._table} BEGIN\n{body}END"

    def _rows(self, comparison: str, key: str | None, limit: int) -> list[Found]:
        values = [
            bytes.fromhex(value[2:]) if "BLOB" in self._types[column] and str(value).startswith("\\x") else value
            for column, value in zip(self._key, json.loads(key or "[]"), strict=False)
        ]
        columns = self._columns("t")
        where = f"({columns}) {comparison} ({', '.join('?' * len(values))})" if key else "1"
        query = f"SELECT {self._found()} FROM {self._table} t WHERE {where} AND {self._has_key('t')}"
        return [Found(*row) for row in self._run(f"{query} ORDER BY {columns} LIMIT {limit}", *values)]

    def _found(self) -> str:
        # Joined as text, as json_object takes only 63 columns.
        members = " || ',' ||\n        ".join(
            f"({_literal(json.dumps(column) + ':')} || json_quote({self._value('t', column)}))"
            for column in self._types
        )
        return f"CASE WHEN {self._has_key('t')} THEN {self._key_of('t')} END, '{{' ||\n        {members} || '}}'"

    def _key_of(self, row: str) -> str:
        return f"json_array({', '.join(self._value(row, column) for column in self._key)})"

    def _has_key(self, row: str) -> str:
        """SQLite lets a primary key be NULL, and such a row has no id."""
        return " AND ".join(f"{row}.{quoted(column)} NOTNULL" for column in self._key)

    def _columns(self, row: str) -> str:
        return ", ".join(f"{row}.{quoted(column)}" for column in self._key)

    def _value(self, row: str, column: str) -> str:
        cell = f"{row}.{quoted(column)}"
        nested = f" WHEN json_valid({cell}) THEN json({cell})" if "JSON" in self._types[column] else ""
        return f"CASE WHEN typeof({cell}) = 'blob' THEN '\\x' || lower(hex({cell})){nested} ELSE {cell} END"

    def _definition(self, name: str) -> str | None:
        return self._run("SELECT sql FROM sqlite_master WHERE name = ?", name).scalar()

    def _run(self, query: str, *values: object) -> CursorResult[*tuple[Any, ...]]:
        return self._connection.exec_driver_sql(query, values)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
