import pytest

from tests.activity.support import Books
from tests.console.conftest import browser, console, visitor
from tests.rest.conftest import admin, client_as, settled

__all__ = ["admin", "browser", "client_as", "console", "settled", "visitor"]


@pytest.fixture
def books(masterfile):
    return Books(masterfile)
