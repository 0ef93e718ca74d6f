from contextlib import asynccontextmanager

import pytest
import respx
from hypothesis import settings as hypothesis_settings

from provider_mcp.app.server import Server
from provider_mcp.core.settings import Settings
from provider_mcp.demo import launch
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.providers import http
from provider_mcp.tools.services import Services
from provider_mcp.tools.toolbox import Toolbox

# isort: split
# After the server, which keeps FastMCP from reading the checkout's .env.
from fastmcp import Client

pytest.register_assert_rewrite("tests.support")
from tests.support.clients import Tools  # noqa: E402
from tests.support.simulator import Simulator  # noqa: E402
from tests.support.web import Web  # noqa: E402

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def web(monkeypatch):
    """Stands in for every provider in this process, with no wait between retries."""
    monkeypatch.setattr(http, "BACKOFF_SECONDS", 0)
    with respx.mock(assert_all_called=False) as router:
        yield Web(router)


@pytest.fixture(scope="session")
def idle_workers():
    """Worker processes that one test's server leaves to the next, since starting them takes most of a test's time."""
    workers = []
    yield workers
    for worker in workers:
        worker.stop()


@pytest.fixture
def start(tmp_path, web, idle_workers):
    """`async with start(VARIABLE=...) as tools`: a server in this process. Starts share their folders."""

    @asynccontextmanager
    async def started(**variables):
        folders = {"NEURAL_LABS_PROJECTS_ROOT": tmp_path / "projects", "NEURAL_LABS_STATE_DIR": tmp_path / "state"}
        settings = Settings.of(KEYS | folders | variables, KEYS)
        services = Services(settings)
        pool = services.workers
        while idle_workers:
            pool._rest(idle_workers.pop())
        async with Client(Server(Toolbox(services))) as client:
            yield Tools(client, tmp_path)
            while pool._idle:
                idle_workers.append(pool._idle.pop())
                idle_workers[-1].retirement.cancel()

    return started


@pytest.fixture
async def tools(start):
    async with start() as started:
        yield started


@pytest.fixture(scope="session")
def simulator_process():
    with Simulator() as running:
        yield running


@pytest.fixture
def simulator(simulator_process):
    simulator_process.reset()
    return simulator_process


@pytest.fixture
def server(tmp_path, simulator):
    """A real server process on the simulator, at the most verbose log level."""
    with launch.serving(tmp_path, simulator.env | {"NEURAL_LABS_LOG_LEVEL": "debug"}) as running:
        yield running


@pytest.fixture
async def live(tmp_path, server):
    """`tools` for that process, over HTTP."""
    async with Client(server.url) as client:
        yield Tools(client, tmp_path)
