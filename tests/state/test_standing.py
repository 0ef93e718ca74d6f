"""Each provider's last outcome and calls left, as /healthz gives them."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from provider_mcp.app.web import application, health
from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY, Settings
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.state import cache
from provider_mcp.tools.services import Services
from provider_mcp.tools.toolbox import Toolbox
from tests.providers import replies

KLIPY = "api.klipy.com"


@pytest.fixture
def status(tmp_path, web):
    """From a server that has just started, and that asks no provider."""

    async def read(provider, **variables):
        services = Services(Settings.of(KEYS | {"NEURAL_LABS_STATE_DIR": tmp_path / "state"} | variables, KEYS))
        before = len(web.requests)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application(Toolbox(services)))) as client:
            told = (await client.get("http://127.0.0.1:8792/healthz")).json()
        await services.close()
        assert len(web.requests) == before
        return told["providerStatus"][provider]

    return read


async def test_health_says_how_the_server_is_reached(tmp_path):
    services = Services(Settings.of({"NEURAL_LABS_STATE_DIR": tmp_path}, KEYS))
    told = health(Toolbox(services))
    await services.close()
    assert [told[name] for name in ("mode", "transport", "agentServerName", "publicAccess")] == [
        "workspace-local",
        "streamable-http",
        "neural-labs-tools",
        False,
    ]


def quota(remaining, **more):
    return {"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": str(remaining)} | {
        f"X-RateLimit-{name}": str(value) for name, value in more.items()
    }


@pytest.mark.parametrize(
    ("code", "reply", "outcome"),
    [
        (200, replies.gifs(8), "answered"),
        (422, {"errors": {"q": ["Too long."]}}, "answered"),
        (404, {"errors": {"message": ["Unknown API key."]}}, "keyRejected"),
        (429, {}, "rateLimited"),
        (403, {}, "failing"),
        (503, {}, "failing"),
        (200, {"message": "Sign in"}, "failing"),
    ],
)
async def test_the_last_outcome_outlasts_a_restart_but_not_the_key(tools, web, status, code, reply, outcome):
    assert await status("klipy") == {}
    web.reply(KLIPY, reply, code, headers=quota(42))
    await tools.raw("search_gif", query="cat")
    known = await status("klipy")
    assert (known["outcome"], "at" in known, "until" in known) == (outcome, True, code == 429)
    assert ("error" in known) == (outcome != "answered")
    assert await status("klipy", **{KLIPY_KEY: "another-key"}) == {}


async def test_a_pause_binds_a_restart_but_not_a_new_key(start, web):
    web.reply(KLIPY, {}, 429, times=1)
    for _ in range(2):
        async with start() as tools:
            assert "Wait at least" in await tools.error("search_gif", query="cat")
    web.reply(KLIPY, replies.gifs(8))
    async with start(**{KLIPY_KEY: "another-key"}) as tools:
        await tools.ok("search_gif", query="cat")
    assert len(web.requests) == 2


@pytest.mark.parametrize(
    ("reset", "holds"), [(60, True), (0, False), (4_000_000_000, True), (1_700_000_000, False), ("soon", True)]
)
async def test_a_quota_holds_until_its_reset(tools, web, status, reset, holds):
    web.reply(KLIPY, replies.gifs(8), headers=quota(3, Reset=reset))
    assert ("warning" in await tools.ok("search_gif", query="cat")) == holds
    known = await status("klipy")
    assert (known.get("callsLeft"), known.get("callsLimit")) == ((3, 100) if holds else (None, None))


async def test_google_has_an_outcome_for_each_api_and_one_cap(start, status):
    wrong = {GOOGLE_KEY: "a-mistaken-key"}
    async with start(**wrong) as tools:
        await tools.error("google_places_search", query="cafe")
    places = await status("googlePlaces", **wrong)
    assert (places["outcome"], places["callsLeft"], places["callsLimit"]) == ("keyRejected", 499, 500)
    assert places["error"] == tools.text.removeprefix("Error: ")
    assert await status("googleGeocoding", **wrong) == {
        "callsLeft": 499,
        "callsLimit": 500,
        "resetsAt": f"{datetime.now(UTC).date() + timedelta(days=1)}T00:00:00Z",
        "capVariable": "NEURAL_LABS_GOOGLE_DAILY_CALLS",
    }


async def test_a_cap_of_nothing_never_resets(status):
    known = await status("googlePlaces", NEURAL_LABS_GOOGLE_DAILY_CALLS="0")
    assert (known["callsLeft"], "resetsAt" in known) == (0, False)


@pytest.mark.parametrize("code", [403, 429, 503])
async def test_a_firewalls_challenge_is_a_block_and_no_reason_to_wait(tools, web, status, code):
    web.reply("pixabay.com/api", status=code, html="<h1>Just a moment</h1>", headers={"cf-mitigated": "challenge"})
    error = await tools.error("pixabay_search_photos", query="lake")
    assert "has blocked this server" in error and "waiting will not help" in error
    assert len(web.requests) == 1
    known = await status("pixabay")
    assert (known["outcome"], "until" in known) == ("failing", False)


async def test_health_does_not_wait_for_a_locked_count(tools, status, monkeypatch):
    await tools.ok("google_places_search", query="cafe")
    monkeypatch.setattr("provider_mcp.state.usage.LOCK_SECONDS", 1000)
    with closing(sqlite3.connect(tools.state / "usage.sqlite3")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert (await status("googlePlaces")).keys() == {"outcome", "at"}


async def test_neither_a_full_cache_nor_a_clock_set_back_loses_it(tools, status, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1000)
    await tools.ok("search_gif", query="cat")
    await tools.tokens()
    earlier = time.time() - 30
    monkeypatch.setattr(time, "time", lambda: earlier)
    assert (await status("klipy"))["outcome"] == "answered"
