import pytest

pytest.register_assert_rewrite("tests.robustness.wire")
from tests.robustness.wire import watched  # noqa: E402


@pytest.fixture(scope="module")
def module_server(tmp_path_factory, simulator_process):
    with watched(tmp_path_factory.mktemp("server"), simulator_process.env) as running:
        yield running


@pytest.fixture
def shared(module_server, simulator):
    """A watched server that a module's tests share, with the simulator's faults cleared."""
    return module_server


@pytest.fixture
def fresh(tmp_path, simulator):
    """A watched server for one test."""
    with watched(tmp_path, simulator.env) as running:
        yield running
