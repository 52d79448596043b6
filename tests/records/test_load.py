"""`masterfile load`, run as users run it."""

import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

ROSTER = "record_id,name,dob\n1,Zoë Ulvane,01/02/1965\n2,Hadrian Quenovan,03/04/1970\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return name

    return write


def counts(summary):
    return [summary[count] for count in ("accepted", "new", "changed", "unchanged", "dead_lettered")]


def values(masterfile, field):
    return sorted(getattr(found, field) for found in masterfile.everyone())


def test_nppes_loads_as_its_practitioners_and_again_changes_nothing(cli, public_data):
    load = ("load", public_data / "formats" / "nppes-2018.csv", "--source", "nppes")
    assert counts(cli.json(*load)) == [2000, 2000, 0, 0, 0]
    first = cli.export()
    assert len(first) == len({found["npi"] for found in first}) == 2000
    assert counts(cli.json(*load)) == [2000, 0, 0, 2000, 0]
    assert cli.export() == first


def test_the_summary(cli, write, masterfile):
    masterfile.push("a", {"record_id": "1", "name": "Zoë Ulvane"}, {"record_id": "2", "name": "Odile Ma"})
    done = cli.run(
        "load", write("a.csv", "record_id,name\n1,Zoë Ulvane\n2,Odile Le\n3,Linnea Do\nTotal,3\n"), "--source", "a"
    )
    assert done.stdout == "a.csv: 4 records: 1 new, 1 changed, 1 unchanged, 1 dead-lettered\n"
    assert done.stderr.startswith("See why with: masterfile dead-letters list --batch ")
    assert values(masterfile, "last_name") == ["Do", "Le", "Ulvane"]


def test_several_files_whatever_they_are_called(cli, write, masterfile):
    paths = write("a.txt", '{"name": "Odile Ma"}\n'), write("b.json", '{"name": "Linnea Do"}\n{"name": "Hadrian Le"}\n')
    summary = cli.json("load", *paths, write("c.tsv", "name\tzip\n"), "--source", "a")
    assert (summary["source"], counts(summary), len(summary["batches"])) == ("a", [3, 3, 0, 0, 0], 3)
    assert values(masterfile, "last_name") == ["Do", "Le", "Ma"]


def test_a_pipe_and_a_note_on_dates(cli, masterfile):
    done = cli.run("load", "/dev/stdin", "--source", "a", stdin=ROSTER)
    assert "dob at line 2 is 01/02/1965, which is read as month/day/year" in done.stderr
    assert values(masterfile, "birth_date") == ["1965-01-02", "1970-03-04"]


def test_a_dry_run_shows_the_reading_and_stores_nothing(cli, write, masterfile):
    load = ("load", write("a.csv", "Surname,colour\nMa,red\n-,blue\n"), "--source", "a", "--dry-run")
    shown = cli.run(*load).stdout
    assert "Surname  ->  last_name" in shown
    assert "Kept raw: colour" in shown
    assert "Line 3 (dead letter): The record has no name" in shown
    preview = cli.json(*load)["a.csv"]["tables"][0]
    assert (preview["columns"], preview["rows"][0]["standardized"]["last_name"]) == ({"Surname": "last_name"}, "Ma")
    assert masterfile.everyone() == []


def test_an_older_file_becomes_history(cli, write, masterfile):
    cli.run("load", write("new.csv", "id,name\n1,Odile Le\n"), "--source", "a", "--as-of", "2024-01-01")
    done = cli.run("load", write("old.csv", "id,name\n1,Odile Ma\n"), "--source", "a", "--as-of", "2020-01-01")
    assert "1 record had an earlier date" in done.stderr
    assert masterfile.only().last_name == "Le"


def test_a_day_first_date_late_in_a_file_stops_it_before_anything_is_stored(cli, write, masterfile):
    path = write("a.csv", "name,dob\n" + "Odile Ma,01/02/1965\n" * 1500 + "Linnea Do,25/02/1970\n")
    assert "dob at line 1502 is 25/02/1970" in cli.run("load", path, "--source", "a", status=1).stderr
    assert masterfile.everyone() == []


def test_the_date_order_is_remembered_and_applies_to_stored_records(cli, write, masterfile):
    masterfile.push("a", {"name": "Odile Ma", "dob": "05/06/1950"})
    cli.run("load", write("a.csv", ROSTER), "--source", "a", "--date-order", "dmy")
    cli.run("load", write("b.csv", "name,dob\nLinnea Do,25/02/1980\n"), "--source", "a")
    assert values(masterfile, "birth_date") == ["1950-06-05", "1965-02-01", "1970-04-03", "1980-02-25"]


def test_an_encoding(cli, write, masterfile):
    load = ("load", write("a.csv", ROSTER, "cp1252"), "--source", "a")
    assert "a.csv: Line 2 is not UTF-8" in cli.run(*load, "--encoding", "utf-8", status=1).stderr
    assert "is read as cp1252" in cli.run(*load).stderr
    assert values(masterfile, "first_name") == ["Hadrian", "Zoë"]


def test_a_fault_midway_says_what_was_loaded(cli, write, masterfile):
    path = write("a.csv", "id,name\n" + "1,Odile Ma\n" * 1200 + '2,"Linnea Do\n3,Hadrian Le\n')
    message = cli.run("load", path, "--source", "a", status=1).stderr
    assert "line 1202 is unbalanced" in message
    assert "The 1,199 records before that are loaded" in message
    assert masterfile.only().last_name == "Ma"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.csv", "--source", "a"], 2, "does not exist"),
        (["a.csv", "--source", "a/b"], 1, "cannot name a source"),
        (["a.csv", "--source", "a", "--as-of", "1/2/2024"], 1, "2024-12-31"),
        (["a.pdf", "--source", "a"], 1, "a.pdf: It is a PDF"),
    ],
)
def test_errors(cli, write, arguments, status, message):
    write("a.csv", ROSTER), write("a.pdf", "%PDF-1.7\n")
    done = cli.run("load", *arguments, status=status)
    assert (done.stdout, message in done.stderr) == ("", True)


def test_a_terminal_shows_a_progress_bar(cli, write, tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "app", "load", write("a.csv", ROSTER), "--source", "a", "--json"]
    done = subprocess.run(
        command, env=cli.environment, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, timeout=120
    )
    os.close(terminal)
    shown = b""
    # Linux ends a terminal's output with an error.
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
        while more := output.read(4096):
            shown += more
    assert b"a.csv:   0%|" in shown
    assert json.loads(done.stdout)["new"] == 2
