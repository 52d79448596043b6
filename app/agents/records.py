"""Accepted records: stored, scored, and sent on to the grouper."""

import asyncio
from collections import defaultdict
from functools import partial

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent
from app.agents.splitting import split_linked
from app.lots import by_size
from app.pipeline.ingest import ingest
from app.pipeline.letters import decode_all
from app.pipeline.link import link
from app.pipeline.messages import Observed, Parcel, encode

_STEP_BYTES = 1_500_000


def register(context: Context) -> None:
    backend, names = context.backend, context.names
    linked_topic, observations = context.topic(names.linked), context.topic(names.observations)
    passed_on: dict[int, int] = defaultdict(int)

    async def step(lane: int, bodies: list[bytes]) -> None:
        parcels = await context.run(partial(decode_all, backend, bodies, Parcel))
        stored, revision = await context.run(partial(ingest, backend, lane, parcels, passed_on[lane]))
        linked = await context.run(partial(link, backend, [stored]))
        await context.send(linked_topic, 0, split_linked(linked))
        if stored.observations:
            body = encode(Observed(stored.observations))
            await context.send(observations, 0, [body], timestamp=revision / 1e6)
        passed_on[lane] = revision

    async def work_off(lane: int, bodies: list[bytes]) -> None:
        for some in by_size(bodies, len, _STEP_BYTES):
            await step(lane, some)

    async def handle(messages: Messages) -> None:
        by_lane = defaultdict(list)
        for lane, body in messages:
            by_lane[lane].append(body)
        await asyncio.gather(*(work_off(lane, bodies) for lane, bodies in by_lane.items()))

    add_agent(context, "records", names.records, handle)
