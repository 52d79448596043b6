"""The keyspace and its migrations."""

import cassandra

from app.errors import BadInput, MasterfileError, Unavailable
from app.mappers.cassandra import buckets
from app.mappers.cassandra.session import Connection
from app.mappers.rows import COLUMNS, Spec
from app.mappers.store import SPECS

# Rows are read by key and seldom together, so reads should touch few files and decompress little.
_OPTIONS = (
    "WITH compaction = {'class': 'LeveledCompactionStrategy'} "
    "AND compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 4}"
)


def _create(spec: Spec) -> str:
    """A value is one cell, so two writes with one timestamp cannot mix into a row that neither wrote."""
    keys = {"bucket": "bigint"} if spec.name in buckets.BUCKET_OF else {}
    keys[f'"{spec.key}"'] = "bigint" if spec.key_type is int else "text"
    columns = keys | dict.fromkeys(COLUMNS[spec.shape], "text")
    declared = "".join(f"{name} {kind}, " for name, kind in columns.items())
    body = f"{declared}PRIMARY KEY ({', '.join(name for name in columns if name != 'value')})"
    return f"CREATE TABLE IF NOT EXISTS $.{spec.name} ({body}) {_OPTIONS}"


# MIGRATIONS[n] takes the keyspace, written $, from format n to n + 1. Each statement must be safe to run twice.
MIGRATIONS = [
    [
        "CREATE TABLE IF NOT EXISTS $.lanes (lane text PRIMARY KEY, revision bigint, journal uuid, memo blob)",
        # An entry that came back from the dead would never be read, so its tombstone need not be kept.
        "CREATE TABLE IF NOT EXISTS $.journal (id uuid, chunk int, body blob, PRIMARY KEY (id, chunk)) "
        "WITH gc_grace_seconds = 3600",
        *map(_create, SPECS.values()),
    ]
]


def migrate(connection: Connection, replicas: int | None, lanes: int) -> None:
    """`replicas` and `lanes` count only for a new keyspace."""
    keyspace = connection.keyspace
    with connection.session() as session:
        nodes = len(session.cluster.metadata.all_hosts())
        if replicas and replicas > nodes:
            raise BadInput(f"{replicas} Cassandra replicas were asked for, and there are {nodes} nodes")
        session.execute(
            f"CREATE KEYSPACE IF NOT EXISTS {keyspace} WITH replication = "
            f"{{'class': 'NetworkTopologyStrategy', 'replication_factor': {replicas or min(nodes, 3)}}}"
        )
        session.execute(f"CREATE TABLE IF NOT EXISTS {keyspace}.layout (name text PRIMARY KEY, value int)")
        connection.run(f"INSERT INTO {keyspace}.layout (name, value) VALUES ('lanes', ?) IF NOT EXISTS", lanes)
        done = _layout(connection).get("format", 0)
        for number, statements in enumerate(MIGRATIONS[done:], done + 1):
            for statement in statements:
                session.execute(statement.replace("$", keyspace))
            connection.run(f"INSERT INTO {keyspace}.layout (name, value) VALUES ('format', ?)", number)


def check(connection: Connection) -> int:
    """Refuses a keyspace in another format. Returns its number of lanes."""
    layout = _layout(connection)
    found = layout.get("format", 0)
    if found > len(MIGRATIONS):
        raise MasterfileError(f"The keyspace {connection.keyspace} has format {found}, which needs a newer Masterfile")
    if found < len(MIGRATIONS):
        raise Unavailable(f"The keyspace {connection.keyspace} is missing or out of date: run `masterfile init`")
    return layout["lanes"]


def _layout(connection: Connection) -> dict[str, int]:
    try:
        return dict(
            connection.run(f"SELECT name, value FROM {connection.keyspace}.layout WHERE name IN ?", ["format", "lanes"])
        )
    except cassandra.InvalidRequest:
        return {}
