from functools import cache

import httpx
import pytest

from app.rest.api import Api
from app.services.keys import create_key
from app.services.progress import find_batch
from tests.rest.support import InProcess, check_against_document


@pytest.fixture
def client_as(backend):
    """Gives a client with a key of a role, or with none. A feed key is for the source "clinic"."""
    transport = InProcess(Api(backend))

    @cache
    def client(role):
        key = role and create_key(backend.store, role, role, "clinic" if role == "feed" else None)
        return httpx.Client(
            transport=transport,
            base_url="http://masterfile.test",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            event_hooks={"response": [check_against_document]},
        )

    yield client
    transport.close()


@pytest.fixture
def admin(client_as):
    return client_as("admin")


@pytest.fixture
def settled(masterfile, admin):
    """Takes a 202, waits for its batch, and gives the batch's status."""

    def settle(response):
        assert response.status_code == 202, response.text
        batch = find_batch(masterfile.store, response.json()["batch_id"])
        masterfile.settle(batch)
        return admin.get(f"/v1/batches/{batch.id}").json()

    return settle
