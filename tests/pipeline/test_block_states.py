from hypothesis import given
from hypothesis import strategies as st

from app.mappers.backend import open_backend
from app.matching.blocks import BlockState
from app.pipeline import block_states
from app.settings import Settings

MOVES = st.dictionaries(st.integers(0, 4), st.sampled_from([None, BlockState(True), BlockState(shared=True)]))
# Which grouper takes the step, what it moves, and whether it dies before committing.
STEPS = st.lists(st.tuples(st.integers(0, 2), MOVES, st.booleans()), max_size=12)


def test_groupers_that_take_turns_each_start_from_the_stored_states(tmp_path, monkeypatch):
    monkeypatch.setattr(block_states, "_RING", 3)
    with open_backend(Settings(backend="embedded", data=tmp_path)) as backend:
        store, changes = backend.store, 0
        groupers = [block_states.BlockStates(store) for _ in range(3)]

        @given(STEPS)
        def check(steps):
            nonlocal changes
            for number, moves, dies in steps:
                states = groupers[number].lend(changes)
                assert states == dict(store.block_states.scan())
                for key, state in moves.items():
                    states.update({key: state}) if state else states.pop(key, None)
                if not dies:
                    store.write(*groupers[number].writes(changes, moves))
                    changes += bool(moves)
                    groupers[number].restore(changes)

        check()
