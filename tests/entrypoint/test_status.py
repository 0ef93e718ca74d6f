"""The status port over real sockets, with the workspace held in a chosen state."""

import base64
from dataclasses import replace

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from entrypoint.access import Doorkeeper
from entrypoint.catalog import Plugin, Tool
from entrypoint.members import Members
from entrypoint.status import create_app
from entrypoint.workspace import serving
from tests.entrypoint.helpers import free_port

PROXY = "127.0.0.2"
PRIVATE = ["/api/plugins", "/settings/plugins"]
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
SEARCH = Tool(name="find", title="Find", description="Finds.", writes=False, available=True, provider="pexels")
GIFS = Tool(name="gifs", title="GIFs", description="Moves.", writes=False, available=False, provider="klipy")
RECORD = Tool(name="record", title="Record", description="Records.", writes=True, available=True)


class Site:
    def __init__(self, state_dir):
        self.members = Members(state_dir)
        self.port = free_port()
        self.shown = Plugin(
            "http://127.0.0.1:8792/mcp", "ready", "ready", True, frozenset(["PEXELS_API_KEY"]), [SEARCH, GIFS, RECORD]
        )

    def states(self):
        return self.shown.mcp, self.shown.gateway

    async def plugin(self):
        return self.shown

    def serve(self, proxy_ip):
        return serving(create_app(self, Doorkeeper(self.members, proxy_ip)), "127.0.0.1", self.port)

    async def ask(self, path, method="GET", source="127.0.0.1", **options):
        transport = httpx.AsyncHTTPTransport(local_address=source, verify=False)
        async with httpx.AsyncClient(transport=transport, trust_env=False) as client:
            return await client.request(method, f"http://127.0.0.1:{self.port}{path}", **options)


@pytest.fixture
async def site(tmp_path):
    site = Site(tmp_path)
    site.token = site.members.add("editor")
    site.login = "editor", site.token
    async with site.serve(PROXY):
        yield site


def assert_shut_out(reply, status):
    assert reply.status_code == status
    assert "neural" not in reply.text.lower()
    assert ("www-authenticate" in reply.headers) == (status == 401)


@pytest.mark.parametrize(
    ("mcp", "gateway", "status"),
    [("ready", "ready", 200), ("ready", "starting", 503), ("offline", "ready", 503), ("starting", "starting", 503)],
)
async def test_health_needs_both_and_tells_nothing_more(site, mcp, gateway, status):
    site.shown = replace(site.shown, mcp=mcp, gateway=gateway)

    reply = await site.ask("/healthz")

    assert reply.status_code == status
    assert reply.json() == {
        "status": "ok" if status == 200 else "unavailable",
        "gatewayReady": gateway == "ready",
        "mcpReady": mcp == "ready",
    }


async def test_the_catalog(site):
    reply = await site.ask("/api/plugins", headers={"Authorization": f"Bearer {site.token}"})

    assert reply.headers["cache-control"] == "no-store"
    (plugin,) = reply.json()["plugins"]
    assert plugin == {
        "id": "neural-labs-tools",
        "name": "Neural Labs Tools",
        "description": Plugin.description,
        "type": "mcp",
        "scope": "global",
        "ownership": "system",
        "editable": False,
        "ready": True,
        "mcp": {
            "ready": True,
            "attached": True,
            "mode": "workspace-local",
            "endpoint": "http://127.0.0.1:8792/mcp",
            "transport": "streamable-http",
            "agentServerName": "neural-labs-tools",
            "agentScope": "shared-workspace",
            "publicAccess": False,
            "providers": {"googlePlaces": False, "googleGeocoding": False, "klipy": False, "pexels": True},
            "tools": ["find", "record"],
        },
    }


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"mcp": "starting", "gateway": "starting", "attached": False, "tools": []}, "Starting"),
        ({"mcp": "offline", "gateway": "starting"}, "Offline"),
        ({"gateway": "offline"}, "Offline"),
        ({"attached": False}, "Not attached"),
    ],
)
async def test_page_and_catalog_never_call_an_unusable_plugin_ready(site, change, word):
    site.shown = replace(site.shown, **change)

    page = LexborHTMLParser((await site.ask("/settings/plugins", auth=site.login)).text)

    assert page.css_first("[role=status]").text() == word
    assert (await site.ask("/api/plugins", auth=site.login)).json()["plugins"][0]["ready"] is False


async def test_a_description_stays_text(site):
    text = '<script>alert(1)</script> & "{{ 1 + 1 }}"'
    site.shown = replace(site.shown, tools=[RECORD.model_copy(update={"description": text})])

    page = LexborHTMLParser((await site.ask("/settings/plugins", auth=site.login)).text)

    assert page.css_first(".tools p").text() == text
    assert not page.css("script")


@pytest.mark.parametrize("path", PRIVATE)
async def test_wrong_credentials_get_nothing(site, path):
    site.members.add("designer")
    wrong = [
        "",
        "Bearer",
        "Bearer nlt_guess",
        f"Bearer {site.token[:-1]}",
        f"Digest {site.token}",
        "Basic !!!",
        *(
            "Basic " + base64.b64encode(pair).decode()
            for pair in [b"editor:", b"nobody:nothing", b"\xff:\xff", f"designer:{site.token}".encode()]
        ),
    ]

    assert_shut_out(await site.ask(path), 401)
    for header in wrong:
        assert_shut_out(await site.ask(path, headers={"Authorization": header}), 401)


@pytest.mark.parametrize("path", PRIVATE)
async def test_disabling_holds_at_the_next_request_however_the_member_signs_in(site, path):
    ways = [
        {"auth": ("Editor", site.token)},
        {"headers": {"Authorization": f"bearer {site.token}"}},
        {"headers": {"X-Forwarded-User": "editor"}, "source": PROXY},
    ]
    assert [(await site.ask(path, **way)).status_code for way in ways] == [200] * 3

    site.members.disable("editor")

    for way in ways:
        assert_shut_out(await site.ask(path, **way), 403)


@pytest.mark.parametrize(
    ("source", "headers"),
    [
        ("127.0.0.1", [("X-Forwarded-User", "editor")]),
        ("127.0.0.1", [("X-Forwarded-User", "editor"), ("X-Forwarded-For", PROXY), ("X-Real-IP", PROXY)]),
        (PROXY, [("X-Forwarded-User", "stranger")]),
        (PROXY, [("X-Forwarded-User", "")]),
        (PROXY, [("X-Forwarded-User", "editor"), ("X-Forwarded-User", "stranger")]),
        (PROXY, []),
    ],
)
async def test_only_the_proxy_can_name_a_member(site, source, headers):
    assert_shut_out(await site.ask("/api/plugins", source=source, headers=headers), 401)


async def test_no_address_is_a_proxy_by_default(tmp_path):
    site = Site(tmp_path)
    site.members.add("editor")
    async with site.serve(None):
        assert_shut_out(await site.ask("/api/plugins", headers={"X-Forwarded-User": "editor"}), 401)


async def test_with_no_members_nobody_gets_in(tmp_path):
    site = Site(tmp_path)
    async with site.serve(PROXY):
        assert_shut_out(await site.ask("/api/plugins", auth=("", "")), 401)
        assert_shut_out(await site.ask("/api/plugins", source=PROXY, headers={"X-Forwarded-User": "a"}), 401)


async def test_a_damaged_member_list_lets_nobody_in_and_spares_health(site, caplog):
    site.members.path.write_bytes(b"not a database" * 100)

    assert_shut_out(await site.ask("/settings/plugins", auth=site.login), 503)
    assert str(site.members.path) in caplog.text
    assert (await site.ask("/healthz")).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/oauth/token", "/.well-known/oauth-protected-resource/mcp"])
async def test_mcp_and_oauth_paths_do_not_exist(site, path):
    for method in METHODS:
        for auth in None, site.login:
            assert (await site.ask(path, method, auth=auth)).status_code == 404


@pytest.mark.parametrize("path", [*PRIVATE, "/healthz"])
async def test_no_route_takes_a_change(site, path):
    for method in "POST", "PUT", "PATCH", "DELETE":
        assert (await site.ask(path, method, auth=site.login)).status_code == 405
