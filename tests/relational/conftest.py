from contextlib import ExitStack, closing

import pytest

from app.mappers.relational.database import Database
from app.records.following import Follow
from app.services.following import Follower
from app.services.follows import start_following
from app.services.progress import Waiter
from app.services.records import find_record
from tests.relational.servers import TABLE, Postgresql, PostgresqlPartner, SqlitePartner


@pytest.fixture(scope="session")
def server():
    started = Postgresql()
    yield started
    started.remove()


@pytest.fixture
def postgresql(server):
    with closing(PostgresqlPartner(server)) as partner:
        partner.run(TABLE)
        yield partner


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqlitePartner(tmp_path / "partner 100%.db")) as partner:
        partner.url = partner.url.replace("%", "%25")
        partner.run(TABLE)
        yield partner


@pytest.fixture(params=["postgresql", "sqlite"])
def partner(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["row", "id"])
def mode(request):
    return request.param


class Mirror:
    """Follows tables, and reads back what the masterfile has made of them."""

    def __init__(self, backend, stack):
        self.backend, self.store, self._stack = backend, backend.store, stack

    def follower(self, partner, table="staff", schema=None, source="hr", page_size=100, **options):
        database = self._stack.enter_context(Database(partner.url))
        start_following(self.store, database, source, Follow(table, schema))
        follower = Follower(self.backend, database, source, **options)
        follower.page_size, follower.grace = page_size, 0
        return follower

    def catch_up(self, follower):
        return sum(batch.accepted for batch in follower.run(None, patience=0))

    def versions(self, record_id, source="hr"):
        """Oldest first."""
        return find_record(self.store, source, str(record_id)).versions[::-1]

    def records(self, source="hr"):
        Waiter(self.backend).until_now()
        ids = [ref.partition("/")[2] for refs in self.store.refs_of(source) for ref in refs]
        current = {key: next(one.record for one in self.versions(key, source) if one.current) for key in ids}
        return {key: record for key, record in current.items() if record}

    def cities(self):
        return {key: record["city"] for key, record in self.records().items()}


@pytest.fixture
def mirror(backend):
    with ExitStack() as stack:
        yield Mirror(backend, stack)
