"""A Kafka node that is both broker and controller."""

import socket
import struct
import subprocess
from pathlib import Path

from . import java, network
from .errors import ServiceError
from .layout import Layout
from .network import LOOPBACK, Address
from .process import Command
from .security import USERNAME, Security
from .server import Server

CLUSTER_ID = "bWFzdGVyZmlsZS1sb2NhbA"
METADATA_REQUEST, SASL_HANDSHAKE, SASL_AUTHENTICATE = 3, 17, 36

LOGGING = """\
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %c{1} %m%n
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
logger.lifecycle.name=kafka.server.KafkaRaftServer
logger.lifecycle.level=INFO
"""


class Kafka(Server):
    pom = "kafka"

    def __init__(self, root: Path, layout: Layout, number: int) -> None:
        address = Address(LOOPBACK, 9091 + number + layout.port_offset)
        super().__init__(root, layout, f"kafka-{number}", address, _controller(layout, number))
        self._layout = layout
        self._number = number

    def prepare(self, files: Path) -> Command:
        settings = self.folder / "server.properties"
        if self.security:
            settings.touch(mode=0o600)
        settings.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        (self.folder / "log4j2.properties").write_text(LOGGING)
        jvm = [java.executable(), *java.options(512), "-Dlog4j2.configurationFile=log4j2.properties"]
        jvm += ["-cp", f"{files}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            self._format([*jvm, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(settings)])
        return Command([*jvm, "kafka.Kafka", str(settings)])

    def answers(self, members: int) -> bool:
        with network.connect(self.address, self.security.context() if self.security else None) as connection:
            if self.security:
                # A broker that refuses the login closes the connection.
                login = f"\0{USERNAME}\0{self.security.password('kafka')}".encode()
                _ask(connection, SASL_HANDSHAKE, 1, struct.pack(">h", 5) + b"PLAIN")
                _ask(connection, SASL_AUTHENTICATE, 0, struct.pack(">i", len(login)) + login)
            # No topics and no topic creation. The reply lists the live brokers.
            reply = _ask(connection, METADATA_REQUEST, 4, struct.pack(">i?", 0, False))
        _correlation, _throttle, brokers = struct.unpack_from(">iii", reply)
        return bool(brokers >= members)

    def _format(self, arguments: list[str]) -> None:
        result = subprocess.run(arguments, cwd=self.folder, capture_output=True, text=True)
        if result.returncode:
            raise ServiceError(f"{self.name} could not format its storage:\n{result.stdout}{result.stderr}")

    def _settings(self) -> dict[str, object]:
        brokers = self._layout.brokers
        voters = (f"{number}@{_controller(self._layout, number)}" for number in range(1, brokers + 1))
        settings: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": self._number,
            "controller.quorum.voters": ",".join(voters),
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{self.peer_address}",
            "advertised.listeners": f"PLAINTEXT://{self.address}",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": "data",
            "auto.create.topics.enable": "false",
            "default.replication.factor": brokers,
            "min.insync.replicas": brokers // 2 + 1,
            "offsets.topic.replication.factor": brokers,
            "offsets.topic.num.partitions": 4,
            "offsets.retention.minutes": 365 * 24 * 60,
            "transaction.state.log.replication.factor": brokers,
            "transaction.state.log.min.isr": brokers // 2 + 1,
            "group.min.session.timeout.ms": 3000,
            "group.initial.rebalance.delay.ms": 0,
            "num.network.threads": 2,
            "num.io.threads": 4,
            "log.cleaner.dedupe.buffer.size": 16 * 1024 * 1024,
        }
        if brokers == 1:
            # With no replica to fall back on, a write is durable only once it is on disk.
            settings["log.flush.interval.messages"] = 1
        return settings | self._secure_settings(self.security) if self.security else settings

    def _secure_settings(self, security: Security) -> dict[str, object]:
        password = security.password("kafka")
        return {
            "listeners": f"SASL_SSL://{self.address},CONTROLLER://{self.peer_address}",
            "advertised.listeners": f"SASL_SSL://{self.address}",
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "SASL_SSL",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                "org.apache.kafka.common.security.plain.PlainLoginModule required "
                f'username="{USERNAME}" password="{password}" user_{USERNAME}="{password}";'
            ),
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": security.keystore,
            "ssl.keystore.password": security.password("keystore"),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": security.ca_file,
        }


def _ask(connection: socket.socket, kind: int, version: int, body: bytes) -> bytes:
    """Send one request with no client id, and return the reply."""
    request = struct.pack(">hhih", kind, version, 1, -1) + body
    connection.sendall(struct.pack(">i", len(request)) + request)
    (size,) = struct.unpack(">i", network.receive(connection, 4))
    return network.receive(connection, size)


def _controller(layout: Layout, number: int) -> Address:
    return Address(LOOPBACK, 19091 + number + layout.port_offset)
