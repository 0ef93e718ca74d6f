"""The one place where the parts of the workspace are put together."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette

from entrypoint.access import Doorkeeper
from entrypoint.catalog import McpHealth, Plugin
from entrypoint.config_watch import ConfigWatch
from entrypoint.members import Members
from entrypoint.openclaw import OpenClaw
from entrypoint.process import Command
from entrypoint.registration import Registration
from entrypoint.service import Service, State
from entrypoint.status import create_app
from entrypoint.supervisor import run_gateway, supervise
from entrypoint.upgrade import migrate
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import Settings


class _StatusServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the supervisor's: the status port answers until both children have stopped."""
        yield


@asynccontextmanager
async def serving(app: Starlette, host: str, port: int) -> AsyncIterator[None]:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise Refusal(
            f"The status port {port} cannot be opened: {os.strerror(error.errno or 0)}. "
            "Stop what holds it, or set NEURAL_LABS_WORKSPACE_STATUS_PORT."
        ) from None
    config = uvicorn.Config(
        app,
        # Or X-Forwarded-For could pass a visitor off as the single sign-on proxy.
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    server = _StatusServer(config)
    served = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await served


class Workspace:
    def __init__(self, settings: Settings) -> None:
        if settings.mcp_port == settings.status_port:
            raise Refusal("NEURAL_LABS_WORKSPACE_MCP_PORT and NEURAL_LABS_WORKSPACE_STATUS_PORT must differ.")
        self._settings = settings
        self._mcp_url = f"http://127.0.0.1:{settings.mcp_port}"
        self._openclaw = OpenClaw(settings.state_dir / "openclaw", os.environ)
        self._registration = Registration(self._openclaw, f"{self._mcp_url}/mcp", settings.projects_root.parent)
        # -P keeps a stray Python file in the working directory from shadowing a module.
        serve = Command([sys.executable, "-P", "-m", "provider_mcp", "serve"])
        # compose.yaml's stop_grace_period must exceed the two graces together.
        self._mcp = Service("the MCP server", serve, startup=90, patience=1, silence=20, grace=5)
        # No limit on the gateway's start: after an upgrade it migrates its data first.
        gateway = self._openclaw.command("gateway", "run")
        self._gateway = Service("the gateway", gateway, patience=5, silence=120, grace=20)
        self._config = ConfigWatch(self._openclaw)

    def states(self) -> tuple[State, State]:
        return self._mcp.state, self._gateway.state

    def plugin(self) -> Plugin:
        reply = self._mcp.last_reply
        health = McpHealth.model_validate_json(reply) if reply else McpHealth()
        return Plugin(self._registration.endpoint, *self.states(), health, self._config.policy, self._config.unreadable)

    async def run(self) -> None:
        settings, stop = self._settings, asyncio.Event()
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        app = create_app(self, Doorkeeper(Members(settings.state_dir), settings.proxy_ip))
        settings.projects_root.mkdir(parents=True, exist_ok=True)
        settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._openclaw.folder.mkdir(exist_ok=True)
        # Every address, as a published container port needs. All but /healthz takes a member.
        async with serving(app, "0.0.0.0", settings.status_port):
            await supervise(self._mcp, f"{self._mcp_url}/healthz", self._attach_and_run_gateway, stop)

    async def _attach_and_run_gateway(self) -> None:
        await migrate(self._openclaw)
        await self._registration.register()
        await self._config.refresh()
        following = asyncio.create_task(self._config.follow())
        try:
            await run_gateway(self._gateway, self._openclaw)
        finally:
            following.cancel()
            await asyncio.wait([following])
