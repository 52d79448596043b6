"""Fits a model to records by expectation maximisation.

How often strangers agree (u) comes from value frequencies and random pairs. How often one person's records agree (m),
and how many people the sources share, are fitted in turn with how likely each candidate pair is to be a match.
"""

from itertools import combinations_with_replacement
from math import log2
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from app.matching.columns import Floats, Integers, Mask, sums
from app.matching.comparisons import LEVELS, Compared
from app.matching.model import Model, Pairing, Parts, built_in
from app.matching.rarity import TABLES, count_values
from app.matching.thresholds import LEAST_MATCHES, LEAST_RECORDS
from app.matching.weights import Shares, chances_of, stranger_shares, weights_of

# First on the pairs that the built-in model finds plausible, then on all that the result does not rule out:
# the least score of a pair, and the number of rounds.
_STAGES = ((-400, 3), (-1000, 6))
_PAIRED_SOURCES = 20
_MATCHES_FOR_OWN_WEIGHTS = 100
# A pairing's weights start from this many matches that are like those of all sources together.
_POOLING = 200
_MOST_IF_UNIQUE = 3
# Pairs of one person for each record, in a source that makes no effort to list people once.
_USUAL_REPEATS = 0.25
# A source that the model has not seen is taken to have one in four of its people here already.
_STRANGE_SOURCE = -2


class Fit(NamedTuple):
    # None where there is too little data.
    model: Model | None
    matches: int


def fit(compared: Compared, labels: Floats) -> Fit:
    """`labels` are 1 or 0 where it is known whether a pair is a match, and NaN elsewhere."""
    records = compared.pairs.records
    sure = np.where(np.isnan(labels), built_in().score(compared) > 0, labels == 1)
    matches = len(np.unique(np.maximum(compared.pairs.left, compared.pairs.right)[sure]))
    if len(records) < LEAST_RECORDS or matches < LEAST_MATCHES:
        return Fit(None, matches)
    strangers = stranger_shares(records)
    model = replace(built_in(), prior=-log2(len(records)))
    for least, rounds in _STAGES:
        chosen = np.where(np.isnan(labels), model.score(compared) >= least, labels == 1)
        some = compared.where(chosen)
        fitting = _Fitting(some, labels[chosen] == 1)
        likely = fitting.expect(model, model.discounts(some))
        people = 1 / (1 + fitting.for_each_record(likely))
        frequencies = {table: count_values(records, table, people) for table in TABLES}
        model = replace(
            model,
            prior=round(_STRANGE_SOURCE - log2(people.sum()), 2),
            common={table: found.tiers for table, found in frequencies.items() if found.tiers},
        )
        discounts, chances = model.discounts(some), chances_of(strangers, frequencies)
        for _ in range(rounds):
            model = fitting.maximise(model, likely, chances)
            likely = fitting.expect(model, discounts)
    return Fit(model, matches)


class _Fitting:
    def __init__(self, compared: Compared, known: Mask) -> None:
        self._compared, self._known = compared, known
        pairs, records = compared.pairs, compared.pairs.records
        self._names, count = records.source_names, len(records.source_names)
        self._sizes = np.bincount(records.sources)
        left, right = records.sources[pairs.left], records.sources[pairs.right]
        self._within = left == right
        self._between = np.minimum(left, right) * count + np.maximum(left, right)
        # A record's candidates in one source are a field. Each pair is in two.
        fields, inverse = np.unique([pairs.left * count + right, pairs.right * count + left], return_inverse=True)
        self._fields_of = inverse.reshape(2, -1)
        self._field_sources = records.sources[fields // count], fields % count
        self._has_one_winner = np.array([name in records.unique for name in self._names])[fields % count]

    def for_each_record(self, amounts: Floats) -> Floats:
        pairs = self._compared.pairs
        return sums(pairs.left, amounts, len(pairs.records)) + sums(pairs.right, amounts, len(pairs.records))

    def expect(self, model: Model, discounts: Parts) -> Floats:
        """How likely each pair is to be a match. Candidates in a source with one record per person compete."""
        bits = sum(model.weigh(self._compared, discounts).values()) / 100
        odds: Floats = np.exp2(np.where(self._known, 60, np.minimum(bits, 50)))
        together: Floats = (self._for_each_field(odds) * self._has_one_winner)[self._fields_of].max(axis=0)
        np.maximum(together, odds, out=together)
        return odds / (1 + together)

    def maximise(self, model: Model, likely: Floats, chances: Shares) -> Model:
        pairs = self._compared.pairs
        # Or one person with hundreds of records in a source would outweigh everybody else.
        repeats = 1 + self.for_each_record(likely * self._within)
        matches = likely / np.sqrt(repeats[pairs.left] * repeats[pairs.right])
        pooled = self._count_levels(matches, slice(None))
        found = np.minimum(self._for_each_field(likely), 1)
        largest = sorted(np.argsort(-self._sizes, kind="stable")[:_PAIRED_SOURCES].tolist())
        pairings, seldom = [], {}
        for one, other in combinations_with_replacement(largest, 2):
            own = np.flatnonzero(self._between == one * len(self._names) + other)
            shared, possible = matches[own].sum(), self._sizes[one] * self._sizes[other] / (2 if one == other else 1)
            pairing = Pairing(
                (self._names[one], self._names[other]),
                # Between small sources it stays near the model's.
                round(log2((shared + 2) / (possible + 2 ** (1 - model.prior))), 2),
                (self._if_unique(found, other, one), self._if_unique(found, one, other)),
            )
            if shared >= _MATCHES_FOR_OWN_WEIGHTS:
                counts, share = self._count_levels(matches, own), _POOLING / matches.sum()
                pairing.weights = weights_of(
                    {name: counts[name] + share * pooled[name] for name in LEVELS}, pooled, chances
                )
            pairings.append(pairing)
            if one == other and (weight := log2((shared + 10) / self._sizes[one] / _USUAL_REPEATS)) < -1:
                seldom[self._names[one]] = round(weight, 2)
        return replace(model, weights=weights_of(pooled, pooled, chances), pairings=pairings, repeats=seldom)

    def _for_each_field(self, amounts: Floats) -> Floats:
        return sums(self._fields_of.ravel(), np.tile(amounts, 2))

    def _count_levels(self, matches: Floats, chosen: Integers | slice) -> Shares:
        levels = self._compared.levels
        return {name: sums(levels[name][chosen], matches[chosen], len(LEVELS[name])) for name in LEVELS}

    def _if_unique(self, found: Floats, seeker: int, source: int) -> float:
        """From the share of the seeker's records that the source lacks."""
        covered = found[(self._field_sources[0] == seeker) & (self._field_sources[1] == source)].sum()
        lacking = 1 - covered / (self._sizes[seeker] + 10)
        return 0 if seeker == source else round(min(-log2(lacking), _MOST_IF_UNIQUE), 2)
