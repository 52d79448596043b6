"""Rows in two SQLite files: one that the pipeline writes, and one that users' requests write."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from app.errors import Superseded
from app.mappers.embedded.database import Database
from app.mappers.rows import COLUMNS, Rows, Spec, Step, Write
from app.mappers.store import SPECS
from app.records.versions import now

_PAGE = 1000
_ROWS_A_STATEMENT = 100
_STEP_CACHE_KIB = 16 * 1024
_decode = msgspec.json.Decoder(list[str]).decode


def _create(spec: Spec) -> str:
    key = f"{spec.key} {'INTEGER' if spec.key_type is int else 'TEXT'} NOT NULL"
    body = {
        "table": f"({key} PRIMARY KEY, value TEXT NOT NULL)",
        "fenced": f"({key} PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL)",
        "list": f"({key}, item TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY ({spec.key}, item))",
        "set": f"({key}, item TEXT NOT NULL, PRIMARY KEY ({spec.key}, item)) WITHOUT ROWID",
    }
    return f'CREATE TABLE "{spec.name}" {body[spec.shape]}'


def _put(spec: Spec, rows: int) -> str:
    into, row = f'INTO "{spec.name}"', "(?, ?)" if spec.shape in ("table", "set") else "(?, ?, ?)"
    values = f"VALUES {', '.join([row] * rows)}"
    return {
        "table": f"INSERT {into} {values} ON CONFLICT DO UPDATE SET value = excluded.value",
        "fenced": f"INSERT {into} ({spec.key}, value, revision) {values} ON CONFLICT DO UPDATE "
        "SET value = excluded.value, revision = excluded.revision WHERE excluded.revision >= revision",
        "list": f"INSERT OR REPLACE {into} {values}",
        "set": f"INSERT OR IGNORE {into} {values}",
    }[spec.shape]


def _select(spec: Spec) -> str:
    return f"SELECT t.{spec.key}, " + ", ".join(f"t.{column}" for column in COLUMNS[spec.shape])


class SqliteRows(Rows):
    def __init__(self, folder: Path) -> None:
        self._store = Database(folder / "store.db")
        self._control = Database(folder / "control.db")

    def migrate(self) -> None:
        lanes = "CREATE TABLE lanes (lane TEXT PRIMARY KEY, revision INTEGER NOT NULL, memo BLOB NOT NULL)"
        self._control.migrate([[_create(spec) for spec in SPECS.values() if spec.control]])
        self._store.migrate([[lanes, *(_create(spec) for spec in SPECS.values() if not spec.control)]])

    def read(self, spec: Spec, keys: Collection[Any], limit: int | None = None) -> list[tuple[Any, ...]]:
        if not keys:
            return []
        # CROSS JOIN fixes the order of the loops: for each key, its rows by primary key.
        query = f'{_select(spec)} FROM json_each(?) k CROSS JOIN "{spec.name}" t ON t.{spec.key} = k.value'
        if limit:
            last = f'SELECT item FROM "{spec.name}" WHERE {spec.key} = k.value ORDER BY item LIMIT 1 OFFSET {limit - 1}'
            query += f" AND t.item <= coalesce(({last}), x'')"  # any blob sorts after all text
        with self._file(spec).reading() as connection:
            return connection.execute(query, [_as_array(keys)]).fetchall()

    def read_sets(self, spec: Spec, keys: Collection[Any], limit: int | None = None) -> dict[Any, list[str]]:
        # A row costs Python several times what it costs SQLite, so each key's items come as one.
        items = f'SELECT item FROM "{spec.name}" WHERE {spec.key} = k.value ORDER BY item LIMIT {limit or -1}'
        query = f"SELECT k.value, (SELECT json_group_array(item) FROM ({items})) FROM json_each(?) k"
        with self._file(spec).reading() as connection:
            found = dict(connection.execute(query, [_as_array(keys)]).fetchall())
        # An aggregate promises no order.
        return {key: sorted(_decode(found[key])) for key in keys}

    def scan(self, spec: Spec, after: Any = None) -> Iterator[tuple[Any, ...]]:
        # A page at a time: a cursor left open would stop the write-ahead log from being checkpointed.
        keys = f'SELECT DISTINCT {spec.key} FROM "{spec.name}" WHERE {spec.key} > ?1 ORDER BY 1 LIMIT {_PAGE}'
        last = f"(SELECT max({spec.key}) FROM ({keys}))"
        order = ", item" if "item" in COLUMNS[spec.shape] else ""
        query = f'{_select(spec)} FROM "{spec.name}" t WHERE {spec.key} > ?1 AND {spec.key} <= {last} ORDER BY 1{order}'
        start = -1 if spec.key_type is int else ""
        while True:
            with self._file(spec).reading() as connection:
                page = connection.execute(query, [start if after is None else after]).fetchall()
            if not page:
                return
            yield from page
            after = page[-1][0]

    def write(self, writes: Sequence[Write]) -> None:
        for database in (self._store, self._control):
            if own := [write for write in writes if self._file(SPECS[write.table]) is database]:
                with database.writing() as connection:
                    _apply(connection, own)

    def claim(self, spec: Spec, key: Any, value: str) -> str:
        with self._file(spec).writing() as connection:
            connection.execute(f'INSERT OR IGNORE INTO "{spec.name}" VALUES (?, ?)', [key, value])
            return str(self.read(spec, [key])[0][1])

    def begin(self, lane: str) -> Step:
        with self._store.reading() as connection:
            # Enough for the trees' upper pages, as writes are sorted. Threads that only answer requests keep less.
            connection.execute(f"PRAGMA cache_size = -{_STEP_CACHE_KIB}")
            found = connection.execute("SELECT revision, memo FROM lanes WHERE lane = ?", [lane]).fetchall()
        previous, memo = found[0] if found else (0, None)
        return Step(lane, previous, max(previous + 1, now()), memo)

    def commit(self, step: Step, writes: Sequence[Write], memo: bytes) -> None:
        with self._store.writing() as connection:
            moved = connection.execute(
                "INSERT INTO lanes VALUES (:lane, :revision, :memo) "
                "ON CONFLICT DO UPDATE SET revision = :revision, memo = :memo WHERE revision = :previous",
                step._asdict() | {"memo": memo},
            )
            if not moved.rowcount:
                raise Superseded(f"Another worker has taken over the lane {step.lane}")
            _apply(connection, writes)

    def close(self) -> None:
        self._store.close()
        self._control.close()

    def _file(self, spec: Spec) -> Database:
        return self._control if spec.control else self._store


def _as_array(keys: Collection[Any]) -> str:
    """In order, so that each page of a tree is read once."""
    return msgspec.json.encode(sorted(set(keys))).decode()


def _apply(connection: sqlite3.Connection, writes: Sequence[Write]) -> None:
    for write in writes:
        spec = SPECS[write.table]
        # In key order, each page of the tree is visited once.
        puts = sorted(write.puts, key=itemgetter(0))
        whole = len(puts) - len(puts) % _ROWS_A_STATEMENT
        if whole:
            cells = chain.from_iterable(puts)
            # Takes as many cells for each statement as it has marks, and leaves those that fill none.
            connection.executemany(
                _put(spec, _ROWS_A_STATEMENT), zip(*[cells] * len(puts[0]) * _ROWS_A_STATEMENT, strict=False)
            )
        connection.executemany(_put(spec, 1), puts[whole:])
        item = " AND item = ?" if spec.shape in ("list", "set") else ""
        connection.executemany(f'DELETE FROM "{spec.name}" WHERE {spec.key} = ?{item}', write.deletes)
