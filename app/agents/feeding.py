"""How every agent takes its messages. Left to itself, Faust commits past messages that were never processed."""

import asyncio
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar

import faust
from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from faust.types import TopicT

from app.errors import MasterfileError, Unavailable
from app.mappers.backend import Backend
from app.mappers.kafka.log import KafkaLog
from app.pipeline.failures import describe_fault, outlast

R = TypeVar("R")
Handler = Callable[[list[tuple[int, bytes]]], Awaitable[None]]

# Below Faust's limit of 1,000 seconds between polls.
_PATIENCE_SECONDS = 900
_AT_ONCE = 200
_GATHER_SECONDS = 0.05
log = logging.getLogger(__name__)


class Context:
    """What the agents of one worker share."""

    def __init__(self, app: faust.App, backend: Backend, log: KafkaLog) -> None:
        self.app, self.backend, self._log = app, backend, log
        self.names = log.topics
        # By topic and partition, the offset after the last that was taken.
        self._expected: dict[tuple[str, int], int] = {}
        self.stopping = threading.Event()

    def topic(self, name: str) -> TopicT:
        """Of raw bytes: Faust would skip, and commit, a message that its own codecs could not read."""
        return self.app.topic(name, key_type=bytes, value_type=bytes, key_serializer="raw", value_serializer="raw")

    async def run(self, work: Callable[[], R]) -> R:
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

    def agent(self, name: str, topic: str, handle: Handler, one_by_one: bool = False) -> None:
        """Gives `handle` partitions and bodies, and acknowledges them only once it has returned.

        A table can be written only while a single event is current, so its agent takes them `one_by_one`.
        """

        async def feed(stream: Any) -> None:
            # Without noack() first, Faust acknowledges what it has read ahead when the stream closes.
            stream = stream.noack()
            lots = (
                ([one] async for one in stream.events()) if one_by_one else stream.noack_take(_AT_ONCE, _GATHER_SECONDS)
            )
            async for events in lots:
                try:
                    for event in events:
                        await self._check_continuity(topic, event.message.partition, event.message.offset)
                    await handle([(event.message.partition, event.message.value or b"") for event in events])
                except Exception as error:
                    self._give_up(error)
                for event in events:
                    await stream.ack(event)

        self.app.agent(self.topic(topic), name=name)(feed)

    async def _check_continuity(self, topic: str, partition: int, offset: int) -> None:
        """Faust can drop what it has fetched, and then commits across the hole. These topics have no holes."""
        jumped = offset > self._expected.get((topic, partition), 0)
        if jumped and offset > await self.run(partial(self._log.committed, topic, partition)):
            raise MasterfileError(f"Messages before offset {offset} of {topic}, partition {partition} were passed over")
        self._expected[topic, partition] = offset + 1

    def _give_up(self, error: Exception) -> NoReturn:
        """Ends the process at once, with nothing in hand acknowledged. Faust's own crash would wait for that."""
        if isinstance(error, Unavailable) and self.stopping.is_set():
            os._exit(0)
        log.critical("The worker is ending: %s", error if isinstance(error, MasterfileError) else describe_fault(error))
        os._exit(1)
