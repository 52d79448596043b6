"""The change table and triggers for PostgreSQL 13 and later."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from app.mappers.relational.capture import own_name, quoted
from app.records.following import Mode

# These shape a value's JSON, and would otherwise be those of whichever session wrote or read it.
SETTINGS = {
    "timezone": "UTC",
    "datestyle": "ISO",
    "intervalstyle": "iso_8601",
    "bytea_output": "hex",
    "extra_float_digits": "1",
}
TRIGGERS = ("masterfile_change", "masterfile_truncate")
ROW = "to_json(t.*)::text"


class KeyColumn(NamedTuple):
    name: str
    type: str
    # Where its index's operators are. An extension's, such as citext's, are not in pg_catalog.
    operators: str

    def equals(self, value: str) -> str:
        return f"t.{quoted(self.name)} OPERATOR({quoted(self.operators)}.=) {value}"


class Names:
    def __init__(self, schema: str, table: str) -> None:
        self.schema = quoted(schema)
        self.table = f"{self.schema}.{quoted(table)}"
        self.changes, self.state, self.capture, self.pruned = (
            f"{self.schema}.{quoted(own_name(table, part))}" for part in ("changes", "state", "capture", "pruned")
        )
        self.index = quoted(own_name(table, "xid"))


def key_of(row: str, key: Sequence[KeyColumn]) -> str:
    return f"json_build_array({', '.join(f'{row}.{quoted(column.name)}' for column in key)})::text"


def removal(names: Names) -> list[str]:
    return [
        # The table first, as its writers lock it before the change table.
        f"LOCK TABLE {names.table} IN ACCESS EXCLUSIVE MODE",
        *(f"DROP TRIGGER IF EXISTS {trigger} ON {names.table}" for trigger in TRIGGERS),
        f"DROP TABLE IF EXISTS {names.changes}, {names.state}",
        f"DROP FUNCTION IF EXISTS {names.capture}(), {names.pruned}()",
    ]


def creation(names: Names, mode: Mode, key: Sequence[KeyColumn], reader: str | None) -> list[str]:
    change, truncate = TRIGGERS
    key_names = _literal(json.dumps([column.name for column in key]))
    statements = [
        f"""CREATE TABLE {names.changes} (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    row_key text NOT NULL,
    found_key text,
    found_row text
)""",
        f"CREATE INDEX {names.index} ON {names.changes} (xid)",
        f"CREATE TABLE {names.state} (token uuid PRIMARY KEY, mode text NOT NULL, key json NOT NULL, pruned xid8)",
        f"INSERT INTO {names.state} VALUES (gen_random_uuid(), '{mode}', {key_names}, NULL)",
        _function(names.capture, _capture(names, mode, key), SETTINGS),
        _function(names.pruned, _note_pruning(names), {}),
        f"REVOKE ALL ON FUNCTION {names.capture}(), {names.pruned}() FROM PUBLIC",
        _trigger(change, f"AFTER INSERT OR UPDATE OR DELETE ON {names.table} FOR EACH ROW", names.capture),
        _trigger(truncate, f"BEFORE TRUNCATE ON {names.table}", names.capture),
        # Otherwise they sleep through logical replication, and through loads that pose as it.
        f"ALTER TABLE {names.table} ENABLE ALWAYS TRIGGER {change}, ENABLE ALWAYS TRIGGER {truncate}",
        _trigger("note_delete", f"AFTER DELETE ON {names.changes} REFERENCING OLD TABLE AS gone", names.pruned),
        _trigger("note_truncate", f"BEFORE TRUNCATE ON {names.changes}", names.pruned),
    ]
    if reader:
        statements.append(f"GRANT USAGE ON SCHEMA {names.schema} TO {quoted(reader)}")
        statements.append(f"GRANT SELECT ON {names.table}, {names.changes}, {names.state} TO {quoted(reader)}")
    return statements


def _capture(names: Names, mode: Mode, key: Sequence[KeyColumn]) -> str:
    # Under a stricter isolation level, TRUNCATE also removes rows that its transaction cannot see, and so cannot log.
    return f"""
    IF TG_OP = 'TRUNCATE' THEN
        INSERT INTO {names.changes} (row_key) SELECT {key_of("t", key)} FROM {names.table} t;
        IF current_setting('transaction_isolation') <> 'read committed' THEN
            UPDATE {names.state} SET pruned = greatest(pruned, pg_current_xact_id());
        END IF;
    END IF;
    IF TG_OP = 'DELETE' OR TG_OP = 'UPDATE' AND {key_of("OLD", key)} <> {key_of("NEW", key)} THEN
        {_log(names, mode, key, "OLD")};
    END IF;
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        {_log(names, mode, key, "NEW")};
    END IF;"""


def _log(names: Names, mode: Mode, key: Sequence[KeyColumn], row: str) -> str:
    if mode == "id":
        return f"INSERT INTO {names.changes} (row_key) VALUES ({key_of(row, key)})"
    # The row is looked up, since another trigger may have changed it again, and logged that, before this one runs.
    # An old snapshot may also see a deleted row with the same key: hence the ORDER BY.
    same_key = " AND ".join(column.equals(f"{row}.{quoted(column.name)}") for column in key)
    return f"""INSERT INTO {names.changes} (row_key, found_key, found_row)
        SELECT {key_of(row, key)}, found.* FROM (SELECT) one LEFT JOIN (
            SELECT {key_of("t", key)}, {ROW} FROM {names.table} t WHERE {same_key}
            ORDER BY t.* *= {row} DESC LIMIT 1
        ) found ON true"""


def _note_pruning(names: Names) -> str:
    note = f"UPDATE {names.state} SET pruned = greatest(pruned,"
    return f"""
    IF TG_OP = 'TRUNCATE' THEN
        {note} (SELECT xid FROM {names.changes} ORDER BY xid DESC LIMIT 1));
    ELSE
        {note} (SELECT xid FROM gone ORDER BY xid DESC LIMIT 1));
    END IF;"""


def _function(name: str, body: str, settings: dict[str, str]) -> str:
    """It runs as its owner, so that the table's writers need no new rights."""
    quote = "$body$"
    while quote in body:
        quote = f"{quote[:-1]}_$"
    clauses = "".join(f"\nSET {setting} = '{value}'" for setting, value in settings.items())
    return (
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER\n"
        f"SET search_path = pg_catalog, pg_temp{clauses}\nAS {quote}\nBEGIN{body}\n    RETURN NULL;\nEND\n{quote}"
    )


def _trigger(name: str, when: str, function: str) -> str:
    return f"CREATE TRIGGER {name} {when}\nEXECUTE FUNCTION {function}()"


def _literal(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"
