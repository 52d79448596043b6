"""Claims and the like into their files. The topic has one partition, so they have one writer."""

from functools import partial

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent


def register(context: Context) -> None:
    def take(bodies: list[bytes]) -> None:
        # Imported here, so that a worker that never meets any does not hold DuckDB in memory.
        from app.activity.stage import take_in

        take_in(context.backend, bodies)

    async def handle(messages: Messages) -> None:
        await context.run(partial(take, [body for _, body in messages]))

    add_agent(context, "activity", context.names.activity, handle)
