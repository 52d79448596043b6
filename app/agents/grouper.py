"""Links into groups. The topic has one partition, so one worker at a time has this agent."""

import asyncio
from functools import partial

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent
from app.agents.splitting import split_grouped
from app.lots import by_size
from app.pipeline.group import Grouper
from app.pipeline.letters import decode_all
from app.pipeline.messages import Linked

_STEP_BYTES = 3_000_000


def register(context: Context) -> None:
    backend = context.backend
    grouped_topic = context.topic(context.names.grouped)
    grouper = Grouper(backend)
    passed_on = 0

    async def handle(messages: Messages) -> None:
        nonlocal passed_on
        for bodies in by_size([body for _, body in messages], len, _STEP_BYTES):
            linked = await context.run(partial(decode_all, backend, bodies, Linked))
            grouped = await context.run(partial(grouper.step, linked, passed_on))
            by_lane = enumerate(split_grouped(grouped, backend.log.lanes))
            await asyncio.gather(*(context.send(grouped_topic, lane, some) for lane, some in by_lane))
            passed_on = grouped.revision

    add_agent(context, "grouper", context.names.linked, handle)
