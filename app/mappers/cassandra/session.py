"""A connection to Cassandra that is made when first needed, and speaks only at quorum."""

import re
import socket
import ssl
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cassandra
from cassandra import ConsistencyLevel
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile, NoHostAvailable, Session
from cassandra.concurrent import execute_concurrent
from cassandra.connection import ConnectionException
from cassandra.policies import DCAwareRoundRobinPolicy, ExponentialReconnectionPolicy, TokenAwarePolicy
from cassandra.protocol import IsBootstrappingErrorMessage, OverloadedErrorMessage, ServerError
from cassandra.query import BatchStatement, PreparedStatement, tuple_factory

from app.errors import MasterfileError, Unavailable
from app.settings import Settings

_OUTAGES = (
    NoHostAvailable,
    ConnectionException,
    OverloadedErrorMessage,
    IsBootstrappingErrorMessage,
    ServerError,
    cassandra.OperationTimedOut,
    cassandra.RequestExecutionException,
    cassandra.UnresolvableContactPoints,
)
_IN_FLIGHT = 16


class _Socket(Cluster.connection_class):  # type: ignore[misc]
    # The driver's thread must wait for the interpreter's lock again after each piece that it sends or receives.
    in_buffer_size = out_buffer_size = 256 * 1024


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.keyspace = settings.namespace
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._prepared: dict[str, PreparedStatement] = {}

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with self._lock:
                self._session = self._session or self._connect()
            yield self._session
        except _OUTAGES as error:
            raise Unavailable(_describe(error)) from error
        except cassandra.Unauthorized as error:
            raise MasterfileError(f"Cassandra refused: {error}") from error

    def prepare(self, query: str) -> PreparedStatement:
        if query not in self._prepared:
            with self.session() as session:
                prepared = session.prepare(query)
            # So the driver may try another node. A conditional write must not be repeated blindly.
            prepared.is_idempotent = " IF " not in query
            self._prepared[query] = prepared
        return self._prepared[query]

    def run(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self.run_all([(self.prepare(query), values)])

    def run_all(self, statements: Iterable[tuple[Any, Any]], in_flight: int = _IN_FLIGHT) -> list[tuple[Any, ...]]:
        """Several at a time. Returns all their rows, in the order of the statements."""
        with self.session() as session:
            # Made here: the driver would otherwise draw them from the iterable on its own thread.
            requests = list(statements)
            results = execute_concurrent(session, requests, in_flight)
            found: list[tuple[Any, ...]] = []
            for (statement, _), (_, result) in zip(requests, results, strict=True):
                page = result.current_rows
                found += result
                # The driver leaves each request in a cycle, and what hangs on it would wait for the garbage collector.
                page.clear()
                if isinstance(statement, BatchStatement):
                    statement.clear()
            return found

    def close(self) -> None:
        if self._session:
            self._session.cluster.shutdown()

    def _connect(self) -> Session:
        settings = self._settings
        profile = ExecutionProfile(
            TokenAwarePolicy(DCAwareRoundRobinPolicy()),
            consistency_level=ConsistencyLevel.QUORUM,
            serial_consistency_level=ConsistencyLevel.SERIAL,
            request_timeout=20,
            row_factory=tuple_factory,
        )
        password = settings.cassandra_password.get_secret_value()
        cluster = Cluster(
            [host.strip() for host in settings.cassandra_hosts.split(",")],
            settings.cassandra_port,
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
            connection_class=_Socket,
            # Version 5 checksums every frame in Python.
            protocol_version=4,
            auth_provider=PlainTextAuthProvider(settings.cassandra_username, password) if password else None,
            ssl_context=ssl.create_default_context(cafile=settings.cassandra_ca_file)
            if settings.cassandra_tls
            else None,
            # By default the driver comes to wait ten minutes between tries, and gives up after 64.
            reconnection_policy=ExponentialReconnectionPolicy(0.5, 5, max_attempts=None),
            schema_metadata_enabled=False,
            # The driver writes a request in pieces, and without this the last can wait 40 ms for an acknowledgement.
            sockopts=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        try:
            return cluster.connect()
        except BaseException:
            cluster.shutdown()
            raise


def _describe(error: Exception) -> str:
    """The driver reports a refused login or certificate as no node being available, with the cause only as text."""
    for cause in error.errors.values() if isinstance(error, NoHostAvailable) else ():
        if isinstance(cause, cassandra.AuthenticationFailed):
            # The server's words tell a wrong password from roles that it cannot read just now.
            reason = str(cause).rpartition("message=")[2].strip('"')[:200]
            return f"Cassandra refused the login ({reason}): check cassandra_username and cassandra_password"
        if rejected := re.search(r"certificate verify failed: (.*?)(?: \(_ssl|$)", str(cause)):
            return f"Cassandra's certificate is not trusted ({rejected[1]}): check cassandra_ca_file"
    return f"Cassandra did not answer at quorum: {str(error)[:300]}"
