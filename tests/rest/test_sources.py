from app.services.progress import find_batch
from tests.rest.support import ADA, refusal
from tests.support import NPIS


def test_golden_values_follow_a_change_of_trust(admin, masterfile):
    masterfile.push("clinic", ADA | {"npi": NPIS[0], "middle_name": "Rose"})
    masterfile.push("board", ADA | {"npi": NPIS[0], "middle_name": "Rosa"})
    for source, trust, expected in (("clinic", 80, "Rose"), ("board", 90, "Rosa"), ("board", None, "Rose")):
        changed = admin.patch(f"/v1/sources/{source}", json={"field_trust": {"middle_name": trust}}).json()
        masterfile.settle(find_batch(masterfile.store, changed["batch_id"]))
        assert masterfile.only().middle_name == expected


def test_what_is_left_out_stays(admin):
    admin.patch("/v1/sources/clinic", json={"trust": 70, "field_trust": {"npi": 90}})
    changed = admin.patch("/v1/sources/clinic", json={"unique": True}).json()
    assert changed == {"source": admin.get("/v1/sources/clinic").json(), "batch_id": None}
    assert [changed["source"][name] for name in ("trust", "field_trust", "unique")] == [70, {"npi": 90}, True]


def test_bad_settings_change_nothing(admin):
    for bad in ({"trust": 101}, {"trust": True}, {"field_trust": {"shoe": 1}}, {"date_order": "ymd"}, {"x": 1}, []):
        refusal(admin.patch("/v1/sources/clinic", json=bad))
    refusal(admin.patch("/v1/sources/no good", json={}))
    refusal(admin.get("/v1/sources/clinic"), 404)


def test_sources_page_by_cursor(admin, masterfile):
    masterfile.push("b", ADA)
    for name in "ca":
        admin.patch(f"/v1/sources/{name}", json={})
    first = admin.get("/v1/sources?limit=2").json()
    second = admin.get("/v1/sources", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [[one["name"] for one in page["results"]] for page in (first, second)] == [["a", "b"], ["c"]]
    assert second["next_cursor"] is None
