"""What the agents of one worker share."""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import faust
from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from faust.types import TP, TopicT

from app.agents.consumer import Consumer
from app.errors import MasterfileError, Unavailable
from app.mappers.backend import Backend
from app.mappers.kafka.log import KafkaLog
from app.pipeline.failures import describe_fault, outlast

# Below Faust's limit of 1,000 seconds between polls.
_PATIENCE_SECONDS = 900
logger = logging.getLogger(__name__)


class Context:
    def __init__(self, app: faust.App, backend: Backend, log: KafkaLog) -> None:
        self.app, self.backend, self.log = app, backend, log
        self.names = log.topics
        self.stopping = threading.Event()
        app.transport.Consumer = Consumer  # type: ignore[misc]

    @property
    def finished(self) -> dict[TP, int]:
        assert isinstance(self.app.consumer, Consumer)
        return self.app.consumer.finished

    def topic(self, name: str) -> TopicT:
        """Of raw bytes: Faust would skip a message that its own codecs could not read."""
        return self.app.topic(name, key_type=bytes, value_type=bytes, key_serializer="raw", value_serializer="raw")

    async def run[R](self, work: Callable[[], R]) -> R:
        """Runs blocking work in a thread, and again after each outage."""
        return await asyncio.to_thread(outlast, work, _PATIENCE_SECONDS, self.stopping.is_set)

    async def send(self, topic: TopicT, partition: int, bodies: Sequence[bytes], **options: Any) -> None:
        """In order, each confirmed by the broker before the next, and again after each outage."""
        loop = asyncio.get_running_loop()

        async def confirmed(body: bytes) -> None:
            try:
                await (await topic.send(value=body, partition=partition, **options))
            except (KafkaError, ProducerSendError) as error:
                raise Unavailable(f"Kafka did not take a message: {error!r}") from error

        def blocking(body: bytes) -> None:
            asyncio.run_coroutine_threadsafe(confirmed(body), loop).result()

        for body in bodies:
            await self.run(partial(blocking, body))

    @asynccontextmanager
    async def or_end(self) -> AsyncIterator[None]:
        """An error ends the process at once. Faust's own crash would wait for the work in hand, without end."""
        try:
            yield
        except Exception as error:
            if isinstance(error, Unavailable) and self.stopping.is_set():
                os._exit(0)
            cause = error if isinstance(error, MasterfileError) else describe_fault(error)
            logger.critical("The worker is ending: %s", cause)
            os._exit(1)
