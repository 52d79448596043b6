"""Writes to Kafka, and watches how far the workers have read. Clients are made when first needed, so after a fork."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import OffsetSpec

from app.errors import BadInput, Unavailable
from app.lots import by_size
from app.mappers.kafka.topics import Topics, client_options, outages
from app.mappers.log import Backlog, Entrance, Log, Message
from app.settings import Settings

# kafka-python has no limit of its own on what it holds for a broker that is away.
_BYTES_IN_FLIGHT = 128 * 1024 * 1024
_DELIVERY_SECONDS = 10
# Few enough to be delivered well within that time.
_CHANGE_BYTES = 2 * 1024 * 1024
# Kafka does not know a message's size in records. A large one has about so many.
_RECORDS_A_MESSAGE = 500


class KafkaLog(Log):
    takes_events = True

    def __init__(self, settings: Settings, lanes: Callable[[], int]) -> None:
        self._settings, self._lanes = settings, lanes
        self.topics = Topics.of(settings)
        self._lock, self._admin_lock = threading.Lock(), threading.Lock()
        self._producer: KafkaProducer | None = None
        self._admin: KafkaAdminClient | None = None
        self._in_flight = 0

    @property
    def lanes(self) -> int:
        return self._lanes()

    def migrate(self) -> None:
        lanes, wanted = self.lanes, self._settings.kafka_replicas
        with self._administering() as admin:
            brokers = len(admin.describe_cluster()["brokers"])
            if wanted and wanted > brokers:
                raise BadInput(f"{wanted} Kafka replicas were asked for, and there are {brokers} brokers")
            present = set(admin.list_topics())
            definitions = self.topics.definitions(lanes, wanted or min(brokers, 3))
            if missing := {name: definition for name, definition in definitions.items() if name not in present}:
                admin.create_topics(missing, wait_for_metadata=True)

    def append(self, messages: Sequence[Message], topic: Entrance = "records") -> None:
        self._send(getattr(self.topics, topic), [(message.lane, None, message.body) for message in messages])

    def announce(self, letters: Sequence[tuple[str, bytes]]) -> None:
        self._send(self.topics.dead_letters, [(0, id.encode(), body) for id, body in letters])

    def send_changes(self, changes: Iterable[tuple[str, bytes]]) -> None:
        """Practitioners' ids and bodies. Blocks until all are durable."""
        for some in by_size(changes, lambda change: len(change[1]), _CHANGE_BYTES):
            self._send(self.topics.changes, [(None, id.encode(), body) for id, body in some])

    def send_events(self, events: Sequence[tuple[str, bytes]]) -> None:
        self._send(self.topics.events, [(0, id.encode(), body) for id, body in events])

    def unread(self, lane: int, size: int) -> list[bytes]:
        found = self.backlog_of(self.topics.records)[lane]
        end = found.position + min(found.waiting, size // _RECORDS_A_MESSAGE)
        return [body for _, body in self.read(self.topics.records, lane, found.position, end)] if found.waiting else []

    def backlog(self) -> list[Backlog]:
        return [lane for topic in self.topics.stages for lane in self.backlog_of(topic)]

    def backlog_of(self, topic: str) -> list[Backlog]:
        partitions = self._partitions()[topic]
        with self._administering() as admin:
            done = self._committed(admin, partitions)
            ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
        stage = topic.rpartition("-")[2]
        return [Backlog(stage, one.partition, ends[one].offset - done[one], done[one]) for one in partitions]

    def read(self, topic: str, partition: int, start: int, end: int) -> list[tuple[int, bytes]]:
        """The offsets and bodies from `start` up to `end`, apart from any that have been trimmed."""
        one, found = TopicPartition(topic, partition), []
        options = {"enable_auto_commit": False, "auto_offset_reset": "earliest", "allow_auto_create_topics": False}
        with outages(), closing(KafkaConsumer(**client_options(self._settings), **options)) as consumer:
            consumer.assign([one])
            consumer.seek(one, start)
            while start < end:
                if not (messages := consumer.poll(_DELIVERY_SECONDS * 1000).get(one)):
                    raise Unavailable(f"Kafka did not give the messages of {topic} from offset {start}")
                found += [(message.offset, message.value or b"") for message in messages if message.offset < end]
                start = messages[-1].offset + 1
        return found

    def committed(self, topic: str, partition: int) -> int:
        """The first offset that the workers have not finished."""
        one = TopicPartition(topic, partition)
        with self._administering() as admin:
            return self._committed(admin, [one])[one]

    def trim(self) -> None:
        """Deletes what the workers have finished with, as these topics have no retention time."""
        partitions = [partition for some in self._partitions().values() for partition in some]
        with self._administering() as admin:
            if done := {one: offset for one, offset in self._committed(admin, partitions).items() if offset}:
                admin.delete_records(done)

    def close(self) -> None:
        if self._producer:
            self._producer.close(timeout=1)
        if self._admin:
            self._admin.close()

    def _partitions(self) -> dict[str, list[TopicPartition]]:
        single = self.topics.linked, self.topics.activity
        counts = {topic: 1 if topic in single else self.lanes for topic in self.topics.stages}
        return {topic: [TopicPartition(topic, number) for number in range(count)] for topic, count in counts.items()}

    def _committed(self, admin: KafkaAdminClient, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        group = self._settings.namespace
        offsets = admin.list_group_offsets({group: partitions})[group]
        starts = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
        return {one: max(offsets[one].offset if one in offsets else 0, starts[one].offset) for one in partitions}

    def _send(self, topic: str, messages: Sequence[tuple[int | None, bytes | None, bytes]]) -> None:
        """Partitions, keys and bodies. Without a partition, the key chooses it."""
        if not messages:
            return
        size = sum(len(body) for _, _, body in messages)
        with self._lock, outages():
            if self._in_flight and self._in_flight + size > _BYTES_IN_FLIGHT:
                raise Unavailable("Too much is waiting for Kafka")
            producer = self._producer = self._producer or self._connect()
            self._in_flight += size
        try:
            with outages():
                sent = [producer.send(topic, body, key, partition=lane) for lane, key, body in messages]
                for confirmation in sent:
                    confirmation.get(_DELIVERY_SECONDS + 1)
        finally:
            with self._lock:
                self._in_flight -= size

    def _connect(self) -> KafkaProducer:
        return KafkaProducer(
            **client_options(self._settings),
            acks="all",
            enable_idempotence=True,
            allow_auto_create_topics=False,
            # After this the producer drops the message, which is what keeps its memory bounded in an outage.
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
            max_block_ms=5000,
            # A single broker syncs each batch to disk, and by default one holds only a few golden records.
            batch_size=256 * 1024,
            metrics_enabled=False,
        )

    @contextmanager
    def _administering(self) -> Iterator[KafkaAdminClient]:
        with self._admin_lock, outages():
            self._admin = self._admin or KafkaAdminClient(**client_options(self._settings))
            yield self._admin
