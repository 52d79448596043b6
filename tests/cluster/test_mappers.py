"""What only the cluster's mappers must do, as they have many writers and no transactions."""

import socket

import msgspec
import pytest
from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from app.errors import MasterfileError, Unavailable
from app.mappers.backend import open_backend
from app.mappers.kafka.topics import client_options
from app.mappers.log import Message
from app.mappers.rows import Write
from app.mappers.store import SPECS
from app.search.query import parse
from app.services.setup import initialize
from tests.contract.conftest import shared_cluster  # noqa: F401
from tests.contract.test_index import document, found

pytestmark = pytest.mark.cluster


def test_a_step_cut_off_halfway_is_finished_by_whoever_begins_next(backend, monkeypatch):
    rows = backend.store.rows
    apply = rows._apply

    def half(writes, timestamp):
        apply(writes[:1], timestamp)
        raise Unavailable("cut off")

    monkeypatch.setattr(rows, "_apply", half)
    writes = [Write("heads", [("a", "1")]), Write("nodes", [(str(number), "x" * 2000) for number in range(600)])]
    with pytest.raises(Unavailable):
        rows.commit(rows.begin("grouper"), writes, b"memo")
    with open_backend(backend.settings) as successor:
        theirs = successor.store.rows
        step = theirs.begin("grouper")
        assert (step.memo, len(list(theirs.scan(SPECS["nodes"])))) == (b"memo", 600)
        theirs.commit(step, [Write("heads", [("a", "2")], []), Write("nodes", [], [("0",)])], b"{}")
        # The first worker wakes, and goes on where it was.
        apply(writes, step.previous)
        assert (list(theirs.read(SPECS["heads"], ["a"])), list(theirs.read(SPECS["nodes"], ["0"]))) == (
            [("a", "2")],
            [],
        )


def test_cassandra_is_used_at_quorum(backend):
    with backend.store.rows.connection.session() as session:
        assert session.get_execution_profile(EXEC_PROFILE_DEFAULT).consistency_level == ConsistencyLevel.QUORUM


def test_a_keyspace_from_a_newer_version_is_refused(backend):
    set_format = f"INSERT INTO {backend.settings.namespace}.layout (name, value) VALUES ('format', ?)"
    backend.store.rows.connection.run(set_format, 99)
    try:
        with open_backend(backend.settings) as other, pytest.raises(MasterfileError, match="newer Masterfile"):
            other.store.heads.one("a")
    finally:
        backend.store.rows.connection.run(set_format, 1)


def test_the_number_of_lanes_is_fixed_by_the_first_init(backend):
    with open_backend(backend.settings.model_copy(update={"kafka_partitions": 9})) as other:
        initialize(other)
        assert other.log.lanes == backend.log.lanes == 4


def test_nothing_on_its_way_to_the_store_expires_and_trimming_keeps_what_is_unread(backend):
    admin = KafkaAdminClient(**client_options(backend.settings))
    topics = [*backend.log.topics.stages, backend.log.topics.dead_letters]
    configs = admin.describe_configs([ConfigResource("TOPIC", topic) for topic in topics])["topic"]
    admin.close()
    assert {configs[topic]["retention.ms"]["value"] for topic in topics} == {"-1"}
    backend.log.append([Message(0, b"unread", 1)])
    before = backend.log.backlog()
    backend.log.trim()
    assert backend.log.backlog() == before


def test_a_late_writer_cannot_bring_back_an_older_document(backend):
    backend.index.put([document(1, "Rita", "Tellwright", revision=20)], {2: 20})
    backend.index.put([document(1, "Rita", "Ashgrove"), document(2, "Omar", "Ashgrove")], {})
    assert (found(backend.index, "ashgrove"), backend.index.revisions([1, 2])) == ([], {1: 20})


def test_what_is_published_during_a_rebuild_is_in_the_new_index(backend):
    def documents():
        backend.index.put([document(1, "Rita", "Tellwright", revision=20), document(3, "Ann", "Fenwick")], {2: 20})
        yield from (document(1, "Rita", "Ashgrove"), document(2, "Omar", "Ashgrove"))

    backend.index.rebuild(documents)
    assert backend.index.revisions([1, 2, 3]) == {1: 20, 3: 10}


def test_a_document_that_the_server_refuses_is_an_error_though_its_bulk_succeeds(backend):
    with pytest.raises(MasterfileError, match="400"):
        backend.index.put([msgspec.structs.replace(document(1, "Rita", "Ashgrove"), last="x" * 40_000)], {})


def test_a_server_that_is_away_is_an_outage(backend):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        calls = {
            "kafka_servers": (f"127.0.0.1:{port}", lambda away: away.log.append([Message(0, b"", 1)])),
            "cassandra_port": (port, lambda away: away.store.heads.one("a")),
            "search_url": (f"http://127.0.0.1:{port}", lambda away: away.index.search(parse("a", {}), 1)),
        }
        for setting, (value, call) in calls.items():
            with open_backend(backend.settings.model_copy(update={setting: value})) as away, pytest.raises(Unavailable):
                call(away)
