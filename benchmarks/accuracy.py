"""Pairwise precision and recall on a labelled set: a CSV file for each source, and truth.csv.

python -m benchmarks.accuracy FOLDER [SOURCE_WITH_ONE_RECORD_PER_PERSON ...]
"""

import csv
import sys
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path

from benchmarks.harness import embedded, report, run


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


def main(folder: Path, unique: list[str]) -> None:
    with tempfile.TemporaryDirectory() as data:
        environment = embedded(Path(data))
        for path in sorted(folder.glob("*.csv")):
            if path.stem != "truth":
                run(environment, "load", path, "--source", path.stem, *(["--unique"] if path.stem in unique else []))
        report({**accuracy(folder / "truth.csv", run(environment, "export", "crosswalk").output)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
