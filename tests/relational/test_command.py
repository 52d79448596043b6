"""`masterfile follow`, as users run it."""

import pytest

from app.errors import BadInput
from app.mappers.relational.database import Database
from app.records.following import Follow
from tests.relational.servers import PASSWORD
from tests.support import NPIS, eventually


@pytest.mark.both_back_ends
def test_two_followers_one_of_them_killed(postgresql, cli, masterfile):
    def cities():
        return {one.records[0].record_id: one.addresses[0].city for one in masterfile.everyone()}

    postgresql.run("ALTER TABLE staff ADD npi bigint")
    for key, name in enumerate(["Fenn", "Oyelaran", "Reyes"]):
        postgresql.run(f"INSERT INTO staff VALUES ({key}, 'Odile', '{name}', 'BOSTON', {NPIS[key]})")
    cli.environment["MASTERFILE_FOLLOW_URL"] = postgresql.url
    postgresql.run(cli.run("follow", "ddl", "staff", "--reader", "reader").stdout)
    followers = [cli.start("follow", "start", "hr", "--table", "staff", "--interval", "0.05") for _ in range(2)]
    eventually(lambda: cities() == postgresql.cities())
    postgresql.run("UPDATE staff SET city = 'SALEM' WHERE id = 0; DELETE FROM staff WHERE id = 1")
    cli.kill(followers[0])
    eventually(lambda: cities() == postgresql.cities())
    assert followers[1].poll() is None
    cli.kill(followers[1])

    postgresql.run("UPDATE staff SET city = 'LOWELL'")
    status = cli.json("follow", "status", "hr")
    assert (status["table"], status["mode"], status["copied"]) == ("staff", "row", 3)
    assert status["behind"] >= 2 and status["lag_seconds"] > 0
    cli.run("follow", "start", "hr", "--once")
    assert cities() == {"0": "LOWELL", "2": "LOWELL"}
    assert masterfile.problems() == []
    kept = followers[0].log.parent.rglob("*")
    assert not any(PASSWORD.encode() in file.read_bytes() for file in kept if file.is_file())


def test_resetting_and_forgetting(sqlite, cli, mirror):
    sqlite.add(1, 2)
    sqlite.install("id")
    mirror.catch_up(mirror.follower(sqlite))
    cli.run("follow", "reset", "hr")
    assert cli.run("follow", "status").stdout.splitlines()[1].split() == ["hr", "staff", "copying", "0", "unknown"]
    assert cli.run("follow", "start", "hr", "--once", "--url", sqlite.url).stdout == "hr: 2 changes, 0 dead-lettered\n"
    cli.run("follow", "forget", "hr")
    assert "follows no table" in cli.run("follow", "start", "hr", "--url", sqlite.url, status=1).stderr
    assert len(mirror.records()) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("quince", "quince-wrong", "refused the user name or password"),
        ("/postgres?", "/absent?", "no such user or database"),
        ("postgresql://", "", "URL must be"),
        ("postgresql://", "oracle://", "URL must be"),
        ("?host", "?sslmode=quince&host", "options in its URL"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(postgresql, old, new, message):
    with (
        pytest.raises(BadInput, match=message) as refusal,
        Database(postgresql.url.replace(old, new)) as database,
        database.capture(Follow("staff")),
    ):
        pass
    assert "quince" not in str(refusal.value)


def test_a_password_with_a_bare_at_sign_is_refused_before_connecting():
    with pytest.raises(BadInput, match="percent-encoded"):
        Database("postgresql://reader:quin@ce@127.0.0.1/hr")
