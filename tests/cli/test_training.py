import json
import signal
import sys

import pytest

from app.demo.feeds import invent_records, write_feeds
from app.mappers.backend import open_backend
from app.pipeline.rules import model_of, save_model
from app.services import models
from app.settings import Settings
from tests.support import Cli, Masterfile, eventually, requests_of, without_ids

SAMPLES = list(invent_records(1200, 7))
# Killed with the new model in use, and the first of its small lots of records on the way to the grouper.
DYING = """
import os, signal
from app.cli.main import main
from app.services import relinking

def prompt(backend, batch, refs, surveyed, send=relinking.prompt):
    send(backend, batch, refs, surveyed)
    if refs:
        os.kill(os.getpid(), signal.SIGKILL)

relinking.prompt, relinking.MOST_REFS = prompt, 5
main()
"""


def load(masterfile, samples):
    for source, rows in requests_of(samples, 10_000):
        masterfile.push(source, *rows)


def clean_load(folder, samples, store):
    """Under the model that this store has in use, from the first record on."""
    version = store.current_version()
    with open_backend(Settings(backend="embedded", data=folder / "clean")) as backend:
        save_model(backend.store, model_of(store, version))
        models.put_in_use(backend.store, lambda _: version)
        clean = Masterfile(backend)
        load(clean, samples)
        return without_ids(clean.everyone())


def test_train_evaluate_and_roll_back(cli, masterfile, tmp_path):
    write_feeds(tmp_path, len(SAMPLES), 7)
    load(masterfile, SAMPLES)
    before = cli.json("evaluate", "truth.csv")
    assert "Would merge P0" in cli.run("train", "--dry-run").stdout
    assert "Version 1 is in use" in cli.run("train").stdout
    assert cli.json("evaluate", "truth.csv")["f1"] > before["f1"]
    assert json.loads(cli.run("models", "show").stdout)["prior"] > -23
    assert "must hold the link" in cli.run("models", "set", "--review-to", 0.1, status=1).stderr
    cli.run("models", "rollback")
    assert f"{before['recall']:.5f}" in cli.run("evaluate", "truth.csv").stdout
    assert "rollback to 0" in cli.run("models", "list").stdout.splitlines()[1]


@pytest.mark.both_back_ends
def test_training_that_was_killed_is_reported_and_relink_ends_it(cli, masterfile, variables, tmp_path):
    load(masterfile, SAMPLES)
    Cli(tmp_path, variables, (sys.executable, "-c", DYING)).run("train", status=-signal.SIGKILL)
    report = cli.run("verify", status=1)
    assert "`masterfile models relink`" in report.stdout + report.stderr
    assert cli.json("models", "relink")["changes"]["merges"]
    assert masterfile.problems() == []
    assert without_ids(masterfile.everyone()) == clean_load(tmp_path, SAMPLES, masterfile.store)


@pytest.mark.both_back_ends
def test_training_while_records_arrive_ends_as_a_clean_load_under_that_model(cli, masterfile, tmp_path):
    samples = list(invent_records(4000, 7))
    # Every third is held back, so that late records belong to people who are being regrouped.
    sent, late = [one for at, one in enumerate(samples[:1800]) if at % 3], samples[:1800:3] + samples[1800:]
    load(masterfile, sent)
    training = cli.start("train")
    eventually(lambda: "Comparing" in training.log.read_text())
    while training.poll() is None and late:
        source = late[0].source
        lot = [one for one in late[:60] if one.source == source]
        load(masterfile, lot)
        sent, late = sent + lot, [one for one in late[:60] if one.source != source] + late[60:]
    assert training.wait(60) == 0, training.log.read_text()
    assert masterfile.store.current_version().digest and masterfile.problems() == []
    assert without_ids(masterfile.everyone()) == clean_load(tmp_path, sent, masterfile.store)
