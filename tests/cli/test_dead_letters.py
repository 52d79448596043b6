from app.services import records


def ids(cli, *filters):
    return [letter["id"] for letter in cli.json("dead-letters", "list", *filters)]


def test_a_letter_is_listed_and_corrected(cli, masterfile):
    masterfile.push("clinic", {"record_id": "1", "city": "Boston"})
    listed = cli.run("dead-letters", "list")
    id, source, origin, stage = listed.stdout.splitlines()[1].split()[:4]
    assert (source, origin, stage, listed.stderr) == ("clinic", "request:1", "validate", "1 of 1 open dead letter\n")
    assert cli.json("dead-letters", "replay", id, "--set", "state=MA") == {"replayed": 1, "done": 0, "dead_lettered": 1}
    assert "1 stored" in cli.run("dead-letters", "replay", id, "--set", "last_name=Quillfeather").stdout
    assert (masterfile.groups(), masterfile.only().addresses[0].state) == ([["1"]], "MA")
    assert "already" in cli.run("dead-letters", "replay", id, status=1).stderr
    assert cli.json("dead-letters", "show", id)["status"] == "replayed"


def test_a_row_with_shifted_cells_needs_a_whole_record(cli, masterfile):
    masterfile.settle(records.push(masterfile.backend, "clinic", b"full_name,city\nAda Fenn,MD,Boston\n", "delimited"))
    replay = ("dead-letters", "replay", *ids(cli))
    assert "whole" in cli.run(*replay, "--set", "state=MA", status=1).stderr
    assert "one JSON object" in cli.run(*replay, "--record", "-", stdin="[1]", status=1).stderr
    cli.run(*replay, "--record", "-", "--set", "city=Boston", stdin='{"full_name": "Ada Fenn, MD"}')
    assert masterfile.only().addresses[0].city == "BOSTON"


def test_letters_are_chosen_by_id_or_filter_and_never_by_default(cli, masterfile):
    masterfile.push("clinic", {"city": "Boston"}, 7)
    masterfile.push("board", 8)
    (id,) = ids(cli, "--source", "board")
    for vague in ([], ["--reason", ""], [id, "--all"]):
        cli.run("dead-letters", "discard", *vague, status=2)
    assert "no dead letter" in cli.run("dead-letters", "discard", id, "nonesuch", status=1).stderr
    assert cli.json("dead-letters", "replay", "--all")["dead_lettered"] == 3
    assert cli.json("dead-letters", "discard", "--stage", "read") == {"discarded": 2}
    assert id in ids(cli, "--status", "discarded")
