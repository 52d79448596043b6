"""Invented practitioners. Names repeat about as often as real ones do, so there are namesakes to tell apart."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from app.records.standardize.identifiers import with_check_digit

_WOMEN = """
Jennifer Mary Elizabeth Susan Sarah Lisa Karen Laura Amy Kimberly Michelle Jessica Patricia Linda Rebecca Melissa
Stephanie Nicole Emily Heather Christine Barbara Nancy Julie Kathleen Maria Angela Lauren Amanda Katherine Rachel
Deborah Margaret Catherine Andrea Cynthia Pamela Victoria Samantha Priya Mei Fatima Ingrid Yolanda Noor Imani Sofia
"""
_MEN = """
Michael John David James Robert William Mark Thomas Richard Joseph Daniel Christopher Paul Steven Matthew Jeffrey Brian
Charles Andrew Scott Kevin Timothy Eric Peter Gregory Anthony Jonathan Kenneth George Edward Benjamin Patrick Douglas
Nicholas Samuel Alexander Carlos Jose Raj Wei Omar Kwame Dmitri Hiroshi Mateo
"""
_SURNAMES = """
Smith Johnson Lee Patel Williams Brown Miller Jones Kim Nguyen Davis Anderson Wilson Chen Martin Thomas Taylor Moore
White Garcia Thompson Rodriguez Harris Clark Lewis Martinez Young Wang Shah Khan Singh Nelson Hall Allen Walker King
Wright Green Baker Adams Cohen Murphy Sullivan O'Brien Schwartz Gupta Rivera Torres Reddy Klein Olson Wagner McCarthy
"""
_STARTS = (
    "Al Ar Bel Bram Cal Cor Dal Dra El Fen Gar Hal Is Jor Kel Lan Mar Nor Os Pem Quin Ros Sal Tor Ul Val Wen Yar Zel"
)
_MIDDLES = "a ab an ar d e en er i im in k l o om or s t u ur"
_ENDS = (
    "berg by court dale don ez field ford gate ham ian ini ley man mont ov quist sen ski son stead ton vane wick wood"
)
_CITIES = """
New York,NY,100,212;Los Angeles,CA,900,213;Chicago,IL,606,312;Houston,TX,770,713;Boston,MA,021,617;
Philadelphia,PA,191,215;Phoenix,AZ,850,602;Dallas,TX,752,214;Miami,FL,331,305;Atlanta,GA,303,404;Seattle,WA,981,206;
San Diego,CA,921,619;Denver,CO,802,303;Cleveland,OH,441,216;Minneapolis,MN,554,612;Detroit,MI,482,313;
Baltimore,MD,212,410;Saint Louis,MO,631,314;Nashville,TN,372,615;Portland,OR,972,503;Charlotte,NC,282,704;
Tampa,FL,336,813;Indianapolis,IN,462,317;Milwaukee,WI,532,414;New Orleans,LA,701,504;Richmond,VA,232,804;
Newark,NJ,071,973;Hartford,CT,061,860;Salt Lake City,UT,841,801;Omaha,NE,681,402
"""
_STREETS = "Main Oak Maple Cedar Park Lake Hill River Church Spring Union Market Medical Hospital College Washington"
_STREET_TYPES = ("Street", "Avenue", "Road", "Boulevard", "Drive")
# Specialty, taxonomy code, credential.
_CALLINGS = (
    ("Family Medicine", "207Q00000X", "MD"),
    ("Internal Medicine", "207R00000X", "MD"),
    ("Nurse Practitioner", "363L00000X", "NP"),
    ("Physician Assistant", "363A00000X", "PA-C"),
    ("Dentistry", "122300000X", "DDS"),
    ("Pediatrics", "208000000X", "MD"),
    ("Cardiology", "207RC0000X", "MD"),
    ("Emergency Medicine", "207P00000X", "DO"),
    ("Psychiatry", "2084P0800X", "MD"),
    ("Obstetrics and Gynecology", "207V00000X", "MD"),
    ("Dermatology", "207N00000X", "MD"),
    ("Optometry", "152W00000X", "OD"),
)


@dataclass(frozen=True, slots=True)
class Practice:
    street: str
    suite: str
    city: str
    state: str
    zip: str
    phone: str


@dataclass(frozen=True, slots=True)
class Person:
    number: int
    npi: str
    first: str
    middle: str
    last: str
    former_last: str
    sex: str
    born: date
    specialty: str
    taxonomy: str
    credential: str
    license: int
    dea: str
    practice: Practice
    former_practice: Practice


def invent_npi(number: int) -> str:
    """Valid, different for each number, and starting with 2, which no issued NPI does yet."""
    return with_check_digit(f"2{(number * 48_271 + 1_357_913) % 100_000_000:08}")


class _Pool:
    """Draws the earlier values more often."""

    def __init__(self, text: str, flatness: int) -> None:
        self._values = text.split()
        self._weights = list(accumulate(1 / (rank + flatness) for rank in range(len(self._values))))

    def draw(self, rng: random.Random) -> str:
        return rng.choices(self._values, cum_weights=self._weights)[0]


def invent_people(seed: int) -> Iterator[Person]:
    rng = random.Random(seed)
    given = {"F": _Pool(_WOMEN, 12), "M": _Pool(_MEN, 8)}
    common, starts, middles, ends = _Pool(_SURNAMES, 10), _STARTS.split(), _MIDDLES.split(), _ENDS.split()
    cities = [city.strip().split(",") for city in _CITIES.split(";")]
    practices: list[Practice] = []

    def rare() -> str:
        return rng.choice(starts) + "".join(rng.choices(middles, k=rng.choice((0, 1, 1, 2, 2)))) + rng.choice(ends)

    def surname() -> str:
        return common.draw(rng) if rng.random() < 0.15 else rare()

    def first_name(sex: str) -> str:
        return (
            given[sex].draw(rng) if rng.random() < 0.6 else rng.choice(starts) + rng.choice(middles) + rng.choice("ano")
        )

    def practice() -> Practice:
        if practices and rng.random() < 0.75:
            return rng.choice(practices)
        city, state, zip3, area = rng.choice(cities)
        street = f"{rng.randint(1, 9999)} {rng.choice(_STREETS.split()) if rng.random() < 0.5 else rare()}"
        suite = str(rng.randint(100, 950)) if rng.random() < 0.5 else ""
        phone = f"{area}{rng.randint(200, 999)}{rng.randint(0, 9999):04}"
        zip_code = f"{zip3}{rng.randint(1, 99):02}"
        practices.append(Practice(f"{street} {rng.choice(_STREET_TYPES)}", suite, city, state, zip_code, phone))
        return practices[-1]

    for number in range(10**8):
        sex, last, works_at = rng.choice("FM"), surname(), practice()
        digits = [rng.randint(1, 9) for _ in range(6)]
        check = (sum(digits[::2]) + 2 * sum(digits[1::2])) % 10
        yield Person(
            number,
            invent_npi(seed * 7_000_003 + number),
            first_name(sex),
            first_name(sex) if rng.random() < 0.8 else "",
            last,
            surname() if sex == "F" and rng.random() < 0.1 else last,
            sex,
            date(1950, 1, 1) + timedelta(days=rng.randrange(16_000)),
            *rng.choice(_CALLINGS),
            10_000 + number,
            f"{rng.choice('ABF')}{last[0]}{''.join(map(str, digits))}{check}",
            works_at,
            practice() if rng.random() < 0.2 else works_at,
        )
