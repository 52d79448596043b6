"""Layouts in the manner of exclusion lists, boards and rosters, each read with no mapping."""

from pathlib import Path

import pytest
from msgspec.structs import astuple

from tests.records.support import name_of, recognised
from tests.support import NPIS

_, *BLOCKS = Path(__file__).with_name("layouts.txt").read_text(encoding="utf-8").format(*NPIS).split("\n# ")


def spaced(*parts):
    return " ".join(filter(None, parts))


def reading(profile):
    others = ", ".join(spaced(*astuple(name)) for name in profile.other_names)
    parts = [
        name_of(profile) or profile.kind,
        spaced(profile.npi, *profile.other_npis),
        ", ".join(spaced(address.state, address.zip) for address in profile.addresses),
        *(spaced("from", one.date, one.reinstated and f"to {one.reinstated}") for one in profile.exclusions),
        others and f"also {others}",
        *(spaced("licence", *astuple(held)) for held in profile.licenses),
        *(spaced("DEA", held.number, held.expires) for held in profile.dea_registrations),
    ]
    return "; ".join(filter(None, parts))


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.partition("\n")[0])
def test_a_layout_reads_right(block):
    name, header, *lines = block.strip().split("\n")
    columns = header.split("|")
    cells = [line.replace("\\n", "\n").split("|") for line in lines[::2]]
    rows = [{column: cell for column, cell in zip(columns, row, strict=True) if cell} for row in cells]
    found, profiles = recognised(columns, rows, exclusions=name.endswith("--exclusions"))
    assert [reading(profile) for profile in profiles] == [line.strip() for line in lines[1::2]], found
