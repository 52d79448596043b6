"""What holds for every route. The client itself fails on a 500, and on an answer that the document lacks."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openapi_spec_validator import validate

from app.errors import Unavailable
from app.rest.api import OPERATIONS
from app.rest.operations import parameters_of
from app.rest.records import Record
from app.rest.resources import MAX_DOWNLOADS
from app.services import bulk
from app.services.progress import Waiter
from tests.fhir.support import kick_off
from tests.rest.support import ADA, CSV, RECORDS, path_of, refusal

ODD = ["", "%00", "%20", "a%2Fb", "%FF", "%ED%A0%80", "北京", "²", "-1", "P0", "P" + "9" * 15, "9" * 30, "x" * 3000]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def test_the_document_is_valid_and_describes_every_route(admin):
    document = admin.get("/openapi.json").json()
    validate(document)
    described = {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}
    routes = {(operation.method, operation.path.replace(":path", "")) for operation in OPERATIONS}
    assert described == routes | {("GET", "/healthz"), ("GET", "/readyz")}


def test_unknown_routes_and_methods(admin):
    assert "openapi.json" in refusal(admin.get("/v1/doctors"), 404)
    response = admin.put(RECORDS)
    refusal(response, 405)
    assert "POST" in response.headers["Allow"]


def test_unknown_and_repeated_parameters(admin):
    for operation in OPERATIONS:
        assert "'colour'" in refusal(admin.request(operation.method, f"{path_of(operation)}?colour=red"))
        for name in (name for name, repeats in parameters_of(operation.query).items() if not repeats):
            response = admin.request(operation.method, f"{path_of(operation)}?{name}=1&{name}=1")
            assert "more than once" in refusal(response)


def test_odd_paths_and_parameters_are_answered(admin, masterfile):
    masterfile.push("clinic", ADA, {})
    for operation in OPERATIONS:
        urls = {path_of(operation, **{name: odd}) for name in ("source", "record_id", "id", "number") for odd in ODD}
        urls |= {f"{path_of(operation)}?{name}={odd}" for name in parameters_of(operation.query) for odd in ODD}
        for url in sorted(urls):
            assert admin.request(operation.method, url, json=ADA if operation.uploads else None).status_code < 500


def test_odd_bodies_are_answered_and_accounted_for(admin, masterfile):
    masterfile.push("clinic", {})
    letter = admin.get("/v1/dead-letters").json()["results"][0]["id"]

    @settings(max_examples=120)
    @given(st.data())
    def send(data):
        operation = data.draw(st.sampled_from([one for one in OPERATIONS if one.body or one.uploads]))
        names = st.sampled_from(list((operation.body or Record).model_fields))
        body = json.dumps(data.draw(VALUES | st.dictionaries(names, VALUES, max_size=4)))
        headers = data.draw(st.sampled_from([{}, {}, CSV])) if operation.uploads else {}
        response = admin.request(operation.method, path_of(operation, id=letter), content=body, headers=headers)
        assert response.status_code < 500
        waiter.until_caught_up()

    waiter = Waiter(masterfile.backend)
    send()
    assert masterfile.problems() == []


@pytest.mark.parametrize("depth", [150, 3000, 20_000, 400_000])
def test_deep_bodies_are_answered_and_accounted_for(admin, masterfile, depth):
    """JSON parsers go as deep as the C stack lets them, far past Python's own limit."""
    masterfile.push("clinic", {})
    letter, waiter = admin.get("/v1/dead-letters").json()["results"][0]["id"], Waiter(masterfile.backend)
    record = '{"last_name": "Deep", "name": ' + '[{"a":' * (depth // 2) + "1" + "}]" * (depth // 2) + "}"
    resource = '{"resourceType": "Practitioner", ' + record[1:]
    bodies = [record, f"[{record}]", resource, f'{{"record": {record}}}']
    for kind, member in (("Bundle", "entry"), ("Parameters", "parameter")):
        bodies.append(f'{{"resourceType": "{kind}", "{member}": [{{"name": "resource", "resource": {resource}}}]}}')
    for operation in (one for one in OPERATIONS if one.body or one.uploads):
        for body in bodies:
            assert admin.request(operation.method, path_of(operation, id=letter), content=body).status_code < 500
            waiter.until_caught_up()
    assert admin.get("/v1/dead-letters").status_code == 200
    assert (masterfile.search("deep"), masterfile.problems()) == ([], [])


def test_only_so_many_downloads_run_at_once(admin, masterfile, monkeypatch):
    masterfile.push("clinic", ADA)
    url = admin.get(kick_off(admin)).json()["output"][0]["url"]
    begun, may_end = threading.Semaphore(0), threading.Event()

    def slowly(*_):
        begun.release()
        may_end.wait(60)
        yield []

    monkeypatch.setattr(bulk, "people", slowly)
    with ThreadPoolExecutor(MAX_DOWNLOADS) as pool:
        running = [pool.submit(admin.get, url) for _ in range(MAX_DOWNLOADS)]
        assert all(begun.acquire(timeout=60) for _ in running)
        statuses = [admin.get(path).status_code for path in (url, "/v1/exports/crosswalk", "/v1/sources")]
        may_end.set()
    assert statuses == [503, 503, 200]
    assert {admin.get(url).status_code for _ in range(2 * MAX_DOWNLOADS)} == {200}


def test_an_outage_of_the_store_is_a_503_everywhere(admin, backend, monkeypatch):
    def down(*_):
        raise Unavailable("node-3 did not answer")

    monkeypatch.setattr(backend.store.rows, "read", down)
    for method, path in [("GET", "/readyz"), *((one.method, path_of(one)) for one in OPERATIONS)]:
        response = admin.request(method, path)
        assert "node-3" not in refusal(response, 503)
        assert "Retry-After" in response.headers
    assert admin.get("/healthz").status_code == 200
