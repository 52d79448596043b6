"""One worker: a Faust app with every agent. Start more to scale; Kafka shares the partitions among them."""

import asyncio
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import faust
import mode
import uvloop
from faust.auth import Credentials

from app.agents import activity, grouper, observer, publisher, records
from app.agents.context import Context
from app.errors import Unavailable
from app.mappers.backend import Backend
from app.mappers.kafka.log import KafkaLog
from app.mappers.kafka.topics import MESSAGE_BYTES, tls_context
from app.pipeline.failures import outlast
from app.settings import Settings

AGENTS = (records.register, grouper.register, publisher.register, observer.register, activity.register)
_START_SECONDS = 120
_STOP_SECONDS = 25
_TRIM_SECONDS = 3600
logger = logging.getLogger(__name__)


def build_app(settings: Settings, folder: Path) -> faust.App:
    return faust.App(
        settings.namespace,
        broker=[f"kafka://{server.strip()}" for server in settings.kafka_servers.split(",")],
        broker_credentials=_credentials(settings),
        datadir=folder,
        store="memory://",
        table_standby_replicas=0,
        agent_supervisor=mode.CrashingSupervisor,
        # Faust's web server would listen on every interface, with no login.
        web_enabled=False,
        # `masterfile init` makes the topics, with durable settings.
        topic_allow_declare=False,
        topic_disable_leader=True,
        consumer_auto_offset_reset="earliest",
        broker_commit_interval=0.5,
        # A dead worker's partitions wait this long for another.
        broker_session_timeout=settings.kafka_session_seconds,
        broker_heartbeat_interval=1,
        broker_rebalance_timeout=60,
        # Messages are large, and a rebalance waits for those in hand.
        stream_buffer_maxsize=64,
        broker_max_poll_records=64,
        producer_max_request_size=MESSAGE_BYTES,
        producer_request_timeout=15,
    )


def _credentials(settings: Settings) -> Credentials | None:
    context = tls_context(settings)
    if settings.kafka_username:
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


class _Worker(faust.Worker):
    context: Context

    def on_worker_shutdown(self) -> None:
        self._begin_stopping()

    async def on_stop(self) -> None:
        self._begin_stopping()
        await super().on_stop()

    def _begin_stopping(self) -> None:
        """Faust waits without end for a broker that is away. What is not acknowledged is delivered again."""
        self.context.stopping.set()
        deadline = threading.Timer(_STOP_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()


def run(backend: Backend, agents: Sequence[Callable[[Context], None]] = AGENTS) -> None:
    """Until SIGTERM or SIGINT. Anything unexpected ends the process, for a service manager to start again."""
    log = backend.log
    assert isinstance(log, KafkaLog)
    try:
        log.backlog()
    except Unavailable as error:
        # Said at once: each try at Kafka takes seconds, and the first few retries are silent.
        logger.warning("%s; trying again", error)
        outlast(log.backlog, _START_SECONDS)
    loop = uvloop.new_event_loop()
    asyncio.set_event_loop(loop)
    # A thread for each send that may be waiting, and for each agent's stage.
    loop.set_default_executor(ThreadPoolExecutor(log.lanes + 12))
    with tempfile.TemporaryDirectory() as folder:
        app = build_app(backend.settings, Path(folder))
        context = Context(app, backend, log)
        for register in agents:
            register(context)

        async def trim() -> None:
            with suppress(Unavailable):
                await asyncio.to_thread(log.trim)

        app.timer(_TRIM_SECONDS)(trim)
        worker = _Worker(
            app, loop=loop, quiet=True, loglevel=logging.WARNING, redirect_stdouts=False, override_logging=False
        )
        worker.context = context
        worker.spinner = None
        worker.execute_from_commandline()
