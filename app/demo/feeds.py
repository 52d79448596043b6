"""Four invented feeds that describe the same people, each in its own columns and with its own mistakes."""

import csv
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from app.demo.people import Person, invent_people
from app.records.nicknames import related_names

Record = dict[str, str]


class Sample(NamedTuple):
    source: str
    record: Record
    person: Person


def _mistyped(text: str, rng: random.Random, share: float) -> str:
    if len(text) < 5 or rng.random() >= share:
        return text
    at = rng.randrange(1, len(text) - 1)
    return text[:at] + rng.choice((text[at + 1] + text[at], text[at + 1], text[at] * 2 + text[at + 1])) + text[at + 2 :]


def _sometimes(text: str, rng: random.Random, share: float) -> str:
    return text if rng.random() < share else ""


def _registry(person: Person, rng: random.Random) -> Record:
    practice = person.practice
    return {
        "updated_at": f"{rng.randint(2021, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        "npi": person.npi,
        "first_name": person.first.upper(),
        "middle_name": person.middle.upper(),
        "last_name": person.last.upper(),
        "sex": person.sex,
        "credential": person.credential,
        "taxonomy": person.taxonomy,
        "address": practice.street.upper(),
        "address_2": practice.suite and f"SUITE {practice.suite}",
        "city": practice.city.upper(),
        "state": practice.state,
        "zip": practice.zip,
        "phone": practice.phone,
        "license_number": (number := _sometimes(f"{person.license:08}", rng, 0.8)),
        "license_state": number and practice.state,
    }


def _board(person: Person, rng: random.Random) -> Record:
    practice = person.former_practice
    return {
        "Last Updated": f"{rng.randint(1, 12)}/{rng.randint(1, 28)}/{rng.randint(2017, 2020)}",
        "Name": f"{person.former_last}, {person.first} {person.middle}".strip() + f", {person.credential}",
        "DOB": _sometimes(f"{person.born:%m/%d/%Y}", rng, 0.9),
        "City": practice.city,
        "State": practice.state,
        "License No": f"L{person.license}",
        "License State": person.practice.state,
        "License Status": rng.choices(("Active", "Expired", "Suspended"), (95, 4, 1))[0],
        "License Expiration": f"12/31/{rng.randint(2027, 2029)}",
    }


def _health_plan(person: Person, rng: random.Random) -> Record:
    practice = rng.choice((person.practice, person.former_practice))
    short = sorted(name for name in related_names(person.first.lower()) if len(name) < len(person.first))
    first = rng.choice(short).title() if short and rng.random() < 0.2 else person.first
    return {
        "Provider NPI": _sometimes(_mistyped(person.npi, rng, 0.02), rng, 0.5),
        "Given Name": _mistyped(first, rng, 0.03),
        "MI": _sometimes(person.middle[:1], rng, 0.6),
        "Surname": _mistyped(person.last, rng, 0.04),
        "Gender": {"F": "Female", "M": "Male"}[person.sex],
        "Specialty": person.specialty,
        "Street Address": practice.street + (practice.suite and f", Ste. {practice.suite}"),
        "City": practice.city,
        "State": practice.state,
        "Zip Code": practice.zip,
        "Telephone": f"({practice.phone[:3]}) {practice.phone[3:6]}-{practice.phone[6:]}",
    }


def _pharmacy(person: Person, rng: random.Random) -> Record:
    practice = person.practice
    # A few rows name nobody, and so become dead letters.
    blank = rng.random() < 0.005
    return {
        "npi": "" if blank else _sometimes(person.npi, rng, 0.7),
        "first_name": "" if blank else person.first[: 1 if rng.random() < 0.1 else None],
        "last_name": "UNKNOWN" if blank else _mistyped(person.last, rng, 0.05),
        "dea_number": "" if blank else person.dea,
        "dea_state": practice.state,
        "dea_schedules": "22N 33N 4 5",
        "state": practice.state,
        "zip": practice.zip,
        "phone": _sometimes(practice.phone, rng, 0.8),
    }


# How each feed writes a person, and the share of people that it has.
FEEDS: dict[str, tuple[Callable[[Person, random.Random], Record], float]] = {
    "registry": (_registry, 0.95),
    "state-board": (_board, 0.5),
    "health-plan": (_health_plan, 0.6),
    "pharmacy": (_pharmacy, 0.45),
}


def invent_records(count: int, seed: int) -> Iterator[Sample]:
    """The same records for the same seed, person by person. Ids say nothing of who a record is."""

    def samples() -> Iterator[Sample]:
        rng = random.Random(seed)
        for person in invent_people(seed):
            for source, (write, share) in FEEDS.items():
                if rng.random() < share:
                    yield Sample(source, {"record_id": f"{rng.getrandbits(56):014x}", **write(person, rng)}, person)

    return islice(samples(), count)


def write_feeds(folder: Path, count: int, seed: int) -> dict[str, Path]:
    """Writes a CSV file for each source, and truth.csv, which says who each record is. Returns the sources' files."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        writers: dict[str, csv.DictWriter[str]] = {}

        def write(name: str, row: Record) -> None:
            if name not in writers:
                file = stack.enter_context((folder / f"{name}.csv").open("w", newline="", encoding="utf-8"))
                writers[name] = csv.DictWriter(file, list(row))
                writers[name].writeheader()
            writers[name].writerow(row)

        for source, record, person in invent_records(count, seed):
            write(source, record)
            write("truth", {"source": source, "record_id": record["record_id"], "person": f"p{person.number}"})
    return {source: folder / f"{source}.csv" for source in FEEDS if source in writers}
