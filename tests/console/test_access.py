"""Who may open what, and how they prove it."""

import re

import pytest

from app.console import gate, site
from app.records import versions
from app.services import keys, sessions, users
from tests.rest.support import ADA

PASSWORD = "plum harbour lantern 9"
STAFF, STEWARDS, ADMINS = "reader steward admin", "steward admin", "admin"
# Written out, so that opening a route to another role takes two changes.
ALLOWED = {
    STAFF: """show_search export_practitioners show_practitioner show_link show_timeline show_colleagues
        check_eligibility show_account change_password sign_out show_sources show_source show_settings show_mapping
        show_activity draw_activity show_spend export_spend show_what_if show_own_activity""",
    STEWARDS: """split_record merge_other override_field show_reviews show_review decide_review show_decisions
        undo_decision show_findings show_groups show_closed show_group replay_group discard_group show_replay
        show_letter replay_letter discard_letter show_overview show_events show_record show_leads keep_scenario
        drop_scenario""",
    ADMINS: """show_access add_user reset_user change_role switch_user add_key revoke_key change_settings
        change_mapping show_upload show_progress preview_file load_file""",
}
# Signing out comes last.
ROUTES = sorted(site.OPERATIONS, key=lambda one: one.path == "/sign-out")


def request(client, operation, **headers):
    path = re.sub(r"{[^}]+}", "1", operation.path)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return client.request(operation.method, path, headers=form | headers)


def sign_in(client, name="maud", password=PASSWORD, **more):
    token = re.search('name="token" value="(.+)"', client.get("/sign-in").text)[1]
    return client.post("/sign-in", data={"name": name, "password": password, "token": token} | more)


@pytest.fixture
def maud(backend):
    return users.create_user(backend.store, "Maud", "steward", PASSWORD)


def test_every_route_admits_its_roles_and_no_others(visitor):
    admitted = {}
    for operation in ROUTES:
        answers = {role: request(visitor(role), operation) for role in STAFF.split()}
        assert not any(one.headers.get("Location", "").startswith("/sign-in?") for one in answers.values())
        admitted[operation.handler.__name__] = " ".join(role for role, one in answers.items() if one.status_code != 403)
    assert admitted == {name: roles for roles, names in ALLOWED.items() for name in names.split()}


def test_no_route_opens_without_a_session_and_a_session_does_not_open_the_api(visitor, backend):
    key = {"Authorization": f"Bearer {keys.create_key(backend.store, 'program', 'admin')}"}
    for operation in ROUTES:
        for headers in ({}, key, {"Cookie": f"{gate.COOKIE}=guess"}):
            answer = request(visitor(None), operation, **headers)
            assert (answer.status_code, answer.headers["Location"].partition("?")[0]) == (303, "/sign-in")
    assert visitor("admin").get("/v1/sources").status_code == 401


def test_nothing_is_changed_without_the_token_or_from_another_site(visitor):
    others = visitor("reader").headers[gate.TOKEN_HEADER]
    for operation in (one for one in ROUTES if one.method != "GET"):
        for headers in (
            {gate.TOKEN_HEADER: ""},
            {gate.TOKEN_HEADER: others},
            {"Origin": "http://localhost:9"},
            {"Origin": "null"},
        ):
            assert request(visitor("admin"), operation, **headers).status_code == 403


@pytest.mark.both_back_ends
def test_signing_in_and_out(visitor, backend, maud):
    client = visitor(None)
    assert client.get("/reviews?status=unsure").headers["Location"] == "/sign-in?next=%2Freviews%3Fstatus%3Dunsure"
    wrong = [sign_in(client, password="plum"), sign_in(client, "nobody")]
    assert {(one.status_code, "do not match" in one.text) for one in wrong} == {(401, True)}
    answer = sign_in(client, " MAUD", next="/reviews?status=unsure")
    assert answer.headers["Location"] == "/reviews?status=unsure"
    assert "HttpOnly; SameSite=Lax" in answer.headers["Set-Cookie"]
    page, secret = client.get("/reviews"), client.cookies[gate.COOKIE]
    assert (page.status_code, page.headers["Cache-Control"]) == (200, "no-store")
    assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
    stored = str([*backend.store.users.scan(), *backend.store.tickets.scan()])
    assert "$argon2id$" in stored and PASSWORD not in stored and secret not in stored
    client.post("/sign-out", data={"": ""}, headers={gate.TOKEN_HEADER: gate.token_for(secret)})
    assert sessions.user_of(backend.store, secret) is None


@pytest.mark.parametrize(
    "target", ["//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test", "/\t/elsewhere.test"]
)
def test_signing_in_leads_to_no_other_site(visitor, maud, target):
    assert sign_in(visitor(None), next=target).headers["Location"] == "/"


def test_the_form_must_be_this_browser_s(visitor, maud):
    client = visitor(None)
    assert client.post("/sign-in", data={"name": "maud", "password": PASSWORD}).status_code == 403
    assert sign_in(client, token="another browser's").status_code == 403
    assert gate.COOKIE not in client.cookies


def test_a_cookie_for_another_host_needs_https(visitor, backend, maud):
    for host, secure in (("masterfile.test", True), ("127.0.0.1:8000", False)):
        answer = visitor(None).get(sessions.make_link(backend.store, "maud"), headers={"Host": host})
        assert ("; Secure" in answer.headers["Set-Cookie"]) == secure


def test_tries_are_throttled_by_name_and_then_allowed_again(visitor, backend, maud, monkeypatch):
    start, client = versions.now(), visitor(None)
    monkeypatch.setattr(sessions, "now", lambda: start)
    assert [sign_in(client, password="guess").status_code for _ in range(6)] == [401] * 5 + [429]
    refused = sign_in(client)
    assert (refused.status_code, int(refused.headers["Retry-After"]) <= 601) == (429, True)
    assert sign_in(client, "somebody").status_code == 401
    monkeypatch.setattr(sessions, "now", lambda: start + 601_000_000)
    assert sign_in(client).status_code == 303
    assert [key.split()[0] for key, _ in backend.store.tickets.scan()] == ["session"]


@pytest.mark.both_back_ends
def test_a_link_works_once(visitor, backend, maud):
    link, client = sessions.make_link(backend.store, "maud"), visitor(None)
    assert client.get(link, follow_redirects=True).url.path == "/"
    client.cookies.clear()
    assert client.get(link).status_code == 401


def test_what_ends_a_session(backend, maud, monkeypatch):
    store, later = backend.store, versions.now() + 11 * 3_600_000_000
    for end in (
        lambda: users.set_password(store, "maud", PASSWORD),
        lambda: (users.set_disabled(store, "maud", True), users.set_disabled(store, "maud", False)),
        lambda: monkeypatch.setattr(sessions, "now", lambda: later),
    ):
        secret = sessions.start_session(store, users.find_user(store, "maud"))
        assert sessions.user_of(store, secret).name == "maud"
        end()
        assert sessions.user_of(store, secret) is None


def test_an_administrator_manages_users_and_keys(visitor, backend):
    admin, reader = visitor("admin"), visitor("reader")
    admin.post("/access/users/reader/role", data={"role": "steward"})
    assert reader.get("/reviews").status_code == 200
    admin.post("/access/users/reader/switch", data={"disabled": "True"})
    assert reader.get("/reviews").status_code == 303
    assert admin.post("/access/users/admin/role", data={"role": "reader"}).status_code == 409
    key = re.search(
        "mf_[\\w-]+", admin.post("/access/keys", data={"name": "till", "role": "reader", "source": ""}).text
    )[0]
    assert keys.authenticate(backend.store, key).name == "till"
    assert key not in admin.post("/access/keys/till/revoke", data={"": ""}).text
    assert keys.authenticate(backend.store, key) is None


def test_readers_see_no_birth_date_dea_number_or_national_id(visitor, masterfile):
    secrets = {"birth_date": "1971-03-09", "dea_number": "AQ1234563", "national_id": "483920175"}
    masterfile.push("clinic", ADA | {"email": "ada@example.org"})
    masterfile.push("clinic", ADA | secrets)
    masterfile.push("board", ADA | secrets)
    here = f"/practitioners/{masterfile.only().id}"
    for path in (
        here,
        f"{here}?as_of={versions.day_of(versions.now())}",
        f"{here}/timeline",
        f"{here}/link?record=clinic/1",
        "/export",
    ):
        for role, shown in (("reader", False), ("steward", True)):
            text = visitor(role).get(path).raise_for_status().text
            assert [secret in text for secret in secrets.values()] == [shown] * 3, path


def test_the_commands(cli, backend):
    assert "from 12" in cli.run("users", "create", "maud", "--role", "admin", stdin="short\n", status=1).stderr
    cli.run("users", "create", "maud", "--role", "admin", stdin=f"{PASSWORD}\n")
    assert sessions.sign_in(backend.store, "maud", PASSWORD, "here")
    assert sessions.follow_link(backend.store, cli.run("users", "link", "maud").stdout.strip().rpartition("/")[2])
    cli.run("users", "disable", "maud")
    assert sessions.sign_in(backend.store, "maud", PASSWORD, "here") is None
    assert [(one["name"], one["disabled"]) for one in cli.json("users", "list")] == [("maud", True)]
