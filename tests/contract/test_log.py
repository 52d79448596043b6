from concurrent.futures import ThreadPoolExecutor

import pytest

from app.mappers.backend import open_backend
from app.mappers.log import Message, Queue

pytestmark = pytest.mark.both_back_ends


def waiting(log):
    return [lane.waiting for lane in log.backlog() if lane.topic == "records"]


def last_bodies(backend, lane, count):
    """As a worker would get them."""
    if isinstance(backend.log, Queue):
        return backend.log.peek("records", 10**9).bodies[-count:]
    backlog = backend.log.backlog()[lane]
    end = backlog.position + backlog.waiting
    return [body for _, body in backend.log.read(backend.log.topics.records, lane, end - count, end)]


def test_what_is_appended_waits_in_its_lane_in_order_for_any_process(backend):
    lane, before = backend.log.lanes - 1, waiting(backend.log)
    bodies = [b"first", b"x" * 600_000, b"\xff\x00third"]
    backend.log.append([Message(lane, body, 1) for body in bodies])
    with open_backend(backend.settings) as other:
        assert waiting(other.log) == [*before[:-1], before[-1] + 3]
        assert not other.log.is_drained()
        assert last_bodies(other, lane, 3) == bodies


def test_appends_from_many_threads_all_arrive(backend):
    before = waiting(backend.log)[0]
    bodies = [str(number).encode() for number in range(60)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda body: backend.log.append([Message(0, body, 1)]), bodies))
    assert waiting(backend.log)[0] == before + 60
    assert sorted(last_bodies(backend, 0, 60)) == sorted(bodies)


def test_migrating_again_keeps_the_messages(backend):
    backend.log.append([Message(0, b"kept", 1)])
    backend.log.migrate()
    assert last_bodies(backend, 0, 1) == [b"kept"]
