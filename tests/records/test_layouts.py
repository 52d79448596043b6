"""Published exclusion lists, read with no mapping and scored against their model-labelled readings."""

import csv

import pytest

from app.records.standardize.names import read_suffix
from app.records.standardize.text import fold, words
from tests.records.support import recognised, tables_of


def name_words(text):
    """Another name is labelled as written, and read into parts without its generation."""
    return {word for word in words(text) if not read_suffix(word)[0]}


def faults(profile, expected):
    address = profile.addresses[0] if profile.addresses else None
    read = {
        "kind": profile.kind,
        "first_name": profile.first_name,
        "middle_name": profile.middle_name,
        "last_name": profile.last_name,
        "suffix": profile.suffix,
        "credential": " ".join(profile.credentials),
        "npis": " ".join((profile.npi, *profile.other_npis)),
        "state": address.state if address else "",
        "zip": address.zip if address else "",
        "action_date": " ".join(one.date for one in profile.exclusions),
        "end_date": " ".join(one.reinstated for one in profile.exclusions),
    }
    wrong = {field: text for field, text in read.items() if words(text) != words(expected[field])}
    others = [name_words(f"{one.first_name} {one.middle_name} {one.last_name}") for one in profile.other_names]
    labelled = [name_words(name) for name in expected["other_names"].split("; ") if name]
    if len(others) != len(labelled) or not all(any(name <= other for other in others) for name in labelled):
        wrong["other_names"] = profile.other_names
    if len(profile.exclusions) != 1:
        wrong["exclusions"] = profile.exclusions
    return wrong


@pytest.mark.parametrize("told", [True, False], ids=["told", "not told"])
def test_exclusion_lists_read_right(public_data, told):
    with (public_data / "layouts" / "expected.csv").open(encoding="utf-8") as file:
        labels = {(row["file"], fold(row["sheet"]), int(row["row"])): row for row in csv.DictReader(file)}
    profiles = {}
    for name in {name for name, _, _ in labels}:
        sheets = {sheet for file, sheet, _ in labels if file == name}
        for feed, rows in tables_of(public_data / "layouts" / name):
            rows = [row for row in rows if not row.fault]
            found, read = recognised(feed.columns, [row.raw for row in rows], (*feed.title, feed.name), told)
            assert found.exclusions, name
            sheet = next(sheet for sheet in sheets if len(sheets) == 1 or fold(feed.name).endswith(sheet))
            # A row's position is its line, and a label's is its record.
            numbers = [row.position for row in rows] if sheet else range(2, len(rows) + 2)
            profiles |= {(name, sheet, number): profile for number, profile in zip(numbers, read, strict=True)}
    assert profiles.keys() == labels.keys()
    wrong = {key: found for key, label in labels.items() if (found := faults(profiles[key], label))}
    print(f"{len(labels) - len(wrong)} of {len(labels)} rows read right", wrong)
    assert len(wrong) <= 0.02 * len(labels), wrong
