"""The status port. It has three routes, all read-only; any other path is 404 for every method."""

import base64
import hashlib
import logging
from collections.abc import Awaitable, Callable
from typing import Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from entrypoint.access import Doorkeeper
from entrypoint.catalog import PROVIDERS, Plugin
from entrypoint.members import Member
from entrypoint.service import State
from provider_mcp.core.errors import Refusal

log = logging.getLogger(__name__)

TEMPLATES = Environment(
    loader=PackageLoader("entrypoint"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
STYLE_DIGEST = base64.b64encode(hashlib.sha256(TEMPLATES.get_template("page.css").render().encode()).digest())
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{STYLE_DIGEST.decode()}'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
CHALLENGE = {"WWW-Authenticate": 'Basic realm="Workspace", charset="UTF-8"'}
DENIALS = {
    401: ("Sign in", "Give your member name, and your token as the password. The operator can add you."),
    403: ("Access is turned off", "Your membership is disabled. Ask the operator to add you again."),
    503: ("Sign-in is unavailable", "The member list cannot be read. The operator will find why in the log."),
}


class Workspace(Protocol):
    def states(self) -> tuple[State, State]:
        """Of the MCP server, then of the gateway."""

    async def plugin(self) -> Plugin: ...


def _page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status)


def create_app(workspace: Workspace, doorkeeper: Doorkeeper) -> Starlette:
    async def health(request: Request) -> Response:
        mcp, gateway = (state == "ready" for state in workspace.states())
        ready = mcp and gateway
        body = {"status": "ok" if ready else "unavailable", "gatewayReady": gateway, "mcpReady": mcp}
        return JSONResponse(body, 200 if ready else 503, HEADERS)

    def for_members(
        show: Callable[[Plugin, Member], Response], deny: Callable[[int, str, str], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                member = await run_in_threadpool(doorkeeper.identify, request)
                status = 403 if member else 401
            except Refusal as refusal:
                log.error("%s", refusal)
                member, status = None, 503
            if member and member.active:
                response = show(await workspace.plugin(), member)
            else:
                response = deny(status, *DENIALS[status])
            response.headers.update(HEADERS | (CHALLENGE if response.status_code == 401 else {}))
            return response

        return endpoint

    api = for_members(
        lambda plugin, _: JSONResponse({"plugins": [plugin.as_json()]}),
        lambda status, title, advice: JSONResponse({"error": f"{title}. {advice}"}, status),
    )
    page = for_members(
        lambda plugin, member: _page("plugins.html", plugin=plugin, member=member, providers=PROVIDERS),
        lambda status, title, advice: _page("denied.html", status, title=title, advice=advice),
    )
    app = Starlette(routes=[Route("/healthz", health), Route("/api/plugins", api), Route("/settings/plugins", page)])
    app.router.redirect_slashes = False
    return app
