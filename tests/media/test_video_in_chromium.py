"""What a visitor sees of a clip and its poster."""

import io
from contextlib import asynccontextmanager

import av
import numpy as np
import pytest
from PIL import Image
from playwright.async_api import async_playwright

from provider_mcp.media import video
from tests.support import clips
from tests.support.parts import need

pytestmark = pytest.mark.slow

# Only Chromium's GPU path, which visitors have, heeds every tag and has exact matrices. SwiftShader stands in.
GPU = ["--use-gl=angle", "--use-angle=swiftshader", "--ignore-gpu-blocklist", "--enable-gpu"]
SRGB = np.array(clips.PATCHES) / 255
LIGHT = np.where(SRGB < 0.04045, SRGB / 12.92, ((SRGB + 0.055) / 1.055) ** 2.4)
WIDE = LIGHT @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T  # BT.2087
P3 = LIGHT @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T


def gamma(light):
    return np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = nits / 1000 * (nits / 1000 @ [0.2627, 0.678, 0.0593])[:, None] ** (-1 / 6)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def coloured(signals=SRGB, tags=(), codec="libx264", **frame):
    """`tags` are those of the matrix, the primaries and the curve, as far as given."""
    named = dict(zip(("colorspace", "color_primaries", "color_trc"), tags, strict=False))
    ranged = {"color_range": 2} if frame.get("full") else {}
    return clips.clip([clips.stripes(signals, **frame)] * 3, codec=codec, **named, **ranged)


@asynccontextmanager
async def visit(tools, html, **options):
    (tools.site / "index.html").write_text(f"<!doctype html><body style='margin:0'>{html}")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"), args=GPU)
        page = await browser.new_page(**options)
        await page.goto((tools.site / "index.html").as_uri())
        yield page
        await browser.close()


async def seen(tools, paths):
    """Each file as Chromium draws it."""
    style = "style='display:block;width:224px;height:32px;object-fit:fill'"
    html = "".join(
        f"<img src={path} {style}>" if "webp" in path else f"<video src={path} {style}></video>" for path in paths
    )
    async with visit(tools, html, viewport={"width": 224, "height": 32 * len(paths)}) as page:
        await page.evaluate(
            """Promise.all([...document.querySelectorAll("video")].map(video => new Promise((drawn, failed) => {
                video.requestVideoFrameCallback(drawn); video.onerror = failed; video.load() })))"""
        )
        screen = Image.open(io.BytesIO(await page.screenshot())).convert("RGB")
    return {path: screen.crop((0, 32 * n, 224, 32 * n + 32)) for n, path in enumerate(paths)}


def files(names):
    return [f"assets/{name}{ending}" for name in names for ending in (".mp4", "-poster.webp")]


@pytest.mark.parametrize("role", ["content", "scrub"])  # The first copies what it can, and the second encodes all.
async def test_flat_colours_are_within_5_of_the_source_s(tools, role, monkeypatch):
    monkeypatch.setattr(video, "_LEAST_BYTES_FOR_AV1", 0)
    monkeypatch.setattr(video, "_CLEARLY_SMALLER", 2)
    sources = {
        "untagged-sd": coloured(matrix=6),
        "untagged-576": coloured(matrix=6, size=(1024, 576)),
        "untagged-hd": coloured(size=(1280, 720)),
        "untagged-hd-made-small": coloured(size=(2560, 720)),
        "untagged-10-bits": coloured(size=(1280, 720), pixels="yuv420p10le", codec="libx265"),
        "709": coloured(tags=(1, 1, 1)),
        "709-matrix-only": coloured(tags=(1,)),
        "709-full": coloured(tags=(1, 1, 1), full=True),
        "709-10-bits": coloured(tags=(1, 1, 1), pixels="yuv420p10le", codec="libx265"),
        "709-422-full": coloured(tags=(1, 1, 13), pixels="yuv422p10le", full=True),
        "709-444": coloured(tags=(1, 1, 1), pixels="yuv444p"),
        "ntsc": coloured(tags=(6, 6, 6), matrix=6),
        "pal": coloured(tags=(5, 5, 5), matrix=5),
        "601-hd": coloured(tags=(6,), matrix=6, size=(1280, 720)),
        "601-full": coloured(matrix=6, full=True),
        "240m": coloured(tags=(7, 7, 7), matrix=7),
        "2020-matrix": coloured(tags=(9, 1, 1), matrix=9),
        "2020": coloured(gamma(WIDE), (9, 9, 14), "libx265", matrix=9, pixels="yuv420p10le"),
        "p3": coloured(gamma(P3), (6, 12, 1), matrix=6, full=True),
    }
    tools.assets.mkdir(parents=True)
    for name, body in sources.items():
        clips.cut(tools.assets, body, name, role=role)
    av1 = [f"assets/{name}-av1.mp4" for name in ("untagged-sd", "709", "709-full", "601-full") if role == "content"]
    shown = await seen(tools, files(sources) + av1)
    errors = {path: abs(clips.read_stripes(image) - clips.PATCHES).max() for path, image in shown.items()}
    assert {path: error for path, error in errors.items() if error > 5} == {}


async def test_hdr_comes_out_as_chromium_shows_the_source(tools):
    nits = np.vstack([WIDE[[0, 3]] * 203, [[grey] * 3 for grey in (10, 100, 203, 400, 1000)]])
    hdr = {"codec": "libsvtav1", "matrix": 9, "pixels": "yuv420p10le"}  # Chromium has no HEVC without a real GPU.
    sources = {"pq": coloured(pq(nits), (9, 9, 16), **hdr), "hlg": coloured(hlg(nits), (9, 9, 18), **hdr)}
    sources["dolby-vision"] = clips.with_dolby_vision(coloured(hlg(nits), (9, 9, 18), **hdr | {"codec": "libx265"}))
    for name, body in sources.items():
        await clips.add(tools, body, name)
    shown = await seen(tools, [*files(sources), "../pq.MOV", "../hlg.MOV"])
    for name, source in ("pq", "pq"), ("hlg", "hlg"), ("dolby-vision", "hlg"):
        for path in files([name]):
            assert abs(clips.read_stripes(shown[path]) - clips.read_stripes(shown[f"../{source}.MOV"])).max() <= 8, path


async def test_each_display_matrix_comes_out_as_chromium_shows_the_source(tools):
    stored = Image.new("RGB", (128, 64), "blue")
    stored.paste("red", (0, 0, 64, 32))
    stored.paste("lime", (64, 0, 128, 32))
    frame = av.VideoFrame.from_image(stored).reformat(format="yuv420p")
    names = [f"turn{n}" for n in range(8)]
    for name, matrix in zip(names, clips.MATRICES, strict=True):
        await clips.add(tools, clips.clip([frame] * 2, prepare=clips.turned(*matrix)), name)
    shown = await seen(tools, files(names) + [f"../{name}.MOV" for name in names])
    corners = {
        path: tuple(np.argmax(image.getpixel((x, y))) for x in (56, 168) for y in (8, 24))
        for path, image in shown.items()
    }
    assert len(set(corners.values())) == 8
    for name in names:
        assert [corners[path] for path in files([name])] == [corners[f"../{name}.MOV"]] * 2, name


async def test_a_loop_plays_but_under_reduced_motion_is_its_poster_and_costs_no_bytes(tools):
    html = (await clips.add(tools, clips.clip(clips.numbered(60)[5:]), role="hero"))["html"]
    async with visit(tools, html) as page:
        await page.wait_for_function("document.querySelector('video').currentTime > 0.1")
    async with visit(tools, html, reduced_motion="reduce") as page:
        await page.wait_for_function("document.querySelector('video').networkState == 3")  # No source applies.
        assert await page.eval_on_selector("video", "video => [video.readyState, video.currentTime]") == [0, 0]
        assert clips.number_of(Image.open(io.BytesIO(await page.locator("video").screenshot()))) == 5


async def test_scrub_waits_and_shows_the_frame_that_a_script_asks_for(tools):
    html = (await clips.add(tools, clips.clip(clips.numbered(60)), role="scrub"))["html"]
    async with visit(tools, html) as page:
        await page.wait_for_function("document.querySelector('video').readyState == 4")
        assert await page.eval_on_selector("video", "video => video.paused")
        for number in 47, 13:
            seek = """(video, time) => new Promise(drawn => {
                const wait = () => video.requestVideoFrameCallback((_, at) => at.mediaTime > 0 ? drawn() : wait())
                wait(); video.currentTime = time })"""
            await page.eval_on_selector("video", seek, (number + 0.5) / 25)
            assert clips.number_of(Image.open(io.BytesIO(await page.locator("video").screenshot()))) == number


@asynccontextmanager
async def watched(tools, html):
    """The page, and the clips that it has asked for."""
    asked = []

    async def answer(route):
        name = route.request.url.rpartition("/")[2]
        asked.extend([name] * name.endswith(".mp4"))
        await route.fulfill(path=tools.site / name) if (tools.site / name).exists() else await route.abort()

    async with visit(tools, "") as page:
        (tools.site / "index.html").write_text(f"<!doctype html>{html}")
        await page.route("**", answer)
        await page.goto("http://cafe.example/index.html")
        yield page, asked


async def test_a_clip_far_down_loads_when_it_is_near_and_only_as_av1(tools):
    tools.site.mkdir(exist_ok=True)
    rendered = clips.cut(tools.site, clips.scene(), "top", role="card")
    clips.cut(tools.site, clips.scene(), "far")
    html = f"{clips.html(rendered, 'top', 'hero')}<div style='height:20000px'></div>{clips.html(rendered, 'far')}"
    async with watched(tools, html) as (page, asked):
        await page.wait_for_function("document.querySelector('video').currentTime > 0.3")
        assert set(asked) == {"top-av1.mp4"}
        await page.evaluate("scrollTo(0, 20000)")
        await page.wait_for_function("document.querySelectorAll('video')[1].currentTime > 0.1")
        assert set(asked) == {"top-av1.mp4", "far-av1.mp4"}


async def test_a_clip_with_sound_loads_nothing_until_it_is_played(tools):
    tools.site.mkdir(exist_ok=True)
    html = clips.html(clips.cut(tools.site, clips.with_sound(clips.scene()), sound=True))
    async with watched(tools, html) as (page, asked):
        await page.wait_for_function("document.querySelector('video').networkState == 1")  # It has a source, and idles.
        assert not asked
        await page.locator("video").press("Space")
        await page.wait_for_function("document.querySelector('video').currentTime > 0.1")
        assert await page.eval_on_selector("video", "video => !video.muted && video.webkitAudioDecodedByteCount > 0")
        assert set(asked) == {"clip-av1.mp4"}
