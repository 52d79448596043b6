"""Files as their publishers give them."""

import csv
from collections import Counter

from app.records.identity import identify
from app.records.standardize.profile import standardize
from app.records.standardize.states import state_code
from app.records.standardize.text import clean, fold
from app.records.versions import now
from tests.records.support import read, rows_of


def read_file(public_data, name):
    rows = rows_of((public_data / "formats" / name).read_bytes())
    assert [row.fault for row in rows if row.fault] == []
    return [(row.raw, standardize(row.raw, now())) for row in rows]


def slots(raw, name):
    return {raw[column].upper().removesuffix(".0") for number in range(1, 16) if (column := f"{name}_{number}") in raw}


def test_every_slot_of_the_nppes_files_is_read(public_data):
    for name in ("nppes-2018.csv", "nppes-2025-resaved.csv"):
        for raw, profile in read_file(public_data, name):
            assert profile.npi == raw["NPI"]
            assert {one.taxonomy for one in profile.specialties} == slots(raw, "Healthcare Provider Taxonomy Code")
            numbers = {fold(one) for one in slots(raw, "Provider License Number") if set(one) & set("123456789")}
            assert {fold(held.number) for held in profile.licenses} == numbers
            if profile.kind:
                assert sorted(address.use for address in profile.addresses) == ["", "mailing"]
                assert all(address.country or len(address.zip) == 5 for address in profile.addresses)
            if other := clean(raw.get("Provider Other Last Name", "")):
                assert any(fold(other.split()[0]) in fold(one.last_name) for one in (profile, *profile.other_names))


def test_organizations_and_deactivated_rows_of_nppes(public_data):
    records = read_file(public_data, "nppes-2025-resaved.csv")
    assert Counter(profile.kind for _, profile in records) == {"person": 733, "organization": 188, "": 79}
    for raw, profile in records:
        assert bool(profile.organization_name) == (profile.kind == "organization")
        assert identify(raw).record_id == profile.npi + ("" if profile.kind else ":deactivation")
        assert profile.kind or profile.npi_deactivated


def test_doctors_and_clinicians_get_their_zip_codes_back(public_data):
    for raw, profile in read_file(public_data, "doctors-and-clinicians.csv"):
        assert (profile.npi, fold(profile.last_name)) == (raw["NPI"], fold(raw["lst_nm"]))
        assert profile.addresses[0].zip == raw["zip"].zfill(5 if len(raw["zip"]) <= 5 else 9)[:5]


def test_a_boards_names_with_credentials(public_data):
    for raw, profile in read_file(public_data, "board-arkansas.csv"):
        assert fold(profile.last_name) == fold(raw["name"].partition(",")[0])
        assert profile.credentials == (raw["title"].replace(".", ""),)
        assert profile.addresses[0].state == state_code(raw["state"]) != ""


def test_hard_names(public_data):
    with (public_data / "layouts" / "names.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        profile = read(full_name=row["text"])
        for field in ("first_name", "middle_name", "last_name", "suffix"):
            assert fold(getattr(profile, field)) == fold(row[field]), row["text"]
        assert " ".join(profile.credentials) == row["credentials"]
