"""The topics, and how clients reach them."""

import logging
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from kafka.errors import KafkaError, SaslAuthenticationFailedError, UnsupportedSaslMechanismError

from app.errors import Unavailable
from app.settings import Settings

# Faust's default limit on what it sends. A broker's is a little higher.
MESSAGE_BYTES = 1_000_000
_DAY_MS = 86_400_000
_LOGIN_ADVICE = "check kafka_username, kafka_password and kafka_sasl_mechanism"


class Topics(NamedTuple):
    records: str
    linked: str
    grouped: str
    activity: str
    observations: str
    # Faust chooses this name, from the app's and the table's.
    traffic_changelog: str
    dead_letters: str
    changes: str
    events: str

    @classmethod
    def of(cls, settings: Settings) -> Topics:
        return cls(*(f"{settings.namespace}-{name.replace('_', '-')}" for name in cls._fields))

    @property
    def stages(self) -> tuple[str, ...]:
        """In the order that a record passes them, and then the one that claims take."""
        return self.records, self.linked, self.grouped, self.activity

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
            self.activity: (1, kept),
            self.observations: (1, running | {"cleanup.policy": "delete"}),
            self.traffic_changelog: (1, running | {"cleanup.policy": "compact,delete", "segment.ms": _DAY_MS // 24}),
            self.dead_letters: (1, kept),
            # Not compacted: a stale publisher's late message would be the one that is kept.
            self.changes: (lanes, running | {"cleanup.policy": "delete"}),
            self.events: (1, running | {"cleanup.policy": "delete"}),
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


class _Refusals(logging.Filter):
    """kafka-python only logs a refused login or certificate, tries again, and then reports a timeout."""

    def __init__(self) -> None:
        super().__init__()
        self._latest: tuple[float, str] | None = None

    def since(self, moment: float) -> str | None:
        latest = self._latest
        return latest[1] if latest and latest[0] >= moment else None

    def filter(self, record: logging.LogRecord) -> bool:
        match record.args:
            case (connection, KafkaError() as cause):
                if refusal := _describe_refusal(cause) or _describe_hang_up(connection, cause):
                    self._latest = time.monotonic(), refusal
        return logging.getLogger("kafka").isEnabledFor(record.levelno)


def _describe_refusal(error: Exception) -> str | None:
    if isinstance(error, SaslAuthenticationFailedError | UnsupportedSaslMechanismError):
        return f"Kafka refused the login: {_LOGIN_ADVICE}"
    if rejected := re.search(r"certificate verify failed: (.*?)(?: \(_ssl|$)", str(error)):
        return f"Kafka's certificate is not trusted ({rejected[1]}): check kafka_ca_file"
    return None


def _describe_hang_up(connection: Any, error: Exception) -> str | None:
    """A broker hangs up as it refuses a login, and kafka-python drops a reply that arrives with the hang-up."""
    with suppress(AttributeError):
        logging_in = connection.sasl_enabled and connection.broker_version and connection.init_future.failed()
        if logging_in and "socket disconnected" in str(error):
            return f"Kafka refused the login, or went away during it: {_LOGIN_ADVICE}"
    return None


_refusals = _Refusals()
# With a level of its own, so that the filter sees its errors even where the client's logging is silenced.
_connection_log = logging.getLogger("kafka.net.connection")
_connection_log.setLevel(logging.ERROR)
_connection_log.addFilter(_refusals)


@contextmanager
def outages() -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    except (KafkaError, OSError) as error:
        refusal = _describe_refusal(error) or _refusals.since(began)
        raise Unavailable(refusal or f"Kafka did not answer: {str(error)[:300] or type(error).__name__}") from error
