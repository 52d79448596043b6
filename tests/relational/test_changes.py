"""What holds for every kind of database, in both modes."""

import random

import pytest

from app.errors import BadInput, Conflict
from app.records.following import Follow
from app.services import follows
from app.services.following import Follower


def test_rows_are_copied_then_changed_moved_and_deleted(partner, mode, mirror):
    partner.add(1, 2, 3, 4)
    partner.install(mode)
    follower = mirror.follower(partner, page_size=2)
    assert mirror.catch_up(follower) == 4
    partner.add(5)
    partner.run("""
        UPDATE staff SET city = 'Salem' WHERE id = 1;
        UPDATE staff SET city = 'Lowell' WHERE id = 1;
        UPDATE staff SET id = 20 WHERE id = 2;
        DELETE FROM staff WHERE id IN (3, 4);
    """)
    partner.add(4, city="Quincy")
    mirror.catch_up(follower)
    assert mirror.cities() == {"1": "Lowell", "20": "Boston", "4": "Quincy", "5": "Boston"}
    assert mirror.catch_up(follower) == 0
    if mode == "row":
        assert [version.record["city"] for version in mirror.versions(1)] == ["Boston", "Salem", "Lowell"]


@pytest.mark.parametrize("times", [("2001", "2001", "2001"), ("2099", "2020", "2001")])
def test_the_last_change_wins_whatever_the_clocks_say(partner, mirror, times):
    partner.run("ALTER TABLE staff ADD updated_at date")
    partner.run("INSERT INTO staff VALUES (1, 'Odile', 'Fenn', 'Boston', '2024-05-06')")
    partner.install("row")
    follower = mirror.follower(partner, page_size=2)
    mirror.catch_up(follower)
    assert mirror.versions(1)[0].date == "2024-05-06T00:00:00Z"
    for number, (year, city) in enumerate(zip(times, ["Salem", "Lowell", "Quincy"], strict=True), 1):
        partner.run(f"UPDATE staff SET city = '{city}', updated_at = '{year}-01-01'")
        partner.run(f"UPDATE masterfile_staff_changes SET changed_at = '{year}-01-01' WHERE id = {number}")
    mirror.catch_up(follower)
    (record,) = mirror.records().values()
    assert (record["city"], record["table_updated_at"]) == ("Quincy", "2001-01-01")


class Killed(BaseException):
    pass


def test_writes_kills_and_frozen_followers_in_any_order(partner, mode, mirror, monkeypatch):
    """From the first copied row on. Every change has the same time, so that dates cannot hide a wrong order."""
    chance, accept, frozen = random.Random(7), Follower._accept, []

    def unreliable(follower, *page):
        luck = chance.random()
        if luck < 0.15:
            frozen.append((follower, *page))
            raise Killed
        batch = accept(follower, *page)
        if luck < 0.3:
            raise Killed
        return batch

    partner.add(*range(12))
    partner.install(mode)
    followers = [mirror.follower(partner, page_size=size) for size in (3, 5)]
    with monkeypatch.context() as patch:
        patch.setattr(Follower, "_accept", unreliable)
        for turn in range(40):
            for _ in range(chance.randrange(3)):
                one, other = chance.sample(range(14), 2)
                partner.run(
                    chance.choice(
                        [
                            f"DELETE FROM staff WHERE id = {one}",
                            f"INSERT INTO staff VALUES ({one}, 'Odile', 'Fenn', 'New {turn}') ON CONFLICT DO NOTHING",
                            f"UPDATE staff SET city = 'Town {turn}' WHERE id IN ({one}, {other})",
                            f"DELETE FROM staff WHERE id = {other}; UPDATE staff SET id = {other} WHERE id = {one}",
                        ]
                    )
                )
            partner.run("UPDATE masterfile_staff_changes SET changed_at = '2020-01-01'")
            try:
                chance.choice(followers).turn()
            except Killed:
                continue
    mirror.catch_up(followers[0])
    assert frozen
    for page in frozen:
        accept(*page)
    assert mirror.cities() == partner.cities()


def test_an_overtaken_follower_neither_moves_the_position_nor_undoes_a_change(sqlite, mirror, monkeypatch):
    sqlite.add(1, 2)
    sqlite.install("id")
    slow, quick = mirror.follower(sqlite), mirror.follower(sqlite)
    mirror.catch_up(slow)
    sqlite.run("DELETE FROM staff WHERE id = 1; UPDATE staff SET city = 'Salem'")

    def overtaken(*page):
        quick.grace = 60
        assert quick.turn() == ([], False)
        quick.grace = 0
        sqlite.add(1, city="Lowell")
        sqlite.run("DELETE FROM staff WHERE id = 2")
        mirror.catch_up(quick)
        return Follower._accept(slow, *page)

    monkeypatch.setattr(slow, "_accept", overtaken)
    assert slow.turn() == ([], False)
    assert mirror.cities() == {"1": "Lowell"}
    assert mirror.catch_up(quick) == 0


def test_pruning_what_was_read_is_harmless_and_what_was_not_is_copied_again(partner, mirror, caplog):
    partner.install("row")
    follower = mirror.follower(partner)
    mirror.catch_up(follower)
    partner.add(1, 2, 3)
    mirror.catch_up(follower)
    partner.run("DELETE FROM masterfile_staff_changes")
    assert mirror.catch_up(follower) == 0
    partner.run("DELETE FROM staff WHERE id = 1; UPDATE staff SET city = 'Salem' WHERE id = 2")
    partner.run("DELETE FROM masterfile_staff_changes")
    mirror.catch_up(follower)
    assert mirror.cities() == {"2": "Salem", "3": "Boston"}
    assert "copied again" in caplog.text


def test_a_new_change_table_needs_a_reset_and_a_large_sweep_needs_force(partner, mirror):
    partner.add(*range(12))
    partner.install("row")
    follower = mirror.follower(partner)
    mirror.catch_up(follower)
    partner.install(None)
    partner.run("DELETE FROM staff WHERE id > 0")
    with pytest.raises(BadInput, match="not captured: it has no change table"):
        follower.turn()
    partner.install("id")
    with pytest.raises(Conflict, match="follow reset"):
        follower.turn()
    follows.reset(mirror.store, "hr")
    with pytest.raises(Conflict, match=r"lacks 11 records.*--force"):
        mirror.catch_up(follower)
    assert len(mirror.cities()) == 12
    mirror.catch_up(mirror.follower(partner, force=True))
    assert mirror.cities() == {"0": "Boston"}


def test_names_are_quoted_and_keys_stay_distinct(partner, mode, mirror):
    table, column = 'Staff "A"; %s :x $1 $body$ \'é\\' + "z" * 25, 'K "1" %(a)s :b ? \'\\'
    name, key = ('"' + text.replace('"', '""') + '"' for text in (table, column))
    partner.run(f"CREATE TABLE {name} ({key} text NOT NULL UNIQUE, t text, record_id text, last_name text)")
    keys = ["1", "1.0", " 1", "n/a", "", "key:n%2Fa", "a\tb", "x" * 300, "x" * 301]
    add = f"INSERT INTO {name} VALUES " + ", ".join(f"('{one}', 't', 'same', 'Fenn')" for one in keys)
    partner.run(add)
    partner.install(mode, table, key=[column])
    follower = mirror.follower(partner, table, page_size=4)
    mirror.catch_up(follower)
    assert sorted(record[column] for record in mirror.records().values()) == sorted(keys)
    partner.run(f"UPDATE {name} SET t = 'u'; DELETE FROM {name} WHERE {key} <> 'n/a'")
    mirror.catch_up(follower)
    assert [(one["t"], one["table_record_id"]) for one in mirror.records().values()] == [("u", "same")]


def test_a_key_of_several_columns(partner, mode, mirror):
    partner.run("CREATE TABLE posts (site text, number integer, last_name text, PRIMARY KEY (site, number))")
    partner.run("INSERT INTO posts VALUES ('a', 2, 'Fenn'), ('a', 10, 'Ma'), ('a|b', 1, 'Oyelaran')")
    partner.install(mode, "posts")
    follower = mirror.follower(partner, "posts", page_size=1)
    mirror.catch_up(follower)
    partner.run("UPDATE posts SET number = 3 WHERE number = 2")
    mirror.catch_up(follower)
    assert sorted(mirror.records()) == ["a%7Cb|1", "a|10", "a|3"]


def test_a_table_that_cannot_be_followed_is_refused(partner, mirror):
    partner.run("CREATE TABLE loose (code text UNIQUE, last_name text NOT NULL)")
    for table, key, message in [
        ("absent", [], "no table absent"),
        ("loose", [], "no primary key"),
        ("loose", ["code"], "must be NOT NULL"),
        ("loose", ["last_name"], "unique index"),
    ]:
        with pytest.raises(BadInput, match=message):
            partner.install("row", table, key=key)
    with pytest.raises(BadInput, match="not captured"):
        mirror.follower(partner)
    assert follows.list_follows(mirror.store) == []


def test_a_source_follows_one_table(sqlite, mirror):
    sqlite.install("row")
    mirror.follower(sqlite)
    with pytest.raises(Conflict, match="follows staff"):
        mirror.follower(sqlite, "other")
    assert mirror.store.follows.one("hr") == Follow("staff")


def test_sqlite_values_and_new_columns(sqlite, mode, mirror):
    wide = "".join(f", c{number}" for number in range(200))
    sqlite.run(f"CREATE TABLE kinds (id blob PRIMARY KEY, last_name, fee real, photo blob, notes json{wide})")
    sqlite.install(mode, "kinds")
    follower = mirror.follower(sqlite, "kinds")
    mirror.catch_up(follower)
    values = """'Fenn', 12.5, x'00ff', '{"a": [1]}'"""
    sqlite.run(f"INSERT INTO kinds (id, last_name, fee, photo, notes) VALUES (x'01', {values}), (NULL, {values})")
    mirror.catch_up(follower)
    (record,) = mirror.records().values()
    assert [record[name] for name in ("fee", "photo", "notes", "c199")] == ["12.5", "\\x00ff", {"a": [1]}, None]
    sqlite.run("ALTER TABLE kinds ADD city")
    if mode == "row":
        with pytest.raises(BadInput, match="columns have changed"):
            follower.turn()
    else:
        assert follower.turn() == ([], True)
