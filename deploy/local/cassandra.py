"""A Cassandra node. Nodes share their ports and differ by loopback address, as drivers expect."""

import json
import socket
import struct
from pathlib import Path

from . import java, network
from .layout import Layout
from .network import Address
from .process import Command
from .security import USERNAME, Security
from .server import Server

# Java 17 hides these from libraries unless told otherwise, and Cassandra reaches into each.
OPEN_PACKAGES = {
    "java.base": (
        "java.io java.lang java.lang.module java.lang.ref java.lang.reflect java.math java.net java.nio java.util "
        "java.util.concurrent java.util.concurrent.atomic sun.nio.ch jdk.internal.loader jdk.internal.math "
        "jdk.internal.misc jdk.internal.module jdk.internal.ref jdk.internal.reflect jdk.internal.util "
        "jdk.internal.util.jar"
    ),
    "java.management": "com.sun.jmx.remote.security",
    "java.management.rmi": "com.sun.jmx.remote.internal.rmi",
    "java.rmi": "sun.rmi.registry sun.rmi.server",
    "java.sql": "java.sql",
    "jdk.management": "com.sun.management.internal",
}

LOGGING = """\
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %p %logger{0} %m%n</pattern></encoder>
  </appender>
  <logger name="org.apache.cassandra.gms.Gossiper" level="INFO"/>
  <logger name="org.apache.cassandra.transport" level="INFO"/>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
"""

PROTOCOL_VERSION = 4
STARTUP, READY, QUERY, RESULT = 0x01, 0x02, 0x07, 0x08
AUTHENTICATE, AUTH_RESPONSE, AUTH_SUCCESS = 0x03, 0x0F, 0x10
ADMIN = BUILT_IN_PASSWORD = "cassandra"
# This keyspace always has three replicas, so reading it shows how many nodes the coordinator can reach.
PROBE = b"SELECT status FROM system_distributed.view_build_status WHERE keyspace_name = 'a' AND view_name = 'a'"


class Cassandra(Server):
    pom = "cassandra"

    def __init__(self, root: Path, layout: Layout, number: int) -> None:
        address = Address(f"127.0.0.{number}", 9042 + layout.port_offset)
        super().__init__(root, layout, f"cassandra-{number}", address, _gossip(layout, number))
        self._layout = layout
        self._number = number

    def prepare(self, files: Path) -> Command:
        settings = self.folder / "cassandra.yaml"
        values = self._settings()
        if self.security:
            settings.touch(mode=0o600)
            values |= self._secure_settings(self.security)
        settings.write_text(json.dumps(values, indent=2))  # JSON is YAML
        (self.folder / "logback.xml").write_text(LOGGING)
        (self.folder / "triggers").mkdir(exist_ok=True)
        return Command(
            [
                java.executable(java.FOR_CASSANDRA),
                *java.options(1024, is_busy=True),
                f"-javaagent:{next(files.glob('jamm-*.jar'))}",
                *(
                    f"--add-opens={module}/{package}=ALL-UNNAMED"
                    for module, packages in OPEN_PACKAGES.items()
                    for package in packages.split()
                ),
                "-Dcassandra-foreground=yes",
                f"-Dcassandra.config={settings.as_uri()}",
                f"-Dcassandra.storagedir={self.folder / 'data'}",
                "-Dcassandra.triggers_dir=triggers",
                "-Dlogback.configurationFile=logback.xml",
                "-Dio.netty.tryReflectionSetAccessible=true",
                # These waits are sized for gossip across a large network.
                "-Dcassandra.skip_wait_for_gossip_to_settle=0",
                "-Dcassandra.ring_delay_ms=3000",
                "-Dcassandra.shutdown_announce_in_ms=200",
                *(["-Dcassandra.superuser_setup_delay_ms=0"] if self.security else []),
                "-cp",
                f"{files}/*",
                "org.apache.cassandra.service.CassandraDaemon",
            ]
        )

    def answers(self, members: int) -> bool:
        if self.security:
            with network.connect(self.address, self.security.context()) as connection:
                password = self.security.password("cassandra")
                return _log_in(connection, USERNAME, password) and _query(connection, PROBE, members)
        with network.connect(self.address) as connection:
            return _start(connection) == READY and _query(connection, PROBE, members)

    def make_accounts(self) -> None:
        """Replace the built-in superuser's password, and give Masterfile a role that can only create keyspaces."""
        if not self.security:
            return
        admin_password, password = map(self.security.password, ("cassandra-admin", "cassandra"))
        statements = [
            f"CREATE ROLE IF NOT EXISTS {USERNAME} WITH LOGIN = true AND PASSWORD = '{password}'",
            f"GRANT CREATE ON ALL KEYSPACES TO {USERNAME}",
            # The probe needs this, so it comes last: a node that answers has had all the rest.
            f"GRANT SELECT ON system_distributed.view_build_status TO {USERNAME}",
        ]
        replace = f"ALTER ROLE {ADMIN} WITH PASSWORD = '{admin_password}'"
        for secret, steps in ((admin_password, statements), (BUILT_IN_PASSWORD, [replace, *statements])):
            with network.connect(self.address, self.security.context()) as connection:
                if _log_in(connection, ADMIN, secret):
                    for step in steps:
                        if not _query(connection, step.encode(), 1):
                            break
                    return

    def _secure_settings(self, security: Security) -> dict[str, object]:
        return {
            "authenticator": "PasswordAuthenticator",
            "authorizer": "CassandraAuthorizer",
            # Every node then holds the roles, so a login outlasts the loss of one.
            "default_keyspace_rf": self._layout.nodes,
            "client_encryption_options": {
                "enabled": True,
                "optional": False,
                "store_type": "PKCS12",
                "keystore": str(security.keystore),
                "keystore_password": security.password("keystore"),
            },
        }

    def _settings(self) -> dict[str, object]:
        nodes = self._layout.nodes
        seeds = ",".join(str(_gossip(self._layout, number)) for number in range(1, nodes + 1))
        return {
            "cluster_name": "masterfile",
            "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
            "endpoint_snitch": "SimpleSnitch",
            "listen_address": self.address.host,
            "rpc_address": self.address.host,
            "storage_port": self.peer_address.port,
            "native_transport_port": self.address.port,
            # Seeds with fixed tokens need no bootstrap, so the nodes can start together and in any order.
            "seed_provider": [
                {"class_name": "org.apache.cassandra.locator.SimpleSeedProvider", "parameters": [{"seeds": seeds}]}
            ],
            "num_tokens": 1,
            "initial_token": str(2**64 // nodes * (self._number - 1) - 2**63 + 1),
            # The usual periodic mode confirms a write up to ten seconds before it is on disk.
            "commitlog_sync": "batch",
            "concurrent_writes": 128,
            # A node stops if a keyspace is dropped just as this fills, and tests drop many.
            "commitlog_total_space": "4GiB",
            # Reads come from memory here, so more threads only compete for the cores.
            "concurrent_reads": 4,
            # Many keys share a partition, and a read goes through one whole block of this index for each.
            "column_index_size": "2KiB",
            "sstable": {"selected_format": "bti"},
            "paxos_variant": "v2",
            "storage_compatibility_mode": "NONE",
            "memtable_allocation_type": "offheap_objects",
            "auto_snapshot": False,
            # Small batches across partitions are deliberate. The 50 KiB failure limit stays as shipped.
            "batch_size_warn_threshold": "50KiB",
            "unlogged_batch_across_partitions_warn_threshold": 1000,
        }


def _gossip(layout: Layout, number: int) -> Address:
    return Address(f"127.0.0.{number}", 7000 + layout.port_offset)


def _string(text: bytes) -> bytes:
    return struct.pack(">H", len(text)) + text


def _start(connection: socket.socket) -> int:
    return _ask(connection, STARTUP, struct.pack(">H", 1) + _string(b"CQL_VERSION") + _string(b"3.0.0"))


def _log_in(connection: socket.socket, role: str, password: str) -> bool:
    login = f"\0{role}\0{password}".encode()
    token = struct.pack(">i", len(login)) + login
    return _start(connection) == AUTHENTICATE and _ask(connection, AUTH_RESPONSE, token) == AUTH_SUCCESS


def _query(connection: socket.socket, statement: bytes, replicas: int) -> bool:
    # The consistency levels ONE, TWO and THREE have the codes 1, 2 and 3.
    body = struct.pack(">i", len(statement)) + statement + struct.pack(">HB", replicas, 0)
    return _ask(connection, QUERY, body) == RESULT


def _ask(connection: socket.socket, opcode: int, body: bytes) -> int:
    """Send one frame, and return the opcode of the reply."""
    header = struct.Struct(">BBhBi")
    connection.sendall(header.pack(PROTOCOL_VERSION, 0, 0, opcode, len(body)) + body)
    *_, reply, size = header.unpack(network.receive(connection, header.size))
    network.receive(connection, size)
    return int(reply)
