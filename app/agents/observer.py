"""Observations of each source into its windowed table, and from there into the store, where users read them."""

from functools import partial

from app.agents.feeding import Context
from app.pipeline.activity import save_windows
from app.pipeline.letters import decode_all
from app.pipeline.messages import Observation
from app.tables.activity import ActivityTable


def register(context: Context) -> None:
    backend = context.backend
    table = ActivityTable(context.app)

    async def handle(messages: list[tuple[int, bytes]]) -> None:
        for seen in await context.run(partial(decode_all, backend, [body for _, body in messages], Observation)):
            await context.run(partial(save_windows, backend.store, [table.add(seen)]))

    context.agent("observer", context.names.observations, handle, one_by_one=True)
