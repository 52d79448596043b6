"""The little socket work needed to check a port and ask a server one question."""

import errno
import socket
import ssl
from typing import NamedTuple

from .errors import ServiceError

LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 3


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def require_free(address: Address, name: str) -> None:
    with socket.socket() as probe:
        # As the servers do, so that connections still closing after a restart do not count.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(address)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise ServiceError(f"{name} cannot listen on {address}: {error.strerror}") from error
            raise ServiceError(
                f"{name} needs {address}, which is busy: stop what listens there, or choose a --port-offset"
            ) from error


def connect(address: Address, tls: ssl.SSLContext | None = None) -> socket.socket:
    connection = socket.create_connection(address, TIMEOUT_SECONDS)
    return tls.wrap_socket(connection, server_hostname=address.host) if tls else connection


def receive(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        part = connection.recv(size - len(data))
        if not part:
            raise ConnectionError("the server closed the connection")
        data += part
    return data
