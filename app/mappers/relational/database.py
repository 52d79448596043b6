"""Connects to a partner's database. No message from here quotes its URL, or a value that it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from app.errors import BadInput, MasterfileError, Unavailable
from app.mappers.relational.capture import Capture
from app.mappers.relational.sqlite import SqliteCapture
from app.records.following import Follow

# So that a server that vanishes without a word is noticed within about a minute. The URL may set others.
_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10", "tcp_user_timeout": "60000"}
# A failed connection has no error code, only text, and that may quote part of a mistyped password.
_REFUSALS = {
    "authentication failed": "refused the user name or password",
    "no password supplied": "needs a password",
    "pg_hba.conf": "does not allow this user to connect from here",
    "does not exist": "has no such user or database",
    "permission denied for database": "does not allow this user to connect",
    "not permitted to log in": "does not allow this user to connect",
    "certificate": "could not be verified by its certificate",
    "does not support SSL": "does not offer TLS",
    "invalid ": "cannot be reached with the options in its URL",
}
_FORM = "postgresql://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded, or sqlite:///FILE"


class Database:
    """Connects when it is first used, and again after a failure."""

    def __init__(self, url: str) -> None:
        try:
            self._engine = _engine(make_url(url))
        except ArgumentError, ValueError:
            raise BadInput(f"The database URL must be {_FORM}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def capture(self, follow: Follow) -> Iterator[Capture]:
        """Raises Unavailable for what may pass, and BadInput for what someone must put right."""
        try:
            with self._engine.connect() as connection:
                if self._engine.name == "sqlite":
                    yield SqliteCapture(connection, follow)
                else:
                    # Imported here, as its driver is optional.
                    from app.mappers.relational.postgresql import PostgresqlCapture

                    yield PostgresqlCapture(connection, follow)
        except DBAPIError as error:
            raise (_sqlite_failure if self._engine.name == "sqlite" else _postgresql_failure)(error) from None


def _engine(url: URL) -> Engine:
    # Each kind of capture begins its own transactions. Giving the connection back ends them.
    if url.drivername in ("sqlite", "sqlite+pysqlite") and url.database:
        # As a URI, so that a mistyped name does not become a new, empty database.
        file = Path(url.database).absolute()
        if not file.is_file():
            raise BadInput("The database URL names no SQLite file")
        url = URL.create("sqlite", database=file.as_uri(), query={"mode": "rw", "uri": "true"})
        return create_engine(url, isolation_level="AUTOCOMMIT")
    # An @ in the host is the rest of a password, and must not be sent to a name server.
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg") or "@" in (url.host or ""):
        raise ValueError
    url = url.set(drivername="postgresql+psycopg", query={"application_name": "masterfile", **_TIMEOUTS, **url.query})
    try:
        # A prepared statement's one plan does not suit both a short backlog and a long one.
        options = {"prepare_threshold": None, "client_encoding": "utf8"}
        return create_engine(url, isolation_level="AUTOCOMMIT", use_native_hstore=False, connect_args=options)
    except ImportError:
        raise BadInput("PostgreSQL needs its driver: pip install 'practitioner-masterfile[postgresql]'") from None


def _postgresql_failure(error: DBAPIError) -> MasterfileError:
    code, text = getattr(error.orig, "sqlstate", None), str(error.orig)
    if not code:
        if refusal := next((meaning for words, meaning in _REFUSALS.items() if words in text), None):
            return BadInput(f"The source database {refusal}")
        return Unavailable("The source database cannot be reached")
    if isinstance(error, OperationalError) or error.connection_invalidated:
        return Unavailable(f"The source database cannot answer now ({type(error.orig).__name__})")
    # Class 42, rights and names, is the only one whose messages never quote a value.
    cause = text.partition("\n")[0] if code.startswith("42") else type(error.orig).__name__
    return BadInput(f"The source database refused a query: {cause}")


def _sqlite_failure(error: DBAPIError) -> MasterfileError:
    code = getattr(error.orig, "sqlite_errorname", type(error.orig).__name__)
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
        return Unavailable(f"The source database cannot answer now ({code})")
    return BadInput(f"The source database refused a query: {code}")
