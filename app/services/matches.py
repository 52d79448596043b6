"""Who records would be, without storing them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from app.errors import BadInput
from app.golden.model import HIDDEN, Practitioner
from app.mappers.store import Store
from app.mappers.stored.records import NULL, Sketch
from app.matching.constraints import facts_of
from app.matching.evidence import Evidence, evidence_of
from app.matching.keys import keys_of
from app.matching.model import Model
from app.matching.sketches import codes_of, pack_keys
from app.matching.thresholds import score_of
from app.matching.traits import Traits, traits_of
from app.pipeline.mappings import mapping_of
from app.pipeline.neighbours import Neighbourhood, compare_with_stored
from app.pipeline.rules import current_rules
from app.records.columns import BY_NAME
from app.records.limits import RECORD_ID_LENGTH
from app.records.model import Finding, Profile, make_ref
from app.records.sources import check_name
from app.records.standardize.profile import Unusable, standardize
from app.records.versions import now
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


class Candidate(Struct, gc=False):
    practitioner: int
    probability: float
    record: str
    # The place of that record's pair in the neighbourhood.
    at: int


class Ranking(Struct, gc=False):
    # Best first.
    candidates: list[Candidate]
    # Every stored record that was compared, however it scored.
    met: list[str]


def match(
    store: Store, raw: dict[str, Any], source: str | None = None, limit: int = 10, redacted: bool = False
) -> Matches:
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
    profile, rules = unguessed(profile) if redacted else profile, current_rules(store)
    (ranking,), (_, sketches, compared) = rank(store, rules.model, [traits_of(profile, source or "")], source or "")
    entries, results = store.practitioners.get([one.practitioner for one in ranking.candidates[:limit]]), []
    for one in ranking.candidates[:limit]:
        if one.practitioner in entries and (found := entries[one.practitioner].practitioner):
            evidence = evidence_of(rules.model, compared, one.at, profile, sketches[one.record].read_profile())
            results.append(Match(found, one.probability, one.record, evidence))
    return Matches(results, rules.thresholds.link, rules.version, profile.findings)


def unguessed(profile: Profile) -> Profile:
    """For a reader, whom a score would tell whether a guess at one of these was right."""
    given = [field for field in HIDDEN if getattr(profile, field)]
    withheld = (Finding(field, "not_weighed", f"{field} is not weighed for a reader") for field in given)
    return replace(
        profile, birth_date="", national_id="", dea_registrations=(), findings=(*profile.findings, *withheld)
    )


def rank(store: Store, model: Model, records: Sequence[Traits], source: str) -> tuple[list[Ranking], Neighbourhood]:
    """Each record's candidates are the same as if it came alone, but the reads and the scoring are shared."""
    distinct = [*dict.fromkeys(records)]
    # No stored record has so long an id.
    wanted = {
        make_ref(source, f"{place:0{RECORD_ID_LENGTH + 1}}"): Sketch(
            NULL, 0, NULL, codes_of(one), pack_keys(keys_of(one)), NULL, decoded=one
        )
        for place, one in enumerate(distinct)
    }
    refs, _, compared = neighbourhood = compare_with_stored(store, model.block_limit, wanted)
    rankings = [Ranking([], []) for _ in distinct]
    plausible = []
    pairs = zip(
        compared.pairs.left.tolist(), compared.pairs.right.tolist(), model.score(compared).tolist(), strict=True
    )
    for at, (place, other, score) in enumerate(pairs):
        rankings[place].met.append(refs[other])
        if score >= _LEAST_SCORE:
            plausible.append((place, -score, refs[other], at))
    nodes = store.nodes.get({ref for _, _, ref, _ in plausible})
    best: list[dict[int, tuple[float, str, int]]] = [{} for _ in distinct]
    for place, against, ref, at in sorted(plausible):
        if ref in nodes and nodes[ref].facts:
            best[place].setdefault(nodes[ref].practitioner, (2 ** (-against / 100), ref, at))
    together = facts_of_groups(store, {number for found in best for number in found}, nodes)
    for own, found, ranking in zip(map(facts_of, distinct), best, rankings, strict=True):
        free = [(number, *pair) for number, pair in found.items() if not own.barrier(together[number])]
        total = 1 + sum(odds for _, odds, _, _ in free)
        ranking.candidates = [Candidate(number, round(odds / total, 6), ref, at) for number, odds, ref, at in free]
    by_record = dict(zip(distinct, rankings, strict=True))
    return [by_record[one] for one in records], neighbourhood
