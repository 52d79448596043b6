"""By REST, by command and in the console."""

import re

import pytest
from playwright.sync_api import expect

from tests.activity.support import CLAIM
from tests.console.support import MARKUP, inspect
from tests.eligibility.support import ADA, BOARD, World
from tests.rest.support import CSV, refusal
from tests.support import NPIS, finished

PUSH = "/v1/sources/clinic/activity"
ROWS = [
    CLAIM | {"claim_id": at, "date": f"2024-0{2 + at % 2}-{1 + at:02}", "payer": "AB"[at % 2], "drug": drug}
    for at, drug in enumerate(["Apixaban", "Metformin", "x < y & {{7*7}}"] * 6)
]


@pytest.mark.both_back_ends
def test_a_push_is_worked_by_a_server_or_worker_and_a_retry_is_the_same_batch(cli):
    _, client = cli.serve(cli.admin_key())
    rows = [CLAIM | {"cost": "90071992547.0993"}, CLAIM | {"claim_id": "2", "cost": "0.1"}, CLAIM | {"cost": "?!"}]
    first, again = (client.post(PUSH, json=rows, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (first.status_code, first.json()) == (202, again.json())
    status = finished(client, first.json()["batch_id"])
    assert (status["accepted"], status["done"], status["dead_lettered"]) == (3, 2, 1)
    assert '"cost":90071992547.1993' in client.get("/v1/activity/report").text
    assert cli.json("verify")["ok"]


def test_reports_page_and_refuse_what_they_cannot_answer(admin, client_as, settled):
    assert settled(client_as("feed").post(PUSH, json=ROWS))["new"] == 18
    loaded = admin.post(f"{PUSH}/files", content=f"npi,drug,cost,ssn\n{NPIS[0]},Zinc,1,2\n").json()
    assert loaded["batch"]["new"] == 1 and "Not kept: ssn" in loaded["notes"]
    first = admin.get("/v1/activity/report?limit=3").json()
    rest = admin.get("/v1/activity/report", params={"limit": 3, "cursor": first["next_cursor"]}).json()
    assert (len(first["results"]), rest["results"][0]["name"], rest["next_cursor"]) == (3, "Zinc", None)
    assert admin.get("/v1/activity/report", params={"drug": "') OR 1=1 --"}).json()["count"] == 0
    for query in ("by=patient", "start=2024-02-01&end=2024-01-01", "practitioner=Ada", "drug=%00", "colour=red"):
        refusal(admin.get(f"/v1/activity/report?{query}"))
    refusal(admin.post(PUSH, content="colour\nred\n", headers=CSV))


def test_a_scenario_is_saved_and_run_again(books, cli, admin):
    books.push(*ROWS)
    saved = cli.json("activity", "what-if", "--drug", "Apixaban", "--volume", 50, "--mix", "A=80", "--save", "more")
    assert saved["total"]["difference"] > 0
    (listed,) = admin.get("/v1/activity/scenarios").json()["results"]
    assert admin.post("/v1/activity/what-if", json=listed["scenario"]).json() == listed["projection"] == saved
    assert f"+{saved['total']['difference']:.2f}" in cli.run("activity", "what-if", "--saved", "more").stdout
    assert admin.delete("/v1/activity/scenarios/more").status_code == 200
    refusal(admin.delete("/v1/activity/scenarios/more"), 404)


def test_a_bad_claim_casts_no_doubt_on_its_prescriber(books, masterfile):
    world = World(masterfile)
    world.standing()
    assert books.push(CLAIM | {"cost": "ten"}).dead_lettered == 1
    assert world.ask().status == "eligible"


def test_pages_answer_when_empty_and_keep_markup_as_text(visitor, books):
    steward = visitor("steward")
    for path in ("", "/leads", "/spend", "/what-if"):
        assert steward.get(f"/activity{path}").status_code == 200
    books.push(*ROWS, CLAIM | {"cost": MARKUP})
    for path in ("", "/leads", "/spend", "/what-if"):
        assert "<script>alert" not in steward.get(f"/activity{path}", params={"drug": MARKUP}).raise_for_status().text
    assert "x &lt; y &amp; {{7*7}}" in steward.get("/activity?start=&kind=").text
    here = f"/dead-letters/{books.letters()[0].id}"
    steward.post(f"{here}/replay", data={"changes": '{"cost": "5"}'})
    assert books.masterfile.problems() == [] and "Counted in" in steward.get(here).text


def test_staff_drill_down_and_save_a_scenario(console, books, masterfile):
    World(masterfile).standing(BOARD, None, ADA | {"exclusion_date": "2024-03-01"})
    books.push(*ROWS)
    books.push({"payment_id": 1, "date": "2024-01-05", "npi": NPIS[0], "amount": "25"})
    page = console.page("steward")
    page.get_by_role("link", name="Activity").click()
    expect(page.locator("#map canvas")).to_be_visible()
    inspect(page, "activity")
    page.get_by_role("link", name="Apixaban").click()
    page.get_by_label("From").fill("2024-03-01")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("row", name="Ada Quillfeather")).to_contain_text("$30.00")
    page.get_by_role("link", name="Leads").click()
    expect(page.get_by_role("row", name="Ada Quillfeather")).to_contain_text("Excluded since 2024-03-01")
    inspect(page, "leads")
    page.get_by_role("link", name="What if").click()
    page.get_by_label("Volume").fill("20")
    page.get_by_label("Share of A").fill("75")
    page.get_by_role("button", name="Project").click()
    expect(page.locator("#difference")).to_have_text(re.compile(r"\+\$"))
    page.get_by_label("Save the one shown as").fill("more")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="more")).to_be_visible()
    expect(page.get_by_label("Share of A")).to_have_value("75.0")
    inspect(page, "what-if")
    page.goto("/activity/spend")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert ",25.00," in download.value.path().read_text()
    page.goto(f"/practitioners/{NPIS[0]}")
    expect(page.get_by_role("row", name="Claims")).to_contain_text("$180.00")
