"""Observations of each source into its windowed table, and from there into the store, where users read them."""

from functools import partial

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent
from app.pipeline.activity import save_windows, stored_window
from app.pipeline.letters import decode_all
from app.pipeline.messages import Observation
from app.tables.activity import ActivityTable


def register(context: Context) -> None:
    backend = context.backend
    table = ActivityTable(context.app)

    async def handle(messages: Messages) -> None:
        for seen in await context.run(partial(decode_all, backend, [body for _, body in messages], Observation)):
            # The table comes back empty if its changelog has expired or was cut short.
            stored = await context.run(partial(stored_window, backend.store, seen))
            await context.run(partial(save_windows, backend.store, [table.add(seen, stored)]))

    add_agent(context, "observer", context.names.observations, handle, for_table=True)
