"""The status port. Its routes are all read-only, and none waits for another process."""

import base64
import hashlib
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from entrypoint.access import Doorkeeper
from entrypoint.catalog import Plugin
from entrypoint.members import Member
from entrypoint.service import WORDS, State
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
PAGE, API, HEALTH = "/settings/plugins", "/api/plugins", "/healthz"
# Not Starlette's own redirects: those are absolute, and behind a proxy they would lose the scheme.
NEAR_MISSES = {"/": PAGE, "/settings": PAGE, "/settings/": PAGE} | {f"{path}/": path for path in (PAGE, API, HEALTH)}


class Denial(NamedTuple):
    status: int
    title: str
    advice: tuple[str, ...]
    link: str
    target: str = PAGE


# One page for all who are not signed in. When its password box is cancelled, Chromium asks again with no
# credentials, so a page for a wrong token would never be seen.
STRANGER = Denial(
    401,
    "Sign in",
    (
        "Give your member name, and as the password your token, which starts with nlt_.",
        "If you are asked again, the name or the token is mistyped, or the token has been replaced.",
        "For a new token, or to become a member, ask the operator: the person who runs this workspace.",
    ),
    "Sign in",
)
DISABLED = Denial(
    403,
    "Access is turned off",
    ("Your membership is disabled. Ask the operator, the person who runs this workspace, to add you again.",),
    "Sign in with another token",
    f"{PAGE}?again",
)
UNAVAILABLE = Denial(
    503,
    "Sign-in is unavailable",
    ("The member list cannot be read. The operator will find why in the log.",),
    "Try again",
)
NOT_FOUND = Denial(404, "Not found", ("Nothing is at this address.",), "Go to the plugin page")


class Workspace(Protocol):
    def states(self) -> tuple[State, State]:
        """Of the MCP server, then of the gateway."""

    def plugin(self) -> Plugin: ...


def _page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(values), status, HEADERS)


def _denial_page(denial: Denial) -> Response:
    return _page("denied.html", denial.status, denial=denial)


def _admit(request: Request, doorkeeper: Doorkeeper, told_disabled: set[str]) -> Member | Denial:
    try:
        member = doorkeeper.identify(request)
    except Refusal as refusal:
        log.error("%s", refusal)
        return UNAVAILABLE
    if member is None:
        return STRANGER
    if member.active:
        return member
    # A browser keeps sending the token that it has until it gets a 401. So the link on the DISABLED page earns one
    # 401, which opens the password box. If the same token is given there, the answer is DISABLED once more.
    if "again" in request.query_params and member.name in told_disabled:
        told_disabled.discard(member.name)
        return DISABLED._replace(status=401)
    told_disabled.add(member.name)
    return DISABLED


def create_app(workspace: Workspace, doorkeeper: Doorkeeper) -> Starlette:
    told_disabled: set[str] = set()

    async def health(request: Request) -> Response:
        mcp, gateway = (state == "ready" for state in workspace.states())
        ready = mcp and gateway
        body = {"status": "ok" if ready else "unavailable", "gatewayReady": gateway, "mcpReady": mcp}
        return JSONResponse(body, 200 if ready else 503, HEADERS)

    def for_members(
        show: Callable[[Member], Response], deny: Callable[[Denial], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            visitor = await run_in_threadpool(_admit, request, doorkeeper, told_disabled)
            response = show(visitor) if isinstance(visitor, Member) else deny(visitor)
            response.headers.update(HEADERS | (CHALLENGE if response.status_code == 401 else {}))
            return response

        return endpoint

    async def redirect(request: Request) -> Response:
        return RedirectResponse(NEAR_MISSES[request.scope["path"]], headers=HEADERS)

    async def not_found(request: Request, error: Exception) -> Response:
        return _denial_page(NOT_FOUND)

    api = for_members(
        lambda _: JSONResponse({"plugins": [workspace.plugin().as_json()]}),
        lambda denial: JSONResponse({"error": " ".join((f"{denial.title}.", *denial.advice))}, denial.status),
    )
    page = for_members(
        lambda member: _page(
            "plugins.html", plugin=workspace.plugin(), member=member, words=WORDS, now=datetime.now(UTC)
        ),
        _denial_page,
    )
    endpoints = {HEALTH: health, API: api, PAGE: page} | dict.fromkeys(NEAR_MISSES, redirect)
    app = Starlette(routes=[Route(*route) for route in endpoints.items()], exception_handlers={404: not_found})
    app.router.redirect_slashes = False
    return app
