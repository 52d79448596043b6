"""The topics, and how clients reach them."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kafka.errors import KafkaError

from app.errors import Unavailable
from app.settings import Settings

# Faust's default limit on what it sends. A broker's is a little higher.
MESSAGE_BYTES = 1_000_000
_DAY_MS = 86_400_000


class Topics(NamedTuple):
    records: str
    linked: str
    grouped: str
    observations: str
    # Faust chooses this name, from the app's and the table's.
    activity_changelog: str
    dead_letters: str

    @classmethod
    def of(cls, settings: Settings) -> "Topics":
        return cls(*(f"{settings.namespace}-{name.replace('_', '-')}" for name in cls._fields))

    @property
    def stages(self) -> tuple[str, ...]:
        """In the order that a record passes them."""
        return self.records, self.linked, self.grouped

    def definitions(self, lanes: int, replicas: int) -> dict[str, dict[str, Any]]:
        """Nothing on its way to the store expires: Kafka would delete it whether or not it had been read."""
        durable = {"min.insync.replicas": min(replicas, 2), "unclean.leader.election.enable": "false"}
        if replicas == 1:
            durable["flush.messages"] = 1
        # Faust takes a gap in the offsets for messages that are done, so no input topic is compacted.
        kept = durable | {"cleanup.policy": "delete", "retention.ms": -1, "segment.bytes": 128 * 1024 * 1024}
        running = durable | {"retention.ms": 7 * _DAY_MS}
        layout = {
            self.records: (lanes, kept),
            self.linked: (1, kept),
            self.grouped: (lanes, kept),
            self.observations: (1, running | {"cleanup.policy": "delete"}),
            self.activity_changelog: (1, running | {"cleanup.policy": "compact,delete", "segment.ms": _DAY_MS // 24}),
            self.dead_letters: (1, kept),
        }
        return {
            name: {
                "num_partitions": partitions,
                "replication_factor": replicas,
                "configs": {key: str(value) for key, value in configs.items()},
            }
            for name, (partitions, configs) in layout.items()
        }


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    return ssl.create_default_context(cafile=settings.kafka_ca_file) if settings.kafka_tls else None


def client_options(settings: Settings) -> dict[str, Any]:
    """For kafka-python's clients."""
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka_servers.split(","),
        "security_protocol": "SSL" if settings.kafka_tls else "PLAINTEXT",
        "ssl_context": tls_context(settings),
        "bootstrap_timeout_ms": 5000,
        "request_timeout_ms": 8000,
        "reconnect_backoff_max_ms": 2000,
    }
    if settings.kafka_username:
        options |= {
            "security_protocol": f"SASL_{options['security_protocol']}",
            "sasl_mechanism": settings.kafka_sasl_mechanism,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password.get_secret_value(),
        }
    return options


@contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:
        raise Unavailable(f"Kafka did not answer: {str(error)[:300] or type(error).__name__}") from error
