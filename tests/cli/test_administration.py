from app.services.keys import authenticate
from tests.support import NPIS


def test_keys(cli, backend):
    create = ("keys", "create", "partner", "--role", "feed", "--source", "clinic")
    (key,) = cli.run(*create).stdout.splitlines()
    assert authenticate(backend.store, key).source == "clinic"
    assert "exists" in cli.run(*create, status=1).stderr
    assert "--source" in cli.run("keys", "create", "other", "--role", "feed", status=1).stderr
    cli.run("keys", "revoke", "partner")
    assert authenticate(backend.store, key) is None
    assert "no key named" in cli.run("keys", "revoke", "partner", status=1).stderr
    cli.run(*create)
    assert [one["revoked"] for one in cli.json("keys", "list")] == [True, False]
    assert cli.run("keys", "list").stdout.split()[:3] == ["partner", "feed", "clinic"]


def test_sources(cli, masterfile):
    for source, middle in (("clinic", "Rose"), ("board", "Rosa")):
        masterfile.push(source, {"full_name": f"Ada {middle} Quillfeather", "npi": NPIS[0]})
    changed = cli.json("sources", "set", "clinic", "--trust", 0, "--trust", "middle_name=90", "--unique")
    assert (changed["trust"], changed["unique"], masterfile.only().middle_name) == (0, True, "Rose")
    cli.run("sources", "set", "clinic", "--trust", "middle_name=")
    assert masterfile.only().middle_name == "Rosa"
    assert "first_name" in cli.run("sources", "set", "clinic", "--trust", "shoe=1", status=1).stderr
    assert "100" in cli.run("sources", "set", "clinic", "--trust", 101, status=1).stderr
    rows = [line.split()[:3] for line in cli.run("sources", "list").stdout.splitlines()]
    assert (rows[1][:2], rows[2]) == (["board", "50"], ["clinic", "0", "unique"])


def test_verify_finds_a_stale_index_and_reindex_mends_it(cli, masterfile):
    masterfile.push("clinic", {"full_name": "Ada Quillfeather"})
    assert cli.run("verify").stdout.startswith("OK")
    masterfile.backend.index.rebuild(list)
    assert "masterfile reindex" in cli.json("verify", status=1)["problems"][0]
    assert cli.run("reindex").stdout == "1 practitioner indexed\n"
    assert (len(masterfile.search("ada")), masterfile.problems()) == (1, [])
