"""Splink on the demo's four feeds: it cleans, trains, links and clusters them in memory, and stores nothing.

python -m benchmarks.peer FEEDS CROSSWALK
"""

import logging
import sys
from pathlib import Path

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink import comparison_library as comparisons

# Splink needs the same columns in every table. These say, in SQL, where each feed has them.
_FEEDS = {
    "registry": {
        "given": "first_name", "middle": "middle_name", "surname": "last_name", "sex": "sex", "npi": "npi",
        "credential": "credential", "street": "address", "city": "city", "state": "state", "zip": "zip",
        "phone": "phone", "license": "license_state || ltrim(license_number, '0')",
    },
    "state-board": {
        "given": "split_part(split_part(Name, ', ', 2), ' ', 1)", "surname": "split_part(Name, ', ', 1)",
        "middle": "split_part(split_part(Name, ', ', 2), ' ', 2)", "credential": "split_part(Name, ', ', 3)",
        "city": "City", "state": "State", "license": '"License State" || "License No"[2:]',
    },
    "health-plan": {
        "given": '"Given Name"', "middle": "MI", "surname": "Surname", "sex": "Gender[1]", "npi": '"Provider NPI"',
        "street": '"Street Address"', "city": "City", "state": "State", "zip": '"Zip Code"', "phone": "Telephone",
    },
    "pharmacy": {
        "given": "first_name", "surname": "nullif(last_name, 'UNKNOWN')", "npi": "npi", "state": "state", "zip": "zip",
        "phone": "phone",
    },
}  # fmt: skip
_BLOCKS = (
    ("npi",), ("license",), ("given", "surname"), ("surname", "given[1]"), ("surname", "state"), ("given", "zip"),
    ("given", "city"),
)  # fmt: skip


def _cleaned(column: str, written: str) -> str:
    letters = f"regexp_replace(upper({written}), '[^0-9A-Z]', '', 'g')"
    return f"nullif({letters}{'[:10]' if column == 'street' else ''}, '') AS {column}"


def _graded(name: str, needed: str, conditions: dict[str, str | None]) -> comparisons.CustomComparison:
    """`conditions` come best first, each with the column, if any, whose frequencies adjust it."""
    missing = {"sql_condition": f"{needed}_l IS NULL OR {needed}_r IS NULL", "is_null_level": True}
    levels = [{"sql_condition": sql, "tf_adjustment_column": column} for sql, column in conditions.items()]
    return comparisons.CustomComparison([missing, *levels, {"sql_condition": "ELSE"}], name)


def _settings() -> SettingsCreator:
    middle = {"middle_l = middle_r AND length(middle_l) > 1": None, "middle_l[1] = middle_r[1]": None}
    place = {f"{part}_l = {part}_r": None for part in ("street", "phone")}
    place |= {f"{part}_l = {part}_r": part for part in ("zip", "city", "state")}
    return SettingsCreator(
        "link_and_dedupe",
        [
            *map(comparisons.NameComparison, ("given", "surname")),
            _graded("middle", "middle", middle),
            _graded("place", "state", place),
            *(comparisons.ExactMatch(one).configure(term_frequency_adjustments=True) for one in ("sex", "credential")),
            *map(comparisons.ExactMatch, ("npi", "license")),
        ],
        [block_on(*columns) for columns in _BLOCKS],
    )


def main(feeds: Path, crosswalk: Path) -> None:
    connection = duckdb.connect()
    engine, tables = DuckDBAPI(connection), []
    for number, (source, written) in enumerate(_FEEDS.items()):
        columns = [_cleaned(column, written.get(column, "''")) for column in _FEEDS["registry"]]
        rows = connection.read_csv(str(feeds / f"{source}.csv"), all_varchar=True)
        rows.select(", ".join(["record_id AS unique_id", *columns])).create(f"feed_{number}")
        tables.append(engine.register(f"feed_{number}", dataset_display_name=source))
    linker = Linker(tables, _settings(), log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match([block_on("given", "surname", "state")], recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=1)
    for columns in (("given", "surname"), ("zip", "middle[1]", "sex")):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
    links = linker.inference.predict(threshold_match_probability=0.01)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(links, 0.95).as_duckdbpyrelation()
    clusters.select("source_dataset AS source, unique_id AS record_id, cluster_id").write_csv(str(crosswalk))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
