"""Files as their publishers lay them out."""

import csv
from collections import defaultdict

from app.records.standardize.profile import standardize
from tests.files.support import records, tables
from tests.records.support import ACCEPTED


def test_each_layout_gives_exactly_its_data_rows(public_data):
    expected = defaultdict(list)
    with (public_data / "layouts/expected.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            expected[row["file"]].append((row["sheet"], int(row["row"])))
    for name, places in expected.items():
        rows = [(feed.name, row) for feed in tables((public_data / "layouts" / name).read_bytes()) for row in feed.rows]
        assert not any(row.fault for _, row in rows)
        # Text is numbered by its lines, and the labels by records.
        assert len(rows) == len(places), name
        assert name.endswith(".csv") or [(sheet, row.position) for sheet, row in rows] == places


def test_every_fhir_example_names_a_person(public_data):
    found = [raw for path in (public_data / "formats/fhir").iterdir() for raw in records(path.read_bytes())]
    assert len(found) == 550
    assert all(standardize(raw, ACCEPTED).last_name for raw in found)
