"""A block is the records that hold one key. Its state says how it is used, and depends only on who is in it."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from app.matching.keys import is_identifier, is_weak, limit_of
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
# A crowded weak key, by which nobody is compared.
CLOSED = BlockState(crowded=True)


def state_of(key: int, members: Sequence[str], traits: Iterable[Traits], limit: int) -> BlockState:
    """From a block's first records, one more than its limit, in the store's fixed order. A weak key needs no traits."""
    shared = len(members) > 1 and is_identifier(key) and _has_unlike_names(traits)
    if len(members) > limit_of(key, limit):
        return CLOSED if is_weak(key) else BlockState(True, tuple(members[:_REPRESENTATIVES]), shared)
    return BlockState(shared=True) if shared else OPEN


def _has_unlike_names(records: Iterable[Traits]) -> bool:
    """Unless each name leads to every other through like ones: a nickname here and a new surname there do not count."""
    named = [one for one in records if one.last and (one.first or one.kind == "organization")]
    reached, rest = named[:1], named[1:]
    for one in reached:
        unlike: list[Traits] = []
        for other in rest:
            (unlike if are_unlike(one, other) else reached).append(other)
        rest = unlike
    return bool(rest)
