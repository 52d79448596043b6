from datetime import UTC, datetime, timedelta

import pytest

from app.errors import BadInput, Conflict, NotFound, Unavailable
from app.matching.labels import labels_of
from app.services import decisions, practitioners, stewardship
from app.services.decisions import Author, standing_decisions
from app.services.survey import survey
from tests.stewards.support import LINKED, STRANGERS, TIE, row
from tests.support import NPIS


@pytest.mark.both_back_ends
def test_a_merge_keeps_the_older_id_and_undoing_it_gives_both_back(masterfile, steward):
    for one in STRANGERS:
        masterfile.push("a", one)
    ids = masterfile.ids()
    merge = steward.merge("ben", "ada")
    assert masterfile.only().id == practitioners.find(masterfile.store, ids["a/ben"]).id == ids["a/ada"]
    undo = steward.undo(merge)
    assert (masterfile.ids(), masterfile.problems()) == (ids, [])

    later, earlier = decisions.page(masterfile.store, None, 10, None).results
    assert (earlier.action, earlier.by, earlier.reason, earlier.undone_by) == ("same", "maud", "rang the practice", 2)
    assert (later.action, later.undoes) == ("undo", 1)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(earlier.at)) < timedelta(minutes=5)
    with pytest.raises(Conflict, match="already been undone, by decision 2"):
        steward.undo(merge)
    with pytest.raises(BadInput, match="itself an undo"):
        steward.undo(undo)


@pytest.mark.both_back_ends
def test_a_split_holds_against_the_evidence_until_it_is_undone(masterfile, steward):
    masterfile.push("a", *LINKED)
    ids = masterfile.ids()
    split = steward.split("c1")
    assert (masterfile.groups(), masterfile.ids()["a/c2"]) == ([["c1"], ["c2", "c3"]], ids["a/c2"])
    with pytest.raises(Conflict, match=r"decision 1 \(different, by maud\) says .* undo it first"):
        steward.merge("c3", "c1")
    steward.undo(split)
    assert masterfile.ids() == ids


def test_contradictions_are_refused_with_their_cause_and_leave_no_decision(masterfile, steward):
    masterfile.set("b", unique=True)
    masterfile.push("b", row("1", "Eve Lindqvist"), row("2", "Fay Okonkwo"))
    masterfile.push("a", *TIE[1:], *STRANGERS, *LINKED, {"record_id": "org", "organization_name": "Harbour Clinic"})
    steward.merge("ada", "ben")
    for error, cause, act, *names in [
        (Conflict, "different NPIs", stewardship.merge, "a/jane", NPIS[1]),
        (Conflict, "an organization", stewardship.merge, "a/jane", "a/org"),
        (Conflict, "one record per person", stewardship.merge, "b/1", "b/2"),
        (Conflict, "one practitioner already", stewardship.merge, "a/c1", "a/c2"),
        (NotFound, "no practitioner P00000099", stewardship.merge, "a/c1", "P99"),
        (NotFound, "no record 'a/c9'", stewardship.merge, "a/c1", "a/c9"),
        (Conflict, "contradicts decision 1", stewardship.split, "a/ada", ["a/ben"]),
        (Conflict, "a/jane is not a record of", stewardship.split, "a/c1", ["a/jane"]),
        (BadInput, "but not all", stewardship.split, "a/c1", ["a/c1", "a/c2", "a/c3"]),
        (BadInput, "SOURCE/RECORD_ID", stewardship.split, "a/c1", ["c2"]),
        (BadInput, "a person, and has no organization_name", stewardship.override, "a/c1", "organization_name", "Elm"),
        (BadInput, "an organization, and has no last_name", stewardship.override, "a/org", "last_name", "Elm"),
    ]:
        with pytest.raises(error, match=cause):
            act(*steward.acting, *names)
    for author in (Author(" "), Author("a\nb"), Author("maud", "x" * 2001), Author("maud", "caf\udce9")):
        with pytest.raises(BadInput):
            stewardship.merge(masterfile.backend, author, "a/ada", "a/jane")
    assert len(decisions.page(masterfile.store, None, 10, None).results) == 1


@pytest.mark.both_back_ends
def test_decisions_survive_reloading_and_deleting_and_sending_again(masterfile, steward):
    masterfile.push("a", *STRANGERS, *LINKED)
    steward.merge("ada", "ben")
    steward.split("c1")
    steward.override("c1", "middle_name", "Isolde")
    ids = masterfile.ids()
    changed = [one | {"phone": "617-555-0142"} for one in (*STRANGERS, *LINKED)]
    masterfile.push("a", *changed)
    assert masterfile.ids() == ids
    for record_id in ("ada", "ben", "c1"):
        masterfile.delete("a", record_id)
    assert masterfile.groups() == [["c2", "c3"]]
    masterfile.push("a", *changed)
    assert (masterfile.ids(), masterfile.problems()) == (ids, [])
    assert [one.id for one in masterfile.everyone() if one.middle_name == "Isolde"] == [ids["a/c1"]]


def test_a_merge_lapses_while_a_record_is_somebody_else(masterfile, steward):
    masterfile.push("a", *STRANGERS)
    steward.merge("ada", "ben")
    masterfile.push("a", row("ben", "Gwen Oakeshott"))
    assert masterfile.groups() == [["ada"], ["ben"]]
    masterfile.push("a", STRANGERS[1])
    assert masterfile.groups() == [["ada", "ben"]]


def test_a_merge_that_has_lapsed_neither_explains_a_link_nor_bars_a_split(masterfile, steward):
    masterfile.push("a", *STRANGERS)
    steward.merge("ada", "ben")
    masterfile.push("a", STRANGERS[0] | {"record_id": "ben"})
    assert "evidence reaches the threshold" in steward.explain("ada", "ben").why
    steward.split("ben")
    assert masterfile.groups() == [["ada"], ["ben"]]


@pytest.mark.both_back_ends
def test_a_decision_whose_batch_was_never_sent_takes_effect_with_the_next(masterfile, steward, monkeypatch):
    def down(*_):
        raise Unavailable("the log is down")

    masterfile.push("a", *STRANGERS)
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(decisions, "prompt", down)
        steward.merge("ada", "ben")
    masterfile.push("a", LINKED[0])
    assert (masterfile.groups(), masterfile.problems()) == ([["ada", "ben"], ["c1"]], [])


def test_an_id_names_its_present_records_while_its_golden_record_lags(masterfile, steward, monkeypatch):
    masterfile.push("a", *LINKED)
    before = masterfile.only()
    steward.split("c1")
    monkeypatch.setattr(practitioners, "find", lambda *_: before)
    decision, _ = stewardship.override(*steward.acting, before.id, "middle_name", "Isolde")
    assert decision.left == ("a/c2", "a/c3")


@pytest.mark.both_back_ends
def test_pages_of_decisions_are_newest_first(masterfile, steward):
    masterfile.push("a", *STRANGERS)
    made = [steward.override(who, "middle_name", "Lee") for who in ("ada", "ben", "ada", "ada")]
    steward.undo(made[2])

    def pages(about, limit, cursor=None):
        page = decisions.page(masterfile.store, about, limit, cursor)
        rest = pages(about, limit, int(page.next_cursor)) if page.next_cursor else []
        return [[one.number for one in page.results], *rest]

    assert pages(None, 2) == [[5, 4], [3, 2], [1]]
    assert pages(None, 5) == [[5, 4, 3, 2, 1]]
    assert pages(masterfile.ids()["a/ada"], 1) == [[4], [1]]


@pytest.mark.parametrize("name", ["R Okonkwo", "Rose Ashgrove"])
def test_a_merge_that_has_lapsed_neither_joins_nor_labels(masterfile, steward, name):
    masterfile.push("a", row("1", "Rita Ashgrove", phone="617-555-0101"), row("2", "Rita Ashgrove", state="CO"))
    steward.merge("1", "2")
    masterfile.push("a", row("2", name, phone="617-555-0101"))
    assert masterfile.groups() == [["1"], ["2"]]
    seen = survey(masterfile.store, 48)
    (label,) = labels_of(seen.compared, standing_decisions(masterfile.store), seen.places)
    assert label != 1
