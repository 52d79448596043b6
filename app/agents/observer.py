"""Observations of each source into its windowed table, and from there into the store, where users read them."""

from functools import partial

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent
from app.pipeline.letters import decode_all
from app.pipeline.messages import Observed
from app.pipeline.traffic import name_of, save_windows
from app.tables.traffic import TrafficTable


def register(context: Context) -> None:
    backend, store = context.backend, context.backend.store
    table = TrafficTable(context.app)

    async def handle(messages: Messages) -> None:
        observed = await context.run(partial(decode_all, backend, [body for _, body in messages], Observed))
        observations = [seen for message in observed for seen in message.observations]
        # The table comes back empty if its changelog has expired or was cut short.
        stored = await context.run(partial(store.windows.get, {name_of(seen) for seen in observations}))
        windows = {name_of(seen): table.add(seen, stored.get(name_of(seen))) for seen in observations}
        await context.run(partial(save_windows, store, windows))

    add_agent(context, "observer", context.names.observations, handle, for_table=True)
