from tests.stewards.support import LINKED, MAYBE, STRANGERS


def test_a_steward_works_through_the_queue(cli, masterfile):
    masterfile.push("a", *MAYBE)
    queue = {(one["left"]["record"], one["right"]["record"]): one["id"] for one in cli.json("reviews", "list")}
    east, west = queue["a/bare", "a/east"], queue["a/bare", "a/west"]
    assert "Not linked, as the evidence is short" in cli.run("reviews", "show", east).stdout
    made = cli.json("reviews", "decide", east, "same", "--by", "maud", "--reason", "rang the practice")
    assert made["practitioners"] == [masterfile.ids()["a/east"]] == [masterfile.ids()["a/bare"]]
    assert "is closed" in cli.run("reviews", "decide", east, "different", status=1).stderr
    assert west in cli.run("reviews", "list").stdout
    cli.run("reviews", "decide", west, "same", "--by", "noor")
    assert "under decision 2 (same, by noor): undo that first" in cli.run("decisions", "undo", 1, status=1).stderr
    for number in (2, 1):
        cli.run("decisions", "undo", number)
    assert len(masterfile.groups()) == 3
    oldest = cli.run("decisions", "list").stdout.splitlines()[-1]
    assert all(part in oldest for part in ("maud", "undone by 4", "a/bare | a/east", "rang the practice"))


def test_merge_split_override_explain_and_match(cli, masterfile):
    masterfile.push("a", *STRANGERS, *LINKED)
    ids = masterfile.ids()
    cli.run("merge", ids["a/ada"], ids["a/ben"])
    cli.run("split", ids["a/c1"], "a/c3")
    cli.run("override", ids["a/c1"], "middle_name", "Isolde")
    assert masterfile.groups() == [["ada", "ben"], ["c1", "c2"], ["c3"]]
    assert "a steward has decided" in cli.run("explain", "a/c1", "a/c3").stdout
    assert f"{ids['a/c1']}  Cora Isolde Winterbourne" in cli.run("match", "name=Cora Winterbourne", "zip=02110").stdout
    assert "not a field" in cli.run("match", "Cora", status=2).stderr
