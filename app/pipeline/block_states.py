"""The states of the blocks that are not open, which a grouper holds in memory.

The latest changes to them are stored as a ring. So groupers that take turns catch up without reading them all.
"""

from collections.abc import Collection

from app.mappers.rows import Write
from app.mappers.store import Store
from app.matching.blocks import OPEN, BlockState

_RING = 64


class BlockStates:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._states: dict[int, BlockState] = {}
        # How many steps had changed them, when they were last as stored.
        self._changes: int | None = None

    def lend(self, changes: int) -> dict[int, BlockState]:
        """As they are stored after so many changes. The borrower may alter them, and then calls `restore`."""
        known, self._changes = self._changes, None
        if known is None or not 0 <= changes - known <= _RING:
            self._states = dict(self._store.block_states.scan())
            return self._states
        slots = [number % _RING for number in range(known, changes)]
        found = self._store.block_moves.get(slots)
        for key, state in (move for slot in slots for move in found[slot].items()):
            if state == OPEN:
                self._states.pop(key, None)
            else:
                self._states[key] = state
        return self._states

    def writes(self, changes: int, moved: Collection[int]) -> list[Write]:
        """For the step that has moved these keys' states, after so many changes."""
        moves = {key: self._states.get(key, OPEN) for key in moved}
        standing = {key: state for key, state in moves.items() if state != OPEN}
        return [
            self._store.block_states.changes(standing, moves.keys() - standing.keys()),
            self._store.block_moves.changes({changes % _RING: moves} if moves else {}),
        ]

    def restore(self, changes: int) -> None:
        """Once what the borrower altered has been committed."""
        self._changes = changes
