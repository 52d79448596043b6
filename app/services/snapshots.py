"""Which of a source's records its snapshots retire. The order that they are loaded in makes no difference."""

from typing import NamedTuple

import numpy as np

from app.lots import in_lots
from app.mappers.store import Store
from app.records.model import hash_of, split_ref
from app.records.versions import Stamp, settle, would_end
from app.services.late_records import stamps_of
from app.services.plans import Plan

# A snapshot may retire this share of its source without asking. So that small sources can change too, it may always
# retire a few records, up to half.
_PLAUSIBLE_SHARE, _FEW = 0.2, 10


class Retirement(NamedTuple):
    # All that were in effect on the snapshot's date, and that it lacks.
    record_ids: list[str]
    # How many of them are current, and will no longer be.
    current: int
    # Why a user must agree to it, if they must.
    question: str


def is_implausible(retiring: int, total: int) -> bool:
    return retiring > max(_PLAUSIBLE_SHARE * total, min(_FEW, total / 2))


def retirement(store: Store, source: str, plan: Plan, snapshot: Stamp) -> Retirement:
    present = np.unique(np.append(np.frombuffer(plan.ids, np.uint64), np.uint64(2**64 - 1)))
    retiring, current, total = [], 0, 0
    for refs in store.refs_of(source):
        hashes = np.fromiter((hash_of(split_ref(ref)[1]) for ref in refs), np.uint64)
        absent = [refs[at] for at in np.flatnonzero(present[np.searchsorted(present, hashes)] != hashes)]
        total += len(refs) - len(absent)
        for some in in_lots(absent):
            heads = store.heads.get(some)
            total += sum(1 for head in heads.values() if head.traits)
            # What had ended by then needs no second look.
            heads = {ref: head for ref, head in heads.items() if head.traits or snapshot < head.standing.current}
            for ref, stamps in stamps_of(store, heads):
                if would_end(snapshot, stamps):
                    retiring.append(split_ref(ref)[1])
                    current += bool(heads[ref].traits) and settle([*stamps, snapshot]).current.deletion
    question = f"The snapshot would retire {current:,} of the {total:,} records of {source}"
    if is_implausible(current, total):
        return Retirement(retiring, current, question)
    if current and plan.unread:
        question += f", and {plan.unread}, which cannot be read, may hold some of them"
        return Retirement(retiring, current, question)
    return Retirement(retiring, current, "")
