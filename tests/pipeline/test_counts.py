"""The counts that stand in for reading every dead letter, window or review."""

import json
from collections import Counter
from itertools import count
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from app.mappers.stored.batches import Window
from app.mappers.stored.letters import DeadLetter
from app.pipeline.letter_shelves import count_open, group_of
from app.pipeline.letters import close_letters, file_letters, letter_id
from app.pipeline.traffic import HOUR, save_windows
from app.records.versions import now
from app.services import records, reviews, trends
from app.services.letter_groups import Members, list_groups
from app.services.vitals import Monitor, Vitals
from tests.support import CLINIC, NPIS

REASONS = ["The row has 3 cells", "The row has 1,200 cells", "No name; npi is invalid", "No name", "Other"]


def letter(number, reason="No name", batch="b", source="a"):
    id = letter_id(now() // 10**12 * 10**12, "first", number)
    return DeadLetter(id, source, "", "log", number, 1, None, "text", "read", reason, 1, [batch])


def test_groups_follow_any_filing_refiling_and_closing(backend):
    store, batches = backend.store, map(str, count())
    steps = st.tuples(st.sets(st.sampled_from([0, 1, 2, 1500, 9000]), min_size=1), st.none() | st.sampled_from(REASONS))

    @settings(max_examples=15)
    @given(st.lists(steps, min_size=1, max_size=5))
    def check(steps):
        for numbers, reason in steps:
            letters = [letter(number, reason, next(batches)) for number in numbers]
            if reason:
                file_letters(backend, letters)
            else:
                close_letters(store, [one.id for one in letters], "discarded")
            truth = Counter(group_of(one) for _, one in store.dead_letters.scan())
            assert {one.id: one.count for one in list_groups(store)} == truth
            assert count_open(store) == truth.total()

    check()
    assert len({group_of(letter(0, reason)) for reason in REASONS}) == 3


def test_pages_of_a_group_give_each_letter_once(backend):
    letters = [letter(37 * number) for number in range(130)]
    file_letters(backend, [*letters, letter(1, "Other")])
    members = Members(backend.store, group_of(letters[0]))
    assert sorted(one.id for start in (0, 50, 100, 150) for one in members.page(start, 50)) == [
        one.id for one in letters
    ]


def test_a_letter_left_listed_by_a_crash_is_dropped_when_its_group_is_read(backend):
    store, (gone, kept) = backend.store, (letter(1), letter(2))
    file_letters(backend, [gone, kept])
    store.write(store.dead_letters.changes({}, [gone.id]))
    assert Members(store, group_of(kept)).page(0, 50) == [kept]
    assert count_open(store) == 1


def test_days_are_the_sums_of_their_hours_however_often_those_are_saved(backend):
    store, start = backend.store, (now() // HOUR // 24 - 2) * 24
    windows = {}

    @settings(max_examples=30)
    @given(st.sampled_from("abcdefg"), st.integers(0, 71), st.integers(0, 9), st.integers(0, 2))
    def check(source, hour, stored, dead):
        name = f"{source}/{start + hour}"
        old = windows.get(name) or Window(source, start + hour, lanes={0: 1})
        windows[name] = Window(source, old.hour, old.stored + stored, old.dead_lettered + dead, lanes={0: 1})
        for window in (windows[name], windows[name], old):
            save_windows(store, {name: window})
        for only, days in ((None, trends.daily(store, 3)), (source, trends.daily_of(store, [source], 3)[source])):
            for at, day in enumerate(days):
                own = [one for one in windows.values() if (one.hour - start) // 24 == at and only in (None, one.source)]
                assert day[1:] == (sum(one.stored for one in own), sum(one.dead_lettered for one in own))

    check()


def test_vitals_tell_what_waits(masterfile, backend):
    monitor = Monitor(backend)
    twins = [CLINIC | {"first_name": name, "last_name": "Quillfeather", "npi": NPIS[0]} for name in ("Ada", "Osric")]
    batch = records.push(backend, "a", json.dumps([*twins, {}]).encode(), "json")
    assert monitor.read() == Vitals({"records": 1, "stored": 0, "grouped": 0, "activity": 0}, 0, 0)
    masterfile.settle(batch)
    assert reviews.page(backend.store, "open", None, 1, None).total == 1
    assert monitor.read() == Vitals({"records": 0, "stored": 0, "grouped": 0, "activity": 0}, 1, 1)


def test_throughput_is_what_came_between_readings(masterfile, backend, monkeypatch):
    masterfile.push("a", {"last_name": "Earlier"})
    clock = iter([0, 2, 100])
    monkeypatch.setattr(trends, "time", SimpleNamespace(monotonic=clock.__next__))
    throughput = trends.Throughput(backend.store)
    assert throughput.read() == []
    masterfile.push("a", {"last_name": "Fenn"}, {"last_name": "Ulvane"}, {})
    assert [rate for _, rate in throughput.read()] == [1.5]
    assert throughput.read() == []
