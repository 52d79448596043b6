"""Gathers all that bears on some people from the system of record, however it was grouped. Reads are shared."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from app.eligibility.keys import identifier_keys, name_keys, record_key
from app.eligibility.model import Dossier, Reason, Statement, Tie
from app.eligibility.ties import Person
from app.mappers.store import Store
from app.mappers.stored.groups import Node
from app.matching.decisions import Decision
from app.matching.ids import Group
from app.matching.traits import Traits, traits_of
from app.records.model import Profile
from app.records.sources import Source
from app.records.versions import DAY, end_of, now
from app.services.held_rows import HeldRows
from app.services.statements import statements_of
from app.services.timelines import Timelines, former_records

# Holders of one identifier that are read. Those with an adverse fact are read however many there are.
MOST_HOLDERS = 200
# A day that is over in UTC may still be today for whoever asks.
_LATEST_ZONE = DAY // 2


class Subject(NamedTuple):
    """A practitioner, or a record that is not stored, or both where they are taken to be one person."""

    number: int = 0
    profile: Profile | None = None
    # Further records to look at, such as those that matching found to be near.
    near: Collection[str] = ()


def moment_of(day: str) -> int:
    """Until when records count. For today, that includes all that has just come."""
    end, present = end_of(day), now()
    return max(end, present) if present < end + _LATEST_ZONE else end


def dossiers_of(store: Store, subjects: Sequence[Subject], day: str) -> list[Dossier]:
    return Gathering(store, day).dossiers(subjects)


class _Case:
    """One subject, as the gathering goes on."""

    def __init__(self, subject: Subject, group: Group, former: Sequence[str]) -> None:
        self.subject, self.group = subject, group
        self.members = [*group.members, *former]
        self.person = Person([], [])
        # The members that say who the person is: all but those that an exclusion list has only named.
        self.anchors: list[str] = []
        self.identifiers: set[int] = set()
        self.keys: set[int] = set()
        self.others: set[str] = set(subject.near)
        self.letters: set[str] = set()
        self.crowded = False


class Gathering:
    def __init__(self, store: Store, day: str) -> None:
        self._store, self._day, self.moment = store, day, moment_of(day)
        self.timelines = Timelines(store)
        self.nodes: dict[str, Node] = {}
        self._adverse: set[str] = set()
        self._decisions: dict[int, Decision] = {}
        # The open reviews of weak links.
        self._doubted: set[str] = set()

    def load(self, refs: Collection[str]) -> None:
        self.timelines.load(refs, self.moment)
        self.nodes.update(self._store.nodes.get([ref for ref in refs if ref not in self.nodes]))

    def dossiers(self, subjects: Sequence[Subject]) -> list[Dossier]:
        store = self._store
        groups = store.groups.get({one.number for one in subjects} - {0})
        former: dict[int, list[str]] = {}
        for number, ref in former_records(store, groups):
            former.setdefault(number, []).append(ref)
        cases = [_Case(one, groups.get(one.number) or Group(), former.get(one.number, ())) for one in subjects]
        members = {ref for case in cases for ref in case.members}
        self.load(members)
        for case in cases:
            self._identify(case)
        self._find_others(cases)
        self.load({ref for case in cases for ref in case.others})
        self.timelines.load(self._adverse & self.timelines.heads.keys())
        nodes = [self.nodes[ref] for ref in members if ref in self.nodes]
        self._decisions = store.decisions.get({number for node in nodes for number in node.decisions})
        reviews = store.reviews.get({id for node in nodes for id in node.reviews})
        self._doubted = {id for id, review in reviews.items() if review.obstacle is None}
        held = HeldRows(store, self.timelines, {id for case in cases for id in case.letters}, self._day, self.moment)
        return [self._dossier(case, held) for case in cases]

    def _identify(self, case: _Case) -> None:
        read = {ref: found for ref in case.members if (found := self._latest(ref))}
        # One that has been deleted may have been somebody else's all along.
        present = {ref: found for ref, found in read.items() if ref in case.group.members}
        read, own = present or read, case.subject.profile
        case.anchors = [ref for ref, (profile, _) in read.items() if profile.npi or not profile.exclusions]
        case.anchors = case.anchors if case.anchors or own else list(read)
        given = [(own, traits_of(own))] if own else []
        known = [*given, *(read[ref] for ref in case.anchors)]
        earlier = [one.profile for ref in case.anchors if (one := self.timelines.witness(ref, self.moment))]
        case.person = Person([profile for profile, _ in known], [traits for _, traits in known])
        for profile in {id(one): one for one in (*earlier, *(one for one, _ in (*given, *read.values())))}.values():
            case.identifiers.update(identifier_keys(profile))
        # Matching may have seen through more slips in a name than the keys do.
        linked = {other for ref in case.members if ref in self.nodes for other in self.nodes[ref].links}
        refs = linked.union(case.members)
        case.keys = case.identifiers.union(map(record_key, refs), *map(name_keys, case.person.traits))

    def _latest(self, ref: str) -> tuple[Profile, Traits] | None:
        """As the record is now, or if it is gone, as it was."""
        head = self.timelines.heads.get(ref)
        if head and head.traits:
            profile = self.timelines.profile(ref, head.standing.current)
            return (profile, head.traits) if profile else None
        witness = self.timelines.witness(ref, self.moment)
        return (witness.profile, traits_of(witness.profile)) if witness else None

    def _find_others(self, cases: Sequence[_Case]) -> None:
        store, keys = self._store, {key for case in cases for key in case.keys}
        holders = store.alternate_keys.get({key for case in cases for key in case.identifiers}, MOST_HOLDERS)
        adverse, letters = store.adverse_keys.get(keys), store.letter_keys.get(keys)
        with_letters = {key for key, entries in letters.items() if entries}
        for case in cases:
            found = set(_named(case, [entry for key in case.keys for entry in adverse[key]]))
            self._adverse |= found
            case.letters.update(_named(case, [entry for key in case.keys & with_letters for entry in letters[key]]))
            case.crowded = any(len(holders[key]) == MOST_HOLDERS for key in case.identifiers)
            case.others = case.others.union(found, *(holders[key] for key in case.identifiers))
            case.others.difference_update(case.members)

    def _dossier(self, case: _Case, held: HeldRows) -> Dossier:
        dossier = Dossier(npis=case.person.npis)
        for ref in (*case.members, *sorted(case.others)):
            for statement, traits in statements_of(self.timelines, ref, self.moment, ref in self._adverse):
                if tie := self._tie(case, ref, statement, traits):
                    statement.tie = tie
                    self._place(case, ref, statement)
                    dossier.statements.append(statement)
        for decision in map(self._decisions.get, case.group.overrides):
            if decision and decision.profile and decision.profile.death_date:
                steward = Source("steward"), str(decision.number), decision.profile
                dossier.statements.append(
                    Statement(*steward, "steward", decision.at, decision.at // DAY, place="loose")
                )
        held.add_to(dossier, case.letters, case.person, case.identifiers)
        if case.crowded:
            message = f"More than {MOST_HOLDERS} records give one of this person's identifiers"
            dossier.gaps.append(Reason("identifier_shared", "unknown", message))
        return dossier

    def _tie(self, case: _Case, ref: str, statement: Statement, traits: Traits | None) -> Tie | None:
        """`traits` are given for a record's present version."""
        is_member, profile = ref in case.members, statement.profile
        if traits and ref in case.anchors:
            return "record"
        own = traits or traits_of(profile)
        tie = case.person.tie_to(profile, own, is_member)
        if traits and is_member:
            tie = tie or "name"
        elif tie and statement.replaced and case.person.is_unlike(own):
            # Most likely a mistyped identifier, since corrected.
            tie = "name"
        if tie == "name" and ref in self.nodes:
            for decision in filter(None, map(self._decisions.get, self.nodes[ref].decisions)):
                if decision.action in ("same", "different") and decision.spans([ref], case.anchors):
                    if not is_member:
                        return None
                    return "steward" if decision.action == "same" else tie
        return tie

    def _place(self, case: _Case, ref: str, statement: Statement) -> None:
        node, profile = self.nodes.get(ref), statement.profile
        if ref not in case.members:
            statement.place = "other" if node and node.facts and node.practitioner != case.subject.number else "loose"
        elif not statement.is_sure:
            statement.place = "loose"
        elif profile.npi not in case.person.npis or len(case.person.npis) > 1:
            # It has changed since it was grouped, or some link that holds the group together is weak.
            changed = not node or node.revision != self.timelines.heads[ref].revision
            reviews = (id for member in case.members if member in self.nodes for id in self.nodes[member].reviews)
            if changed or any(id in self._doubted for id in reviews):
                statement.place = "doubted"


def _named(case: _Case, entries: Sequence[str]) -> Iterator[str]:
    parts = [entry.partition(" ") for entry in entries]
    firsts = set(filter(case.person.may_go_by, {first for first, _, _ in parts}))
    return (name for first, _, name in parts if first in firsts)
