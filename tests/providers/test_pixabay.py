import time

import pytest

from provider_mcp.demo.simulator import pixabay
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.sources.pixabay import PIXABAY_KEY
from tests.providers.stock_replies import pixabay_hits
from tests.support.clients import SLUG, snapshot
from tests.support.web import sample

API = "pixabay.com/api/"
PHOTOS, VIDEOS = "pixabay_search_photos", "pixabay_search_videos"


def hits(*entries):
    return {"totalHits": len(entries), "hits": list(entries)}


def ids(found):
    return [int(each["pageUrl"].rstrip("/").rpartition("-")[2]) for each in found["results"]]


async def first_token(tools, tool=PHOTOS):
    return (await tools.ok(tool, query="lake", orientation="landscape"))["results"][0]["downloadToken"]


@pytest.mark.parametrize(("kind", "budget"), [("photo", 4500), ("video", 3600)])
async def test_a_default_search_is_safe_and_within_its_budget(tools, web, kind, budget):
    web.reply(API, pixabay_hits(kind))
    found = await tools.ok(f"pixabay_search_{kind}s", query="bread")
    assert (len(found["results"]), found["hasMore"]) == (12, True)
    assert len(tools.text) <= budget
    assert all(len(each["alt"]) >= 20 and len(each["downloadToken"]) <= 32 for each in found["results"])
    (request,) = web.requests
    assert (request.url.params["safesearch"], request.url.params["key"]) == ("true", KEYS[PIXABAY_KEY])


async def test_a_sheet_does_not_take_a_search_over_its_budget(tools, web):
    web.reply(API, pixabay_hits("video"))
    assert (await tools.ok(VIDEOS, query="bread", preview=True))["sheet"]
    assert len(tools.text.replace(str(tools.root), "/home/node/workspace/projects")) <= 3600


@pytest.mark.parametrize(("reset", "seconds"), [("7", 7), ("1900000000", 60)])
async def test_a_429_pauses_only_until_the_minute_ends(tools, web, reset, seconds):
    web.reply(API, status=429, text="API rate limit exceeded", headers={"X-RateLimit-Reset": reset})
    assert f"Wait at least {seconds} seconds" in await tools.error(PHOTOS, query="a")


async def test_a_video_search_asks_for_footage_and_no_animation(tools, web):
    await tools.ok(VIDEOS, query="lake")
    assert web.requests[0].url.params["video_type"] == "film"


async def test_a_429_for_photos_stops_neither_videos_nor_the_next_sheet(tools, web):
    web.reply("pixabay.com/get/", status=429, text="Too many requests")
    assert "Wait at least 60 seconds" in await tools.download(await first_token(tools), expect="error")
    for tool in PHOTOS, VIDEOS:
        found = await tools.ok(tool, query="barn", limit=8, preview=True)
        assert ("sheet" in found, "unavailable" in found) == (True, False)
    assert len(web.sent("pixabay.com/get/")) == 1


async def test_sheets_leave_half_of_a_minutes_requests_for_adding(tools, web, monkeypatch):
    for _ in range(5):
        await tools.ok("pexels_preview_media", download_tokens=[await first_token(tools)] * 12)
    assert (len(web.sent("_640.jpg")), len(web.sent("_150.jpg"))) == (48, 12)
    monkeypatch.setattr("provider_mcp.sources.library.monotonic", lambda: time.monotonic() + 61)
    await tools.ok("pexels_preview_media", download_tokens=[await first_token(tools)])
    assert len(web.sent("_640.jpg")) == 49


async def test_recorded_replies(tools, web):
    web.reply(API, sample("pixabay/images_search"))
    photo = (await tools.ok(PHOTOS, query="city"))["results"][0]
    assert (photo["width"], photo["height"], photo["alt"].count("city")) == (1280, 853, 1)
    web.reply(API, sample("pixabay/image_full_access.docs_example"))
    assert (await tools.ok(PHOTOS, query="flower"))["results"][0]["width"] == 4000
    web.reply(API, sample("pixabay/videos_search"))
    (video,) = (await tools.ok(VIDEOS, query="cat"))["results"]
    assert (video["width"], video["durationSeconds"], video["alt"][:11]) == (1920, 11, "cat, animal")


async def test_a_result_gives_the_size_that_can_be_had(tools, web):
    approved = {"fullHDURL": "https://pixabay.com/get/a_1920.jpg"}
    small = {"imageWidth": 900, "imageHeight": 600}
    web.reply(API, hits(pixabay.photo(10), pixabay.photo(17), pixabay.photo(20) | approved, pixabay.photo(30) | small))
    found = (await tools.ok(PHOTOS, query="a"))["results"]
    assert [(each["width"], each["height"]) for each in found] == [(1280, 853), (853, 1280), (1920, 1280), (900, 600)]
    web.reply(API, hits(pixabay.video(10), pixabay.video(11)))  # The second has no large file.
    assert [each["width"] for each in (await tools.ok(VIDEOS, query="a"))["results"]] == [1920, 1280]


async def test_pages_are_full_without_what_ai_made_and_stop_at_the_end(tools, web):
    pages = [await tools.ok(PHOTOS, query="lake", limit=20, page=number) for number in range(1, 25)]
    found = [media_id for page in pages for media_id in ids(page)]
    offered = pixabay.matches("lake", "", range(pixabay.MOST_HITS))
    assert found == [media_id for media_id in offered if not pixabay.photo(media_id)["isAiGenerated"]] != offered
    assert [page["hasMore"] for page in pages] == [len(found) > 20 * number for number in range(1, 25)]
    assert "past the last match" in pages[-1]["note"]
    assert len(web.requests) == 5


async def test_the_tag_alone_marks_what_ai_made(tools, web):
    web.reply(
        API, hits(pixabay.photo(10) | {"tags": "lake, AI generated"}, pixabay.photo(20) | {"isAiGenerated": None})
    )
    assert ids(await tools.ok(PHOTOS, query="a")) == [20]


@pytest.mark.parametrize(
    ("tool", "filters", "holds"),
    [
        (PHOTOS, {"orientation": "square"}, lambda each: each["width"] == each["height"]),
        (VIDEOS, {"orientation": "portrait"}, lambda each: each["width"] < each["height"]),
        (VIDEOS, {"max_duration_seconds": 9}, lambda each: each["durationSeconds"] <= 9),
        (VIDEOS, {"size": "medium"}, lambda each: min(each["width"], each["height"]) >= 1080),
    ],
)
async def test_filters_that_pixabay_lacks_are_applied_here(tools, tool, filters, holds):
    assert not all(map(holds, (await tools.ok(tool, query="lake", limit=20))["results"]))
    found = (await tools.ok(tool, query="lake", **filters))["results"]
    assert len(found) == 12
    assert all(map(holds, found))


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"orientation": "portrait", "locale": "pt_PT"}, {"orientation": "vertical", "lang": "pt"}),
        ({"color": "purple", "locale": "nb"}, {"colors": "lilac", "lang": "no"}),
        *(
            ({"color": code}, {"colors": name})
            for code, name in {"369": "blue", "8b4513": "brown", "e01": "red", "fafafa": "white", "777": "gray"}.items()
        ),
    ],
)
async def test_arguments_are_put_in_pixabays_words(tools, web, given, sent):
    await tools.ok(PHOTOS, query="barn", **given)
    assert dict(web.requests[0].url.params).items() >= (sent | {"q": "barn", "image_type": "photo"}).items()


async def test_what_pixabay_cannot_take_is_refused_unsent(tools, web):
    assert "at most 100 characters" in await tools.error(PHOTOS, query="barn " * 21)
    assert "cannot search in uk-UA" in await tools.error(PHOTOS, query="barn", locale="uk")
    assert not web.requests


async def test_a_bad_key_is_told_from_a_bad_request_though_both_are_400(start, web):
    async with start(PIXABAY_API_KEY="1234567-another") as tools:
        assert f"check {PIXABAY_KEY}" in await tools.error(PHOTOS, query="a")
        web.reply(API, status=400, text='[ERROR 400] "q" is invalid.')
        assert "plainer query" in await tools.error(PHOTOS, query="a")


@pytest.mark.slow
async def test_with_its_key_alone_a_site_gets_a_credited_photo_and_video(start, web):
    async with start(**dict.fromkeys(KEYS.keys() - {PIXABAY_KEY})) as tools:
        photo = (await tools.ok(PHOTOS, query="lake", orientation="landscape", preview=True))["results"][0]
        web.reply(API + "videos/", hits(pixabay.video(10) | {"videos": {"a": pixabay.video(10)["videos"]["tiny"]}}))
        added = [await tools.add(photo["downloadToken"]), await tools.add(await first_token(tools, VIDEOS), "clip")]
        assert photo["alt"] in added[0]["html"]
        (tools.site / "index.html").write_text("".join(each["html"] for each in added))
        credits = (await tools.ok("site_media_credits", project_slug=SLUG))["credits"]
        assert (credits.count(">Pixabay</a>"), "Pexels" in credits) == (2, False)
        assert {(each["provider"], each["license"]["name"]) for each in tools.records().values()} == {
            ("pixabay", "Pixabay Content License")
        }
        assert {request.url.host for request in web.requests} == {"pixabay.com", "cdn.pixabay.com"}


async def test_a_hero_says_that_its_photo_is_small(tools):
    added = await tools.add(await first_token(tools), "hero", "hero", format="webp", phone_aspect="none")
    assert "1280 px" in added["note"]


async def test_a_photos_link_is_looked_up_again_and_never_recorded(tools, web, monkeypatch):
    await first_token(tools)
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 23.9 * 3600)
    token = await first_token(tools)
    assert len(web.requests) == 1
    monkeypatch.setattr(time, "time", lambda: clock() + 24.5 * 3600)
    assert "unavailable" not in await tools.ok("pexels_preview_media", download_tokens=[token])
    first = await tools.download(token)
    record = tools.records()["site/assets/photo.jpg"]
    assert (first["width"], record["query"], record["sourceUrl"]) == (1280, "lake", f"{record['pageUrl']}#1280x853")
    before = snapshot(tools.project)
    monkeypatch.setattr(time, "time", lambda: clock() + 24.6 * 3600)
    assert await tools.download(token) == first
    assert snapshot(tools.project) == before


async def test_a_photo_and_a_video_with_one_id_stay_apart(tools, web):
    web.reply(API, hits(pixabay.photo(10)))
    web.reply(API + "videos/", hits(pixabay.video(10)))
    photo = await tools.download(await first_token(tools), max_width=700)
    video = await tools.download(await first_token(tools, VIDEOS), "clip.mp4", max_width=700)
    assert [(each["mediaType"], each["width"]) for each in (photo, video)] == [("image/jpeg", 640), ("video/mp4", 640)]


async def test_a_token_whose_provider_has_lost_its_key_names_the_variable(start):
    async with start() as tools:
        token = await first_token(tools)
    async with start(PIXABAY_API_KEY=None) as tools:
        assert f"set {PIXABAY_KEY}" in (await tools.add(token))["error"]


async def test_a_file_on_another_host_is_not_offered(tools, web):
    web.reply(API, hits(pixabay.photo(10) | {"largeImageURL": "https://pixabay.com.example/a.jpg"}, pixabay.photo(20)))
    assert ids(await tools.ok(PHOTOS, query="a")) == [20]
