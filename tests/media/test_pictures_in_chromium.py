"""What a visitor gets from pasted markup, on a page in a subfolder."""

import asyncio
import io
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.async_api import async_playwright

from benchmarks.photos import STOCK
from tests.support.parts import need
from tests.support.pictures import RED, added, colour, halves, needs_stock, saved, with_face

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 3}
DESKTOP = {"viewport": {"width": 1440, "height": 1000}}
STYLE = """<!doctype html><meta name=viewport content="width=device-width"><style>
body { margin: 0 }
img { display: block; width: 100%; height: auto }
header { position: relative }
header img { height: 100vh; object-fit: cover }
header::after { content: ""; position: absolute; inset: 0 }
</style>"""
BOXES = "[...document.images].map(image => JSON.stringify(image.getBoundingClientRect()))"


@pytest.fixture
async def visit(tools):
    """Opens `html` as menu/index.html, from a host that has no type for AVIF. Yields once the pictures show."""

    @asynccontextmanager
    async def opened(html, screen):
        fetched, released = [], asyncio.Event()

        async def serve(route):
            path = urlsplit(route.request.url).path
            if path == "/menu/":
                return await route.fulfill(body=STYLE + html, content_type="text/html")
            fetched.append(path.removeprefix("/assets/"))
            await released.wait()
            return await route.fulfill(path=tools.site / path[1:], content_type="application/octet-stream")

        async with await browser.new_page(**screen) as page:
            await page.route("**", serve)
            await page.goto("http://site.test/menu/", wait_until="domcontentloaded")
            await page.evaluate("new Promise(requestAnimationFrame)")
            empty = await page.evaluate(BOXES)
            released.set()
            await page.wait_for_function("[...document.images].every(image => image.complete)")
            assert await page.evaluate(BOXES) == empty, "something shifted"
            await page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
            yield page, fetched

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"))
        yield opened
        await browser.close()


async def html_of(tools, body, name, **item):
    return (await added(tools, body, name, page="menu/index.html", **item))[0]["html"]


async def screenshot(page):
    return Image.open(io.BytesIO(await page.screenshot(scale="css"))).convert("RGB")


async def test_each_picture_comes_from_the_smallest_file_that_is_sharp_enough(tools, visit):
    body = saved(halves((2560, 1707)))
    hero = await html_of(tools, body, "hero", role="hero")
    card = await html_of(tools, body, "card", role="card")
    text = await html_of(tools, body, "text", aspect="2:1", phone_aspect="1:1", format="webp")
    # Neither is as wide as the default sizes would have it.
    html = f"<header>{hero}</header><div style='width:30%'>{card}</div><div style='max-width:800px'>{text}</div>"
    for screen, expected in [
        (PHONE, ["card-480.avif", "hero-phone-1280.avif", "text-phone-1280.webp"]),
        (DESKTOP, ["card-480.avif", "hero-1920.avif", "text-828.webp"]),
    ]:
        async with visit(html, screen) as (page, fetched):
            assert sorted(fetched) == expected
            assert colour(await screenshot(page), 0.02, 0.5, within=3) == RED


async def test_a_logo_sized_by_its_height_keeps_its_shape_and_shows_the_page_behind(tools, visit):
    logo = Image.new("RGBA", (1000, 200))
    ImageDraw.Draw(logo).rectangle((0, 0, 499, 199), fill=RED)
    html = "<style>body { background: #0f0 } img { width: auto; height: 48px }</style>"
    async with visit(html + await html_of(tools, saved(logo, "PNG"), "logo"), DESKTOP) as (page, fetched):
        screen = await screenshot(page)
    assert fetched == ["logo-480.avif"]
    assert screen.getpixel((117, 46)) == pytest.approx(RED, abs=4)
    assert screen.getpixel((123, 46)) == screen.getpixel((117, 50)) == (0, 255, 0)


async def test_a_picture_left_to_its_own_size_has_it(tools, visit):
    html = "<style>img { width: auto }</style>" + await html_of(tools, saved(halves()), "plain")
    async with visit(html, DESKTOP) as (page, _):
        assert await page.locator("img").bounding_box() == {"x": 0, "y": 0, "width": 900, "height": 600}


@pytest.mark.parametrize("style", ["width: auto; max-width: 100%", "height: 100%; object-fit: cover"])
async def test_cards_fill_the_cells_of_a_grid(tools, visit, style):
    card = await html_of(tools, saved(halves((1600, 1200))), "card", role="card")
    grid = f"<div style='display: grid; grid: 360px / repeat(3, 1fr)'>{card * 3}</div>"
    async with visit(f"<style>img {{ {style} }}</style>{grid}", DESKTOP) as (page, fetched):
        assert await page.locator("img").last.bounding_box() == {"x": 960, "y": 0, "width": 480, "height": 360}
    assert set(fetched) == {"card-480.avif"}


def luminance(pixels):
    levels = np.asarray(pixels) / 255
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ (0.2126, 0.7152, 0.0722)


def dusk():
    """16:9, so that a desktop cuts its sides, and lighter towards the face."""
    image = Image.linear_gradient("L").rotate(90).resize((1600, 900)).point(lambda level: 60 + level * 3 // 4)
    return saved(with_face(image.convert("RGB"), 1300, 400, 220))


REAL = "andrea-piacquadio-920382", "edward-eyer-1049626", "pixabay-416676", "pavel-danilyuk-7944035"
TEXT_BOXES = {  # In fractions of the screen.
    "left": (0.03, 0, 0.3, 1),
    "center": (0.36, 0.25, 0.64, 0.75),
    "right": (0.7, 0, 0.97, 1),
    "top": (0, 0.03, 1, 0.3),
    "bottom": (0, 0.7, 1, 0.97),
}


@pytest.mark.parametrize("photo", [None, *(pytest.param(name, marks=needs_stock) for name in REAL)])
async def test_a_headline_set_as_advised_has_its_contrast(tools, visit, photo):
    body = (STOCK / f"pexels-{photo}.jpg").read_bytes() if photo else dusk()
    result, _ = await added(tools, body, role="hero", page="menu/index.html")
    text = result["text"]
    is_white = text["color"] == "white"
    even = f"{'black' if is_white else 'white'}; opacity: {text.get('phoneScrim', text['scrim'])}"
    for screen, overlay, box in [
        (DESKTOP, text["overlay"], TEXT_BOXES[text["area"]]),
        (PHONE, text["phoneOverlay"], TEXT_BOXES[text["phoneArea"]]),
        (PHONE, even, (0, 0, 1, 1)),
    ]:
        html = f"<style>header::after {{ background: {overlay} }}</style><header>{result['html']}</header>"
        async with visit(html, screen) as (page, _):
            shown = await screenshot(page)
        behind = luminance(shown.crop(tuple(np.multiply(box, shown.size * 2)))) + 0.05
        contrast = 1.05 / behind if is_white else behind / 0.05
        assert np.quantile(contrast, 0.001) >= 4.5


async def test_an_overlay_leaves_the_far_corner_as_it_is(tools, visit):
    body = saved(Image.linear_gradient("L").resize((600, 400)))
    result, _ = await added(tools, body, role="hero", page="menu/index.html")
    shown = []
    for overlay in "none", result["text"]["overlay"]:
        html = f"<style>header::after {{ background: {overlay} }}</style><header>{result['html']}</header>"
        async with visit(html, DESKTOP) as (page, _):
            shown.append(await screenshot(page))
    assert shown[0].getpixel((720, 500)) != shown[1].getpixel((720, 500))
    assert shown[0].getpixel((1400, 20)) == shown[1].getpixel((1400, 20))


async def test_an_upright_hero_is_wide_on_a_desktop_and_upright_on_a_phone(tools, visit):
    html = await html_of(tools, saved(halves((900, 1350))), "hero", role="hero")
    for screen, file, aspect in (DESKTOP, "hero-900.avif", 3 / 2), (PHONE, "hero-phone-900.avif", 3 / 4):
        async with visit(html, screen) as (page, fetched):
            box = await page.locator("img").bounding_box()
        assert (fetched, box["width"] / box["height"]) == ([file], pytest.approx(aspect, abs=0.01))
