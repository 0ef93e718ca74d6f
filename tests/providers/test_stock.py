"""What the stock sources share: addresses, sheets with a search, the quota warning and the live checks."""

import asyncio
import base64
import io
import itertools
import re
import string
import time
from pathlib import Path

import pytest
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import Settings
from provider_mcp.demo.simulator import pexels
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.sources import hosts
from provider_mcp.sources.registry import MARKS, SOURCES
from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.tools.services import Services

every_source = pytest.mark.parametrize("provider", [marks.provider for marks in MARKS])
ADDRESSES = {
    ("pexels", "photo"): [
        "https://www.pexels.com/photo/2-cups-of-coffee-302891/",
        "https://www.pexels.com/photo/302891",
        "http://PEXELS.com/Photo/cups-302891/download/?utm_source=a&id=5#top-7",
        "www.pexels.com/de-de/foto/zwei-tassen-302891/",
        "https://www.pexels.com/pl-pl/zdj%C4%99cie/kawa-302891/",
        "https://www.pexels.com/ja-jp/photo/コーヒー-302891/",
        "https://www.pexels.com/sk-sk/snimka/kava-302891/",
        "Use this one (https://www.pexels.com/photo/cups-302891), please",
        "<https://www.pexels.com/photo/cups-302891>",
        "Use “www.pexels.com/photo/cups-302891” as on https://blog.example/photo/tea-5/",
        "[https://www.pexels.com/photo/cups-302891](https://www.pexels.com/photo/cups-302891)",
        "`https://www.pexels.com/photo/cups-302891`",
        "https://www.pexels.com/photo/cups-302891&utm_source=mail",
        "https://www.pexels.com/photo/cups-302891/?from=https://www.pexels.com/photo/tea-5/",
        "background: url(//images.pexels.com/photos/302891/a.jpeg);",
        "//images.pexels.com/photos/302891/pexels-photo-302891.jpeg?auto=compress&w=1260 2x",
        "https://images.pexels.com/photos/302891/cups-99.jpeg?fbclid=" + "x" * 900,
    ],
    ("pexels", "video"): [
        "https://www.pexels.com/video/steam-302891/",
        "https://www.pexels.com/pt-br/v%C3%ADdeo/vapor-302891/",
        "https://www.pexels.com/download/video/302891/?fps=25",
        "https://videos.pexels.com/video-files/302891/777_1920_1080_25fps.mp4#t=3",
        "https://images.pexels.com/videos/302891/pictures/preview-0.jpg",
    ],
    ("pixabay", "photo"): [
        "https://pixabay.com/photos/2-cups-coffee-302891/",
        "pixabay.com/de/illustrations/tasse-302891/?download",
        "https://pixabay.com/en/cups-302891/",
        "https://pixabay.com/images/id-302891/",
        "https://pixabay.com/photo-302891/",
        "https://pixabay.com/static/uploads/photo/2013/10/15/09/12/cups-302891_960_720.jpg",
        "https://pixabay.com/images/download/cups-302891_1280.jpg?attachment",
        "https://cdn.pixabay.com/photo/2022/08/01/12/36/2-cups-302891_960_720.jpg",
        "https://cdn.pixabay.com/photo/2022/08/01/12/36/cups-302891__340.webp",
    ],
    ("pixabay", "video"): [
        "https://pixabay.com/videos/id-302891/",
        "https://pixabay.com/ko/videos/%EC%BB%A4%ED%94%BC-302891/",
        "https://pixabay.com/videos/download/video-302891_medium.mp4",
        "https://cdn.pixabay.com/video/2020/05/13/302891-420224623_large.mp4",
        "https://cdn.pixabay.com/video/2026/10/07/302891_tiny.jpg",
        "https://cdn.pixabay.com/vimeo/420224623/Steam%20-%20302891.mp4?width=1280",
    ],
}


@pytest.mark.parametrize(("provider", "kind"), ADDRESSES)
async def test_an_address_gives_its_one_item_by_one_request_to_the_api(tools, web, provider, kind):
    for address in ADDRESSES[provider, kind]:
        found = await tools.ok(f"{provider}_search_{kind}s", query=address)
        (result,) = found["results"]
        assert re.search(rf"/{kind}s?/.*-302891/$", result["pageUrl"]), address
        assert not found["hasMore"]
    # The other search knows the kind too.
    other = await tools.ok(f"{provider}_search_{'video' if kind == 'photo' else 'photo'}s", query=address)
    assert other["results"][0]["pageUrl"] == result["pageUrl"]
    (request,) = web.requests
    assert "api" in str(request.url)
    await tools.download(result["downloadToken"], "a.jpg" if kind == "photo" else "a.mp4", max_width=640)
    assert [record["mediaId"] for record in tools.records().values()] == [302891]


@pytest.mark.parametrize(
    ("provider", "query", "words"),
    [
        ("pexels", "https://photos.example/photo/cups-302891/", "not on pexels.com"),
        ("pexels", "https://www.pexels.com.example/photo/cups-302891/", "not on pexels.com"),
        ("pexels", "https://www.pexels.com@photos.example/photo/cups-302891/", "not on pexels.com"),
        ("pexels", "https://notpexels.com/photo/cups-302891/", "not on pexels.com"),
        ("pexels", "https://photos.example/?u=https://www.pexels.com/photo/302891/", "not on pexels.com"),
        ("pexels", "https://pixabay.com/photos/cups-302891/", "pixabay_search_photos"),
        ("pexels", "https://www.pexels.com/search/cups-302891/", "names no one"),
        ("pexels", "https://www.pexels.com/de-de/suche/sommer-2024/", "names no one"),
        ("pexels", "https://www.pexels.com/de-de/suche/farbe-302891/", "names no one"),
        ("pexels", "https://www.pexels.com/fr-fr/collections/cafe-3028910/", "names no one"),
        ("pexels", "photos.example/www.pexels.com/photo/cups-302891/", "not on pexels.com"),
        ("pexels", "https://www.pexels.com/@some-one-302891/", "names no one"),
        ("pexels", "https://www.pexels.com/de-de/@some-one-302891/", "names no one"),
        ("pexels", "https://images.pexels.com/users/avatars/302891/a.jpeg", "names no one"),
        ("pexels", "https://www.pexels.com/photo/0/", "names no one"),
        ("pexels", f"https://www.pexels.com/photo/{'9' * 900}/", "names no one"),
        ("pexels", "https://pexels.com/photo/1/ https://pexels.com/photo/2/", "one at a time"),
        ("pixabay", "https://pixabay.com/users/some-one-302891/", "names no one"),
        ("pixabay", "https://pixabay.com/music/tune-302891/", "names no one"),
        ("pixabay", "https://pixabay.com/photos/search/summer-2024/", "names no one"),
        ("pixabay", "https://pixabay.com/get/g35bb302891_1280.jpg", "its page's address"),
    ],
)
async def test_any_other_address_is_refused_and_nothing_is_fetched(tools, web, provider, query, words):
    assert words in await tools.error(f"{provider}_search_photos", query=query)
    assert not web.requests


async def test_words_with_a_dot_or_a_slash_are_words(tools):
    for query in "tea/coffee", "St. Ives 24/7", "pexels.com", "a.b/c d":
        assert len(await tools.tokens(query=query)) == 12


async def test_an_address_takes_no_filter(tools):
    error = await tools.error("pexels_search_photos", query=ADDRESSES["pexels", "photo"][0], color="red", page=2)
    assert "Leave out color and page" in error


@pytest.mark.parametrize(
    ("provider", "reply", "words"),
    [
        ("pexels", {"data": {"status": 404}, "status": 404}, "no longer has this photo"),
        ("pexels", {"status": 404}, "no longer has this photo"),
        ("pexels", {"html": "<h1>Not found</h1>", "status": 404}, "no longer has this photo"),
        ("pexels", {"data": pexels.photo(5)}, "other media"),
        ("pixabay", {"data": {"totalHits": 0, "hits": []}}, "no longer has this photo"),
        ("pixabay", {"text": "[ERROR 400] No such id.", "status": 400}, "no longer has this photo"),
    ],
)
async def test_the_address_of_an_item_that_is_gone(tools, web, provider, reply, words):
    web.reply(provider, **reply)
    assert words in await tools.error(f"{provider}_search_photos", query=ADDRESSES[provider, "photo"][0])


async def test_the_address_of_what_ai_made(tools):
    assert "made by AI" in await tools.error("pixabay_search_photos", query="https://pixabay.com/photos/a-700/")


async def test_a_sheet_is_numbered_as_the_results_are_and_comes_inline(tools, web):
    web.reply("api.pexels", {"photos": [pexels.photo(n) for n in (10, 20, 30)]})
    for media_id, colour in (10, "red"), (30, "blue"):
        Image.new("RGB", (400, 267), colour).save(picture := io.BytesIO(), "JPEG")
        web.reply(f"/photos/{media_id}/", content=picture.getvalue())
    web.reply("/photos/20/", status=404)
    found = await tools.ok("pexels_search_photos", query="a", preview=True)
    assert [(each["n"], each["pageUrl"][-3:-1]) for each in found["results"]] == [(1, "10"), (2, "20"), (3, "30")]
    assert found["unavailable"] == [2]
    with Image.open(found["sheet"]) as sheet:
        assert sheet.getpixel((200, 133)) == pytest.approx((255, 0, 0), abs=8)
        assert sheet.getpixel((1000, 133)) == pytest.approx((0, 0, 255), abs=8)
    result = await tools.raw("pexels_search_photos", query="a", preview=True)
    assert base64.b64decode(result.content[1].data) == Path(found["sheet"]).read_bytes()


async def test_a_repeated_search_fetches_pictures_again_only_if_its_sheet_was_not_whole(tools, web):
    async def fetched():
        web.requests.clear()
        found = await tools.ok("pexels_search_videos", query="a", limit=8, preview=True)
        return len(web.sent("images.pexels.com")), Path(found["sheet"])

    web.reply("preview-7.jpg", status=404, times=1)
    assert [(await fetched())[0] for _ in range(3)] == [24, 24, 0]
    sheet = (await fetched())[1]
    whole = sheet.read_bytes()
    sheet.write_bytes(whole[:1000])
    assert (await fetched(), sheet.read_bytes()) == ((24, sheet), whole)


async def test_waiting_for_a_turn_is_not_counted_against_a_download(tools, web, monkeypatch):
    monkeypatch.setattr(hosts, "DOWNLOAD_SECONDS", 2)
    token = await tools.token("videos")
    web.reply("videos.pexels.com", status=404)
    web.latency = 0.25
    # Four at a time, so the last waits longer than a download may take.
    errors = await asyncio.gather(*(tools.download(token, f"{n}.mp4", expect="error") for n in range(40)))
    assert all("HTTP 404" in error for error in errors)


@every_source
async def test_the_two_searches_of_a_job_are_short_to_read(tools, provider):
    read = 0
    for kind, limit in ("photos", 12), ("videos", 8):
        given = {"query": "lake cabin", "orientation": "landscape", "limit": limit, "preview": True}
        found = await tools.ok(f"{provider}_search_{kind}", **given)
        assert (len(found["results"]), "unavailable" in found) == (limit, False)
        read += len(tools.text.replace(str(tools.root), "/home/node/workspace/projects"))
    assert read <= 6300


async def test_the_results_stand_when_no_sheet_can_be_made(tools, web):
    web.reply("images.pexels.com", status=403, html="<h1>Blocked</h1>")
    found = await tools.ok("pexels_search_photos", query="a", preview=True)
    assert (len(found["results"]), "sheet" in found) == (12, False)
    assert "No sheet: Pexels' media host has blocked this server" in found["note"]
    assert "sheet" not in await tools.ok("pexels_search_photos", query="nothing", preview=True)


@pytest.mark.parametrize(("provider", "reset"), [("pexels", lambda: int(time.time()) + 50), ("pixabay", lambda: 50)])
async def test_under_a_tenth_of_the_quota_is_warned_of_until_it_resets(tools, web, monkeypatch, provider, reset):
    async def warning(query, left):
        quota = {"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": str(left), "X-RateLimit-Reset": str(reset())}
        web.reply(provider, {"photos": [], "hits": []}, headers=quota)
        return (await tools.ok(f"{provider}_search_photos", query=query)).get("warning")

    assert await warning("a", 10) is None
    assert re.search(r"until \S+Z: 9 of 100", await warning("b", 9))
    assert "9 of 100" in await warning("a", 50)  # From the cache.
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 52)
    assert await warning("a", 50) is None


async def test_a_token_survives_a_clock_that_is_set_back_but_not_by_days(tools, monkeypatch):
    token, clock = await tools.token(), time.time
    monkeypatch.setattr(time, "time", lambda: clock() - 30)
    await tools.download(token, max_width=100)
    monkeypatch.setattr(time, "time", lambda: clock() - 86300)
    assert "has expired" in await tools.download(token, expect="error")


async def test_the_live_checks_fetch_one_file_from_each_media_host_and_find_a_block(tmp_path, web):
    services = Services(Settings.of(KEYS | {"NEURAL_LABS_STATE_DIR": tmp_path}, KEYS))
    probes = dict(services.library.probes())
    try:
        for host in (host for source in SOURCES for host in source.media_hosts):
            web.clear()
            await probes[host]()
            (fetched,) = (request.url for request in web.requests if "api" not in str(request.url))
            assert fetched.host == host
            web.reply(fetched.path, status=403, html="<h1>Blocked</h1>")
            with pytest.raises(Refusal, match="blocked this server"):
                await probes[host]()
    finally:
        await services.close()


@pytest.mark.parametrize(
    ("name", "providers"),
    [
        ("pexels-ola-ek-3777943.jpg", ["pexels"]),
        ("pexels-photo-302899 (1).JPEG", ["pexels"]),
        ("9788714-hd_1920_1080_30fps.mp4", ["pexels"]),
        ("city-7358078_1280.jpg", ["pixabay"]),
        ("39009-420224623_small.mp4", ["pixabay"]),
        *((name, []) for name in ("team-2024_1920.jpg", "hero-1280.webp", "IMG_20240101_1280.jpg", "2024_large.mp4")),
    ],
)
def test_the_names_of_downloads_are_told_from_an_owners(name, providers):
    assert [marks.provider for marks in MARKS if re.fullmatch(marks.download_name, name)] == providers


def test_no_two_sources_share_a_token_letter():
    letters = [letter for source in SOURCES for letter in source.token_letters.values()]
    assert len(set(letters)) == 2 * len(SOURCES)


def test_a_token_is_short_and_no_character_of_it_can_be_changed():
    selections, selection = Selections(bytes(range(32))), Selection("pexels", "video", 34_302_899, "abcd")
    token = selections.sign(selection)
    assert (len(token), selections.verify(token)) == (32, selection)
    for index, other in itertools.product(range(len(token)), string.ascii_letters + string.digits + "-_."):
        if other != token[index]:
            with pytest.raises(Refusal, match="is invalid"):
                selections.verify(token[:index] + other + token[index + 1 :])
