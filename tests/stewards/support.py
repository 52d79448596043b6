"""Doubtful records, and a steward to settle them."""

from app.services import decisions, explanations, reviews, stewardship
from app.services.decisions import Author
from tests.support import CLINIC, NPIS


def row(record_id, name, *more, **fields):
    return {"record_id": record_id, "full_name": name, **{k: v for extra in more for k, v in extra.items()}, **fields}


# The initial fits two people, who cannot be one.
TIE = [
    row("j", "J Quillfeather", CLINIC),
    row("jane", "Jane Quillfeather", CLINIC, npi=NPIS[0]),
    row("john", "John Quillfeather", CLINIC, npi=NPIS[1]),
]
# The bare name might be either of the others, and they might be one. No link is strong enough.
MAYBE = [
    row("bare", "Rita Ashgrove"),
    row("east", "Rita Ashgrove", state="MA"),
    row("west", "Rita Ashgrove", state="CO"),
]
# Nothing in common, so only a steward joins them.
STRANGERS = [row("ada", "Ada Tellwright", CLINIC), row("ben", "Ben Harrowgate", state="CO")]
LINKED = [row(name, "Cora Winterbourne", CLINIC, npi=NPIS[2]) for name in ("c1", "c2", "c3")]
# Linked, but within the review window.
WEAK = [row("w1", "Dara Marchbanks", state="MA", zip="02110"), row("w2", "D Marchbanks", state="MA", zip="02110")]


class Steward:
    """Records are named by their ids in the source "a". Each decision is returned once it has taken effect."""

    def __init__(self, masterfile):
        self._masterfile, self._store = masterfile, masterfile.store
        self.acting = masterfile.backend, Author("maud", "rang the practice")

    def queue(self, status="open"):
        """Review ids, by their two records."""
        found = reviews.page(self._store, status, None, 1000, None).results
        return {f"{one.left.record[2:]} {one.right.record[2:]}": one.id for one in found}

    def decide(self, review_id, verdict):
        return self._settled(stewardship.decide(*self.acting, review_id, verdict))

    def merge(self, one, other):
        return self._settled(stewardship.merge(*self.acting, f"a/{one}", f"a/{other}"))

    def split(self, *leaving):
        return self._settled(stewardship.split(*self.acting, f"a/{leaving[0]}", [f"a/{one}" for one in leaving]))

    def override(self, record_id, field, value):
        return self._settled(stewardship.override(*self.acting, f"a/{record_id}", field, value))

    def undo(self, decision):
        return self._settled(decisions.undo(*self.acting, decision.number))

    def explain(self, one, other):
        return explanations.explain(self._store, f"a/{one}", f"a/{other}")

    def _settled(self, made):
        self._masterfile.settle(made[1])
        return made[0]
