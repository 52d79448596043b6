"""A Fellegi-Sunter model: a table of weights that add up to the odds of a match."""

from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from app.matching.comparisons import COMPARISONS
from app.matching.pairs import Integers, Pairs

_NAME_FIELDS = {"first name": "first", "last name": "last"}


def to_score(weight: float) -> int:
    """Scores are hundredths of a bit. As integers, they add up the same in any order and on any machine."""
    return round(weight * 100)


class Tier(Struct):
    weight: float
    names: str


class Model(Struct, dict=True):
    format: Literal[1]
    prior: float
    threshold: float
    # A record that two incompatible groups want within this many bits of each other joins neither.
    margin: float
    # The most records of one block that are all compared with each other.
    block_limit: int
    weights: dict[str, dict[str, float]]
    common: dict[str, list[Tier]]

    @property
    def floor(self) -> int:
        """The least score that can change a grouping."""
        return to_score(self.threshold - self.margin)

    def score(self, pairs: Pairs) -> Integers:
        total = np.full(len(pairs.left), to_score(self.prior), np.int64)
        for name, compare in COMPARISONS.items():
            levels = compare(pairs)
            total += np.select(list(levels.values()), [to_score(self.weights[name][level]) for level in levels])
            if name in self._discounts:
                total += self._discount(pairs, name, levels["same"])
        return total

    def _discount(self, pairs: Pairs, name: str, same: np.ndarray) -> Integers:
        discounts = self._discounts[name]
        return pairs.by_values(_NAME_FIELDS[name], same, lambda value, _: discounts.get(value, 0))

    @cached_property
    def _discounts(self) -> dict[str, dict[str, int]]:
        return {
            field: {name: to_score(tier.weight) for tier in tiers for name in tier.names.split()}
            for field, tiers in self.common.items()
        }


@cache
def built_in() -> Model:
    return msgspec.toml.decode(files(__package__).joinpath("built_in.toml").read_bytes(), type=Model)
