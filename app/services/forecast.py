"""How the groups would differ under other rules."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Struct

from app.golden.model import format_id
from app.mappers.store import Store
from app.matching.constraints import facts_of
from app.matching.decisions import Decision
from app.matching.division import divide
from app.matching.rules import Rules
from app.services.decisions import standing_decisions
from app.services.survey import Survey


class Merge(Struct):
    # Those whose records, or some of them, become one practitioner.
    practitioners: list[str]
    records: list[str]


class Split(Struct):
    practitioner: str
    parts: list[list[str]]


class Forecast(Struct):
    practitioners_before: int
    practitioners: int
    reviews: int
    merges: list[Merge]
    splits: list[Split]


def forecast(store: Store, survey: Survey, rules: Rules) -> tuple[Forecast, list[list[str]]]:
    """Also gives the records that the grouper must look at, connected ones together.

    The rest are each a whole practitioner, unchanged, with no link to anyone else. They keep their old scores until
    something touches them.
    """
    records = survey.compared.pairs.records
    ids, unsettled = _present_groups(store, survey)
    sizes = Counter(ids.values())
    decisions: dict[str, list[Decision]] = defaultdict(list)
    ledger = standing_decisions(store)
    for decision in ledger:
        for ref in decision.refs:
            decisions[ref].append(decision)
    unique = store.unique_among(records.source_names)
    result = Forecast(len(sizes), 0, 0, [], [])
    pieces: dict[int, list[list[str]]] = defaultdict(list)
    touched = []
    for refs, edges in survey.components(rules, [one.refs for one in ledger if one.binds]):
        facts = {ref: facts_of(records.traits[survey.places[ref]]) for ref in refs}
        standing = {one.number: one for ref in refs for one in decisions.get(ref, ())}
        parts, reviews, _ = divide(facts, edges, unique, [standing[number] for number in sorted(standing)], rules)
        result.practitioners += len(parts)
        result.reviews += len(reviews)
        held = {ids.get(ref, 0) for ref in refs}
        as_it_was = len(parts) == len(held) == 1 and sizes[min(held)] == len(refs)
        if not as_it_was or reviews or not unsettled.isdisjoint(refs):
            touched.append(refs)
            for part in parts:
                _compare_part(part, ids, result, pieces)
    result.splits = [Split(format_id(number), parts) for number, parts in sorted(pieces.items()) if len(parts) > 1]
    return result, touched + [[ref] for ref in sorted(unsettled - survey.places.keys())]


def _present_groups(store: Store, survey: Survey) -> tuple[dict[str, int], set[str]]:
    """Each record's id, and the records that are under review or not as the survey saw them."""
    ids, unsettled = {}, set()
    for ref, node in store.nodes.scan():
        if node.facts:
            ids[ref] = node.practitioner
        place = survey.places.get(ref)
        if node.reviews or (node.facts if place is None else node.revision != survey.revisions[place]):
            unsettled.add(ref)
    moved = dict(store.block_states.scan()).items() ^ survey.compared.pairs.records.blocks.items()
    unsettled.update(*store.alternate_keys.get({key for key, _ in moved}).values())
    return ids, unsettled


def _compare_part(
    part: list[str], ids: Mapping[str, int], result: Forecast, pieces: dict[int, list[list[str]]]
) -> None:
    by_id = defaultdict(list)
    for ref in part:
        if ref in ids:
            by_id[ids[ref]].append(ref)
    if len(by_id) > 1:
        result.merges.append(Merge([*map(format_id, sorted(by_id))], part))
    for number, refs in by_id.items():
        pieces[number].append(refs)
