"""The plugin page of the real workspace, in Chromium. Screenshots are left in each test's temporary folder."""

import json
import os
import time
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from provider_mcp.core.settings import KLIPY_KEY
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.tools.toolbox import TOOLS
from tests.entrypoint.helpers import ENTRYPOINT
from tests.support.parts import PATH
from tests.workspace.deployment import ENTRY, PAGE, STATUS, Deployment, get, wait_for

pytestmark = pytest.mark.timeout(400)
GIVEN_KEYS = {name: key for name, key in KEYS.items() if name != KLIPY_KEY}
LOOKS = [(1440, "light"), (1280, "dark"), (800, "light"), (390, "dark"), (360, "light"), (320, "light")]
# For each piece of text: its WCAG contrast with what is behind it, and whether it spills into the padding of a box.
MEASURE = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= .04045 ? value / 12.92 : ((value + .055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [.2126, .7152, .0722][index], .05);
    const right = it => it.getBoundingClientRect().right;
    const inside = box => right(box) - parseFloat(getComputedStyle(box).paddingRight);
    const behind = it => {
        const colour = getComputedStyle(it).backgroundColor;
        return colour == "rgba(0, 0, 0, 0)" ? behind(it.parentElement) : colour;
    };
    const texts = [...document.body.querySelectorAll("*")]
        .filter(it => [...it.childNodes].some(node => node.nodeType == Node.TEXT_NODE && node.data.trim()))
        .map(it => {
            const ratio = light(getComputedStyle(it).color) / light(behind(it));
            const spills = [...document.querySelectorAll(".tiles > div, .tiles, .group, .card")]
                .some(box => box.contains(it) && right(it) > inside(box) + 1);
            return {text: it.textContent, contrast: Math.max(ratio, 1 / ratio), spills};
        });
    return {texts, dark: light(behind(document.body)) < .2, width: document.documentElement.scrollWidth};
}"""


@pytest.fixture(scope="module")
def visit(browser):
    """Open a page, and on leaving check that it loaded nothing else, broke no policy and held no key."""

    @contextmanager
    def visit(login=None, url=PAGE, **options):
        if login:
            options["http_credentials"] = {"username": login[0], "password": login[1]}
        with browser.new_context(**options) as context:
            page, requests, refused = context.new_page(), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: "Content Security" in message.text and refused.append(message.text))
            reply = page.goto(url, timeout=120_000)
            received = page.content() + json.dumps(reply.all_headers())
            yield page, reply.status
            assert (set(requests), refused) == ({url}, [])
            assert not [key for key in GIVEN_KEYS.values() if key in received or quote(key, safe="") in received]

    return visit


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, simulator):
    with Deployment(tmp_path_factory.mktemp("page")) as workspace:
        workspace.login = "editor", workspace.add_member("editor")
        env = simulator.env | {KLIPY_KEY: ""}
        yield workspace.start(**env, NEURAL_LABS_WORKSPACE_PROXY_IP="127.0.0.2").until_healthy()


def tiles(page):
    return dict(zip(*(page.locator(part).all_inner_texts() for part in ("dt", "dd .status")), strict=True))


def shown_as_available(page):
    return page.locator(".tools li:not(.off) h5 + code").all_inner_texts()


def assert_legible(page, folder):
    # Or a page that reloads by itself would do so in the middle of this.
    page.evaluate("window.stop()")
    for width, scheme in LOOKS:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=folder / f"{width}-{scheme}.png", full_page=True)
        seen = page.evaluate(MEASURE)
        assert (seen["width"], seen["dark"]) == (width, scheme == "dark")
        assert seen["texts"]
        assert not [text for text in seen["texts"] if text["contrast"] < 4.5 or text["spills"]], (width, scheme)


def test_a_member_sees_the_locked_card_with_every_tool(workspace, visit, tmp_path):
    with visit(workspace.login) as (page, status):
        card = page.get_by_role("article", name="Neural Labs Tools")

        assert status == 200
        assert card.get_by_role("status").inner_text() == "Ready"
        assert card.locator(".name .tag").all_inner_texts() == ["Global", "Locked"]
        assert page.locator("form, button, input, select, textarea, script").count() == 0
        assert tiles(page) == {
            "Tool server": "Ready",
            "OpenClaw gateway": "Ready",
            "Agents": "Attached",
            "Public access": "None",
            **{provider.title: "Not called yet" for provider in PROVIDERS.values()},
            "KLIPY": "No key",
        }
        assert f"{len(TOOLS) - 1} of {len(TOOLS)} available" in card.inner_text()
        assert KLIPY_KEY in card.locator(".providers > div", has_text="KLIPY").inner_text()
        for name, tool in TOOLS.items():
            row = card.get_by_role("listitem").filter(has=page.get_by_text(name, exact=True)).inner_text()
            assert " ".join(tool.description.split()) in row
            assert row.endswith("Off" if tool.provider == "klipy" else "Writes files" if tool.writes else "Read-only")
        assert_legible(page, tmp_path)


def test_each_provider_shows_its_last_outcome_and_the_page_calls_none(workspace, visit, simulator, tmp_path):
    simulator.fail("api.pexels.com", "reply", status=401, body="{}", times=1)
    simulator.fail("pixabay.com", "reply", status=429, headers={"Retry-After": "600"}, times=1)
    workspace.call("google_places_search", query="bakery in Leeds")
    workspace.call("pexels_search_photos", query="bread")
    workspace.call("pixabay_search_photos", query="bread")
    wait_for(lambda: "until" in workspace.catalog(workspace.login)["mcp"]["providerStatus"]["pixabay"])
    calls = simulator.traffic()["counts"]

    with visit(workspace.login) as (page, _):
        outcomes = {"Google Places": "Answered", "Pexels": "Key rejected", "Pixabay": "Rate-limited"}
        assert outcomes.items() <= tiles(page).items()
        assert not [name for name in shown_as_available(page) if name.startswith(("pexels", "pixabay"))]
        assert page.get_by_text("499 of 500 calls left").count() == 2
        assert_legible(page, tmp_path)
    assert simulator.traffic()["counts"] == calls


@pytest.mark.parametrize("url", [f"{STATUS}/api/plugins", f"{STATUS}/healthz"])
def test_the_other_replies_hold_no_key_either(workspace, visit, url):
    with visit(workspace.login, url) as (_, status):
        assert status == 200


@pytest.mark.parametrize("url", [PAGE, f"{STATUS}/api/plugins"])
@pytest.mark.parametrize("headers", [{}, {"X-Forwarded-User": "editor", "X-Forwarded-For": "127.0.0.2"}])
def test_a_stranger_gets_nothing_even_under_a_members_name(workspace, visit, url, headers):
    # Headless Chromium has no sign-in dialog to cancel, and shows a 401's page only after a wrong answer.
    with visit(("editor", "a-guess"), url, extra_http_headers=headers) as (page, status):
        assert status == 401
        assert "Sign in" in page.content()
        assert "neural" not in page.content().lower()


def test_a_disabled_member_is_shut_out_at_the_next_reload(workspace, visit, tmp_path):
    with visit(("leaver", workspace.add_member("leaver"))) as (page, status):
        assert status == 200

        workspace.run(ENTRYPOINT, "members", "disable", "leaver")

        assert page.reload().status == 403
        assert page.get_by_role("heading").inner_text() == "Access is turned off"
        assert "neural" not in page.content().lower()
        assert_legible(page, tmp_path)


@pytest.mark.parametrize(("port", "tile", "seconds"), [(8792, "Tool server", 2), (18789, "OpenClaw gateway", 7)])
def test_a_frozen_child_shows_soon_and_the_open_page_recovers_by_itself(workspace, visit, port, tile, seconds):
    child = workspace.listener(port)
    with visit(workspace.login) as (page, _):
        child.suspend()
        try:
            time.sleep(seconds)
            page.get_by_role("link", name="Check again").click()
            page.wait_for_load_state()
            text = page.inner_text("main")
        finally:
            child.resume()

        assert f"{tile}\nNot answering" in text
        assert "Agents\nCut off" in text
        assert f"0 of {len(TOOLS)} available" in text
        page.get_by_role("status").get_by_text("Ready").wait_for()


@contextmanager
def configured(workspace, text, until):
    """Write OpenClaw's config, and wait until the page has followed."""
    before = workspace.config.read_text()

    def page():
        return get(PAGE, auth=workspace.login).text

    try:
        workspace.config.write_text(text)
        wait_for(lambda: until in page())
        yield
    finally:
        workspace.config.write_text(before)
        wait_for(lambda: until not in page())


def with_entry(workspace, **settings):
    config = json.loads(workspace.config.read_text())
    config["mcp"]["servers"]["neural-labs-tools"] |= settings
    return json.dumps(config)


def test_tools_that_openclaw_filters_out_are_off(workspace, visit, tmp_path):
    config = with_entry(workspace, toolFilter={"exclude": ["google_*"]})
    left = [name for name, tool in TOOLS.items() if not name.startswith("google_") and tool.provider != "klipy"]

    with configured(workspace, config, "Hidden"), visit(workspace.login) as (page, _):
        catalog = workspace.catalog(workspace.login)["mcp"]
        assert sorted(catalog["tools"]) == sorted(left)
        # An earlier test may have left a provider failing, and its tools then look off too.
        assert sorted(shown_as_available(page)) == sorted(catalog["workingTools"])
        assert {name for name in left if not TOOLS[name].provider} <= set(catalog["workingTools"]) <= set(left)
        assert_legible(page, tmp_path)


def test_not_attached_once_the_entry_is_turned_off(workspace, visit, tmp_path):
    config = with_entry(workspace, enabled=False)

    with configured(workspace, config, f"{ENTRY}.enabled is false"), visit(workspace.login) as (page, _):
        assert page.get_by_role("status").inner_text() == tiles(page)["Agents"] == "Not attached"
        assert shown_as_available(page) == workspace.catalog(workspace.login)["mcp"]["tools"] == []
        assert_legible(page, tmp_path)


def test_an_invalid_config_is_named_and_no_request_waits_for_it_to_be_read(workspace, visit, tmp_path):
    with configured(workspace, "{", "openclaw config validate"), visit(workspace.login) as (page, _):
        # OpenClaw's command line takes over a second. The quickest load is least moved by a busy machine.
        assert min(get(PAGE, auth=workspace.login).elapsed.total_seconds() for _ in range(4)) < 0.5
        assert page.get_by_role("status").inner_text() == "Ready"
        assert_legible(page, tmp_path)


def test_starting_with_no_keys(deployment, visit, tmp_path):
    # An OpenClaw that takes its time holds the start where it is.
    slow = tmp_path / "openclaw"
    slow.write_text("#!/bin/sh\nexec sleep 400\n")
    slow.chmod(0o755)
    login = "editor", deployment.add_member("editor")
    ports = {"NEURAL_LABS_WORKSPACE_MCP_PORT": "8793", "NEURAL_LABS_WORKSPACE_STATUS_PORT": "18793"}
    deployment.start(PATH=f"{tmp_path}{os.pathsep}{PATH}", **ports)
    wait_for(lambda: "Ready: the MCP server" in deployment.log)

    with visit(login, "http://127.0.0.1:18793/settings/plugins") as (page, _):
        page.evaluate("window.stop()")
        assert page.get_by_role("status").inner_text() == "Starting"
        assert list(tiles(page).values()) == ["Ready", "Starting", "Waiting", "None", *["No key"] * len(PROVIDERS)]
        assert_legible(page, tmp_path)
