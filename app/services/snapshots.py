"""Which of a source's records a snapshot retires."""

from typing import NamedTuple

import numpy as np

from app.mappers.store import Store
from app.pipeline.naming import hash_of
from app.records.model import split_ref
from app.services.plans import Plan

# A snapshot may retire this share of its source without asking. So that small sources can change too, it may always
# retire a few records, up to half.
_PLAUSIBLE_SHARE, _FEW = 0.2, 10


class Retirement(NamedTuple):
    record_ids: list[str]
    # Why a user must agree to it, if they must.
    question: str


def is_implausible(retiring: int, total: int) -> bool:
    return retiring > max(_PLAUSIBLE_SHARE * total, min(_FEW, total / 2))


def retirement(store: Store, source: str, plan: Plan, date: int) -> Retirement:
    """A record that speaks for a later date than the snapshot stays."""
    present = np.unique(np.append(np.frombuffer(plan.ids, np.uint64), np.uint64(2**64 - 1)))
    retiring, staying = [], 0
    for refs in store.refs_of(source):
        hashes = np.fromiter((hash_of(split_ref(ref)[1]) for ref in refs), np.uint64)
        absent = [refs[at] for at in np.flatnonzero(present[np.searchsorted(present, hashes)] != hashes)]
        staying += len(refs) - len(absent)
        heads = store.heads.get(absent)
        retiring += [
            split_ref(ref)[1] for ref, head in heads.items() if head.traits and head.standing.current.date <= date
        ]
    total = staying + len(retiring)
    question = f"The snapshot would retire {len(retiring):,} of the {total:,} records of {source}"
    if is_implausible(len(retiring), total):
        return Retirement(retiring, question)
    if retiring and plan.unread:
        return Retirement(retiring, f"{question}, and {plan.unread}, which cannot be read, may hold some of them")
    return Retirement(retiring, "")
