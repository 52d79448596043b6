"""Schemathesis against a real server. SCHEMA_CASES=500 makes a long run of it."""

import os
import re
from functools import partial

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from msgspec import Struct
from pydantic import create_model
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from app.rest.api import OPERATIONS
from app.rest.components import Schemas
from tests.fhir.support import ADA, BEN, CLINIC_ITSELF, ZED, kick_off
from tests.stewards.support import LINKED, TIE
from tests.support import NPIS, finished

CASES = int(os.environ.get("SCHEMA_CASES", 5))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
QUESTION = {"npi": NPIS[9], "state": "MA", "schedule": "2"}
ROSTER = {"body": b"id,first_name,last_name\n1,Ada,Quillfeather\n", "media_type": "application/octet-stream"}
SOUGHT = {"resourceType": "Practitioner", "name": [{"family": "Quillfeather", "given": ["Ada"]}]}
PARAMETERS = {"resourceType": "Parameters", "parameter": [{"name": "resource", "resource": SOUGHT}]}


def sound_requests(client):
    """Fills the masterfile. Gives a request for each operation that succeeds, as generated ones seldom do."""
    rows = [ADA | {"npi": NPIS[9]}, BEN | {"npi": ""}, ZED, CLINIC_ITSELF | {"npi": NPIS[7]}, *TIE, *LINKED]
    unusable = [{"city": city} for city in ("Salem", "Lowell", "Quincy")]
    batch = client.post("/v1/sources/clinic/records", json=rows + unusable).json()["batch_id"]
    finished(client, batch)
    ada, ben, zed, linked = (
        client.get(f"/v1/sources/clinic/records/{name}").json()["practitioner_id"]
        for name in ("ada", "ben", "zed", "c1")
    )
    (kept, discarded, replayed), (review, *_) = (
        [one["id"] for one in client.get(path).json()["results"]] for path in ("/v1/dead-letters", "/v1/reviews")
    )
    export, cancelled = (kick_off(client, "?_since=2020-01-01T00:00:00Z").rpartition("/")[2] for _ in range(2))
    ids = {"batches": batch, "practitioners": ada, "Practitioner": ada, "reviews": review, "dead-letters": kept}
    ids |= {"exports": export, "answers": client.get("/v1/eligibility", params=QUESTION).json()["id"]}
    ids |= {"sources": "clinic", "records": "ada", "decisions": "1", "scenarios": "more"}
    claim = {"date": "2024-03-05", "npi": NPIS[9], "drug": "Apixaban", "cost": 10}
    finished(client, client.post("/v1/sources/clinic/activity", json=claim).json()["batch_id"])
    particular = {
        "push_records": {"body": [BEN | {"npi": ""}], "media_type": "application/json"},
        "push_activity": {"body": [claim], "media_type": "application/json"},
        "upload_activity": ROSTER | {"body": f"npi,drug,cost\n{NPIS[9]},Zinc,2\n".encode()},
        "ask_what_if": {"body": {"volume": 5}},
        "save_scenario": {"body": {"volume": 5}},
        "delete_record": {"path_parameters": {"source": "clinic", "record_id": "nobody"}},
        "match_record": {"body": {"npi": NPIS[9]}},
        "explain": {"query": {"left": ada, "right": ben}},
        "locate_record": {"query": {"record": "clinic/ada"}},
        "get_eligibility": {"query": QUESTION},
        "ask_eligibility": {"body": {"questions": [QUESTION]}},
        "replace_prescribing_rules": {"body": {"rules": []}},
        "decide_review": {"body": {"verdict": "different"}},
        "merge_practitioners": {"path_parameters": {"id": ben}, "body": {"other": zed}},
        "split_practitioner": {"path_parameters": {"id": linked}, "body": {"records": ["clinic/c1"]}},
        "rule_out_record": {"path_parameters": {"id": ben}, "body": {"record": "clinic/c1"}},
        "override_value": {"body": {"field": "middle_name", "value": "May"}},
        "upload_file": ROSTER | {"path_parameters": {"source": "roster"}},
        "preview_file": ROSTER | {"path_parameters": {"source": "roster"}},
        "screen_roster": ROSTER,
        "change_source": {"body": {"trust": 60}},
        "change_mapping": {"body": {"columns": {"national_id": "national_id"}}},
        "replay_dead_letters": {"body": {"source": "nowhere"}},
        "discard_dead_letters": {"body": {"source": "nowhere"}},
        "discard_dead_letter": {"path_parameters": {"id": discarded}},
        "replay_dead_letter": {"path_parameters": {"id": replayed}},
        "fhir_search_by_form": {"body": {"family": "quill"}},
        "fhir_match": {"body": PARAMETERS, "media_type": "application/fhir+json"},
        "fhir_export": {"headers": {"Prefer": "respond-async"}},
        "fhir_export_practitioners": {"headers": {"Prefer": "respond-async"}},
        "fhir_cancel_export": {"path_parameters": {"id": cancelled}},
    }
    return {
        f"{one.method} {one.path.replace(':path', '')}": {
            "path_parameters": {name: ids[kind] for kind, name in re.findall(r"([\w-]+)/{(\w+)", one.path)}
        }
        | particular.get(one.handler.__name__, {})
        for one in OPERATIONS
    } | {"GET /healthz": {}, "GET /readyz": {}}


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")  # inside Schemathesis
def test_no_server_error_or_mismatch_with_the_document(cli):
    server, client = cli.serve(cli.admin_key())
    headers = {"Authorization": client.headers["Authorization"]}
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    schema.config.update(base_url=str(client.base_url))
    operations, sound = {one.ok().label: one.ok() for one in schema.get_all_operations()}, sound_requests(client)
    assert operations.keys() == sound.keys()

    def send(case):
        return case.call_and_validate(headers=headers, checks=CHECKS, allow_redirects=False, timeout=60)

    answers = {label: send(operations[label].Case(**request)) for label, request in sound.items()}
    assert {label: one.text for label, one in answers.items() if one.status_code not in (200, 202)} == {}
    for label, operation in operations.items():
        fuzz(operation, sound[label].get("path_parameters"), send)
    assert "Traceback" not in server.log.read_text()


def fuzz(operation, real_path, send):
    @settings(max_examples=CASES, phases=[Phase.generate])
    @given(st.one_of(*map(partial(_cases, operation), schemathesis.GenerationMode)), st.integers(0, 3))
    def attempt(case, chance):
        if real_path and chance < 3:
            case.path_parameters = real_path
        send(case)

    attempt()


def _cases(operation, mode):
    return operation.as_strategy(generation_mode=mode)


@pytest.mark.parametrize("libraries", ["msgspec msgspec", "pydantic pydantic", "msgspec pydantic"])
def test_two_classes_with_one_name_have_a_schema_each(libraries):
    def page(library, field):
        if library == "pydantic":
            return create_model("Page", __module__=field, **{field: int})
        return type("Page", (Struct,), {"__module__": field, "__annotations__": {field: int}})

    schemas = Schemas()
    references = [schemas.of(page(*one)) for one in zip(libraries.split(), ("left", "right"), strict=True)]
    components = schemas.components()
    assert [components[one["$ref"].rpartition("/")[2]]["required"] for one in references] == [["left"], ["right"]]
