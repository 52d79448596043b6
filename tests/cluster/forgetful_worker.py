"""A worker in which Faust drops most of what it fetches, as it may around a rebalance."""

from app.agents.consumer import Consumer
from app.agents.worker import run
from app.mappers.backend import open_backend
from app.settings import load_settings

fetch = Consumer.getmany


async def forgetfully(self, timeout):
    async for partition, message in fetch(self, timeout):
        if message.offset % 4 == 2 or partition.topic.endswith("changelog"):
            yield partition, message


if __name__ == "__main__":
    Consumer.getmany = forgetfully
    with open_backend(load_settings()) as backend:
        run(backend)
