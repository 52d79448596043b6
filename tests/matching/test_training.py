"""What a model learns from generated feeds."""

import pytest

from app.demo.feeds import invent_records
from app.mappers.backend import open_backend
from app.records.model import make_ref
from app.services.evaluation import evaluate
from app.services.matches import match
from app.settings import Settings
from tests.support import CLINIC, Masterfile, requests_of

SAMPLES = [one for one in invent_records(20_000, seed=8) if one.record.get("last_name") != "UNKNOWN"]


def load(masterfile, samples):
    for source, rows in requests_of(samples, 10_000):
        masterfile.push(source, *rows)


def measure(masterfile, samples):
    return evaluate(masterfile.store, {make_ref(one.source, one.record["record_id"]): one.person for one in samples})


def weight(masterfile, comparison, **record):
    best = match(masterfile.store, record).results[0]
    return next(line.weight for line in best.evidence if line.comparison == comparison)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """With a large clinic and a solo practice among the rest."""
    with open_backend(Settings(backend="embedded", data=tmp_path_factory.mktemp("trained"))) as backend:
        masterfile = Masterfile(backend)
        load(masterfile, SAMPLES[:3000])
        staff = {one.person.number: one.person for one in SAMPLES[-400:]}.values()
        rows = [{"first_name": one.first, "last_name": one.last, "phone": "617-555-0100", **CLINIC} for one in staff]
        rows.append({"full_name": "Ottilie Brandywick", "phone": "303-555-0199", "zip": "80203"})
        rows.append({"full_name": "Ottilie Smith", "phone": "617-555-0100", **CLINIC})
        masterfile.push("roster", *(row | {"record_id": str(number)} for number, row in enumerate(rows)))
        masterfile.train()
        yield masterfile


def test_a_phone_or_address_that_a_whole_clinic_shares_says_less(trained):
    solo = weight(trained, "place", full_name="Ottilie Brandywick", phone="303-555-0199")
    assert weight(trained, "place", full_name="Ottilie Smith", phone="617-555-0100") < solo - 6
    assert weight(trained, "place", full_name="Ottilie Smith", **CLINIC) < solo - 6


def test_a_common_name_says_less(trained):
    rare = weight(trained, "last name", full_name="Ottilie Brandywick")
    assert weight(trained, "last name", full_name="Ottilie Smith") < rare - 3


def test_fields_that_training_never_saw_still_count_for_a_match(trained):
    held = {"full_name": "Perpetua Oddfellow", "national_id": "4821937706", "suffix": "Jr"}
    trained.push("new", held | {"record_id": "1"})
    assert weight(trained, "national id", **held) > 20
    assert weight(trained, "suffix", **held) > 0


def test_namesakes_in_a_source_without_duplicates_are_not_trained_into_matches(masterfile):
    names = ("first_name", "middle_name", "last_name", "city", "state")
    registry = [one.record for one in SAMPLES if one.source == "registry"]
    masterfile.push("registry", *({name: row[name] for name in ("record_id", *names)} for row in registry))
    assert masterfile.train().changes is None


def test_precision_and_recall_hold_as_the_file_grows_tenfold(masterfile):
    load(masterfile, SAMPLES[:2000])
    masterfile.train()
    small = measure(masterfile, SAMPLES[:2000])
    load(masterfile, SAMPLES[2000:])
    outgrown = measure(masterfile, SAMPLES)
    masterfile.train()
    for large in (outgrown, measure(masterfile, SAMPLES)):
        assert large.precision >= max(small.precision - 0.002, 0.997)
        assert large.recall >= max(small.recall - 0.01, 0.98)
