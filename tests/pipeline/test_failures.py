"""Bad data, faulty code and outages each go their own way, and `verify` notices damage."""

import shutil

import pytest

from app.errors import Conflict, MasterfileError, Unavailable
from app.mappers.log import Message
from app.mappers.rows import Write
from app.mappers.store import SPECS
from app.pipeline import ingest, link, publish
from app.pipeline.runner import Runner
from app.records.versions import now
from app.services import dead_letters, records
from app.services.dead_letters import LetterFilter
from app.services.reindex import reindex
from tests.support import NPIS

RITA = {"record_id": "1", "full_name": "Rita Quillfeather", "npi": NPIS[0]}
OMAR = {"record_id": "2", "full_name": "Omar Tellwright"}
NOBODY = {"record_id": "1", "npi": "1234567890", "city": "Boston"}


def letters(masterfile, status="open", **wanted):
    return list(dead_letters.matching(masterfile.store, LetterFilter(**wanted), status))


def replay(masterfile, letter, correction=None):
    return masterfile.settle(dead_letters.replay_one(masterfile.backend, letter, correction))


@pytest.mark.both_back_ends
def test_a_dead_letter_keeps_the_raw_record_and_blocks_nobody(masterfile):
    status = masterfile.push("a", NOBODY, OMAR, 7, OMAR | {"notes": "x" * 70_000})
    assert (status.done, status.dead_lettered) == (1, 3)
    first, second, third = sorted(letters(masterfile), key=lambda letter: letter.position)
    assert (first.raw, first.stage, first.attempts) == (NOBODY, "validate", 1)
    assert "npi fails its check digit" in first.reason
    assert (second.raw, second.stage) == ("7", "read")
    assert len(third.raw["notes"]) == 70_000
    assert masterfile.problems() == []


@pytest.mark.both_back_ends
def test_a_replay_that_fails_again_counts_the_attempt_and_one_that_is_corrected_closes_the_letter(masterfile):
    masterfile.push("a", NOBODY)
    assert replay(masterfile, letters(masterfile)[0], NOBODY | {"city": "Salem"}).dead_lettered == 1
    (letter,) = letters(masterfile)
    assert (letter.attempts, letter.raw, letter.correction["city"]) == (2, NOBODY, "Salem")
    assert replay(masterfile, letter, dead_letters.corrected(letter, {"npi": NPIS[0]})).new == 1
    assert (masterfile.only().addresses[0].city, letters(masterfile)) == ("SALEM", [])
    with pytest.raises(Conflict):
        replay(masterfile, letters(masterfile, "replayed")[0])
    assert masterfile.problems() == []


@pytest.mark.both_back_ends
def test_a_replay_never_overwrites_what_came_since(masterfile):
    masterfile.push("a", NOBODY)
    masterfile.push("a", RITA | {"city": "Salem"})
    assert replay(masterfile, letters(masterfile)[0], RITA | {"city": "Boston"}).older == 1
    assert masterfile.only().addresses[0].city == "SALEM"


def test_a_row_with_shifted_cells_is_not_stored_by_replaying_it_unchanged(masterfile):
    masterfile.settle(records.push(masterfile.backend, "a", b"id,last_name,city\n1,Smith, Jr,Boston\n", "delimited"))
    assert replay(masterfile, letters(masterfile)[0]).dead_lettered == 1
    assert (masterfile.everyone(), letters(masterfile)[0].attempts) == ([], 2)


@pytest.mark.both_back_ends
def test_replay_and_discard_by_filter(masterfile):
    masterfile.push("a", NOBODY)
    masterfile.push("b", NOBODY, {"city": "Salem"})
    for batch in dead_letters.replay(masterfile.backend, letters(masterfile, reason="CHECK DIGIT")):
        masterfile.settle(batch)
    assert sorted((one.source, one.attempts) for one in letters(masterfile)) == [("a", 2), ("b", 1), ("b", 2)]
    assert dead_letters.discard(masterfile.store, letters(masterfile, source="b")) == 2
    assert [one.source for one in letters(masterfile)] == ["a"]
    assert len(letters(masterfile, "discarded")) == 2
    assert masterfile.problems() == []


@pytest.mark.parametrize(
    ("stage", "module", "function"),
    [
        ("standardize", ingest, "traits_of"),
        ("match", link, "compare_with_stored"),
        ("consolidate", publish, "document_of"),
    ],
)
def test_a_record_that_trips_a_fault_in_the_code_is_isolated_and_can_be_replayed(
    masterfile, monkeypatch, stage, module, function
):
    sound = getattr(module, function)

    def faulty(*arguments):
        if "quillfeather" in repr(arguments[1:] if stage == "match" else arguments).lower():
            raise KeyError("Quillfeather")
        return sound(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, function, faulty)
        assert masterfile.push("a", RITA, OMAR).pending == 0
    assert len(masterfile.search("tellwright")) == 1
    (letter,) = letters(masterfile)
    assert (letter.stage, letter.attempts, letter.raw) == (stage, 3, RITA)
    assert "KeyError" in letter.reason
    assert "Quillfeather" not in letter.reason
    replay(masterfile, letter)
    assert (len(masterfile.search("quillfeather")), letters(masterfile), masterfile.problems()) == (1, [], [])


def test_a_lost_index_is_an_outage_not_a_dead_letter_and_reindex_ends_it(masterfile):
    masterfile.push("a", OMAR)
    shutil.rmtree(masterfile.backend.settings.data / "index")
    batch = records.push(masterfile.backend, "a", b'{"full_name": "Rita Quillfeather"}', "json")
    for call in (lambda: masterfile.search("omar"), lambda: masterfile.settle(batch)):
        with pytest.raises(Unavailable, match="masterfile reindex"):
            call()
    reindex(masterfile.backend)
    assert masterfile.settle(batch).new == 1
    assert (len(masterfile.search("")), letters(masterfile), masterfile.problems()) == (2, [], [])


def test_a_message_from_a_newer_version_stops_the_worker_and_stays_in_the_log(backend):
    backend.log.append([Message(0, b'{"format": 2}', 1)])
    with pytest.raises(MasterfileError, match="newer Masterfile"):
        Runner(backend, backend.log).take_turn()
    assert not backend.log.is_drained()


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("versions", "record versions are missing"),
        ("heads", "record versions are missing"),
        ("alternate_keys", "alternate keys"),
        ("nodes", "has not been grouped"),
        ("groups", "has not been grouped"),
        ("practitioners", "golden record"),
        ("tallies", "neither in the log nor accounted for"),
        ("dead_letters", "dead letters are missing"),
    ],
)
def test_verify_notices_a_lost_row(masterfile, table, said):
    masterfile.push("a", RITA, OMAR, {})
    spec = SPECS[table]
    row = next(masterfile.store.rows.scan(spec))
    masterfile.store.write(Write(table, deletes=[row[: 2 if spec.shape in ("list", "set") else 1]]))
    assert any(said in problem for problem in masterfile.problems())


@pytest.mark.both_back_ends
def test_verify_notices_a_stale_index(masterfile):
    masterfile.push("a", RITA, OMAR)
    masterfile.backend.index.put([], {1: now()})
    assert any("search is out of date" in problem for problem in masterfile.problems())
    assert reindex(masterfile.backend) == 2
    assert masterfile.problems() == []


def test_a_letter_replayed_twice_before_the_worker_runs_counts_both_attempts(masterfile):
    masterfile.push("a", NOBODY)
    batches = [dead_letters.replay_one(masterfile.backend, letters(masterfile)[0]) for _ in range(2)]
    masterfile.settle(batches[-1])
    assert (letters(masterfile)[0].attempts, masterfile.problems()) == (3, [])


def test_junk_in_the_log_becomes_a_letter_that_no_source_can_claim(masterfile):
    masterfile.backend.log.append([Message(0, b"\xffjunk", 1, urgent=True)])
    assert masterfile.push("a", OMAR).new == 1
    (letter,) = letters(masterfile)
    assert letter.raw == "\\xffjunk"
    with pytest.raises(Conflict, match="no source"):
        replay(masterfile, letter, RITA)
