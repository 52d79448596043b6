import pytest

from app.services.progress import find_batch
from tests.rest.support import refusal
from tests.stewards.support import LINKED, MAYBE, STRANGERS, TIE, Steward


@pytest.fixture
def client(client_as):
    return client_as("steward")


def decide(client, review_id, verdict="same"):
    return client.post(f"/v1/reviews/{review_id}/decision", json={"verdict": verdict})


@pytest.mark.both_back_ends
def test_accepting_both_sides_of_a_tie_back_to_back_gives_one_owner(client, masterfile):
    masterfile.push("a", *TIE)
    jane, john = Steward(masterfile).queue().values()
    assert decide(client, jane).status_code == 202
    assert "different NPIs, since decision 1 (same, by steward)" in refusal(decide(client, john), 409)
    assert (masterfile.problems(), masterfile.groups()) == ([], [["j", "jane"], ["john"]])


@pytest.mark.both_back_ends
def test_accepting_two_compatible_matches_back_to_back_gives_one_practitioner(client, masterfile, settled):
    masterfile.push("a", *MAYBE)
    queue = Steward(masterfile).queue()
    assert decide(client, queue["bare east"]).status_code == 202
    settled(decide(client, queue["bare west"]))
    assert (masterfile.groups(), client.get("/v1/reviews").json()["total"]) == ([["bare", "east", "west"]], 0)


@pytest.mark.both_back_ends
def test_a_review_can_be_decided_again_straight_after_an_undo(client, masterfile, settled):
    masterfile.push("a", *TIE)
    jane, john = Steward(masterfile).queue().values()
    settled(decide(client, jane))
    assert client.post("/v1/decisions/1/undo").status_code == 202
    settled(decide(client, john))
    assert masterfile.groups() == [["j", "john"], ["jane"]]


@pytest.mark.both_back_ends
def test_merge_split_and_override_need_not_wait_for_each_other(client, masterfile):
    masterfile.push("a", *STRANGERS, *LINKED)
    ada, ben, cora = (masterfile.ids()[f"a/{name}"] for name in ("ada", "ben", "c1"))
    for number, action, body in [
        (ben, "merge", {"other": ada, "reason": "one licence"}),
        (ben, "override", {"field": "phone", "value": "617-555-0142"}),
        (cora, "split", {"records": ["a/c1"]}),
        (cora, "override", {"field": "middle_name", "value": "Isolde"}),
    ]:
        response = client.post(f"/v1/practitioners/{number}/{action}", json=body)
        assert response.status_code == 202, response.text
    masterfile.settle(find_batch(masterfile.store, response.json()["batch_id"]))

    assert masterfile.groups() == [["ada", "ben"], ["c1"], ["c2", "c3"]]
    assert client.get(f"/v1/practitioners/{min(ada, ben)}").json()["phones"] == ["+16175550142"]
    assert client.get(f"/v1/practitioners/{cora}").json()["middle_name"] == "Isolde"
    first = client.get("/v1/decisions/1").json()
    assert (first["action"], first["by"], first["reason"]) == ("same", "steward", "one licence")
    page = client.get("/v1/decisions?limit=3").json()
    assert [one["value"] for one in page["results"]] == ["Isolde", None, ["+16175550142"]]
    assert client.get(f"/v1/decisions?cursor={page['next_cursor']}").json() == {"results": [first], "next_cursor": None}


def test_reviews_are_paged_and_shown_with_their_evidence(client, masterfile):
    masterfile.push("a", *TIE)
    first = client.get("/v1/reviews?limit=1").json()
    second = client.get("/v1/reviews", params={"limit": 1, "cursor": first["next_cursor"]}).json()
    assert ({page["results"][0]["right"]["record"] for page in (first, second)}, second["next_cursor"]) == (
        {"a/jane", "a/john"},
        None,
    )
    review = first["results"][0]
    detail = client.get(f"/v1/reviews/{review['id']}").json()
    sides = {side: review[side]["record"] for side in ("left", "right")}
    assert (detail["review"], detail["explanation"]) == (review, client.get("/v1/explain", params=sides).json())
    assert [one["id"] for one in detail["practitioners"]] == [review[side]["practitioner_id"] for side in sides]
    assert client.get("/v1/reviews?kind=weak link").json()["total"] == 0


@pytest.mark.both_back_ends
def test_bad_decisions_are_refused_and_not_kept(client, masterfile):
    masterfile.push("a", *TIE)
    jane = f"/v1/practitioners/{masterfile.ids()['a/jane']}"
    for path, body, status in [
        (f"/v1/reviews/{'0' * 16}/decision", {"verdict": "same"}, 404),
        (f"/v1/reviews/{'0' * 16}/decision", {"verdict": "maybe"}, 400),
        (f"{jane}/merge", {"other": "a/john"}, 409),
        (f"{jane}/merge", {"other": "a/j", "by": "somebody else"}, 400),
        *((f"{jane}/merge", {"other": other}, 404) for other in ("", "/", "P0", "a/\x00", "a/" + "x" * 70_000)),
        (f"{jane}/split", {"records": []}, 400),
        (f"{jane}/split", {"records": ["a/jane"]}, 400),
        (f"{jane}/override", {"field": "npi", "value": "1234567893"}, 400),
        (f"{jane}/override", {"field": "birth_date", "value": "soon"}, 400),
        ("/v1/decisions/1/undo", {}, 404),
    ]:
        refusal(client.post(path, json=body), status)
    assert client.get("/v1/decisions").json()["results"] == []
