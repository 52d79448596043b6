"""A single Elasticsearch node, from the minimal distribution that Elastic publishes for integration tests."""

import base64
import hashlib
import http.client
import json
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from . import java
from .errors import ServiceError
from .layout import Layout
from .network import LOOPBACK, TIMEOUT_SECONDS, Address
from .process import Command, run_as
from .security import USERNAME, Security
from .server import Server

LOGGING = """\
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %c{1} %m%n
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
logger.lifecycle.name=org.elasticsearch.node.Node
logger.lifecycle.level=INFO
"""


class Search(Server):
    pom = "elasticsearch"

    def __init__(self, root: Path, layout: Layout) -> None:
        offset = layout.port_offset
        super().__init__(root, layout, "search", Address(LOOPBACK, 9200 + offset), Address(LOOPBACK, 9300 + offset))
        self._home = self.folder / "home"

    def prepare(self, files: Path) -> Command:
        # Elasticsearch refuses to run as root.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if user and not _can_reach(user, java.executable()):
            raise ServiceError(f"search runs as nobody, who cannot reach {java.executable()}: set JAVA25_HOME")
        home = self._make_home(user)
        config = home / "config"
        if config.exists():
            shutil.rmtree(config)
        config.mkdir()
        (config / "elasticsearch.yml").write_text(json.dumps(self._settings(home), indent=2))  # JSON is YAML
        (config / "jvm.options").write_text("\n".join([*java.options(768), f"-Djava.io.tmpdir={home}/tmp", ""]))
        (config / "log4j2.properties").write_text(LOGGING)
        if self.security:
            _write_secrets(config, self.security)
        for path in (*config.iterdir(), config, home / "data", home / "logs", home / "tmp"):
            if not path.exists():
                path.mkdir()
            if user:
                os.chown(path, user.pw_uid, user.pw_gid)
        environment = {"ES_JAVA_HOME": str(java.home()), "ES_PATH_CONF": str(config), "ES_TMPDIR": str(home / "tmp")}
        return Command([str(next(files.glob("*/bin/elasticsearch")))], environment, user)

    def answers(self, members: int) -> bool:
        connection = http.client.HTTPConnection(*self.address, timeout=TIMEOUT_SECONDS)
        headers = {}
        if self.security:
            context = self.security.context()
            connection = http.client.HTTPSConnection(*self.address, timeout=TIMEOUT_SECONDS, context=context)
            login = f"{USERNAME}:{self.security.password('search')}"
            headers["Authorization"] = f"Basic {_base64(login.encode())}"
        with closing(connection):
            try:
                # Yellow means that every primary shard has recovered.
                connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s", headers=headers)
                return connection.getresponse().status == http.client.OK
            except http.client.HTTPException:
                return False

    def wipe(self) -> None:
        if self._home.is_symlink() and self._home.exists():
            shutil.rmtree(self._home.resolve())
        super().wipe()

    def _make_home(self, user: pwd.struct_passwd | None) -> Path:
        """Where the node's files live: in the state folder, or linked from it if its user cannot get there."""
        if not self._home.exists():
            self._home.unlink(missing_ok=True)
            if user and not _can_reach(user, str(self.folder)):
                self._home.symlink_to(tempfile.mkdtemp(prefix="masterfile-search-", dir="/var/tmp"))
            else:
                self._home.mkdir()
            if user:
                os.chown(self._home, -1, user.pw_gid)
                self._home.chmod(0o750)
        return self._home.resolve()

    def _settings(self, home: Path) -> dict[str, object]:
        settings: dict[str, object] = {
            "cluster.name": "masterfile",
            "node.name": self.name,
            "discovery.type": "single-node",
            "network.host": LOOPBACK,
            "http.port": self.address.port,
            "transport.port": self.peer_address.port,
            "path.data": str(home / "data"),
            "path.logs": str(home / "logs"),
            "xpack.security.enabled": False,
            # The watermarks are percentages, so a well-filled laptop disk would make every index read-only.
            "cluster.routing.allocation.disk.threshold_enabled": False,
            # This breaker counts garbage as used memory, and only G1 is asked to collect before it trips.
            "indices.breaker.total.use_real_memory": False,
        }
        if self.security:
            settings |= {
                "xpack.security.enabled": True,
                "xpack.security.http.ssl.enabled": True,
                "xpack.security.http.ssl.certificate": self.security.certificate.name,
                "xpack.security.http.ssl.key": self.security.key.name,
            }
        return settings


def _write_secrets(config: Path, security: Security) -> None:
    """Elasticsearch reads keys and users only from its own settings folder."""
    config.chmod(0o700)
    shutil.copy(security.certificate, config)
    shutil.copy(security.key, config)
    salt, rounds = os.urandom(32), 10_000
    digest = hashlib.pbkdf2_hmac("sha512", security.password("search").encode(), salt, rounds, 32)
    (config / "users").write_text(f"{USERNAME}:{{PBKDF2}}{rounds}${_base64(salt)}${_base64(digest)}\n")
    (config / "users_roles").write_text(f"superuser:{USERNAME}\n")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _can_reach(user: pwd.struct_passwd, path: str) -> bool:
    return subprocess.run(["test", "-x", path], **run_as(user)).returncode == 0
