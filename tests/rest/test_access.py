import msgspec

from app.records.versions import day_of, now
from app.rest.api import OPERATIONS
from app.services.keys import revoke_key
from tests.rest.support import ADA, RECORDS, nothing_stored, path_of, refusal

ROLES = ("feed", "reader", "steward", "admin")
# Written out, so that opening a route to another role takes two changes.
ALLOWED = {
    "push_records": "feed admin",
    "delete_record": "feed admin",
    "get_record": "feed steward admin",
    "get_batch": "feed reader steward admin",
    "search_practitioners": "reader steward admin",
    "get_practitioner": "reader steward admin",
    "match_record": "reader steward admin",
    "explain": "steward admin",
    "list_models": "steward admin",
    "list_reviews": "steward admin",
    "get_review": "steward admin",
    "decide_review": "steward admin",
    "merge_practitioners": "steward admin",
    "split_practitioner": "steward admin",
    "rule_out_record": "steward admin",
    "override_value": "steward admin",
    "list_decisions": "steward admin",
    "get_decision": "steward admin",
    "undo_decision": "steward admin",
    "upload_file": "feed admin",
    "preview_file": "feed admin",
    "get_mapping": "feed reader steward admin",
    "change_mapping": "admin",
    "list_findings": "steward admin",
    "list_sources": "reader steward admin",
    "get_source": "feed reader steward admin",
    "get_traffic": "feed reader steward admin",
    "push_activity": "feed admin",
    "upload_activity": "feed admin",
    "report_activity": "reader steward admin",
    "list_leads": "steward admin",
    "export_spend": "reader steward admin",
    "ask_what_if": "reader steward admin",
    "list_scenarios": "reader steward admin",
    "save_scenario": "steward admin",
    "delete_scenario": "steward admin",
    "change_source": "admin",
    "list_dead_letters": "feed steward admin",
    "get_dead_letter": "feed steward admin",
    "replay_dead_letter": "steward admin",
    "replay_dead_letters": "steward admin",
    "discard_dead_letter": "steward admin",
    "discard_dead_letters": "steward admin",
    "get_eligibility": "reader steward admin",
    "ask_eligibility": "reader steward admin",
    "get_answer": "reader steward admin",
    "list_answers": "steward admin",
    "list_prescribing_rules": "reader steward admin",
    "replace_prescribing_rules": "admin",
    "screen_roster": "reader steward admin",
    "list_changes": "reader steward admin",
    "get_history": "reader steward admin",
    "get_related": "reader steward admin",
    "export_practitioners": "reader steward admin",
    "export_crosswalk": "reader steward admin",
    "export_nodes": "reader steward admin",
    "export_edges": "reader steward admin",
    "fhir_metadata": "feed reader steward admin",
    "fhir_read": "reader steward admin",
    "fhir_search": "reader steward admin",
    "fhir_search_by_form": "reader steward admin",
    "fhir_match": "reader steward admin",
    "fhir_export": "reader steward admin",
    "fhir_export_practitioners": "reader steward admin",
    "fhir_export_status": "reader steward admin",
    "fhir_cancel_export": "reader steward admin",
    "fhir_exported": "reader steward admin",
    "fhir_exported_deletions": "reader steward admin",
    "list_events": "steward admin",
    "locate_record": "steward admin",
    "get_metrics": "reader steward admin",
    "get_openapi": "feed reader steward admin",
}


def test_every_route_admits_its_roles_and_no_others(client_as):
    admitted = {}
    for operation in OPERATIONS:
        statuses = {role: client_as(role).request(operation.method, path_of(operation)).status_code for role in ROLES}
        assert 401 not in statuses.values()
        admitted[operation.handler.__name__] = " ".join(role for role in ROLES if statuses[role] != 403)
    assert admitted == ALLOWED


def test_only_health_needs_no_key(client_as, admin, backend):
    key = admin.headers["Authorization"].split()[1]
    for operation in OPERATIONS:
        for wrong in (b"", b"Bearer", b"Bearer mf_unknown", b"Bearer \xff", f"Basic {key}".encode()):
            headers = {"Authorization": wrong} if wrong else {}
            response = client_as(None).request(operation.method, path_of(operation), headers=headers, json=ADA)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert [client_as(None).get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert nothing_stored(backend)


def test_a_feed_key_is_confined_to_its_source(client_as, admin, settled):
    feed = client_as("feed")
    theirs = settled(admin.post("/v1/sources/rival/records", json=[ADA, {"city": "Boston"}]))
    ours = settled(feed.post(RECORDS, json=[ADA, {"city": "Salem"}]))
    for operation in OPERATIONS:
        if "{source}" in operation.path:
            refusal(feed.request(operation.method, path_of(operation, source="rival"), json=ADA), 403)
    refusal(feed.get(f"/v1/batches/{theirs['id']}"), 404)
    assert feed.get(f"/v1/batches/{ours['id']}").json() == ours

    (letter,) = admin.get("/v1/dead-letters?source=rival").json()["results"]
    refusal(feed.get(f"/v1/dead-letters/{letter['id']}"), 404)
    refusal(feed.get("/v1/dead-letters?source=rival"), 403)
    for query in ("", "?source=", "?stage=validate"):
        assert [one["raw"] for one in feed.get(f"/v1/dead-letters{query}").json()["results"]] == [{"city": "Salem"}]


def test_a_revoked_key_stops_at_once(admin, backend):
    assert admin.get("/v1/sources").status_code == 200
    revoke_key(backend.store, "admin")
    refusal(admin.get("/v1/sources"), 401)


def test_what_is_stored_of_a_key_opens_nothing(admin, backend):
    stored = dict(backend.store.api_keys.scan())
    assert admin.headers["Authorization"].split()[1][3:] not in msgspec.json.encode(stored).decode()
    (digest,) = stored
    refusal(admin.get("/v1/sources", headers={"Authorization": f"Bearer {digest}"}), 401)


def test_readers_neither_see_nor_find_birth_dates_dea_numbers_and_national_ids(client_as, masterfile):
    secrets = {"birth_date": "1971-03-09", "dea_number": "AQ1234563", "national_id": "483920175"}
    masterfile.push("clinic", ADA | secrets)
    one = f"/v1/practitioners/{masterfile.only().id}"
    lists = ("/v1/practitioners?q=quillfeather&facets=true", "/v1/changes", "/v1/exports/practitioners")
    for path in (*lists, one, f"{one}?as_of={day_of(now())}", f"{one}/history"):
        for role, shown in (("reader", False), ("steward", True), ("admin", True)):
            text = client_as(role).get(path).text
            assert "Quillfeather" in text
            assert [secret in text for secret in secrets.values()] == [shown] * 3
    for secret in secrets.values():
        assert client_as("reader").get("/v1/practitioners", params={"q": secret}).json()["total"] == 0
