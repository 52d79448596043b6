"""One suite for every back end's Log, Rows and Index."""

import pytest

from tests.servers import namespace


@pytest.fixture(scope="package")
def shared_cluster():
    """With no worker, so that only the test writes."""
    with namespace() as variables:
        yield variables
