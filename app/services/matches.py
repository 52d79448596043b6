"""Who a record would be, without storing it."""

from typing import Any

from msgspec import Struct

from app.errors import BadInput
from app.golden.model import Practitioner
from app.mappers.store import Store
from app.mappers.stored import NULL, Head
from app.matching.constraints import facts_of
from app.matching.evidence import Evidence, evidence_of
from app.matching.keys import keys_of
from app.matching.thresholds import score_of
from app.matching.traits import traits_of
from app.pipeline.mappings import mapping_of
from app.pipeline.neighbours import compare_with_stored
from app.pipeline.rules import current_rules
from app.records.columns import BY_NAME
from app.records.model import Finding, make_ref
from app.records.sources import check_name
from app.records.standardize.profile import Unusable, standardize
from app.records.versions import Stamp, Standing, now
from app.services.groups import facts_of_groups

# Low enough to give the holders of a common name, where the record has nothing else.
_LEAST_SCORE = score_of(0.0001)


class Match(Struct):
    practitioner: Practitioner
    # That the record is this practitioner, and none of the other candidates.
    probability: float
    # Their record that matches best, which is the right side of the evidence.
    record: str
    evidence: list[Evidence]


class Matches(Struct):
    # Best first.
    results: list[Match]
    # The probability from which a stored record is linked.
    threshold: float
    model_version: int
    # What was wrong with the record's fields, which were left out.
    findings: tuple[Finding, ...]


def match(store: Store, raw: dict[str, Any], source: str | None = None, limit: int = 10) -> Matches:
    """With a source, the record is read and weighed as that source's are."""
    dialect = (
        mapping_of(store, source).dialect(store.settings_of([source])[source])
        if source and check_name(source)
        else BY_NAME
    )
    try:
        profile = standardize(raw, now(), dialect)
    except Unusable as reason:
        raise BadInput(str(reason)) from None
    traits, rules, stamp = traits_of(profile, source or ""), current_rules(store), Stamp(0, 0, "")
    # No stored record has an empty id.
    wanted = {make_ref(source or "", ""): Head(Standing(stamp, stamp), 0, traits, keys_of(traits), NULL)}
    refs, heads, compared = compare_with_stored(store, rules.model.block_limit, wanted)
    scores, others = rules.model.score(compared).tolist(), [refs[at] for at in compared.pairs.right]
    plausible = sorted((-score, others[at], at) for at, score in enumerate(scores) if score >= _LEAST_SCORE)
    nodes = store.nodes.get([ref for _, ref, _ in plausible])
    best: dict[int, int] = {}
    for _, ref, at in plausible:
        if ref in nodes and nodes[ref].facts:
            best.setdefault(nodes[ref].practitioner, at)
    own, together = facts_of(traits), facts_of_groups(store, best)
    odds = {number: 2 ** (scores[at] / 100) for number, at in best.items() if not own.barrier(together[number])}
    total, entries = 1 + sum(odds.values()), store.practitioners.get([*odds][:limit])
    results = []
    for number in [*odds][:limit]:
        if number in entries and (found := entries[number].practitioner):
            at = best[number]
            evidence = evidence_of(rules.model, compared, at, profile, heads[others[at]].read_profile())
            results.append(Match(found, round(odds[number] / total, 6), others[at], evidence))
    return Matches(results, rules.thresholds.link, rules.version, profile.findings)
