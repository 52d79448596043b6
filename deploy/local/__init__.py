"""Real Kafka, Cassandra and Elasticsearch servers on loopback, without Docker. See docs/deployment.md."""

from .errors import ServiceError
from .services import Services, Status

__all__ = ["ServiceError", "Services", "Status"]
