"""Replaces Cassandra's built-in superuser password, and gives Masterfile a role of its own. Safe to repeat.

Usage: cassandra_roles.py HOST PORT, with CASSANDRA_ADMIN_PASSWORD and CASSANDRA_PASSWORD in the environment.
"""

import os
import sys
import time
from collections.abc import Callable

from cassandra import AuthenticationFailed
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable
from cassandra.protocol import OverloadedErrorMessage

ADMIN = BUILT_IN_PASSWORD = "cassandra"
ROLE = "masterfile"
PATIENCE_SECONDS = 60


def main(host: str, port: int, admin_password: str, password: str) -> None:
    if BUILT_IN_PASSWORD in (admin_password, password):
        sys.exit("error: choose passwords other than Cassandra's built-in one")

    def run(role: str, secret: str, statement: str | None = None, *values: str) -> bool:
        """Log in and run the statement, if there is one. False if Cassandra refuses, which may pass."""
        try:
            with Cluster([host], port=port, auth_provider=PlainTextAuthProvider(role, secret)) as cluster:
                session = cluster.connect()
                if statement:
                    session.execute(statement, values)
        except NoHostAvailable as error:
            if all(isinstance(cause, AuthenticationFailed | OverloadedErrorMessage) for cause in error.errors.values()):
                return False
            raise
        return True

    def secure_admin() -> bool:
        if run(ADMIN, admin_password):
            return True
        run(ADMIN, BUILT_IN_PASSWORD, f"ALTER ROLE {ADMIN} WITH PASSWORD = %s", admin_password)
        return False

    def as_admin(statement: str, *values: str) -> None:
        _wait_for(lambda: run(ADMIN, admin_password, statement, *values), "Cassandra refuses the superuser")

    _wait_for(secure_admin, "Cassandra refuses CASSANDRA_ADMIN_PASSWORD: it keeps the one it was first given")
    _wait_for(lambda: not run(ADMIN, BUILT_IN_PASSWORD), "the built-in password still works")
    if not run(ROLE, password):
        as_admin(f"CREATE ROLE IF NOT EXISTS {ROLE} WITH LOGIN = true")
        as_admin(f"ALTER ROLE {ROLE} WITH PASSWORD = %s", password)
    # A role gets every permission on a keyspace that it creates, and needs no more.
    as_admin(f"GRANT CREATE ON ALL KEYSPACES TO {ROLE}")
    _wait_for(lambda: run(ROLE, password), f"Cassandra refuses the role {ROLE}")


def _wait_for(condition: Callable[[], bool], failure: str) -> None:
    """Cassandra creates its superuser late, caches passwords, and allows a role one change every five seconds."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"error: {failure}")
        time.sleep(1)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), os.environ["CASSANDRA_ADMIN_PASSWORD"], os.environ["CASSANDRA_PASSWORD"])
