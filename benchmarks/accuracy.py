"""Precision and recall before and after training, on a folder with a CSV file for each source, and truth.csv.

python -m benchmarks.accuracy FOLDER [SOURCE_WITH_ONE_RECORD_PER_PERSON ...]
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import embedded, report, run


def before_and_after_training(environment: dict[str, str], truth: Path) -> dict[str, object]:
    built_in = json.loads(run(environment, "evaluate", truth, "--json").output)
    training = run(environment, "train")
    return {
        "built_in": built_in,
        "trained": json.loads(run(environment, "evaluate", truth, "--json").output),
        "train_seconds": round(training.seconds, 1),
        "train_peak_megabytes": training.peak_megabytes,
    }


def main(folder: Path, unique: list[str]) -> None:
    with tempfile.TemporaryDirectory() as data:
        environment = embedded(Path(data))
        for path in sorted(folder.glob("*.csv")):
            if path.stem != "truth":
                run(environment, "load", path, "--source", path.stem, *(["--unique"] if path.stem in unique else []))
        report(before_and_after_training(environment, folder / "truth.csv"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
