import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from app.mappers.backend import open_backend
from app.settings import Settings
from tests.support import Cli, Masterfile

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture
def public_data():
    """Files as their publishers give them. They are not part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip(f"the public sample files are not at {PUBLIC_DATA}")
    return PUBLIC_DATA


@pytest.fixture
def backend(tmp_path):
    with open_backend(Settings(backend="embedded", data=tmp_path / "data")) as opened:
        yield opened


@pytest.fixture
def masterfile(backend):
    return Masterfile(backend)


@pytest.fixture
def cli(tmp_path):
    """The real command, in processes of its own, on the same data folder as `backend`."""
    command = Cli(tmp_path, {"MASTERFILE_BACKEND": "embedded", "MASTERFILE_DATA": str(tmp_path / "data")})
    yield command
    command.end_all()
