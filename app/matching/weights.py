"""Weights from counts: for each level, how often matches are at it (m) against how often strangers are (u)."""

from collections.abc import Mapping
from math import log2

import numpy as np

from app.matching.columns import Floats, Records
from app.matching.comparisons import LEVELS, compare
from app.matching.model import Weights, built_in
from app.matching.pairs import Pairs
from app.matching.rarity import RARITIES, Frequencies

# By comparison and level.
Shares = dict[str, Floats]

_STRANGERS = 200_000
_LEAST_SEEN = 20
# However clean the feeds have been, one field must not outweigh an identifier and all the rest.
_LEAST_WEIGHT = -14
# Strangers share an identifier too seldom to count, and these levels say nothing by design.
_UNTRAINED = {
    "npi": LEVELS["npi"],
    "person key": LEVELS["person key"],
    "dea or email": LEVELS["dea or email"],
    "license": ("same", "same, also held by others", "no evidence"),
    "national id": ("same", "same, also held by others", "no evidence", "near"),
    "middle name": ("moved",),
    "organization": ("same name",),
}


def stranger_shares(records: Records) -> Shares:
    """Of random pairs that have the field."""
    pairs = Pairs(records, *np.random.default_rng(0).integers(len(records), size=(2, _STRANGERS)))
    # Leaves out the few that are one person.
    pairs = pairs.where(~pairs.same("last") & (pairs.left != pairs.right))
    levels = compare(pairs).levels
    # A changed surname matters only beside the same first name, and so the same sex.
    levels["last name"] = levels["last name"][~pairs.differ("sex")]
    counts = {name: np.bincount(found, minlength=len(LEVELS[name])) for name, found in levels.items()}
    return {name: found / max(_judged(name, found), 1) for name, found in counts.items()}


def chances_of(strangers: Shares, frequencies: Mapping[str, Frequencies]) -> Shares:
    """The share of strangers at each level. Where that depends on the value, it is for the rarest."""
    chances = {name: shares.copy() for name, shares in strangers.items()}
    for name, rarities in RARITIES.items():
        for level, rarity in rarities.items():
            chances[name][LEVELS[name].index(level)] = frequencies[rarity.table].rarest * rarity.spread
    return chances


def weights_of(counts: Shares, pooled: Shares, chances: Shares) -> Weights:
    """`counts` are of the matches at each level, and `pooled` the same over all sources.

    A comparison that was seldom seen keeps its built-in weights.
    """
    weights = {name: dict(levels) for name, levels in built_in().weights.items()}
    for name, levels in LEVELS.items():
        matches, seen = _judged(name, counts[name]), _judged(name, pooled[name])
        for number, level in enumerate(levels):
            if not level or seen < _LEAST_SEEN or level in _UNTRAINED.get(name, ()):
                continue
            # As many as one match of all sources comes to here. It keeps a level that was never seen finite.
            one, expected = matches / seen, matches * chances[name][number]
            if level in RARITIES.get(name, ()):
                ratio = (counts[name][number] + one / 2) / expected
            else:
                usual = 2 ** weights[name][level]
                ratio = (counts[name][number] + one * min(usual, 1)) / (expected + one * min(1 / usual, 1))
            weights[name][level] = max(round(log2(ratio), 2), _LEAST_WEIGHT)
    # Feeds that give no street or phone say nothing against records that share one.
    place = weights["place"]
    place["street"] = max(place["street"], round(place["zip"] - 2, 2))
    place["phone"] = max(place["phone"], round(place["street"] - 2, 2))
    return weights


def _judged(name: str, counts: np.ndarray) -> float:
    """How many have the field. Sex has no level for agreement, so all count."""
    return float(counts.sum() if name == "sex" else counts[1:].sum())
