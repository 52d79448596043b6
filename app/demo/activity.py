"""Invented claims, appointments and payments of the demo's practitioners, up to yesterday."""

import csv
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from app.demo.people import Person, invent_npi
from app.demo.standing import Cast

# Each with about what a fill costs. The earlier are the more common.
_DRUGS = {
    "Atorvastatin": 14,
    "Lisinopril": 8,
    "Levothyroxine": 17,
    "Metformin": 9,
    "Amlodipine": 7,
    "Omeprazole": 15,
    "Sertraline": 12,
    "Gabapentin": 21,
    "Albuterol": 48,
    "Apixaban": 560,
    "Amoxicillin": 11,
    "Losartan": 13,
    "Empagliflozin": 590,
    "Insulin glargine": 310,
    "Semaglutide": 940,
    "Fluticasone": 64,
    "Tiotropium": 470,
}
# Each with the share of the cost that it pays.
_PAYERS = {"Harbour Health": 0.92, "Medicare Part D": 0.81, "Summit Mutual": 0.88, "State Medicaid": 0.66, "Cash": 1}
_CHAINS = ("Corner Drug", "Lakeside Pharmacy", "Wellway")
_MAKERS = ("Aldervane Therapeutics", "Norquist Pharma", "Pembrook Devices")
_DAYS, _A_WEEKDAY = 240, 70
Row = dict[str, object]


def write_activity(folder: Path, cast: Cast, today: date, seed: int) -> dict[str, Path]:
    """Gives the sources' files. Some who are excluded go on prescribing, and some prescribers are nobody known."""
    rng = random.Random(seed)
    people = [one.person for one in (*cast.renewed[:400], *cast.excluded[:4])]
    weights = [rng.lognormvariate(0, 0.9) for _ in people]
    days = [today - timedelta(back) for back in range(_DAYS, 0, -1)]
    drawn = [
        (day, person)
        for day in days
        for person in rng.choices(people, weights, k=round(_A_WEEKDAY * (1 if day.weekday() < 5 else 0.35)))
    ]
    feeds = {
        "claims": [*_claims(drawn, rng)],
        "appointments": [*_appointments(drawn[::5], rng)],
        "payments": [*_payments(drawn[::11], rng)],
    }
    for source, rows in feeds.items():
        with (folder / f"{source}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    return {source: folder / f"{source}.csv" for source in feeds}


def _claims(drawn: list[tuple[date, Person]], rng: random.Random) -> Iterator[Row]:
    for number, (day, person) in enumerate(drawn):
        (drug,) = rng.choices([*_DRUGS], [1 / (rank + 3) for rank in range(len(_DRUGS))])
        (payer,) = rng.choices([*_PAYERS], (5, 4, 3, 2, 1))
        cost, is_stranger = _DRUGS[drug] * rng.uniform(0.85, 1.15), rng.random() < 0.02
        yield {
            "claim_id": number,
            "fill_date": day,
            "prescriber_npi": invent_npi(rng.randrange(9)) if is_stranger else person.npi,
            "drug": drug,
            "pharmacy": f"{rng.choice(_CHAINS)}, {person.practice.city}",
            "payer": payer,
            "cost": f"{cost:.2f}",
            "net": f"{cost * _PAYERS[payer]:.2f}",
            "doses_due": 30,
            "doses_taken": round(30 * rng.betavariate(5 + len(drug) % 7, 1.6)),
        }


def _appointments(drawn: list[tuple[date, Person]], rng: random.Random) -> Iterator[Row]:
    for number, (day, person) in enumerate(drawn):
        status = "no-show" if rng.random() < 0.05 + person.number % 4 * 0.04 else "attended"
        yield {"appointment_id": number, "date": day, "npi": person.npi, "status": status}


def _payments(drawn: list[tuple[date, Person]], rng: random.Random) -> Iterator[Row]:
    for number, (day, person) in enumerate(drawn):
        amount = rng.uniform(400, 2500) if rng.random() < 0.04 else rng.uniform(4, 45)
        yield {
            "payment_id": number,
            "date": day,
            "npi": person.npi,
            "payer": rng.choice(_MAKERS),
            "amount": f"{amount:.2f}",
        }
