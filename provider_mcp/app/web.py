"""The server over loopback HTTP: /mcp and /healthz."""

import asyncio
import socket
import time
from typing import Any

import uvicorn
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from provider_mcp.app.server import NAME, Server
from provider_mcp.core.errors import Refusal
from provider_mcp.core.logs import log
from provider_mcp.core.machine import release_free_memory
from provider_mcp.core.models import MAX_REQUEST_BYTES
from provider_mcp.core.settings import GOOGLE_KEY
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.state.standing import Quota, Standing
from provider_mcp.state.usage import Usage
from provider_mcp.tools.services import Services
from provider_mcp.tools.toolbox import TOOLS, Toolbox

HOST = "127.0.0.1"
RELEASE_TICKS = 100  # Uvicorn ticks ten times a second.
DAY_SECONDS = 24 * 3600
FINISH_SECONDS, SHUTDOWN_SECONDS = 2, 4  # After SIGTERM: for calls to finish, and for the process to end.


class _OwnOriginOnly:
    """FastMCP's guard admits every loopback origin, and so any page that a local dev server serves."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._own = {f"http://{host}:{port}".encode() for host in (HOST, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        foreign = any(name == b"origin" and value not in self._own for name, value in scope.get("headers", ()))
        await (PlainTextResponse("Forbidden Origin", 403) if foreign else self._app)(scope, receive, send)


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, toolbox: Toolbox) -> None:
        super().__init__(config)
        self._toolbox = toolbox

    async def on_tick(self, counter: int) -> bool:
        if counter % RELEASE_TICKS == 0:
            release_free_memory()  # Or the process would stay as large as it was at its busiest.
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Left alone, uvicorn ends each unfinished call with a bare HTTP 500 and a traceback."""
        asyncio.get_running_loop().call_later(FINISH_SECONDS, self._toolbox.stop_calls)
        await super().shutdown(sockets)


def health(toolbox: Toolbox) -> dict[str, Any]:
    providers = {name: provider.key_variable in toolbox.services.settings.keys for name, provider in PROVIDERS.items()}
    return {
        "status": "ok",
        "mode": "workspace-local",
        "transport": "streamable-http",
        "agentServerName": NAME,
        "publicAccess": False,
        "googleConfigured": providers["googlePlaces"],
        **{f"{name}Configured": ready for name, ready in providers.items() if not name.startswith("google")},
        "providers": providers,
        "providerDetails": [
            {"id": name, "name": provider.title, "keyVariable": provider.key_variable}
            for name, provider in PROVIDERS.items()
        ],
        "providerStatus": _provider_status(toolbox.services),
        "tools": list(toolbox.available),
        "toolDetails": [
            {"name": tool.name, "title": tool.title, "description": tool.description, "writes": tool.writes}
            | ({"provider": tool.provider} if tool.provider else {})
            | {"available": tool.name in toolbox.available}
            for tool in TOOLS.values()
        ],
    }


def _provider_status(services: Services) -> dict[str, dict[str, str | int]]:
    """Each configured provider's last outcome and calls left, from the state folder alone."""
    keys, cache = services.settings.keys, services.network.cache
    of_cap = _google_cap(services.usage) if GOOGLE_KEY in keys else {}
    return {
        name: Standing(cache, title, keys[variable]).summary() | (of_cap if variable == GOOGLE_KEY else {})
        for name, (title, variable) in PROVIDERS.items()
        if variable in keys
    }


def _google_cap(usage: Usage) -> dict[str, str | int]:
    if (left := usage.google_calls_left()) is None:
        return {}
    now = time.time()
    midnight = (now // DAY_SECONDS + 1) * DAY_SECONDS
    quota = Quota(usage.google_cap, left, now, resets_at=midnight if usage.google_cap else None)
    return quota.summary() | {"capVariable": "NEURAL_LABS_GOOGLE_DAILY_CALLS"}


def application(toolbox: Toolbox) -> ASGIApp:
    server = Server(toolbox)

    @server.custom_route("/healthz", methods=["GET"])
    async def healthz(request: Request) -> Response:
        return JSONResponse(health(toolbox))

    return server.http_app(
        path="/mcp",
        stateless_http=True,
        json_response=True,
        host_origin_protection=True,
        allowed_hosts=[],
        allowed_origins=[],
        max_request_body_size=MAX_REQUEST_BYTES,
        middleware=[Middleware(_OwnOriginOnly, toolbox.services.settings.mcp_port)],
    )


async def serve(toolbox: Toolbox) -> None:
    port = toolbox.services.settings.mcp_port
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except OSError:
        raise Refusal(
            f"Port {port} is in use or not allowed. Stop what holds it, or set NEURAL_LABS_WORKSPACE_MCP_PORT."
        ) from None
    config = uvicorn.Config(
        application(toolbox),
        http="httptools",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    log.info("Serving %d tools at http://%s:%d/mcp", len(toolbox.available), HOST, port)
    await _Uvicorn(config, toolbox).serve([listener])
