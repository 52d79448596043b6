"""A Kafka node that is both broker and controller."""

import struct
import subprocess
from pathlib import Path

from . import java, network
from .errors import ServiceError
from .layout import Layout
from .network import LOOPBACK, Address
from .process import Command
from .server import Server

CLUSTER_ID = "bWFzdGVyZmlsZS1sb2NhbA"
METADATA_REQUEST = 3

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
        super().__init__(root, f"kafka-{number}", address, _controller(layout, number))
        self._layout = layout
        self._number = number

    def prepare(self, files: Path) -> Command:
        settings = self.folder / "server.properties"
        settings.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        (self.folder / "log4j2.properties").write_text(LOGGING)
        jvm = [java.executable(), *java.options(512), "-Dlog4j2.configurationFile=log4j2.properties"]
        jvm += ["-cp", f"{files}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            self._format([*jvm, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(settings)])
        return Command([*jvm, "kafka.Kafka", str(settings)])

    def answers(self, members: int) -> bool:
        # Version 4, with no client id, no topics and no topic creation. The reply lists the live brokers.
        request = struct.pack(">hhihi?", METADATA_REQUEST, 4, 1, -1, 0, False)
        with network.connect(self.address) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            (size,) = struct.unpack(">i", network.receive(connection, 4))
            _correlation, _throttle, brokers = struct.unpack_from(">iii", network.receive(connection, size))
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
        return settings


def _controller(layout: Layout, number: int) -> Address:
    return Address(LOOPBACK, 19091 + number + layout.port_offset)
