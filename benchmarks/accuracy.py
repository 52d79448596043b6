"""Pairwise precision and recall of a crosswalk."""

import csv
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path


def accuracy(truth: Path, crosswalk: str) -> dict[str, float]:
    """Over the records in the crosswalk: dead letters are left out."""
    with truth.open(newline="", encoding="utf-8") as file:
        people = {(row["source"], row["record_id"]): row["person"] for row in csv.DictReader(file)}
    rows = csv.DictReader(crosswalk.splitlines())
    labels = [(people[row["source"], row["record_id"]], row["practitioner_id"]) for row in rows]
    right = _pairs(labels)
    return {
        "precision": round(right / _pairs(found for _, found in labels), 5),
        "recall": round(right / _pairs(person for person, _ in labels), 5),
    }


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())
