"""What is counted and billed, and the file that holds the counts."""

import sqlite3
import zlib
from base64 import b64decode
from contextlib import closing
from datetime import date, timedelta

import httpx
import pytest

from provider_mcp.app.usage import usage_of
from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import Settings
from provider_mcp.demo.simulator.routes import HOSTS
from provider_mcp.providers import http
from provider_mcp.providers.prices import SKUS
from provider_mcp.state import usage
from tests.providers import replies

PLACES, PLACE = "places.googleapis.com", "ChIJsimulated00000000000001"
# usage.sqlite3 as 0.1.0 wrote it, compressed: 7 calls on 2026-12-31, 1,200 on 2027-01-03 and 2 on 2027-01-04.
STORED_BY_0_1_0 = """
eNrt2DFLw0AUB/B3l2JVaM/NSXgdCgpGmkbsapVDSmOtMYKdQmxjKaQGbQQd/UbOLn4EF3cHv4A4OZq2YKOLq8r/B8fdnzset753dOgMkpDP4sthkLBN
SyQEbTMT5e6JyKAZka7ct/yDtMZGVxTUO0nVJtVWDwQAAAAAAADwDwxFfrlcFrcrSXAahf047keh3w2iaJQ9y11X1z3NXn3H0Zy94dVecMOePvG47Tb2
626Hm7qzztPLRsvTe9rl1oHHrWPHWavJueVmWdDgvBdejy6itJf3g6sknmQ/W9i3smnc18+P/1sYN/nqkdSrek43AAAAAAAAAPj9ioZREtVKtWZWLLOy
KZU0SvIz27m7opg+2DKtqmlb+cVJ//9E6k29pBsAAAAAAAAA/JkhQHYGYHyJtiwYpYXZAOADoGJW2w==
"""


@pytest.fixture(autouse=True)
def fixed_day(monkeypatch):
    monkeypatch.setattr(usage, "today", lambda: "2027-01-04")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "state").mkdir()
    return tmp_path / "state/usage.sqlite3"


def report(path, month="2027-01"):
    return usage_of(Settings.of({"NEURAL_LABS_STATE_DIR": path.parent}, ()), month)


def rows(path, month="2027-01"):
    return [tuple(dict(row).values()) for row in report(path, month).calls]


def store(path, requests):
    """Adds billed requests: day, provider, tool, SKU and calls."""
    usage.Usage(path.parent, 0).check()
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany("INSERT INTO requests VALUES (?, ?, ?, ?, ?)", requests)
        database.execute("REPLACE INTO google_calls SELECT day, sum(calls) FROM requests GROUP BY day")


async def test_each_request_is_counted_under_its_tool_and_a_cached_answer_is_not(start, path):
    async with start() as tools:
        await tools.ok("google_places_search", query="barber", website_kinds=["none"])
        await tools.ok("google_place_details", place_id=PLACE)
        await tools.ok("google_place_photo", photo_name=f"places/{PLACE}/photos/0")
        await tools.ok("google_geocode_address", address="1 Main St")
        for _ in range(2):
            await tools.ok("search_gif", query="cat")
            await tools.tokens()
    assert [row[1:] for row in rows(path)] == [
        ("Google Geocoding", "google_geocode_address", 1),
        ("Google Places", "google_place_details", 1),
        ("Google Places", "google_place_photo", 2),
        ("Google Places", "google_places_search", 3),
        ("KLIPY", "search_gif", 2),
        ("Pexels", "pexels_search_photos", 1),
    ]
    assert [charge.calls for charge in report(path).google.skus] == [3, 1, 1, 1]
    assert not any(text in path.read_bytes() for text in (b"barber", b"Main St", b"lake", b"ChIJ", b"simulated"))


def test_each_sku_has_its_own_allowance_in_each_month(path):
    calls = zip(SKUS, (1100, 999, 3000, 10_200), strict=True)
    store(path, [("2027-01-02", "Google", "tool", sku.name, count) for sku, count in calls])
    store(path, [("2027-02-01", "Google", "tool", SKUS[0].name, 1001)])
    assert [charge.dollars for charge in report(path).google.skus] == [3.5, 0, 14, 1]
    assert "Google's cost: $18.50" in report(path).report()
    assert report(path, "2027-02").google.dollars == 0.035


async def test_the_counts_of_0_1_0_open_whole_and_still_bind(start, path):
    path.write_bytes(stored := zlib.decompress(b64decode(STORED_BY_0_1_0)))
    old = [("2027-01-03", "Google", "not itemised", 1200), ("2027-01-04", "Google", "not itemised", 2)]
    assert rows(path) == old
    assert path.read_bytes() == stored
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=3) as tools:
        await tools.ok("google_places_search", query="cafe")
        assert "daily cap of 3" in await tools.error("google_places_search", query="cafe")
    assert rows(path) == [*old, ("2027-01-04", "Google Places", "google_places_search", 1)]
    assert rows(path, "2026-12") == [("2026-12-31", "Google", "not itemised", 7)]
    cost = report(path).google
    assert (cost.billed_calls, cost.dollars, cost.dollars_at_most) == (1203, 0, 7.105)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


async def test_a_later_format_is_left_alone(start, web, path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")
    stored = path.read_bytes()
    async with start() as tools:
        assert "upgrade" in await tools.error("google_places_search", query="cafe")
        await tools.ok("search_gif", query="cat")
    with pytest.raises(Refusal, match="later release"):
        report(path)
    assert (path.read_bytes(), web.sent(PLACES)) == (stored, [])


async def test_the_file_stays_within_its_bound_and_old_days_keep_their_totals(start, path):
    tools = [f"google_places_search{n}" for n in range(24)]  # More rows than any real day has.
    days = [str(date(2027, 1, 4) - timedelta(ago)) for ago in range(1500, 0, -1)]
    store(path, [(day, "Google Places", tool, SKUS[0].name, 1000) for day in days for tool in tools])
    async with start() as started:
        await started.ok("google_places_search", query="cafe")
    with closing(sqlite3.connect(path)) as database:
        (in_use,) = database.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
    assert in_use < 5 * 2**20
    assert rows(path, "2023-01")[0] == ("2023-01-01", "Google", "not itemised", 24_000)
    assert len(rows(path, "2024-02")) == 29 * 24


async def test_a_warning_when_under_a_tenth_of_the_cap_is_left(start, path):
    store(path, [("2027-01-04", "Google", "tool", SKUS[0].name, 17)])
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=20) as tools:
        assert "warning" not in await tools.ok("google_places_search", query="cafe")
        assert (await tools.ok("google_geocode_address", address="1 Main St"))["warning"].endswith(": 1.")


def fail_once(monkeypatch, error):
    errors, answer = [error], HOSTS[PLACES]

    def host(request):
        if errors:
            raise errors.pop()
        return answer(request)

    monkeypatch.setitem(HOSTS, PLACES, host)


@pytest.mark.parametrize(
    "fault", [httpx.ReadError(""), httpx.WriteError(""), httpx.RemoteProtocolError(""), 502, 504], ids=repr
)
async def test_a_request_that_may_have_been_served_is_not_sent_again(tools, web, monkeypatch, fault):
    if isinstance(fault, int):
        web.reply(PLACES, {}, fault, times=1)
    else:
        fail_once(monkeypatch, fault)
    assert "may have been billed" in await tools.error("google_places_search", query="cafe")
    assert len(web.requests) == report(tools.state / "usage.sqlite3").google.billed_calls == 1


@pytest.mark.parametrize("fault", [httpx.ConnectError(""), httpx.ConnectTimeout(""), httpx.ProxyError("")], ids=repr)
async def test_a_request_that_never_left_is_sent_again_and_counted_once(tools, monkeypatch, fault):
    fail_once(monkeypatch, fault)
    assert "billedCalls" not in await tools.ok("google_places_search", query="cafe")
    assert report(tools.state / "usage.sqlite3").google.billed_calls == 1


async def test_a_request_that_the_set_up_keeps_from_leaving_is_not_counted(tools, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    assert "SSL_CERT_FILE" in await tools.error("google_places_search", query="cafe")
    assert report(tools.state / "usage.sqlite3").google.billed_calls == 0


async def test_a_second_attempt_after_googles_own_failure_is_reported(tools, web):
    web.reply(PLACES, replies.google_error(503, "Unavailable."), 503, times=1)
    assert (await tools.ok("google_place_details", place_id=PLACE))["billedCalls"] == 2


@pytest.mark.slow
async def test_a_slow_reply_is_waited_for_and_billed_once(live, simulator):
    simulator.reset(latency=http.SILENCE_SECONDS + 0.5)
    assert (await live.ok("google_places_search", query="cafe"))["results"]
    assert simulator.count(PLACES) == 1
