"""Loads a zip that is shaped like the NPPES file, with its 330 columns, and invented people.

python -m benchmarks.nppes [--megabytes 1000]

The size is that of the CSV inside.
"""

import argparse
import csv
import io
import json
import tempfile
import zipfile
from pathlib import Path

from app.demo.people import Person, invent_people
from benchmarks.harness import embedded, report, run

_PLACE = "Provider Business Practice Location Address"
_MAILING = "Provider Business Mailing Address"
_SLOTS = (
    "Healthcare Provider Taxonomy Code",
    "Provider License Number",
    "Provider License Number State Code",
    "Healthcare Provider Primary Taxonomy Switch",
    "Healthcare Provider Taxonomy Group",
)
_OTHER = ("", " Type Code", " State", " Issuer")
_WIDTH = 330


def _row(person: Person) -> dict[str, str]:
    row = {
        "NPI": person.npi,
        "Entity Type Code": "1",
        "Provider Last Name (Legal Name)": person.last.upper(),
        "Provider First Name": person.first.upper(),
        "Provider Middle Name": person.middle.upper(),
        "Provider Credential Text": person.credential,
        "Provider Sex Code": person.sex,
        "Provider Enumeration Date": "05/23/2005",
        "Last Update Date": f"07/{person.number % 28 + 1:02}/2024",
        "NPI Deactivation Date": "",
        "Is Sole Proprietor": "N",
    }
    for place, practice in ((_PLACE, person.practice), (_MAILING, person.former_practice)):
        row[place.replace("Provider", "Provider First Line")] = practice.street.upper()
        row[place.replace("Provider", "Provider Second Line")] = practice.suite and f"SUITE {practice.suite}"
        row[f"{place} City Name"], row[f"{place} State Name"] = practice.city.upper(), practice.state
        row[f"{place} Postal Code"], row[f"{place} Telephone Number"] = practice.zip, practice.phone
    first_slot = (person.taxonomy, str(person.license), person.practice.state, "Y", "")
    return row | {f"{name}_1": value for name, value in zip(_SLOTS, first_slot, strict=True)}


def write_zip(path: Path, size: int) -> int:
    """Returns the number of rows."""
    people = invent_people(5)
    columns = list(_row(next(people)))
    columns += [f"{name}_{slot}" for slot in range(2, 16) for name in _SLOTS]
    columns += [f"Other Provider Identifier{part}_{slot}" for slot in range(1, 51) for part in _OTHER]
    columns += [f"Authorized Official Note {number}" for number in range(_WIDTH - len(columns))]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        io.TextIOWrapper(archive.open("npidata.csv", "w", force_zip64=True), "utf-8", newline="") as text,
    ):
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)
        written, rows = writer.writerow(columns), 0
        while written < size:
            cells = list(_row(next(people)).values())
            written += writer.writerow(cells + [""] * (_WIDTH - len(cells)))
            rows += 1
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "nppes.zip"
        rows = write_zip(path, megabytes * 10**6)
        load = run(embedded(Path(name) / "data"), "load", path, "--source", "nppes", "--unique", "--json")
    report(
        {
            "megabytes": megabytes,
            "rows": rows,
            "new": json.loads(load.output)["new"],
            "rows_a_second": round(rows / load.seconds),
            "peak_megabytes": load.peak_megabytes,
        }
    )


if __name__ == "__main__":
    main()
