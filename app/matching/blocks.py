"""A block is the records that hold one key. Its state says how it is used, and depends only on who is in it."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from msgspec import Struct

from app.matching.keys import is_identifier, is_weak
from app.matching.likeness import are_unlike
from app.matching.traits import Traits

_REPRESENTATIVES = 4


class BlockState(Struct, frozen=True, array_like=True, gc=False):
    # Past the limit, a block's records are compared with its representatives alone. A weak key has none.
    crowded: bool = False
    representatives: tuple[str, ...] = ()
    # Unlike names hold this identifier, so it says less about who a record is.
    shared: bool = False


OPEN = BlockState()


def state_of(key: int, members: Sequence[str], traits: Iterable[Traits], limit: int) -> BlockState:
    """From a block's first `limit` + 1 records, in the store's fixed order. A weak key needs no traits."""
    shared = len(members) > 1 and is_identifier(key) and _has_unlike_names(traits)
    if len(members) > limit:
        return BlockState(True, () if is_weak(key) else tuple(members[:_REPRESENTATIVES]), shared)
    return BlockState(shared=True) if shared else OPEN


def _has_unlike_names(records: Iterable[Traits]) -> bool:
    distinct = {(t.kind, t.first, t.middle, t.last, t.other_firsts, t.other_lasts, t.sex): t for t in records}
    return any(are_unlike(one, other) for one, other in combinations(distinct.values(), 2))
