"""How the groups would differ under other rules."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from msgspec import Struct

from app.eligibility.keys import record_key
from app.golden.model import format_id
from app.mappers.store import Store
from app.mappers.stored.records import NULL
from app.matching.constraints import facts_of
from app.matching.decisions import Decision
from app.matching.division import Division, divide
from app.matching.grouping import Edge
from app.matching.rules import Rules
from app.pipeline.messages import Scored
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


class Forecasting:
    def __init__(self, store: Store, survey: Survey, rules: Rules) -> None:
        self._store, self._survey, self._rules = store, survey, rules
        # By place, each record's id, or 0. Then the ids of the records that came after the survey.
        self._ids = [0] * len(survey.refs)
        # The records that are under review, or not as the survey saw them.
        self._unsettled: set[str] = set()
        self._read_present()
        self._sizes = Counter(filter(None, self._ids))
        self._ledger = standing_decisions(store)
        self._decisions: dict[str, list[Decision]] = defaultdict(list)
        for decision in self._ledger:
            for ref in decision.refs:
                self._decisions[ref].append(decision)
        self._unique = store.unique_among(survey.compared.pairs.records.source_names)
        self._adverse = {key for key, _ in store.adverse_keys.scan()}
        self._pieces: dict[int, list[list[str]]] = defaultdict(list)
        # Whole once `touched` has been gone through.
        self.forecast = Forecast(len(self._sizes), 0, 0, [], [])

    def touched(self) -> Iterator[Scored]:
        """The records that the grouper must look at, connected ones together, and as the survey has scored them.

        The rest keep their old scores until something touches them.
        """
        survey, forecast = self._survey, self.forecast
        for places, edges in survey.components(self._rules, [one.refs for one in self._ledger if one.binds]):
            refs = [*map(survey.refs.__getitem__, places)]
            division = self._divide(refs, places, edges)
            forecast.practitioners += len(division.parts)
            forecast.reviews += len(division.reviews)
            if not self._is_as_it_was(refs, division) or self._parts_depend(refs, places, edges, division):
                for part in division.parts:
                    self._compare(part)
                yield from survey.scored(places, edges)
        pieces = sorted(self._pieces.items())
        forecast.splits = [Split(format_id(number), parts) for number, parts in pieces if len(parts) > 1]
        # No record has the revision 0, so the grouper scores these itself.
        yield from (Scored(ref, 0, None, (), []) for ref in sorted(self._unsettled.difference(survey.places)))

    def whole(self) -> Forecast:
        deque(self.touched(), 0)
        return self.forecast

    def _divide(self, refs: list[str], places: list[int], edges: list[Edge]) -> Division:
        if len(refs) == 1:
            return Division([refs], [], {})
        facts = dict(zip(refs, map(facts_of, map(self._survey.compared.pairs.records.traits_at, places)), strict=True))
        standing = {one.number: one for ref in self._decisions.keys() & refs for one in self._decisions[ref]}
        return divide(facts, edges, self._unique, [standing[number] for number in sorted(standing)], self._rules)

    def _is_as_it_was(self, refs: list[str], division: Division) -> bool:
        for part in division.parts:
            held = set(map(self._ids.__getitem__, map(self._survey.places.__getitem__, part)))
            if len(held) > 1 or self._sizes[held.pop()] != len(part):
                return False
        return not division.reviews and self._unsettled.isdisjoint(refs)

    def _parts_depend(self, refs: list[str], places: list[int], edges: list[Edge], division: Division) -> bool:
        """Whether the links between its parts must be stored: they shape a part, or lead to an adverse fact."""
        if len(division.parts) == 1:
            return False
        if not self._adverse.isdisjoint(map(record_key, refs)):
            return True
        part_of = {ref: number for number, part in enumerate(division.parts) for ref in part}
        return self._divide(refs, places, [edge for edge in edges if part_of[edge[1]] == part_of[edge[2]]]) != division

    def _read_present(self) -> None:
        store, places, revisions = self._store, self._survey.places, self._survey.revisions.tolist()
        for ref, seat in store.seats.scan():
            place, is_present = places.get(ref), seat.facts != NULL
            if is_present and place is None:
                self._ids.append(seat.practitioner)
            elif is_present and place is not None:
                self._ids[place] = seat.practitioner
            if seat.reviews or (is_present if place is None else seat.revision != revisions[place]):
                self._unsettled.add(ref)
        moved = dict(store.block_states.scan()).items() ^ self._survey.compared.pairs.records.blocks.items()
        self._unsettled.update(*store.alternate_keys.get({key for key, _ in moved}).values())

    def _compare(self, part: list[str]) -> None:
        by_id = defaultdict(list)
        for ref in part:
            if number := self._ids[self._survey.places[ref]]:
                by_id[number].append(ref)
        if len(by_id) > 1:
            self.forecast.merges.append(Merge([*map(format_id, sorted(by_id))], part))
        for number, refs in by_id.items():
            self._pieces[number].append(refs)
