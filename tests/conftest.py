import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from app.mappers.backend import open_backend
from tests.servers import empty, namespace, settings_from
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


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_back_ends"):
        metafunc.parametrize("back_end", ["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])


@pytest.fixture
def back_end(request):
    return "cluster" if request.node.get_closest_marker("cluster") else "embedded"


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    """A namespace with a worker, shared by the tests and emptied before each."""
    with namespace() as variables:
        command = Cli(tmp_path_factory.mktemp("worker"), variables)
        command.start("worker")
        yield variables
        command.end_all()


@pytest.fixture
def variables(request, back_end, tmp_path):
    """The settings of an empty masterfile."""
    if back_end == "embedded":
        return {"MASTERFILE_BACKEND": "embedded", "MASTERFILE_DATA": str(tmp_path / "data")}
    shared = request.getfixturevalue("shared_cluster")
    empty(shared)
    return shared


@pytest.fixture
def backend(variables):
    with open_backend(settings_from(variables)) as opened:
        yield opened


@pytest.fixture
def masterfile(backend):
    return Masterfile(backend)


@pytest.fixture
def cli(tmp_path, variables):
    """The real command, in processes of its own, on the same masterfile as `backend`."""
    command = Cli(tmp_path, variables)
    yield command
    command.end_all()
