"""The status port over real sockets, with the workspace held in a chosen state."""

import base64
from dataclasses import replace

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from entrypoint.access import Doorkeeper
from entrypoint.catalog import McpHealth, Plugin
from entrypoint.members import Members
from entrypoint.policy import Policy
from entrypoint.status import create_app
from entrypoint.workspace import serving
from tests.entrypoint.helpers import free_port

PROXY = "127.0.0.2"
PRIVATE = ["/api/plugins", "/settings/plugins"]
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
ENDPOINT = "http://127.0.0.1:8792/mcp"
ABOUT = {"title": "A tool", "description": "Works.", "writes": False}
# Made-up providers, since the page must know none by itself.
HEALTH = {
    "providers": {"acme": True, "zoetrope": False},
    "providerDetails": [
        {"id": "acme", "name": "Acme", "keyVariable": "ACME_KEY"},
        {"id": "zoetrope", "name": "Zoetrope", "keyVariable": "ZOETROPE_KEY"},
    ],
    "providerStatus": {"acme": {}},
    "toolDetails": [
        ABOUT | {"name": "find", "available": True, "provider": "acme"},
        ABOUT | {"name": "gifs", "available": False, "provider": "zoetrope"},
        ABOUT | {"name": "record", "available": True, "writes": True},
    ],
}


def health(**changes):
    return McpHealth.model_validate(HEALTH | changes)


def policy(tools=None, agents=None, **entry):
    entry = {"url": ENDPOINT, "transport": "streamable-http"} | entry
    return Policy({"servers": {"neural-labs-tools": entry}}, tools or {}, {"entries": agents})


def words(node):
    return " ".join(node.text(separator=" ").split())


class Site:
    def __init__(self, state_dir):
        self.members = Members(state_dir)
        self.port = free_port()
        self.shown = Plugin(ENDPOINT, "ready", "ready", health(), policy())

    def states(self):
        return self.shown.mcp, self.shown.gateway

    def plugin(self):
        return self.shown

    def serve(self, proxy_ip):
        return serving(create_app(self, Doorkeeper(self.members, proxy_ip)), "127.0.0.1", self.port)

    async def ask(self, path, method="GET", source="127.0.0.1", **options):
        transport = httpx.AsyncHTTPTransport(local_address=source, verify=False)
        async with httpx.AsyncClient(transport=transport, trust_env=False) as client:
            return await client.request(method, f"http://127.0.0.1:{self.port}{path}", **options)

    async def page(self):
        return LexborHTMLParser((await self.ask("/settings/plugins", auth=self.login)).text)

    async def catalog(self):
        return (await self.ask("/api/plugins", auth=self.login)).json()["plugins"][0]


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
            "providers": {"acme": True, "zoetrope": False},
            "providerStatus": {"acme": {}},
            "tools": ["find", "record"],
            "workingTools": ["find", "record"],
        },
    }


@pytest.mark.parametrize(
    ("change", "word", "reload"),
    [
        ({"mcp": "starting", "gateway": "starting", "policy": None, "health": McpHealth()}, "Starting", "2"),
        ({"mcp": "silent"}, "Not answering", "2"),
        ({"gateway": "unready"}, "Not ready", "2"),
        ({"mcp": "offline", "gateway": "starting"}, "Offline", "20"),
        ({"mcp": "silent", "gateway": "offline"}, "Offline", "20"),
        ({"policy": policy(enabled=False)}, "Not attached", None),
        ({}, "Ready", None),
    ],
)
async def test_page_and_catalog_agree_on_the_state_and_a_passing_one_reloads(site, change, word, reload):
    site.shown = replace(site.shown, **change)

    page = await site.page()

    assert page.css_first("[role=status]").text() == word
    assert [meta.attributes["content"] for meta in page.css("[http-equiv=refresh]")] == ([reload] if reload else [])
    assert (await site.catalog())["ready"] is (word == "Ready")


@pytest.mark.parametrize(
    ("change", "tools", "reason"),
    [
        ({}, ["find", "record"], "Off until the operator sets ZOETROPE_KEY"),
        ({"mcp": "silent"}, [], "cannot use these tools"),
        ({"gateway": "unready"}, ["find", "record"], "chat channel"),
        ({"config_unreadable": True}, ["find", "record"], "openclaw config validate"),
        ({"policy": policy(enabled=False)}, [], "enabled is false"),
        ({"policy": policy(url="http://127.0.0.1:1/mcp")}, [], "points elsewhere"),
        ({"policy": Policy({}, {}, {})}, [], "is missing"),
        ({"policy": policy(toolFilter={"exclude": ["f*"]})}, ["record"], "Hidden by OpenClaw's toolFilter"),
        ({"policy": policy(toolFilter={"include": ["f*d", "gifs"], "exclude": ["fin?"]})}, ["find"], "toolFilter"),
        ({"policy": policy({"deny": ["Neural-Labs-Tools__r*"]})}, ["find"], "tools.deny"),
        ({"policy": policy({"deny": ["group:plugins"]})}, [], "hides every one"),
        ({"policy": policy({"allow": ["read", "*__record"]})}, ["record"], "tools.allow"),
        ({"policy": policy({"profile": "minimal", "alsoAllow": ["*find"]})}, ["find"], "tools.profile"),
        (
            {"policy": policy({"profile": "minimal"}, {"main": {}, "web": {"tools": {"profile": "coding"}}})},
            ["find", "record"],
            "Hidden from main by OpenClaw's tools.profile",
        ),
        ({"policy": policy({}, {"web": {"tools": {"deny": ["*find"]}}})}, ["record"], "agents.entries.web.tools.deny"),
    ],
)
async def test_page_and_catalog_show_the_tools_that_an_agent_has_and_why_others_are_off(site, change, tools, reason):
    site.shown = replace(site.shown, **change)

    page = await site.page()

    assert (await site.catalog())["mcp"]["tools"] == tools
    assert [name.text() for name in page.css(".tools li:not(.off) h5 + code")] == tools
    assert [tag.text() for tag in page.css(".off .tag")] == ["Off"] * (3 - len(tools))
    assert f"{len(tools)} of 3 available" in words(page.body)
    assert reason in words(page.body)


AT, LATER = "2020-03-01T09:30:00Z", "2099-04-01T00:00:00Z"
SPENT = {"outcome": "answered", "at": AT, "callsLeft": 0, "callsLimit": 3}


@pytest.mark.parametrize(
    ("standing", "tile", "remedy"),
    [
        ({}, "Not called yet Its key is set", None),
        (
            {"outcome": "answered", "at": AT, "callsLeft": 19990, "callsLimit": 20000},
            "Answered at 1 Mar 09:30 UTC 19,990 of 20,000 calls left",
            None,
        ),
        ({"outcome": "rateLimited", "at": AT}, "Was rate-limited at 1 Mar 09:30 UTC", None),
        (
            {"outcome": "keyRejected", "at": AT, "error": "Billing is <off>."},
            "Key rejected at 1 Mar 09:30 UTC",
            "corrects ACME_KEY or its account. The last call was told: Billing is <off>.",
        ),
        (
            {"outcome": "rateLimited", "at": AT, "until": LATER},
            "Rate-limited until 1 Apr 00:00 UTC",
            "Off until 1 Apr 00:00 UTC",
        ),
        (
            {"outcome": "failing", "at": AT, "error": "Acme could not be reached."},
            "Failing at 1 Mar 09:30 UTC",
            "doctor --live . The last call was told: Acme could not be reached.",
        ),
        (
            SPENT | {"resetsAt": LATER, "capVariable": "ACME_CAP"},
            "No calls left until 1 Apr 00:00 UTC 0 of 3 calls left",
            "daily cap is spent. Off until 1 Apr 00:00 UTC , or until the operator raises ACME_CAP",
        ),
        (SPENT, "No calls left 0 of 3 calls left", "quota is spent. Off until it is renewed"),
    ],
)
async def test_a_provider_in_trouble_has_its_tools_off_with_the_cause_and_the_remedy(site, standing, tile, remedy):
    site.shown = replace(site.shown, health=health(providerStatus={"acme": standing}))
    working = ["record"] if remedy else ["find", "record"]

    page, catalog = await site.page(), (await site.catalog())["mcp"]

    assert [words(each) for each in page.css(".providers > div")] == [
        f"Acme {tile}",
        "Zoetrope No key Set ZOETROPE_KEY",
    ]
    assert (remedy or "Acme") in words(page.css_first(".group header"))
    assert [name.text() for name in page.css(".tools li:not(.off) h5 + code")] == catalog["workingTools"] == working
    assert f"{len(working)} of 3 available" in words(page.body)
    assert ("1 of the agents' tools is not working" in words(page.body)) == bool(remedy)
    assert not (remedy and page.css(".providers .good"))
    assert (catalog["providerStatus"], catalog["tools"]) == ({"acme": standing}, ["find", "record"])


@pytest.mark.parametrize(
    ("change", "agents"),
    [({"mcp": "silent"}, "Cut off"), ({"gateway": "offline"}, "Cut off"), ({"gateway": "starting"}, "Waiting")],
)
async def test_while_agents_have_no_tools_only_the_child_that_answers_is_green(site, change, agents):
    site.shown = replace(site.shown, health=health(providerStatus={"acme": {"outcome": "answered"}}), **change)

    page = await site.page()

    assert [each.text() for each in page.css(".good")] == ["Ready"]
    assert f"Agents {agents}" in words(page.css_first(".tiles"))


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        *((path, "/settings/plugins") for path in ["/", "/settings", "/settings/", "/settings/plugins/"]),
        ("/api/plugins/", "/api/plugins"),
        ("/healthz/", "/healthz"),
    ],
)
async def test_a_near_miss_leads_to_what_was_meant(site, path, meant):
    reply = await site.ask(path)

    assert (reply.status_code, reply.headers["location"]) == (307, meant)


async def test_every_refusal_links_to_a_way_in(site):
    leaver = "leaver", site.members.add("leaver")
    site.members.disable("leaver")

    for path, auth, status, title in [
        ("/settings/plugins", None, 401, "Sign in"),
        ("/settings/plugins", ("editor", "mistyped"), 401, "Sign in"),
        ("/settings/plugins", leaver, 403, "Access is turned off"),
        ("/plugins", None, 404, "Not found"),
    ]:
        reply = await site.ask(path, auth=auth)
        page = LexborHTMLParser(reply.text)
        assert (reply.status_code, page.css_first("h1").text()) == (status, title)
        link = page.css_first("main a").attributes["href"]
        # Only a challenge makes a browser ask for another token.
        assert_shut_out(await site.ask(link, auth=auth), 401)
        assert (await site.ask(link, auth=site.login)).status_code == 200


async def test_a_disabled_member_is_asked_for_another_token_once_each_time(site):
    leaver = "leaver", site.members.add("leaver")
    site.members.disable("leaver")

    statuses = [(await site.ask("/settings/plugins?again", auth=leaver)).status_code for _ in range(4)]

    assert statuses == [403, 401, 403, 401]


async def test_a_description_stays_text(site):
    text = '<script>alert(1)</script> & "{{ 1 + 1 }}"'
    site.shown = replace(site.shown, health=health(toolDetails=[HEALTH["toolDetails"][2] | {"description": text}]))

    page = await site.page()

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
