import pytest

from app.pipeline.letters import file_stored_records
from tests.rest.support import ADA, CSV, RECORDS, refusal

LETTERS = "/v1/dead-letters"
NAMELESS = {"record_id": "1", "city": "Boston"}
NAME = {"full_name": "Ada Quillfeather"}


@pytest.fixture
def letters(admin):
    return lambda **query: admin.get(LETTERS, params=query).json()["results"]


@pytest.fixture
def replay(admin, letters):
    """Replays the only open letter."""

    def post(record=None):
        (letter,) = letters()
        return admin.post(f"{LETTERS}/{letter['id']}/replay", json={"record": record})

    return post


def test_a_letter_is_corrected_until_it_is_stored(admin, masterfile, settled, letters, replay):
    batch = masterfile.push("clinic", NAMELESS)
    (letter,) = letters()
    assert (letter["raw"], letter["stage"], letter["attempts"], letter["batch"]) == (NAMELESS, "validate", 1, batch.id)
    assert settled(replay(NAMELESS | {"state": "MA"}))["dead_lettered"] == 1
    assert letters() == [letter | {"attempts": 2, "correction": NAMELESS | {"state": "MA"}}]
    assert settled(replay(ADA))["new"] == 1
    assert (letters(), admin.get(f"{LETTERS}/{letter['id']}").json()["status"]) == ([], "replayed")
    refusal(admin.post(f"{LETTERS}/{letter['id']}/replay"), 409)
    refusal(admin.delete(f"{LETTERS}/{letter['id']}"), 409)
    assert masterfile.problems() == []


@pytest.mark.parametrize(("given", "stored"), [({}, "1"), ({"Record ID": "2"}, "2")])
def test_a_correction_stays_its_records_unless_it_names_another(masterfile, settled, replay, given, stored):
    masterfile.push("clinic", NAMELESS)
    settled(replay(NAME | given))
    assert masterfile.groups() == [[stored]]


def test_a_replay_does_not_overwrite_what_came_since(masterfile, settled, replay):
    masterfile.push("clinic", NAMELESS)
    masterfile.push("clinic", ADA | {"last_name": "Larkspur"})
    assert settled(replay(ADA))["older"] == 1
    assert masterfile.only().last_name == "Larkspur"


def test_a_correction_speaks_for_its_records_date(masterfile, settled, replay):
    masterfile.push("clinic", ADA | {"last_name": "Larkspur", "updated_at": "2023-01-01"})
    masterfile.push("clinic", NAMELESS | {"updated_at": "2019-01-01"})
    assert settled(replay(NAME))["older"] == 1
    assert masterfile.only().last_name == "Larkspur"


def test_a_row_with_shifted_cells_is_stored_only_as_corrected(admin, masterfile, settled, letters, replay):
    settled(admin.post(RECORDS, content="full_name,record_id\nAda Quillfeather,MD,1\n", headers=CSV))
    assert settled(replay())["dead_lettered"] == 1
    assert "record_id" in refusal(replay(NAME))
    assert settled(replay({"record_id": "1"}))["dead_lettered"] == 1
    assert settled(replay())["dead_lettered"] == 1
    assert masterfile.everyone() == []
    settled(replay(NAME))
    assert (masterfile.groups(), letters()) == ([["1"]], [])


def test_an_empty_correction_does_not_turn_text_into_a_record(masterfile, settled, letters, replay):
    masterfile.push("clinic", "Ada Quillfeather")
    for correction in (None, {}, None):
        assert settled(replay(correction))["dead_lettered"] == 1
    assert "nests" in refusal(replay(NAME | {"x": [[[[[[[[[1]]]]]]]]]}))
    assert (masterfile.everyone(), letters()[0]["attempts"]) == ([], 4)


def test_a_stored_record_that_failed_later_is_replayed_or_replaced(masterfile, settled, letters, replay):
    masterfile.push("clinic", NAME)
    (ref,) = masterfile.ids()
    for name in (None, "Larkspur", "Harrowgate", "Thornbury", "Wintergreen"):
        file_stored_records(masterfile.backend, [(ref, "Internal error")], "match")
        assert settled(replay(name and {"last_name": name}))["done"] == 1
        assert (masterfile.only().last_name, list(masterfile.ids()), letters()) == (name or "Quillfeather", [ref], [])


def test_a_discarded_letter_is_kept_and_can_be_replayed(admin, masterfile, settled, letters):
    masterfile.push("clinic", NAMELESS)
    path = f"{LETTERS}/{letters()[0]['id']}"
    assert [admin.delete(path).json()["discarded"] for _ in range(2)] == [1, 0]
    assert (letters(), letters(status="discarded")[0]["raw"]) == ([], NAMELESS)
    settled(admin.post(f"{path}/replay", json={"record": ADA}))
    assert (letters(status="discarded"), admin.get(path).json()["status"]) == ([], "replayed")
    assert masterfile.problems() == []


def test_filters_choose_what_is_listed_replayed_and_discarded(admin, masterfile, letters):
    batch = masterfile.push("clinic", NAMELESS, 7)
    masterfile.push("board", NAMELESS)
    assert [len(letters(**one)) for one in ({"batch": batch.id}, {"stage": "read"}, {"reason": "json OBJECT"})] == [
        2,
        1,
        1,
    ]
    for action in ("replay", "discard"):
        for vague in ({}, {"all": False}, {"all": "yes"}, {"reason": ""}, {"sauce": "board"}):
            refusal(admin.post(f"{LETTERS}/{action}", json=vague))
    replayed = admin.post(f"{LETTERS}/replay", json={"stage": "validate"}).json()
    assert (replayed["accepted"], len(replayed["batches"]), masterfile.problems()) == (2, 2, [])
    assert {(one["stage"], one["attempts"]) for one in letters()} == {("validate", 2), ("read", 1)}
    assert admin.post(f"{LETTERS}/discard", json={"source": "clinic"}).json() == {"discarded": 2}
    assert admin.post(f"{LETTERS}/discard", json={"all": True}).json() == {"discarded": 1}


def test_pages_have_no_repeats_or_gaps(admin, masterfile):
    masterfile.push("clinic", *range(12))
    seen, cursor = [], ""
    while cursor is not None:
        page = admin.get(LETTERS, params={"limit": 4, "cursor": cursor}).json()
        seen, cursor = seen + [letter["position"] for letter in page["results"]], page["next_cursor"]
    assert sorted(seen) == list(range(1, 13))
