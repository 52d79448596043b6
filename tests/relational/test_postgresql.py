"""Concurrent transactions, types and rights, on a real server."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import BadInput, Unavailable
from app.mappers.relational.values import read_row
from tests.support import eventually


def test_a_transaction_that_commits_late_is_not_missed_and_holds_up_no_other(postgresql, mode, mirror):
    postgresql.add(1, 2)
    postgresql.install(mode)
    postgresql.run("GRANT DELETE ON masterfile_staff_changes TO reader")
    late, undone = postgresql.session(), postgresql.session()
    # Both are open from before the copy.
    late.execute("BEGIN; SAVEPOINT inner_one; UPDATE staff SET city = 'Salem' WHERE id = 1; RELEASE inner_one")
    undone.execute("BEGIN; INSERT INTO staff VALUES (9, 'Never', 'Was', 'Nowhere')")
    follower = mirror.follower(postgresql, page_size=2, prune=True)
    for city in ("Lowell", "Quincy"):
        postgresql.run(f"UPDATE staff SET city = '{city}' WHERE id = 2")
        mirror.catch_up(follower)
        assert mirror.cities() == {"1": "Boston", "2": city}
    # The older transaction has the later change.
    late.execute("UPDATE staff SET city = 'Salem' WHERE id = 2; COMMIT")
    undone.execute("ROLLBACK")
    assert mirror.catch_up(follower) == 2
    assert mirror.cities() == {"1": "Salem", "2": "Salem"}
    assert postgresql.query("SELECT * FROM masterfile_staff_changes") == []


def test_a_commit_between_two_pages_of_a_backlog(postgresql, mode, mirror):
    postgresql.install(mode)
    follower = mirror.follower(postgresql, page_size=2)
    mirror.catch_up(follower)
    late = postgresql.session()
    postgresql.add(1)
    late.execute("BEGIN; INSERT INTO staff VALUES (2, 'Odile', 'Fenn', 'Salem')")
    postgresql.add(3, 4, 5)
    follower.turn()
    late.execute("COMMIT")
    assert mirror.catch_up(follower) == 3
    assert mirror.cities() == postgresql.cities()


def test_a_late_commit_that_is_pruned_unread_is_noticed(postgresql, mirror):
    postgresql.install("row")
    late = postgresql.session()
    late.execute("BEGIN; INSERT INTO staff VALUES (1, 'Odile', 'Fenn', 'Salem')")
    postgresql.add(2)
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    late.execute("COMMIT; TRUNCATE masterfile_staff_changes")
    mirror.catch_up(follower)
    assert mirror.cities() == {"1": "Salem", "2": "Boston"}


def test_writers_that_cross_each_other_and_the_copy(postgresql, mode, mirror):
    postgresql.add(*range(30))
    postgresql.install(mode)
    follower = mirror.follower(postgresql, page_size=8)

    def write(session, stride):
        for turn in range(40):
            with session.transaction():
                key = turn * stride % 30
                upsert = "INSERT INTO staff VALUES (%s, 'Odile', 'Fenn', %s) ON CONFLICT (id) DO UPDATE SET city = %s"
                session.execute(upsert, [key, f"New {turn}", f"Town {stride} {turn}"])
                if turn % 4 == 0:
                    session.execute("DELETE FROM staff WHERE id = %s", [key])
                time.sleep(0.002 * stride)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, postgresql.session(), stride) for stride in (1, 7, 11)]
        while not all(writer.done() for writer in writers):
            follower.turn()
    for writer in writers:
        writer.result()
    mirror.catch_up(follower)
    assert mirror.cities() == postgresql.cities()


VALUES = {
    "date": ("'1971-02-03'", "1971-02-03"),
    "timestamp": ("'2020-01-02 03:04:05.678'", "2020-01-02T03:04:05.678"),
    "timestamptz": ("'2020-01-02 03:04:05-05'", "2020-01-02T08:04:05+00:00"),
    "time": ("'03:04'", "03:04:00"),
    "interval": ("'1 day 2 hours'", "P1DT2H"),
    "daterange": ("'[2020-01-02,2020-03-04)'", "[2020-01-02,2020-03-04)"),
    "numeric": ("12345678901234567890.10", "12345678901234567890.10"),
    "numeric(30)": ("1e25", "1" + "0" * 25),
    "float8": ("0.1::float8 + 0.2", "0.30000000000000004"),
    "real": ("'NaN'", "NaN"),
    "bigint": ("1234567893", 1234567893),
    "boolean": ("true", True),
    "bytea": (r"'\x00ff'", r"\x00ff"),
    "uuid": (f"'{'a' * 32}'", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"),
    "jsonb": ("""'{"a": [1.50, null]}'""", {"a": ["1.50", None]}),
    "json": (r"""'["\u0000", "\ud800", [[[[[[[[1]]]]]]]]]'""", ["\0", "\ufffd", [[[[[["[[1]]"]]]]]]]),
    "text[]": ("ARRAY['Zoë', NULL]", ["Zoë", None]),
    "text": ("NULL", None),
}


def test_every_type_gives_one_record_whether_copied_logged_or_read_back(postgresql, mode, mirror):
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(VALUES))
    postgresql.run(f"CREATE TABLE kinds (at timestamptz PRIMARY KEY, last_name text, {columns})")
    postgresql.run("SET timezone = 'Asia/Tokyo'; SET bytea_output = escape; SET extra_float_digits = -3")
    postgresql.run("SET datestyle = 'German'; SET intervalstyle = 'sql_standard'")
    values = ", ".join(written for written, _ in VALUES.values())
    postgresql.run(f"INSERT INTO kinds VALUES ('2020-01-01Z', 'Fenn', {values})")
    postgresql.install(mode, "kinds")
    follower = mirror.follower(postgresql, "kinds")
    mirror.catch_up(follower)
    postgresql.run(f"INSERT INTO kinds VALUES ('2021-01-01Z', 'Fenn', {values})")
    mirror.catch_up(follower)
    records = mirror.records()
    assert sorted(records) == ["2020-01-01T00:00:00+00:00", "2021-01-01T00:00:00+00:00"]
    for record in records.values():
        assert [record[f"c{number}"] for number in range(len(VALUES))] == [read for _, read in VALUES.values()]


def test_a_row_that_is_no_record_stops_no_other(postgresql, mirror):
    postgresql.run("ALTER TABLE staff ADD notes json")
    postgresql.add(1, 2, 3)
    postgresql.run("UPDATE staff SET notes = (repeat('[', 3000) || repeat(']', 3000))::json WHERE id = 1")
    postgresql.run("UPDATE staff SET city = repeat('x', 100000) WHERE id = 2")
    postgresql.install("id")
    mirror.catch_up(mirror.follower(postgresql))
    assert mirror.cities() == {"1": "Boston", "3": "Boston"}
    assert "[" * 2900 + "]" * 2900 in str(mirror.records()["1"]["notes"])
    assert [letter.record_id for _, letter in mirror.store.dead_letters.scan()] == ["2"]


def test_a_row_too_deep_to_parse_is_kept_as_its_text():
    text = '{"notes":' + "[" * 400_000 + "]" * 400_000 + "}"
    assert read_row(text) == {"unreadable": text}


def test_another_trigger_that_changes_the_row_again(postgresql, mirror):
    postgresql.run("""
        CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN UPDATE staff SET city = upper(city) WHERE id = NEW.id; RETURN NULL; END';
        CREATE TRIGGER a_tidy AFTER INSERT ON staff FOR EACH ROW EXECUTE FUNCTION tidy()
    """)
    postgresql.install("row")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.add(1)
    mirror.catch_up(follower)
    assert mirror.cities() == {"1": "BOSTON"}


def test_an_old_snapshot_that_reuses_a_key_or_truncates(postgresql, mirror):
    postgresql.add(1)
    postgresql.install("row")
    follower, old = mirror.follower(postgresql), postgresql.session()
    mirror.catch_up(follower)
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    postgresql.run("DELETE FROM staff")
    old.execute("INSERT INTO staff VALUES (1, 'Odile', 'Fenn', 'Salem'); COMMIT")
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    postgresql.add(2)
    mirror.catch_up(follower)
    assert mirror.cities() == {"1": "Salem", "2": "Boston"}
    old.execute("TRUNCATE staff; COMMIT")
    mirror.catch_up(mirror.follower(postgresql, force=True))
    assert mirror.cities() == {}


def test_truncating_and_writing_as_a_replica(postgresql, mode, mirror):
    postgresql.add(1, 2)
    postgresql.install(mode)
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.run("SET session_replication_role = replica; TRUNCATE staff")
    postgresql.add(2, city="Salem")
    mirror.catch_up(follower)
    assert mirror.cities() == {"2": "Salem"}


def test_a_load_with_the_triggers_off_is_noticed(postgresql, mirror):
    postgresql.install("row")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.run("ALTER TABLE staff DISABLE TRIGGER ALL")
    postgresql.add(1)
    postgresql.run("ALTER TABLE staff ENABLE TRIGGER ALL")
    mirror.catch_up(follower)
    assert mirror.cities() == {"1": "Boston"}
    postgresql.run("VACUUM FREEZE pg_trigger")
    postgresql.run("VACUUM FULL pg_trigger, staff")
    assert mirror.catch_up(follower) == 0


def test_a_table_that_is_being_rewritten_does_not_look_empty(postgresql, mirror):
    postgresql.install("id")
    follower, rewriting = mirror.follower(postgresql), postgresql.session()
    mirror.catch_up(follower)
    postgresql.add(1)
    rewriting.execute("BEGIN; ALTER TABLE staff ALTER id TYPE bigint")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(follower.turn)
        eventually(lambda: postgresql.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        rewriting.execute("COMMIT")
        turn.result()
    assert mirror.cities() == {"1": "Boston"}


def test_an_extensions_key_in_another_schema_of_a_partitioned_table(postgresql, mode, mirror):
    postgresql.run("""
        CREATE SCHEMA "H R"; CREATE EXTENSION citext SCHEMA "H R";
        CREATE TABLE "H R".staff (id "H R".citext PRIMARY KEY, last_name text) PARTITION BY HASH (id);
        CREATE TABLE even PARTITION OF "H R".staff FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF "H R".staff FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO "H R".staff VALUES ('a', 'Fenn'), ('B', 'Ma'), ('c', 'Oyelaran'), ('D', 'Reyes')
    """)
    postgresql.install(mode, schema="H R")
    follower = mirror.follower(postgresql, schema="H R", page_size=1, force=True)
    mirror.catch_up(follower)
    postgresql.run("""UPDATE "H R".staff SET id = CASE id::text WHEN 'a' THEN 'A' ELSE id::text || '2' END""")
    mirror.catch_up(follower)
    assert sorted(mirror.records()) == ["A", "B2", "D2", "c2"]
    postgresql.run("DROP TABLE even, odd")
    mirror.catch_up(follower)
    assert mirror.records() == {}


def test_a_deferrable_key_needs_reading_back(postgresql, mirror):
    postgresql.run("ALTER TABLE staff DROP CONSTRAINT staff_pkey, ADD PRIMARY KEY (id) DEFERRABLE")
    with pytest.raises(BadInput, match="--mode id"):
        postgresql.install("row")
    postgresql.add(1, 2, 3)
    postgresql.install("id")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.run("UPDATE staff SET id = id + 1")
    mirror.catch_up(follower)
    assert sorted(mirror.records()) == ["2", "3", "4"]


def test_rows_need_no_right_to_the_table_once_copied_and_writers_need_no_new_right(postgresql, mirror):
    postgresql.install("row")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.run("REVOKE SELECT ON staff FROM reader; GRANT INSERT ON staff TO reader; SET ROLE reader")
    postgresql.add(1)
    mirror.catch_up(mirror.follower(postgresql))
    assert mirror.cities() == {"1": "Boston"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("ALTER TABLE staff DISABLE TRIGGER masterfile_change", "missing or disabled"),
        ("ALTER TABLE staff ENABLE ROW LEVEL SECURITY", "row-level security"),
        ("REVOKE SELECT ON staff FROM reader", "permission denied for table staff"),
        ("UPDATE masterfile_staff_changes SET xid = '99999999'", "restored from another server"),
    ],
)
def test_what_would_lose_changes_stops_the_follower(postgresql, mirror, fault, message):
    postgresql.install("id")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.add(1)
    postgresql.run(fault)
    with pytest.raises(BadInput, match=message):
        follower.turn()


def test_an_outage_is_waited_out_a_standby_refused_and_its_promotion_copied(server, postgresql, mirror, caplog):
    postgresql.install("row")
    follower = mirror.follower(postgresql)
    mirror.catch_up(follower)
    postgresql.add(1)
    postgresql.close()
    server.stop()
    with pytest.raises(Unavailable):
        mirror.catch_up(follower)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(list, follower.run(None, patience=60))
        server.start()
        assert [batch.accepted for batch in waiting.result()] == [1]

    server.stop()
    (server.data / "standby.signal").touch()
    server.start()
    with pytest.raises(BadInput, match="standby"):
        list(follower.run(None, patience=60))
    postgresql.run("SELECT pg_promote()")
    assert mirror.catch_up(follower) == 1
    assert "copied again" in caplog.text
