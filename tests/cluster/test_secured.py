"""TLS and passwords, on secured servers of this file's own."""

import json
import stat
import time

import pytest

from app.errors import Unavailable
from app.mappers.backend import open_backend
from app.mappers.cassandra.session import Connection
from app.services.setup import initialize
from deploy.local import ServiceError, Services
from deploy.local.security import Security
from tests.servers import settings_from
from tests.support import CLINIC, NPIS, Cli, eventually

pytestmark = pytest.mark.cluster

SERVERS = {"kafka": "Kafka", "cassandra": "Cassandra", "search": "The search server"}
WRONG_PASSWORD = "not-the-password"
PROMPT_SECONDS = 15


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    secured = Services(tmp_path_factory.mktemp("secured"))
    try:
        secured.up(port_offset=400, secure=True)
        yield secured
    finally:
        secured.down(wipe=True)


@pytest.fixture(scope="module")
def variables(services, tmp_path_factory):
    found = services.environment()
    Cli(tmp_path_factory.mktemp("init"), found).run("init")
    return found


def test_records_are_loaded_and_found(cli, tmp_path):
    worker = cli.start("worker")
    rows = [
        {"record_id": number, "full_name": name, "npi": NPIS[number], **CLINIC}
        for number, name in enumerate(["Rita Quillfeather", "Omar Tellwright"])
    ]
    (tmp_path / "feed.json").write_text(json.dumps(rows))
    cli.run("load", "feed.json", "--source", "clinic")
    assert cli.json("search", "telwright")[0]["last_name"] == "Tellwright"
    assert len(cli.export()) == 2
    assert cli.json("verify")["problems"] == []
    worker.terminate()
    assert worker.wait(30) == 0


def _refusal(variables, **changes):
    """What `init` says with these settings changed. It comes promptly, and holds no password."""
    changed = variables | {f"MASTERFILE_{name.upper()}": value for name, value in changes.items()}
    began = time.monotonic()
    with pytest.raises(Unavailable) as refusal, open_backend(settings_from(changed)) as backend:
        initialize(backend)
    assert time.monotonic() - began < PROMPT_SECONDS
    message = str(refusal.value)
    for name, value in (*variables.items(), *changed.items()):
        assert not name.endswith("_PASSWORD") or value not in message
    return message


@pytest.mark.parametrize("server", SERVERS)
def test_a_wrong_password_is_refused(variables, server):
    message = _refusal(variables, **{f"{server}_password": WRONG_PASSWORD})
    assert message.startswith(f"{SERVERS[server]} refused the login")
    assert f"{server}_password" in message


@pytest.mark.parametrize("server", SERVERS)
def test_a_certificate_from_another_authority_is_refused(variables, server, tmp_path):
    other = Security.of(tmp_path)
    other.create()
    message = _refusal(variables, **{f"{server}_ca_file": str(other.ca_file)})
    assert message.startswith(f"{SERVERS[server]}'s certificate is not trusted")
    assert f"{server}_ca_file" in message


def test_the_command_names_a_refusal_that_the_kafka_client_only_logs(variables, tmp_path):
    cli = Cli(tmp_path, variables | {"MASTERFILE_KAFKA_SASL_MECHANISM": "SCRAM-SHA-512"})
    said = cli.run("init", status=1).stderr
    (line,) = said.splitlines()
    assert line.startswith("Error: Kafka refused the login")
    assert "kafka_sasl_mechanism" in line


def test_a_worker_says_at_once_that_kafka_refuses_it(variables, tmp_path):
    cli = Cli(tmp_path, variables | {"MASTERFILE_KAFKA_PASSWORD": WRONG_PASSWORD})
    try:
        said = eventually(cli.start("worker").log.read_text, PROMPT_SECONDS)
    finally:
        cli.end_all()
    assert "Kafka refused the login" in said
    assert WRONG_PASSWORD not in said


def test_cassandras_built_in_password_is_replaced(variables):
    built_in = {"MASTERFILE_CASSANDRA_USERNAME": "cassandra", "MASTERFILE_CASSANDRA_PASSWORD": "cassandra"}
    with pytest.raises(Unavailable, match="password are incorrect"):
        Connection(settings_from(variables | built_in)).run("SELECT key FROM system.local")


def test_the_folder_stays_secured_and_keeps_its_passwords_private(services, variables):
    assert services.up() == variables
    assert stat.S_IMODE(services.env_file.stat().st_mode) == 0o600
    with pytest.raises(ServiceError, match="--secure"):
        services.up(secure=False)
