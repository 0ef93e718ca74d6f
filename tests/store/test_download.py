import hashlib
import io
import json
import time

import pytest
from blake3 import blake3
from PIL import Image

from provider_mcp.demo.simulator import footage, pexels, scenery
from tests.support.clients import snapshot

IMAGES, VIDEOS = "images.pexels.com", "videos.pexels.com"


def encoded(kind):
    output = io.BytesIO()
    scenery.paint(0, (300, 200)).save(output, kind)
    return output.getvalue()


def clip(**options):
    return footage.mp4(footage.panning(0, 64, 36, 30), **options)


@pytest.fixture
def refused(tools):
    """A download that must fail with `words` and change nothing in any project."""

    async def check(words, token, *name, **arguments):
        before = snapshot(tools.root)
        assert words in await tools.download(token, *name, expect="error", **arguments)
        assert snapshot(tools.root) == before

    return check


@pytest.mark.parametrize(("name", "kind"), [("a/b/x.jpg", "JPEG"), ("café 1.WEBP", "WEBP"), ("x.png", "PNG")])
async def test_a_photo_is_installed_with_its_record(tools, web, name, kind):
    offer = (await tools.ok("pexels_search_photos", query="Lake", orientation="landscape"))["results"][0]
    found = await tools.download(offer["downloadToken"], name, max_width=600)
    assert len(tools.text) <= 800
    data = (tools.assets / name).read_bytes()
    with Image.open(io.BytesIO(data)) as image:
        assert (image.format, image.size) == (kind, (600, 400))
    assert (tools.assets / name).stat().st_mode & 0o777 == 0o644
    facts = {
        "relativePath": f"site/assets/{name}",
        "bytes": len(data),
        "width": 600,
        "height": 400,
        "mediaType": f"image/{kind.lower()}",
        "blake3": blake3(data).hexdigest(),
        "sha256": hashlib.sha256(data).hexdigest(),
        "attributionText": offer["attributionText"],
    }
    assert found.items() >= (facts | {"status": "downloaded"}).items()
    assert found["provenancePath"].startswith(f".neural-labs/media/{facts['blake3']}/")
    record = json.loads((tools.project / found["provenancePath"]).read_bytes())
    origin = {"provider": "pexels", "kind": "photo", "query": "Lake", "pageUrl": offer["pageUrl"]}
    assert record.items() >= (facts | origin | {"sourceUrl": str(web.requests[-1].url), "schemaVersion": 3}).items()
    assert record["creator"].keys() == record["license"].keys() == {"name", "url"}
    assert record.keys() >= {"mediaId", "downloadedAt"}
    assert "authorization" not in web.requests[-1].headers


async def test_a_portrait_is_as_wide_as_asked_and_nothing_is_enlarged(tools, web):
    found = await tools.download(await tools.token(orientation="portrait"), max_width=1000)
    assert (found["width"], found["height"]) == (1000, 1500)
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"width": 300}]})
    assert (await tools.download(await tools.token(), "small.jpg"))["width"] == 300


@pytest.mark.parametrize("options", [{}, {"fragmented": True}, {"sound": True}])
async def test_a_video_is_the_widest_that_fits_and_is_measured_from_its_bytes(tools, web, options):
    web.reply(VIDEOS, content=clip(**options))
    found = await tools.download(await tools.token("videos"), "clip.mp4", max_width=1000)
    assert "_960_540_" in str(web.requests[-1].url)
    assert (found["width"], found["height"], found["mediaType"]) == (64, 36, "video/mp4")


async def test_a_video_of_unknown_size_falls_back_to_a_narrower_file(start, web):
    video = pexels.video(10)
    for file in video["video_files"]:
        file.pop("size", None)
    web.reply("api.pexels", {"videos": [video]})
    web.reply(VIDEOS, content=clip())
    web.reply("_1920_", content=bytes(60_000))
    async with start(NEURAL_LABS_MAX_VIDEO_BYTES=50_000) as tools:
        await tools.download(await tools.token("videos"), "clip.mp4")
        assert "_1280_" in tools.records()["site/assets/clip.mp4"]["sourceUrl"]


async def test_a_repeat_changes_and_fetches_nothing_and_a_second_name_gets_a_second_record(tools, web):
    token = await tools.token()
    first = await tools.download(token)
    before, requests = snapshot(tools.root), len(web.requests)
    assert await tools.download(token, relative_path="./site//assets/photo.jpg") == first
    assert (snapshot(tools.root), len(web.requests)) == (before, requests)
    second = await tools.download(token, "again.jpg")
    assert second["blake3"] == first["blake3"]
    assert len(tools.records()) == 2


async def test_a_token_outlives_the_process_and_the_cache(start, web):
    async with start() as tools:
        photo, video = await tools.token(), await tools.token("videos")
    for path in tools.state.glob("cache*"):
        path.unlink()
    async with start() as tools:
        await tools.download(photo, max_width=100)
        await tools.download(video, "clip.mp4", max_width=640)
    assert web.sent("/v1/photos/")
    assert web.sent("/v1/videos/videos/")
    assert (tools.state / "signing.key").stat().st_mode & 0o777 == 0o600


async def test_an_edited_foreign_or_expired_token(tools, refused, start, tmp_path, monkeypatch):
    token = await tools.token()
    for edited in ("v" + token[1:], token[:-1], token + "=", token[:8] + "0f"[token[8] == "0"] + token[9:]):
        await refused("is invalid", edited)
    async with start(NEURAL_LABS_STATE_DIR=tmp_path / "other") as other:
        await refused("is invalid", await other.token())
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3602)
    await refused("has expired", token)


async def test_a_missing_or_symlinked_project(tools, refused):
    token = await tools.token()
    (tools.root / "link").symlink_to(tools.project)
    await refused("does not exist", token, project_slug="absent")
    await refused("symlink", token, project_slug="link")
    for slug in ("..", "cafe/site", "-cafe", ".previews", "a" * 64):
        await refused("project_slug must", token, project_slug=slug)


@pytest.mark.parametrize(
    "path",
    [
        "site/assets/../x.jpg",
        "../cafe/site/assets/x.jpg",
        "/site/assets/x.jpg",
        "site/assets-2/x.jpg",
        "site/x.jpg",
        "site/assets/x.jpg/",
        "site/assets/.x.jpg",
        "site/assets/a\\..\\x.jpg",
        "site/assets/x\0.jpg",
        "site/assets/x.html",
        "site/assets/x.mp4",
    ],
)
async def test_a_bad_path(tools, refused, path):
    await refused("relative_path", await tools.token(), relative_path=path)


@pytest.mark.parametrize("level", ["site", "site/assets", "site/assets/a", "site/assets/a/x.jpg", ".neural-labs"])
async def test_a_symlink_at_any_level(tools, refused, level):
    (tools.root / "other").mkdir()
    (tools.project / level).parent.mkdir(parents=True, exist_ok=True)
    (tools.project / level).symlink_to(tools.root / "other")
    await refused("symlink", await tools.token(), "a/x.jpg")


async def test_another_file_is_never_overwritten(tools, refused):
    first, second, *_ = await tools.tokens()
    await tools.download(first, max_width=200)
    await refused("already exists", second, max_width=200)
    await refused("already exists", first, max_width=300)
    (tools.assets / "own.jpg").write_bytes(b"the owner's")
    await refused("already exists", first, "own.jpg")


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("x.jpg", lambda: b"", "empty"),
        ("x.jpg", lambda: b"<!doctype html><title>Blocked</title>", "text/html"),
        ("x.jpg", lambda: encoded("AVIF"), "image/avif"),
        ("x.jpg", lambda: encoded("PNG"), "ends in .png"),
        ("x.jpg", lambda: encoded("JPEG")[:40], "cut off"),
        ("x.jpg", lambda: encoded("JPEG")[:-300], "cut off"),
        ("x.png", lambda: encoded("PNG")[:-300], "cut off"),
        ("x.webp", lambda: encoded("WEBP")[:-300], "cut off"),
        ("x.jpg", lambda: encoded("JPEG") + bytes(10 * 2**20), "10 MiB"),
        ("x.mp4", lambda: encoded("AVIF"), "image/avif"),
        ("x.mp4", lambda: clip()[:-100], "cut off"),
        ("x.mp4", lambda: clip().partition(b"moov")[0][:-4], "cut off"),
        ("x.mp4", lambda: clip(fragmented=True).partition(b"mdat")[0][:-4], "cut off"),
    ],
)
async def test_a_bad_body(tools, web, refused, name, body, words):
    web.reply("s.pexels.com", content=body())
    await refused(words, await tools.token("videos" if name == "x.mp4" else "photos"), name)


@pytest.mark.parametrize("overriding", ["JPEG", "AVIF"])
async def test_an_image_host_that_lets_auto_choose_the_format(tools, web, overriding):
    web.reply("auto=compress", content=encoded(overriding))
    token = await tools.token()
    first = await tools.download(token, "x.png", max_width=200)
    assert (first["mediaType"], first["width"]) == ("image/png", 200)
    assert await tools.download(token, "x.png", max_width=200) == first
    assert len(web.sent(IMAGES)) == 2


async def test_a_block_at_the_media_host_is_not_blamed_on_the_photo(tools, web):
    web.reply(IMAGES, status=403, html="<h1>Blocked</h1>")
    error = await tools.download(await tools.token(), expect="error")
    assert "blocked this server" in error
    assert "pick another" not in error.lower()


async def test_a_body_shorter_than_promised(tools, web, refused):
    web.reply(VIDEOS, content=clip(), headers={"Content-Length": "999999"})
    await refused("cut its reply off", await tools.token("videos"), "x.mp4")


@pytest.mark.parametrize(
    "target",
    [
        "https://other.example/x.jpg",
        "http://images.pexels.com/x.jpg",
        "https://images.pexels.com.other.example/x.jpg",
        "https://images.pexels.com@other.example/x.jpg",
        "https://images.pexels.com:8443/x.jpg",
        "//api.pexels.com/v1/x",
    ],
)
async def test_a_redirect_elsewhere_is_not_followed(tools, web, refused, target):
    web.reply(IMAGES, status=302, headers={"Location": target})
    await refused("not a Pexels media host", await tools.token())
    assert len(web.requests) == 2


async def test_three_redirects_are_followed_and_four_are_not(tools, web, refused):
    token = await tools.token()
    web.reply(IMAGES, content=encoded("JPEG"))
    web.reply(IMAGES, status=302, headers={"Location": "/next"}, times=4)
    await refused("more than 3 times", token)
    web.reply(IMAGES, status=302, headers={"Location": "/next"}, times=3)
    assert (await tools.download(token))["width"] == 300
