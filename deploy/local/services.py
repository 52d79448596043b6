"""Starts, watches and stops the servers of one state folder."""

import fcntl
import logging
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import downloads, java, network
from .cassandra import Cassandra
from .errors import ServiceError
from .kafka import Kafka
from .layout import Layout
from .search import Search
from .security import USERNAME, Security
from .server import Server

log = logging.getLogger(__name__)

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / ".services"
START_SECONDS = 300


@dataclass(frozen=True)
class Status:
    name: str
    address: str
    pid: int | None
    answers: bool


class Services:
    """All state is in the folder, so any process can pick up servers that another one started.

    Every method blocks until it is done, and raises ServiceError if it cannot be.
    """

    def __init__(self, folder: Path | str = DEFAULT_FOLDER) -> None:
        if sys.platform != "linux":
            raise ServiceError("the local servers need Linux: elsewhere, use docker-compose.yml")
        self.folder = Path(folder).resolve()
        self.env_file = self.folder / "env"
        self._layout_file = self.folder / "layout.json"
        self._security = Security.of(self.folder)

    def up(
        self,
        *,
        nodes: int | None = None,
        brokers: int | None = None,
        port_offset: int | None = None,
        secure: bool | None = None,
    ) -> dict[str, str]:
        """Start whatever is not running, and return the application's settings. None keeps the folder's choice."""
        given: dict[str, Any] = {"nodes": nodes, "brokers": brokers, "port_offset": port_offset, "secure": secure}
        with self._lock():
            saved = Layout.load(self._layout_file)
            layout = replace(saved or Layout(), **{name: value for name, value in given.items() if value is not None})
            if saved and saved != layout and any(server.folder.exists() for server in self._servers()):
                raise ServiceError(f"{self.folder} was set up with {saved}: run `down --wipe` first, or use --dir")
            layout.save(self._layout_file)
            if layout.secure:
                self._security.create()
            self._start(self._servers())
            settings = self.environment()
            if layout.secure:
                self.env_file.touch(mode=0o600)
            self.env_file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        return settings

    def down(self, *, wipe: bool = False) -> None:
        """Stop every server. Their data is kept unless `wipe` is set."""
        if not self._layout_file.exists():
            return
        with self._lock():
            _stop(self._servers(), kill=wipe)
            self.env_file.unlink(missing_ok=True)
            if wipe:
                for server in self._servers():
                    server.wipe()
                self._security.wipe()
                shutil.rmtree(self.folder / "activity", ignore_errors=True)
                self._layout_file.unlink()

    def start(self, *names: str) -> None:
        """Start stopped servers on their old data, and wait until their running peers see them."""
        servers = self._named(names)
        with self._lock():
            self._start(servers)

    def stop(self, *names: str, kill: bool = False) -> None:
        """Stop servers cleanly, or with SIGKILL as in a crash."""
        servers = self._named(names)
        with self._lock():
            _stop(servers, kill=kill)

    def status(self) -> list[Status]:
        return [
            Status(server.name, str(server.address), server.process.pid, _answers(server, members=1))
            for server in self._servers()
        ]

    def environment(self) -> dict[str, str]:
        """The settings that point Masterfile at these servers."""
        servers = self._set_up_servers()
        brokers = [server.address for server in servers if isinstance(server, Kafka)]
        nodes = [server.address for server in servers if isinstance(server, Cassandra)]
        (search,) = (server for server in servers if isinstance(server, Search))
        settings = {
            "MASTERFILE_BACKEND": "cluster",
            "MASTERFILE_ACTIVITY_STORE": str(self.folder / "activity"),
            "MASTERFILE_KAFKA_SERVERS": ",".join(map(str, brokers)),
            "MASTERFILE_KAFKA_REPLICAS": str(len(brokers)),
            "MASTERFILE_CASSANDRA_HOSTS": ",".join(node.host for node in nodes),
            "MASTERFILE_CASSANDRA_PORT": str(nodes[0].port),
            "MASTERFILE_CASSANDRA_REPLICAS": str(len(nodes)),
            "MASTERFILE_SEARCH_URL": f"{'https' if search.security else 'http'}://{search.address}",
        }
        if security := search.security:
            settings |= {"MASTERFILE_KAFKA_TLS": "true", "MASTERFILE_CASSANDRA_TLS": "true"}
            for name in ("kafka", "cassandra", "search"):
                settings |= {
                    f"MASTERFILE_{name.upper()}_CA_FILE": str(security.ca_file),
                    f"MASTERFILE_{name.upper()}_USERNAME": USERNAME,
                    f"MASTERFILE_{name.upper()}_PASSWORD": security.password(name),
                }
        return settings

    def _servers(self) -> list[Server]:
        layout = Layout.load(self._layout_file)
        if layout is None:
            return []
        return [
            *(Kafka(self.folder, layout, number) for number in range(1, layout.brokers + 1)),
            *(Cassandra(self.folder, layout, number) for number in range(1, layout.nodes + 1)),
            Search(self.folder, layout),
        ]

    def _set_up_servers(self) -> list[Server]:
        if servers := self._servers():
            return servers
        raise ServiceError(f"there are no servers in {self.folder}: run `up` first")

    def _named(self, names: Sequence[str]) -> list[Server]:
        servers = {server.name: server for server in self._set_up_servers()}
        if unknown := [name for name in names if name not in servers]:
            raise ServiceError(f"there is no server {unknown[0]}: choose from {', '.join(servers)}")
        return [server for name, server in servers.items() if name in names]

    def _start(self, servers: Sequence[Server]) -> None:
        stopped = [server for server in servers if server.process.pid is None]
        for server in stopped:
            network.require_free(server.address, server.name)
            network.require_free(server.peer_address, server.name)
        java.home()
        java.home(java.FOR_CASSANDRA)
        files = {server.pom: downloads.fetch(server.pom) for server in stopped}
        began = time.monotonic()
        try:
            for server in stopped:
                log.info("%s: starting", server.name)
                server.folder.mkdir(exist_ok=True)
                server.process.start(server.prepare(files[server.pom]), server.log_file)
            for kind in dict.fromkeys(type(server) for server in servers):
                peers = [server for server in self._servers() if type(server) is kind]
                wanted = {server.name for server in servers}
                _wait([peer for peer in peers if peer.name in wanted or peer.process.pid], began)
        except BaseException:
            # Ctrl-C included: the servers are in sessions of their own, and would not see it.
            _stop(stopped, kill=True)
            raise

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _answers(server: Server, members: int) -> bool:
    try:
        return server.process.pid is not None and server.answers(members)
    except OSError:
        return False


def _wait(cluster: Sequence[Server], began: float) -> None:
    for server in cluster:
        while not _answers(server, len(cluster)):
            for member in cluster:
                if member.process.pid is None:
                    raise _failure(member, "exited")
            if time.monotonic() - began > START_SECONDS:
                raise _failure(server, f"did not answer within {START_SECONDS} s")
            with suppress(OSError):
                server.make_accounts()
            time.sleep(0.25)
        log.info("%s: answers on %s after %.0f s", server.name, server.address, time.monotonic() - began)


def _failure(server: Server, what: str) -> ServiceError:
    lines = server.log_file.read_text(errors="replace").splitlines()[-20:]
    return ServiceError("\n".join([f"{server.name} {what}. The end of {server.log_file}:", *lines]))


def _stop(servers: Sequence[Server], *, kill: bool) -> None:
    def stop(server: Server) -> None:
        if server.process.pid is not None:
            log.info("%s: %s", server.name, "killing" if kill else "stopping")
        server.process.stop(kill=kill)

    with ThreadPoolExecutor(max(len(servers), 1)) as pool:
        list(pool.map(stop, servers))
