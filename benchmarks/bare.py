"""A worker for comparison: it only copies each record from Kafka into Cassandra and Elasticsearch.

It uses the same clients, settings and acknowledgements as a real worker, and no stage.
"""

from functools import partial

import msgspec

from app.agents.context import Context
from app.agents.feeding import Messages, add_agent
from app.agents.worker import run
from app.mappers.backend import Backend, open_backend
from app.mappers.elasticsearch.client import Client
from app.mappers.rows import Write
from app.pipeline.messages import Parcel, decode
from app.records.model import make_ref
from app.settings import load_settings


def index_name(backend: Backend) -> str:
    return f"{backend.settings.namespace}-bare"


def copy(backend: Backend, search: Client, bodies: list[bytes]) -> None:
    parcels = [decode(body, Parcel) for body in bodies]
    rows = [
        (make_ref(one.source, entry.record_id), bytes(entry.raw).decode()) for one in parcels for entry in one.entries
    ]
    backend.store.write(Write("heads", rows))
    lines = (f"{msgspec.json.encode({'index': {'_id': ref}}).decode()}\n{raw}\n" for ref, raw in rows)
    answer = search.request("POST", f"/{index_name(backend)}/_bulk?refresh=wait_for", "".join(lines).encode())
    if answer["errors"]:
        raise RuntimeError("the search server refused a record")


def register(context: Context) -> None:
    search = Client(context.backend.settings)

    async def handle(messages: Messages) -> None:
        await context.run(partial(copy, context.backend, search, [body for _, body in messages]))

    add_agent(context, "copy", context.names.records, handle)


if __name__ == "__main__":
    with open_backend(load_settings()) as opened:
        run(opened, [register])
