"""Findings that are kept up change by change equal those of a check of the whole store, at any date."""

import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from types import SimpleNamespace

import pytest

from app.errors import BadInput, Conflict
from app.mappers.rows import Write
from app.pipeline import agenda
from app.pipeline.group import Grouper
from app.pipeline.ingest import ingest
from app.pipeline.link import link
from app.pipeline.publish import publish
from app.services import decisions, stewardship
from app.services.findings import CHECK_NAMES
from tests.checks.support import counted, day, listed, noon, paged, whole_store
from tests.support import NPIS, HeldLog, Masterfile

STEWARD = decisions.Author("maud")
NATIONAL_IDS = ["483920175", "592817364"]
# Either side of each date in the records, and of 90 days after each.
DAYS = (0, 1, 10, 11, 40, 41, 49, 50, 89, 90, 400)


def content(rng):
    """Few values, so that people keep meeting, parting and sharing identifiers."""
    parts = [
        {"npi": rng.choice(NPIS[:4])},
        {"national_id": rng.choice(NATIONAL_IDS)},
        {"birth_date": rng.choice(["1960-03-04", "1960-04-03"])},
        {"death_date": rng.choice([day(-30), day(0)])},
        {"zip": rng.choice(["02110", "60601"]), "state": rng.choice(["MA", "IL"])},
        {"dea_number": rng.choice(["AQ1234563", "BQ7654329"]), "dea_expires": rng.choice([day(-5), day(40)])},
        {
            "license_number": rng.choice(["70412", "88230"]),
            "license_state": "MA",
            "license_type": rng.choice(["MD", "RN", ""]),
            "license_status": rng.choice(["active", "active", "expired"]),
            "license_expires": rng.choice([day(0), day(10), ""]),
        },
        {"updated_at": rng.choice([day(-200), day(-40), day(-1)])},
    ]
    name = {"full_name": rng.choice(["Rita Ashgrove", "Rita Ashgrove", "Ben Harrowgate"])}
    return name | {field: value for part in parts if rng.random() < 0.55 for field, value in part.items()}


def change_a_record(masterfile, rng):
    source, record_id = rng.choice(["board", "plan"]), str(rng.randrange(5))
    if rng.random() < 0.2:
        masterfile.delete(source, record_id)
    else:
        masterfile.push(source, content(rng) | {"record_id": record_id})


def decide(masterfile, rng):
    backend, everyone = masterfile.backend, masterfile.everyone()
    one, other = rng.choice(everyone), rng.choice(everyone)
    standing = [decision.number for decision in decisions.standing_decisions(backend.store)] or [0]
    actions = [
        (stewardship.merge, one.id, other.id),
        (stewardship.split, one.id, [f"{one.records[0].source}/{one.records[0].record_id}"]),
        (stewardship.override, one.id, "national_id", rng.choice([*NATIONAL_IDS, "700314826", "700314826", ""])),
        (stewardship.override, one.id, *rng.choice([("birth_date", "1960-03-04"), ("death_date", "")])),
        *([(decisions.undo, rng.choice(standing))] if standing[0] else []),
    ]
    action, *arguments = rng.choice(actions)
    with suppress(Conflict, BadInput):
        masterfile.settle(action(backend, STEWARD, *arguments)[1])


def compare(store, days):
    """Returns the checks that found anything."""
    found = set()
    for at in map(noon, days):
        expected = whole_store(store, at)
        assert counted(listed(store, at)) == expected
        found.update(check for _, check in expected)
    return found


@pytest.mark.both_back_ends
def test_after_each_random_change_and_as_the_clock_moves_on(masterfile, back_end):
    rng, store, seen = random.Random(7), masterfile.store, set()
    masterfile.push("registry", *(content(rng) | {"record_id": str(number)} for number in range(3)))
    for _ in range(100 if back_end == "embedded" else 20):
        (decide if rng.random() < 0.3 else change_a_record)(masterfile, rng)
        seen |= compare(store, [rng.choice(DAYS)])
    assert seen | compare(store, DAYS) == set(CHECK_NAMES[4:])
    everything = listed(store, noon(50))
    assert paged(store, noon(50), 3) == everything
    for one in masterfile.everyone():
        own = [found for found in everything if found.practitioner_id == one.id]
        assert sorted(listed(store, noon(50), practitioner=one.id), key=repr) == sorted(own, key=repr)
    assert masterfile.problems() == []
    if back_end == "embedded":
        needed = {row for number, entry in store.checked.scan() for row in agenda.entries_of(number, entry)}
        assert {row for row in agenda.all_rows(store) if "/" in row[0]} == needed


class Frozen:
    """Publishers that read now, and whose rows land one by one, at any later time or never."""

    def __init__(self, backend):
        self.rows, self._store = [], backend.store
        store = copy(backend.store)
        store.write = self._hold
        self.backend = dataclasses.replace(backend, store=store)

    def _hold(self, *writes):
        for write in writes:
            self.rows += [Write(write.table, puts=[row]) for row in write.puts]
            self.rows += [Write(write.table, deletes=[row]) for row in write.deletes]

    def land(self, rng, share):
        rng.shuffle(self.rows)
        self._store.write(*(self.rows.pop() for _ in range(int(len(self.rows) * share))))


@pytest.mark.both_back_ends
@pytest.mark.parametrize("seed", range(3))
def test_publishers_may_race_freeze_die_and_be_given_a_message_again(backend, back_end, seed, monkeypatch):
    # So that a handful of practitioners fill several shelves, and overflow the first read of each.
    monkeypatch.setattr(agenda, "_RUN", 4)
    monkeypatch.setattr(agenda, "_FIRST_FEW", 2)
    # Search plays no part, and the embedded index takes one writer at a time.
    backend = dataclasses.replace(backend, index=SimpleNamespace(put=lambda *_: None))
    rng, log, frozen = random.Random(seed), HeldLog(1), Frozen(backend)
    held = log.standing_in(backend)
    sender, grouper, waiting, passed_on = Masterfile(held), Grouper(held), [], 0
    sender.settle = lambda batch: None
    for _ in range(12 if back_end == "embedded" else 3):
        for _ in range(5):
            for _ in range(rng.randint(1, 3)):
                change_a_record(sender, rng)
            stored, _ = ingest(held, 0, log.queues[0])
            log.queues[0].clear()
            if waiting:
                # It reads records that the grouper has yet to hear of.
                publish(rng.choice([backend, frozen.backend]), [rng.choice(waiting)])
            waiting.append(grouped := grouper.step([link(held, [stored])], passed_on))
            passed_on, grouped.revision = grouped.revision, 0
            publish(frozen.backend, [grouped])
            frozen.land(rng, 0.3)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda message: publish(backend, [message]), rng.sample(waiting, len(waiting))))
        waiting.clear()
        frozen.land(rng, 0.5)
        compare(backend.store, rng.sample(DAYS, 2))
        assert paged(backend.store, noon(90), 7) == listed(backend.store, noon(90))
