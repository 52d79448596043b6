"""Agreeing on a common value says less. Which levels that applies to, and how common each value is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import repeat
from math import log2
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from app.matching.columns import Floats, Integers, Records
from app.matching.thresholds import to_score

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
# What comes off a score for a value, or for a tuple of them.
Discounter = Callable[[str | tuple[str, ...]], int]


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
        column = records.column(field)
        holders = np.bincount(column.numbers, people).tolist()
        for held, count in zip(column.values(np.arange(len(column))), holders, strict=True):
            for value in _each(held):
                counts[value] += count
        total = total or float(people[records.codes(field) != 0].sum())
    # A value of one person at most is in no tier, and sets no floor.
    several = [item for item in counts.items() if item[1] > 1]
    ranked = sorted(several, key=lambda item: (-round(item[1], 3), item[0]))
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


def discounter(tiers: Iterable[Tier]) -> Discounter:
    """Of several values, the most common counts."""
    find = {value: score for tier in tiers for score in [to_score(tier.weight)] for value in tier.values.split()}.get
    return lambda held: find(held, 0) if isinstance(held, str) else min(map(find, held, repeat(0)), default=0)


def discounts_of(records: Records, places: Integers, table: str, discount: Discounter) -> Integers:
    """For the record at each place, that of the most common value it has."""
    columns = map(records.column, TABLES[table])
    return reduce(np.minimum, [column.weights(column.numbers[places], discount) for column in columns])


def _each(held: str | tuple[str, ...]) -> tuple[str, ...]:
    return held if isinstance(held, tuple) else (held,) if held else ()
