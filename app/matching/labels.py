"""The pairs of which it is known whether they are one person."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from app.matching.columns import Floats
from app.matching.comparisons import LEVELS, Compared
from app.matching.constraints import facts_of
from app.matching.decisions import Decision
from app.matching.identifiers import is_filler_code


def labels_of(compared: Compared, decisions: Iterable[Decision], places: Mapping[str, int]) -> Floats:
    """1 for a match, 0 for two people, and NaN where it is not known. `places` gives records' numbers by ref."""
    pairs, records = compared.pairs, compared.pairs.records
    labels = np.full(len(pairs), np.nan)
    labels[compared.levels["npi"] == LEVELS["npi"].index("same")] = 1
    real = ~is_filler_code(records.codes("npi"))
    labels[pairs.differ("npi") & real[pairs.left] & real[pairs.right]] = 0

    sides: dict[int, set[int]] = defaultdict(set)
    verdicts = {one.number: one for one in decisions if one.action in ("same", "different")}
    for number, decision in verdicts.items():
        facts = {ref: facts_of(records.traits_at(places[ref])) for ref in places.keys() & decision.refs}
        standing = set(decision.holders(facts) if decision.binds else facts)
        for side, refs in ((number, decision.left), (-number, decision.right)):
            for ref in standing.intersection(refs):
                sides[places[ref]].add(side)
    for at in np.flatnonzero(np.isin(pairs.left, list(sides)) & np.isin(pairs.right, list(sides))):
        said = [verdicts[abs(side)].action for side in sides[pairs.left[at]] if -side in sides[pairs.right[at]]]
        # As in grouping, what keeps two records apart beats a merge.
        if said and labels[at] != 0:
            labels[at] = "different" not in said
    return labels
