import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import Superseded
from app.mappers.backend import open_backend
from app.mappers.rows import Write
from app.mappers.store import SPECS
from app.records.versions import now

pytestmark = pytest.mark.both_back_ends
HEADS, KEYS, VERSIONS, PRACTITIONERS = (
    SPECS[name] for name in ("heads", "alternate_keys", "versions", "practitioners")
)


@pytest.fixture
def rows(backend):
    return backend.store.rows


@pytest.fixture
def other_rows(backend):
    """As another process has them."""
    with open_backend(backend.settings) as other:
        yield other.store.rows


def test_rows_are_read_back_replaced_and_deleted(rows):
    keys = ["a/1", "a/'; DROP TABLE heads; --", 'a/"ü八\\', "a/ "]
    rows.write([Write("heads", [(key, "old") for key in keys])])
    rows.write([Write("heads", [(keys[0], "nëw")], [(keys[3],)])])
    found = dict(rows.read(HEADS, [*keys, "missing", "", "x" * 70_000]))
    assert found == {keys[0]: "nëw", keys[1]: "old", keys[2]: "old"}
    assert not list(rows.read(HEADS, []))


def test_a_key_asked_for_twice_gives_its_rows_once(rows):
    rows.write([Write("heads", [("a", "1")])])
    assert len(list(rows.read(HEADS, ["a"] * 200))) == 1


def test_items_come_in_byte_order_and_a_limit_is_for_each_key(rows):
    items = ["b", "a", "é", "Z", "ab"]
    rows.write([Write("alternate_keys", [(key, item) for key in (1, 2**62) for item in items] + [(3, "only")])])
    found = list(rows.read(KEYS, [1, 3, 2**62, 4], limit=3))
    assert [item for key, item in found if key == 2**62] == ["Z", "a", "ab"]
    assert len(found) == 7
    assert [*rows.read_sets(KEYS, [3, 1, 4, 3], 3).items()] == [(3, ["only"]), (1, ["Z", "a", "ab"]), (4, [])]
    assert rows.read_sets(KEYS, [1])[1] == [item for _, item in rows.read(KEYS, [1])] == ["Z", "a", "ab", "b", "é"]


def test_large_reads_and_writes_are_whole(rows):
    wide = [(7, f"{number:05}") for number in range(12_000)]
    large = [("ref", str(number), "八" * 20_000) for number in range(5)] + [("huge", "0", "x" * 3_000_000)]
    rows.write([Write("alternate_keys", wide), Write("versions", large)])
    assert list(rows.read(KEYS, [7])) == wide
    assert sorted(rows.read(VERSIONS, ["ref", "huge"])) == sorted(large)


def test_a_scan_gives_every_row_once_and_can_be_resumed(rows):
    rows.write([Write("heads", [(f"k{number}", "v") for number in range(2500)])])
    keys = [key for key, _ in rows.scan(HEADS)]
    assert sorted(keys) == sorted(f"k{number}" for number in range(2500))
    assert [key for key, _ in rows.scan(HEADS, after=keys[1200])] == keys[1201:]


def test_an_older_revision_never_replaces_a_newer(rows):
    revision = now()
    for value, at in (("second", revision + 1), ("first", revision)):
        rows.write([Write("practitioners", [(1, value, at)])])
    assert list(rows.read(PRACTITIONERS, [1])) == [(1, "second")]


def test_of_racing_claims_one_wins(rows):
    with ThreadPoolExecutor(4) as pool:
        standing = set(pool.map(lambda value: rows.claim(SPECS["retries"], "key", value), "abcd"))
    assert len(standing) == 1
    assert rows.claim(SPECS["retries"], "key", "late") in standing


def test_a_step_leaves_its_writes_and_memo_for_the_next(rows, other_rows):
    first = rows.begin("grouper")
    assert (first.previous, first.memo) == (0, None)
    rows.commit(first, [Write("heads", [("a", "1"), ("b", "1")])], b"memo")
    second = other_rows.begin("grouper")
    assert (second.previous, second.memo) == (first.revision, b"memo")
    assert second.revision > first.revision
    other_rows.commit(second, [Write("heads", [("a", "2")], [("b",)])], b"{}")
    assert list(rows.read(HEADS, ["a", "b"])) == [("a", "2")]


@pytest.mark.parametrize("earlier_steps", [0, 1])
def test_a_worker_that_wakes_after_its_successor_has_committed_writes_nothing(rows, other_rows, earlier_steps):
    for _ in range(earlier_steps):
        rows.commit(rows.begin("grouper"), [], b"{}")
    successor = other_rows.begin("grouper")
    frozen = rows.begin("grouper")
    other_rows.commit(successor, [Write("heads", [("a", "successor")])], b"successor")
    with pytest.raises(Superseded):
        rows.commit(frozen, [Write("heads", [("a", "frozen"), ("b", "frozen")])], b"frozen")
    assert rows.begin("grouper").memo == b"successor"
    assert list(rows.read(HEADS, ["a", "b"])) == [("a", "successor")]


def test_migrating_again_keeps_the_rows(rows):
    rows.write([Write("heads", [("a", "1")])])
    rows.migrate()
    assert list(rows.read(HEADS, ["a"])) == [("a", "1")]


def test_threads_that_read_at_once_each_get_their_own_rows_and_latest_writes(rows):
    def write_and_read(thread):
        for turn in range(10):
            row = f"s{thread}", str(turn)
            rows.write([Write("sources", [row])])
            assert list(rows.read(SPECS["sources"], [row[0], "missing"])) == [row]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_and_read, range(8)))


def test_keys_that_share_a_partition_each_give_their_own_first_items(rows):
    rng = random.Random(4)
    sizes = {1024 * number + number % 2: rng.choice((0, 1, 2, 5, 6, 7, 700)) for number in range(150)}
    items = {key: [f"{number:03}" for number in range(size)] for key, size in sizes.items()}
    rows.write([Write("alternate_keys", [(key, item) for key, own in items.items() for item in own])])
    for limit, count in ((1, 150), (6, 150), (6, 9), (49, 30), (None, 150)):
        keys = rng.sample(list(items), count)
        assert rows.read_sets(KEYS, keys, limit) == {key: items[key][:limit] for key in keys}
    everything = list(rows.scan(KEYS))
    middle = everything[len(everything) // 3][0]
    last = max(at for at, (key, _) in enumerate(everything) if key == middle)
    assert len(everything) == sum(sizes.values()) and list(rows.scan(KEYS, middle)) == everything[last + 1 :]


def test_lists_that_share_partitions_are_read_whole_and_scanned_from_any_key(rows):
    rng, editions = random.Random(5), SPECS["editions"]
    numbers = [*range(1, 200), *rng.sample(range(200, 10**6), 100), 2**40]
    lists = {key: [(key, f"{item:02}", f"{key}:{item}") for item in range(rng.randint(1, 4))] for key in numbers}
    rows.write([Write("editions", [row for own in lists.values() for row in own])])
    for count in (1, 20, len(numbers)):
        keys = rng.sample(numbers, count)
        assert sorted(rows.read(editions, [*keys, 0])) == [row for key in sorted(keys) for row in lists[key]]
    everything = list(rows.scan(editions))
    assert sorted(everything) == sorted(row for own in lists.values() for row in own)
    for key in (1, 63, 64, 100, 2**40):
        assert list(rows.scan(editions, key)) == everything[everything.index(lists[key][-1]) + 1 :]
