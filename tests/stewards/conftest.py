import pytest

from tests.stewards.support import Steward


@pytest.fixture
def steward(masterfile):
    return Steward(masterfile)
