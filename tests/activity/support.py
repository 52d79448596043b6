"""Loads and asks about activity, in this process."""

import io
import json
from decimal import Decimal

from app.activity import loading, reports
from app.services import dead_letters
from app.services.plans import File
from app.services.records import read_as_of
from tests.support import NPIS

CLAIM = {"claim_id": "C1", "date": "2024-03-05", "npi": NPIS[0], "drug": "Apixaban", "cost": "10.00"}


class Books:
    def __init__(self, masterfile):
        self.masterfile, self.backend, self.notes = masterfile, masterfile.backend, []

    def load(self, text, name="claims.csv", source="plan", as_of=None, **options):
        file, chosen = File(io.BytesIO(text.encode()), name), loading.Options(as_of=read_as_of(as_of), **options)
        return loading.load(self.backend, source, file, chosen, self.notes.append)

    def send(self, *rows, source="plan", **options):
        """Durable, but not yet taken in."""
        body = File(io.BytesIO(json.dumps(rows).encode()), "request.json")
        return loading.push(self.backend, source, body, loading.Options(**options), None)

    def push(self, *rows, **options):
        return self.masterfile.settle(self.send(*rows, **options))

    def report(self, by="drug", **asked):
        return reports.report(self.backend, reports.ReportQuery(by=by, **asked))

    def by(self, by="drug", **asked):
        """Claims and cost, by name. The rows must add up to the total."""
        found = self.report(by, **asked)
        assert (sum(one.claims for one in found.results), sum(one.cost for one in found.results)) == self.total(**asked)
        assert len({one.name for one in found.results}) == found.count
        return {one.name: (one.claims, one.cost) for one in found.results}

    def total(self, **asked):
        total = self.report("source", **asked).total
        return total.claims, total.cost

    def letters(self):
        return sorted(dead_letters.matching(self.backend.store, dead_letters.LetterFilter()), key=lambda one: one.id)

    def replay(self, letter, **changes):
        correction = dead_letters.corrected(letter, changes) if changes else None
        return self.masterfile.settle(dead_letters.replay_one(self.backend, letter, correction))


def sums(claims, cost):
    return claims, Decimal(cost)
