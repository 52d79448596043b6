"""Each fact counts once, whatever is repeated, corrected or interrupted."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from app.activity import hooks, lake, segments, stage
from app.activity.model import manifest_of
from app.activity.queries import snapshot
from app.activity.reports import ReportQuery, report_of
from app.errors import Unavailable
from app.services import dead_letters
from tests.activity.support import CLAIM, sums
from tests.support import NPIS

PLAIN = f"date,npi,drug,cost,status\n2024-03-05,{NPIS[0]},A,5,paid\n2024-03-05,{NPIS[0]},A,5,paid\n"


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_versions_gives_the_sums_of_the_latest(books, monkeypatch, seed):
    monkeypatch.setattr(segments, "ROLLED_FROM", 6)
    monkeypatch.setattr(stage, "_FULL", 1)
    rng, first = random.Random(seed), date(2024, 1, 20)
    versions = [
        {
            "claim_id": f"{rng.randrange(3)}{rng.randrange(20):05}",
            "updated_at": f"2024-06-01T00:{number // 60:02}:{number % 60:02}Z",
            "date": str(first + timedelta(rng.randrange(25))),
            "npi": rng.choice(NPIS[:4]),
            **{name: f"{name}{rng.randrange(3)}" for name in ("drug", "pharmacy", "payer")},
            "cost": rng.randrange(1, 9999),
            "status": rng.choice(["paid"] * 5 + ["reversed"]),
        }
        for number in range(150)
    ]
    standing = [one for one in {one["claim_id"]: one for one in versions}.values() if one["status"] == "paid"]
    sent = rng.sample(versions * 2, 300)
    for start, end in ((0, 200), (200, 280), (280, 295), (295, 300)):
        status = books.push(*sent[start:end])
        assert (status.done, status.pending) == (end - start, 0)
    assert any(one.rolled for one in manifest_of(books.backend.store).segments)
    columns = {"practitioner": "npi", "day": "date", "drug": "drug", "pharmacy": "pharmacy", "payer": "payer"}
    for by, column in [*columns.items()] * 3:
        asked = {
            name: versions[0][columns[name]] for name in rng.sample(sorted({*columns} - {"day"}), rng.randrange(3))
        }
        start, end = rng.choice(
            [("2024-01-01", "2024-12-31"), ("2024-01-25", "2024-02-29"), ("2024-01-22", "2024-02-05")]
        )
        expected = Counter()
        for one in standing:
            if start <= one["date"] <= end and all(one[columns[name]] == value for name, value in asked.items()):
                expected[one[column]] += one["cost"]
        assert {one.name: one.cost for one in books.report(by, start=start, end=end, **asked).results} == expected
    assert books.masterfile.problems() == []


def test_rows_with_no_id_are_all_counted_and_only_once(books):
    assert books.load(PLAIN).new == 2
    assert books.load(PLAIN.replace(",5,", ",$5.00,").replace("2024-03-05", "3/5/2024")).unchanged == 2
    assert books.load(PLAIN + f"2024-03-05,{NPIS[0]},A,5,paid\n").new == 1
    books.load(f"date,npi,drug,cost,status\n2024-03-05,{NPIS[0]},A,(5),reversed\n")
    assert books.total() == (2, 10)
    # The first file again does not undo what has come since.
    books.load(PLAIN, "claims-2024.csv")
    assert books.total() == (2, 10)
    for member in "12":
        books.push({"date": "2024-03-05", "npi": NPIS[0], "cost": 1, "member_id": member})
    assert books.total() == (4, 12)


def test_refills_lines_and_credits_are_facts_of_their_own(books):
    refill = {"rx_number": "88", "pharmacy": "Wellway", "npi": NPIS[0], "cost": 1}
    books.push(*(refill | {"date": day} for day in ("2024-01-05", "2024-02-05", "2024-02-05")))
    books.push(*(CLAIM | {"line": line, "cost": cost} for line, cost in ((1, 10), (2, 20), (2, -5))))
    assert books.total() == (5, 27)
    assert books.push(CLAIM | {"line": 1, "cost": 11}, CLAIM | {"line": 1, "cost": 12}).conflicting == 1
    books.push({"claim_id": "C1", "line": 2, "status": "void"})
    assert books.total() == (4, 9)


@pytest.mark.both_back_ends
def test_bad_rows_are_dead_letters_that_can_be_put_right(books):
    rows = f"{PLAIN}soon,{NPIS[0]},A,5,\n" + f"2024-03-06,{NPIS[0]},B,ten,\n" * 2 + "2024-03-06,A,5\n"
    status = books.load(rows)
    assert (status.accepted, status.done, status.dead_lettered, status.pending) == (6, 2, 4, 0)
    late, one, other, short = books.letters()
    assert (late.reason, late.position, late.raw["drug"]) == ("The date is not a date", 4, "A")
    for batch in dead_letters.replay(books.backend, books.letters()):
        assert books.masterfile.settle(batch).dead_lettered == 4
    assert [books.replay(letter, cost="10").new for letter in (one, other)] == [1, 1]
    assert books.replay(late, date="2024-04-01").new == 1
    dead_letters.discard(books.backend.store, [short])
    books.load(rows)
    assert books.letters() == []
    # The sender puts them right too.
    books.load(PLAIN + f"2024-03-06,{NPIS[0]},B,10,\n" * 2)
    assert books.by() == {"A": (3, 15), "B": (2, 20)}
    assert books.masterfile.problems() == []


@pytest.mark.parametrize("dies_in", ["write", "commit", "remove", "finish"])
def test_a_step_that_dies_anywhere_is_done_once(books, monkeypatch, dies_in):
    books.push(CLAIM)
    batch = books.send(CLAIM | {"date": "2024-04-05", "cost": 7}, CLAIM | {"claim_id": "C2"})
    owner = {"commit": type(books.backend.store), "finish": type(books.backend.log)}.get(dies_in, lake.Lake)
    real = getattr(owner, dies_in)

    def dying(*given):
        if dies_in == "write":
            real(*given)
        raise Unavailable("killed")

    with monkeypatch.context() as patched, pytest.raises(Unavailable):
        patched.setattr(owner, dies_in, dying)
        hooks.take_turn(books.backend, books.backend.log)
    assert books.total() == ((1, 10) if dies_in in ("write", "commit") else (2, 17))
    assert not books.backend.log.is_drained() and hooks.take_turn(books.backend, books.backend.log)
    status = books.masterfile.settle(batch)
    assert (status.new, status.changed, books.by("month")) == (1, 1, {"2024-03": (1, 10), "2024-04": (1, 7)})
    assert books.backend.log.is_drained()


def test_a_reader_keeps_its_files_until_they_have_long_been_replaced(books, monkeypatch, tmp_path):
    books.push(CLAIM)
    with snapshot(books.backend, tied=False) as seen:
        books.push(CLAIM | {"cost": 99})
        hooks.do_chores(books.backend)
        assert report_of(seen, ReportQuery()).total.cost == 10
    later = lake.now() + 2 * lake.GRACE
    for module in (lake, hooks):
        monkeypatch.setattr(module, "now", lambda: later)
    hooks.do_chores(books.backend)
    (folder,) = (tmp_path / "data").glob("activity/*/facts")
    manifest = manifest_of(books.backend.store)
    assert {str(one.relative_to(folder).with_suffix("")) for one in folder.rglob("*.parquet")} == stage.files_in(
        manifest
    )
    assert books.total() == (1, 99)
    (folder / f"{manifest.segments[0].name}-facts.parquet").write_bytes(b"damaged")
    assert "cannot be used" in books.masterfile.problems()[0]


def test_a_store_that_is_named_by_uri_serves_a_process_with_an_empty_cache(books, tmp_path, monkeypatch):
    # A file system needs its folders made, which an object store does not.
    from pyarrow import fs

    copy = fs.copy_files
    monkeypatch.setattr(
        fs, "copy_files", lambda a, b, **k: (fs.LocalFileSystem().create_dir(b.rpartition("/")[0]), copy(a, b, **k))
    )
    settings = books.backend.settings
    settings.activity_store = (tmp_path / "bucket").as_uri()
    books.push(CLAIM)
    settings.data = tmp_path / "it's [else]where"
    assert books.by("practitioner") == {NPIS[0]: sums(1, "10")}
    assert [*settings.data.rglob("*-facts.parquet")] and [*(tmp_path / "bucket").rglob("*-facts.parquet")]
