"""A Fellegi-Sunter model: a table of weights that add up to the odds of a match."""

from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from app.matching.columns import Integers
from app.matching.comparisons import LEVELS, Compared
from app.matching.pairs import Pairs
from app.matching.rarity import RARITIES, Discounter, Tier, discounter, discounts_of
from app.matching.thresholds import to_score

# In bits, by comparison and level.
Weights = dict[str, dict[str, float]]
# What each comparison, the prior and the relatives add to the scores of some pairs.
Parts = dict[str, Integers]

_SAME_FIRST, _OTHER_MIDDLE = LEVELS["first name"].index("same"), LEVELS["middle name"].index("different")


class Pairing(Struct, omit_defaults=True):
    """What holds between two large sources, or within one."""

    sources: tuple[str, str]
    prior: float
    # Added for each of the two that has one record per person: a record's one candidate there is then either its
    # match, or the record is among the few that the source lacks.
    if_unique: tuple[float, float]
    # Where they have enough people in common to show how their records differ.
    weights: Weights | None = None


class Model(Struct, dict=True):
    format: Literal[1]
    # The log odds that two records are one practitioner, before anything is compared.
    prior: float
    # The most records of one block that are all compared with each other.
    block_limit: int
    # Relatives share a surname and a practice. So unless the given names agree in full, this is the most that prior,
    # first name, surname and place come to together, by the level of the first name.
    relatives: dict[str, float]
    # For a level that depends on how common a value is, the weight of the rarest. `common` has what comes off.
    weights: Weights
    common: dict[str, list[Tier]]
    pairings: list[Pairing] = []
    # For sources that seldom repeat a person: the weight against joining two groups that each have a record there.
    repeats: dict[str, float] = {}

    def score(self, compared: Compared) -> Integers:
        scores = [sum(self.weigh(some, self.discounts(some)).values()) for some in compared.in_slices()]
        return np.concatenate([np.zeros(0, np.int64), *scores])

    def weigh(self, compared: Compared, discounts: Parts) -> Parts:
        pairs, levels = compared
        pairing, unique = self._pairing_of(pairs), pairs.records.unique
        priors = [self.prior] + [
            one.prior + one.if_unique[0] * (one.sources[0] in unique) + one.if_unique[1] * (one.sources[1] in unique)
            for one in self.pairings
        ]
        parts = {"prior": np.array([*map(to_score, priors)])[pairing]}
        parts |= {name: self._scores[name][pairing, found] + discounts.get(name, 0) for name, found in levels.items()}
        together = parts["prior"] + parts["first name"] + parts["last name"] + parts["place"]
        most = np.array([to_score(self.relatives[level or "missing"]) for level in LEVELS["first name"]])
        doubtful = (levels["first name"] != _SAME_FIRST) | (levels["middle name"] == _OTHER_MIDDLE)
        parts["relatives"] = np.minimum(most[levels["first name"]] - together, 0) * doubtful
        return parts

    def discounts(self, compared: Compared) -> Parts:
        """By comparison, what is taken off for common values."""
        pairs, levels = compared
        found = {name: np.zeros(len(pairs), np.int64) for name in RARITIES}
        for name, rarities in RARITIES.items():
            for level, rarity in rarities.items():
                chosen = np.flatnonzero(levels[name] == LEVELS[name].index(level))
                if len(chosen) and rarity.table in self.common:
                    sides = np.concatenate([pairs.left[chosen], pairs.right[chosen]])
                    own = discounts_of(pairs.records, sides, rarity.table, self._discounts[rarity.table])
                    found[name][chosen] = own.reshape(2, -1).min(axis=0)
        return found

    def _pairing_of(self, pairs: Pairs) -> Integers:
        """For each pair, the number of its pairing from 1, or 0 where its sources have none."""
        places, numbers = self._pairing_numbers
        records = pairs.records
        place_of = np.array([places.get(name, 0) for name in records.source_names], np.int64)
        return numbers[place_of[records.sources[pairs.left]], place_of[records.sources[pairs.right]]]

    @cached_property
    def _pairing_numbers(self) -> tuple[dict[str, int], Integers]:
        names = sorted({name for pairing in self.pairings for name in pairing.sources})
        places = {name: place for place, name in enumerate(names, 1)}
        numbers = np.zeros((len(names) + 1, len(names) + 1), np.int64)
        for number, pairing in enumerate(self.pairings, 1):
            one, other = (places[name] for name in pairing.sources)
            numbers[one, other] = numbers[other, one] = number
        return places, numbers

    @cached_property
    def _scores(self) -> Parts:
        """By comparison, pairing and level."""
        tables = [self.weights, *(pairing.weights or self.weights for pairing in self.pairings)]
        return {
            name: np.array([[0, *(to_score(weights[name][level]) for level in levels[1:])] for weights in tables])
            for name, levels in LEVELS.items()
        }

    @cached_property
    def _discounts(self) -> dict[str, Discounter]:
        return {table: discounter(tiers) for table, tiers in self.common.items()}


@cache
def built_in() -> Model:
    return msgspec.toml.decode(files(__package__).joinpath("built_in.toml").read_bytes(), type=Model)
