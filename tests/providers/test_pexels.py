import asyncio
import json
import time
from functools import partial

import pytest

from provider_mcp.demo.simulator import pexels
from tests.providers.stock_replies import pexels_photos, pexels_videos, pexels_videos_on_vimeo
from tests.support.web import sample

HOST = "api.pexels.com"


def replies(own, *recorded):
    """Runs a test on a reply of our own, and on each recorded one that is at hand."""
    makers = [own, *(partial(sample, f"pexels/{name}") for name in recorded)]
    return pytest.mark.parametrize("make", makers, ids=["own", *recorded])


@replies(
    pexels_photos, "photos_search_2025_full25", "photos_curated_2026_v1v1_trimmed", "photos_search_lastpage_png_doc"
)
async def test_photos(tools, web, make):
    reply = make()
    web.reply(HOST, reply)
    found = await tools.ok("pexels_search_photos", query="nature")
    assert len(tools.text) <= 4500
    assert found["hasMore"] == ("next_page" in reply)
    for ours, theirs in zip(found["results"], reply["photos"][:12], strict=True):
        assert len(ours.pop("downloadToken")) <= 48
        assert ours == {
            "alt": theirs["alt"],
            "width": theirs["width"],
            "height": theirs["height"],
            "attributionText": f"Photo by {' '.join(theirs['photographer'].split())} on Pexels",
            "pageUrl": theirs["url"],
        }


async def test_long_descriptions_give_way_to_the_budget_in_the_result_alone(tools, web):
    reply = pexels_photos(alt=(150, 200))
    reply["photos"][0]["src"] = pexels.photo(10)["src"]
    web.reply(HOST, reply)
    found = (await tools.ok("pexels_search_photos", query="bread"))["results"]
    assert 4300 < len(tools.text) <= 4500
    assert len(found) == 12
    assert reply["photos"][0]["alt"] in (await tools.add(found[0]["downloadToken"]))["html"]


@replies(pexels_videos, "videos_search_2025_full80")
async def test_videos(tools, web, make):
    reply = make()
    web.reply(HOST, reply)
    found = await tools.ok("pexels_search_videos", query="nature")
    assert len(tools.text) <= 3600
    assert web.requests[0].url.path == "/v1/videos/search"
    assert [(each["pageUrl"], each["durationSeconds"], each["width"]) for each in found["results"]] == [
        (each["url"], each["duration"], each["width"]) for each in reply["videos"][:12]
    ]


@replies(lambda: pexels_photos() | pexels_videos(20), "photos_search_2025_full25", "videos_search_2025_full80")
async def test_every_file_is_asked_for_by_its_own_link(tools, web, make):
    reply = {"photos": [], "videos": []} | make()
    web.reply("s.pexels.com", status=404)
    for start in range(0, 80, 20):
        web.reply(HOST, {"photos": reply["photos"][start:], "videos": reply["videos"][start:]})
        for token, photo in zip(await tools.tokens(query=start, limit=20), reply["photos"][start:], strict=False):
            await tools.download(token, expect="error")
            assert str(web.requests[-1].url).startswith(photo["src"]["original"] + "?")
        for token, video in zip(await tools.tokens("videos", start, limit=20), reply["videos"][start:], strict=False):
            await tools.download(token, "clip.mp4", expect="error")
            fitting = [
                file
                for file in video["video_files"]
                if file["link"].endswith(".mp4") and file["width"] <= 1920 and file["size"] <= 25 * 2**20
            ]
            assert str(web.requests[-1].url) == max(fitting, key=lambda file: file["width"])["link"]


@replies(pexels_videos_on_vimeo, "videos_search_2023_vimeo_full16", "videos_popular_2021_hls")
async def test_videos_that_could_never_be_downloaded_are_not_offered(tools, web, make):
    reply = make()
    web.reply(HOST, reply)
    assert "hosted outside Pexels" in await tools.error("pexels_search_videos", query="a")
    web.reply(HOST, {"videos": [reply["videos"][0], pexels.video(10)]})
    found = await tools.ok("pexels_search_videos", query="b")
    assert [each["attributionText"] for each in found["results"]] == ["Video by Simulated Studio 11 on Pexels"]
    assert "Left out 1" in found["note"]


@replies(lambda: {"status": 401}, "error_401_2024", "error_401_2026")
async def test_a_bad_key_is_not_no_results(tools, web, make):
    web.reply(HOST, make(), 401)
    assert "PEXELS_API_KEY" in await tools.error("pexels_search_videos", query="love")


async def test_it_names_itself_since_default_agents_are_blocked(tools, web):
    assert await tools.tokens()
    assert web.requests[0].headers["user-agent"].startswith("NeuralLabsTools/")


async def test_a_web_page_is_not_reported_as_a_network_fault_or_a_bad_key(tools, web):
    web.reply(HOST, status=403, html="<h1>Blocked</h1>")
    assert "other than JSON" in await tools.error("pexels_search_photos", query="love")


async def test_after_a_429_pexels_is_left_alone_and_the_cache_still_answers(tools, web, monkeypatch):
    await tools.tokens(query="cached")
    web.reply(HOST, status=429, times=1)
    for query in ("a", "b"):
        assert "Wait at least 60 seconds" in await tools.error("pexels_search_photos", query=query)
    assert await tools.tokens(query="cached")
    assert len(web.requests) == 2
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 61)
    assert await tools.tokens(query="a")


@replies(pexels_videos, "videos_search_2025_full80")
async def test_duration_is_filtered_here_too_and_pages_lose_nothing(tools, web, make):
    reply = make()
    web.reply(HOST, reply)
    pages = [
        await tools.ok("pexels_search_videos", query="a", max_duration_seconds=10, limit=8, page=n) for n in (1, 2, 3)
    ]
    short = [video["url"] for video in reply["videos"] if video["duration"] <= 10]
    assert [each["pageUrl"] for page in pages for each in page["results"]] == short
    assert [page["hasMore"] for page in pages] == [len(short) > 8 * n for n in (1, 2, 3)]
    assert {request.url.params["max_duration"] for request in web.requests} == {"10"}


async def test_an_empty_result_suggests_english(tools, web):
    web.reply(HOST, {"videos": [], "total_results": 0})
    found = await tools.ok("pexels_search_videos", query="咖啡馆")
    assert (found["results"], found["hasMore"]) == ([], False)
    assert "English" in found["note"]


async def test_page_two_is_not_fetched_from_the_broken_next_link(tools, web):
    first, second = await tools.tokens(), await tools.tokens(page=2)
    assert len(set(first + second)) == 24
    assert [request.url.path for request in web.requests] == ["/v1/search"] * 2


async def test_arguments_are_forgiven(tools, web):
    given = {"limit": "12", "orientation": " Landscape", "color": "FA0", "locale": "en_gb", "page": None}
    await tools.ok("pexels_search_photos", query="  red   barn ", **given)
    assert dict(web.requests[0].url.params) == {
        "query": "red barn",
        "per_page": "12",
        "page": "1",
        "orientation": "landscape",
        "color": "#ffaa00",
        "locale": "en-US",
    }


async def test_one_bad_item_is_dropped_and_text_is_cleaned(tools, web):
    noisy = pexels.photo(10) | {"alt": "a\x1b[2J\u202eb\n c" + "x" * 9000}
    bare = pexels.photo(30) | {"alt": None, "photographer_url": None}
    web.reply(HOST, {"photos": [noisy, pexels.photo(20) | {"width": None}, bare]})
    first, second = (await tools.ok("pexels_search_photos", query="a"))["results"]
    assert first["alt"].startswith("a[2Jb cxx")
    assert len(first["alt"]) == 200
    assert "alt" not in second


@pytest.mark.parametrize("flaw", [rb'"half \ud83d"', b'"stray \xff"', b"NaN"])
async def test_one_flawed_value_does_not_cost_the_page(tools, web, flaw):
    page = json.dumps({"photos": [pexels.photo(10) | {"alt": "?"}, pexels.photo(20)]}).encode()
    web.reply(HOST, content=page.replace(b'"?"', flaw))
    assert len(await tools.tokens()) == 2


async def test_a_result_over_the_limit_says_that_it_was_shortened(tools, web):
    long = {"alt": '"' * 200, "url": "https://www.pexels.com/" + "a" * 370, "photographer": "\\" * 100}
    web.reply(HOST, {"photos": [pexels.photo(n) | long for n in range(1, 21)]})
    found = await tools.ok("pexels_search_photos", query="a", limit=20)
    assert found["shortened"].startswith(f"Showing {len(found['results'])} of 20")
    assert len(found["results"]) > 10


async def test_one_request_serves_fifty_at_once_and_a_restart_for_a_day(start, web, monkeypatch):
    web.latency = 0.2
    async with start() as tools:
        await asyncio.gather(*(tools.tokens(query="Red  barn" if n % 2 else "red barn") for n in range(50)))
    clock = time.time
    async with start() as tools:
        monkeypatch.setattr(time, "time", lambda: clock() + 23.9 * 3600)
        token = await tools.token(query="red barn")
        assert len(web.sent(HOST)) == 1
        monkeypatch.setattr(time, "time", lambda: clock() + 24.8 * 3600)
        await tools.download(token)  # Its hour began with the cached call.
        assert len(web.sent(HOST)) == 1
        await tools.tokens(query="red barn")
        assert len(web.sent(HOST)) == 2
