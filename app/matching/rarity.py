"""Agreeing on a common value says less. Which levels that applies to, and how common each value is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from math import log2
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from app.matching.columns import Floats, Integers, Records, distinct

# Each table of common values, and the traits that are looked up in it.
TABLES = {
    "first name": ("first",),
    "first initial": ("first_initial",),
    "middle name": ("middle",),
    "middle initial": ("middle_initial",),
    "last name": ("last",),
    "phone": ("phones",),
    "street": ("place.street", "second_place.street"),
    "zip": ("place.zip", "second_place.zip"),
    "city": ("place.city", "second_place.city"),
    "area": ("place.area",),
    "state": ("place.state", "second_place.state"),
    "specialty": ("specialties",),
    "family": ("families",),
}
_MOST_VALUES = 30_000


class Rarity(NamedTuple):
    """Two strangers are at the level as often as one has the more common of the two values, times `spread`."""

    table: str
    # How many people are alike in this way, for each that has the very same value.
    spread: float = 1


RARITIES = {
    "first name": {
        "same": Rarity("first name"),
        "nickname": Rarity("first name", 1.5),
        "typo": Rarity("first name", 0.5),
        "longer form": Rarity("first name", 0.5),
        "lookalike": Rarity("first name", 2),
        "initial": Rarity("first initial", 0.1),
        "swapped": Rarity("first name", 0.1),
        "other name": Rarity("first name", 8),
    },
    "middle name": {
        "same": Rarity("middle name", 0.3),
        "similar": Rarity("middle name", 0.3),
        "initial": Rarity("middle initial", 0.7),
    },
    "last name": {
        "same": Rarity("last name"),
        "typo": Rarity("last name", 0.3),
        "now the middle name": Rarity("last name", 0.3),
        "former or part": Rarity("last name"),
        "lookalike": Rarity("last name", 5),
    },
    "place": {
        "phone": Rarity("phone"),
        "street": Rarity("street"),
        "zip": Rarity("zip"),
        "city": Rarity("city"),
        "nearby": Rarity("area", 0.7),
        "region": Rarity("area", 1.5),
        "state": Rarity("state", 0.6),
    },
    "calling": {"same specialty": Rarity("specialty"), "related specialty": Rarity("family", 0.5)},
}


class Tier(Struct):
    weight: float
    # With spaces between.
    values: str


class Frequencies(NamedTuple):
    tiers: list[Tier]
    # The share of people who have any one value that is in no tier.
    rarest: float


def count_values(records: Records, table: str, people: Floats) -> Frequencies:
    """`people` is the share of a person that each record stands for, so that one with many records counts once."""
    counts: dict[str, float] = defaultdict(float)
    total = 0.0
    for field in TABLES[table]:
        codes = records.codes(field)
        first, inverse = distinct(codes)
        for held, count in zip(records.values(field, first), np.bincount(inverse, people).tolist(), strict=True):
            for value in _each(held):
                counts[value] += count
        total = total or float(people[codes != 0].sum())
    ranked = sorted(counts.items(), key=lambda item: (-round(item[1], 3), item[0]))
    # The values that were seen are the lucky ones, so each count is too high. This is Ney's estimate of by how much.
    times = Counter(map(round, counts.values()))
    luck = min(max(times[1] / (times[1] + 2 * times[2] + 1), 0.5), 0.85)
    least = max(ranked[_MOST_VALUES][1] if len(ranked) > _MOST_VALUES else 1, 1) - luck
    tiers = defaultdict(list)
    for value, count in ranked[:_MOST_VALUES]:
        if count >= 1.5 and (weight := round(4 * log2(least / (count - luck))) / 4):
            tiers[weight].append(value)
    listed = [Tier(weight, " ".join(sorted(values))) for weight, values in sorted(tiers.items())]
    return Frequencies(listed, least / max(total, 1))


def discounts_of(records: Records, places: Integers, table: str, discounts: Mapping[str, int]) -> Integers:
    """For the record at each place, that of the most common value it has."""
    found = np.zeros(len(places), np.int64)
    for field in TABLES[table]:
        first, inverse = distinct(records.codes(field, places))
        values = records.values(field, places[first])
        own: Iterable[int]
        # What is missing comes first.
        if isinstance(values[-1], str):
            own = map(discounts.get, values, repeat(0))
        else:
            own = (min(map(discounts.get, held, repeat(0)), default=0) for held in values)
        found = np.minimum(found, np.fromiter(own, np.int64, len(first))[inverse])
    return found


def _each(held: str | tuple[str, ...]) -> tuple[str, ...]:
    return held if isinstance(held, tuple) else (held,) if held else ()
