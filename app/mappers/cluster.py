"""The cluster back end: Kafka, Cassandra and Elasticsearch. Nothing connects until it is used."""

from app.mappers.cassandra.rows import CassandraRows
from app.mappers.cassandra.session import Connection
from app.mappers.elasticsearch.index import ElasticsearchIndex
from app.mappers.kafka.log import KafkaLog
from app.settings import Settings


def open_cluster(settings: Settings) -> tuple[KafkaLog, CassandraRows, ElasticsearchIndex]:
    rows = CassandraRows(Connection(settings), settings.cassandra_replicas, settings.kafka_partitions)
    return KafkaLog(settings, rows.lanes), rows, ElasticsearchIndex(settings)
