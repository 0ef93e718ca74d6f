import base64
import io
import json
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from PIL import Image, ImageDraw
from playwright.async_api import async_playwright

from provider_mcp.media.xmp import credit_in
from tests.support.clients import SLUG
from tests.support.logos import HALVES, badge, svg
from tests.support.parts import PARTS, need
from tests.support.pictures import colour, outcome, saved

GREEN = 40, 160, 60


async def added(tools, body, role, name="mark", **item):
    """Its outcome, and its files by ending."""
    result = await outcome(tools, body if isinstance(body, bytes) else saved(body, "PNG"), name, role=role, **item)
    assert result["status"] == "added", result
    return result, {path.name.removeprefix(name): path for path in tools.assets.glob(f"{name}*")}


def pixels(path):
    return Image.open(io.BytesIO(path.read_bytes())).convert("RGBA")


def wordmark():
    """A disc, and bars that stand for letters."""
    image = Image.new("RGBA", (2400, 600))
    ImageDraw.Draw(image).ellipse((0, 0, 599, 599), GREEN)
    for left in range(720, 2400, 140):
        ImageDraw.Draw(image).rectangle((left, 200, left + 120, 400), "red")
    return image


async def test_a_logo_is_whole_small_and_not_lazy(tools):
    result, files = await added(tools, wordmark(), "logo", alt="Rose & Co")
    assert result["html"] == '<img src="assets/mark-720.webp" width="240" height="60" alt="Rose &amp; Co">'
    ((_, path),) = files.items()
    image = pixels(path)
    assert (image.size, path.stat().st_size < 10_000) == ((720, 180), True)
    assert [colour(image, 0.01, 0.5), colour(image, 0.98, 0.5)] == [(*GREEN, 255), (255, 0, 0, 255)]
    assert image.getpixel((719, 0))[3] == 0


@pytest.mark.parametrize(
    "body",
    [badge(GREEN), badge(GREEN, ground="white"), svg('<circle cx="150" cy="100" r="50"/>', 'viewBox="0 0 300 200"')],
    ids=["transparent", "white", "svg"],
)
async def test_wide_margins_go_with_a_note_unless_a_crop_keeps_them(tools, body):
    trimmed, _ = await added(tools, body, "logo")
    assert 'width="96" height="96"' in trimmed["html"]
    assert "margins" in trimmed["note"]
    assert 'width="144" height="96"' in (await added(tools, body, "logo", "whole", crop=[0, 0, 1, 1]))[0]["html"]


async def test_a_white_or_a_small_logo_gets_a_note(tools):
    assert "dark background" in (await added(tools, badge("white"), "logo"))[0]["note"]
    assert "soft" in (await added(tools, wordmark().resize((200, 50)), "logo", "small"))[0]["note"]


async def test_an_svg_stays_a_vector_as_a_logo_and_as_content(tools):
    logo, files = await added(tools, svg("<script>alert(1)</script>" + HALVES), "logo", alt="Rose")
    assert logo["html"] == '<img src="assets/mark.svg" width="192" height="96" alt="Rose">'
    assert ("scripts" in logo["note"], list(files), b"alert" in files[".svg"].read_bytes()) == (True, [".svg"], False)
    content, _ = await added(tools, svg(), "content", "map", alt="Map")
    assert content["html"] == '<img src="assets/map.svg" width="200" height="100" alt="Map" loading="lazy">'


@pytest.mark.parametrize(
    ("role", "more", "ending"),
    [("social", {}, "-1200.jpg"), ("card", {}, "-828.webp"), ("logo", {"format": "webp"}, "-720.webp")],
)
async def test_an_svg_is_drawn_where_pixels_are_needed(tools, role, more, ending):
    image = pixels((await added(tools, svg(), role, **more))[1][ending])
    assert [colour(image, 0.3, 0.5), colour(image, 0.7, 0.5)] == [(255, 0, 0, 255), (0, 0, 255, 255)]


async def test_live_text_is_noted_in_a_vector_and_never_drawn_in_another_font(tools):
    body = svg('<text y="50">Rose</text>')
    assert "live text" in (await added(tools, body, "logo"))[0]["note"]
    for role in "icon", "social":
        assert "outlines" in (await outcome(tools, body, role, role=role))["error"]


async def test_icons_have_their_sizes_and_the_touch_icon_is_opaque(tools):
    result, files = await added(tools, badge(GREEN), "icon")
    assert set(re.findall(r'<link [^>]*href="assets/mark([^"]+)"', result["html"])) == files.keys()
    assert Image.open(io.BytesIO(files[".ico"].read_bytes())).info["sizes"] == {(16, 16), (32, 32), (48, 48)}
    for side in 192, 512:
        image = pixels(files[f"-{side}.png"])
        assert (image.size, image.getpixel((0, 0))[3]) == ((side, side), 0)
        assert colour(image, 0.03, 0.5) == (*GREEN, 255)
    touch = pixels(files["-180.png"])
    assert (touch.size, touch.getchannel("A").getextrema()) == ((180, 180), (255, 255))


@pytest.mark.parametrize(("ink", "ground"), [("white", 32), ("black", 255)])
async def test_an_icon_that_a_tab_could_hide_gets_a_ground(tools, ink, ground):
    _, files = await added(tools, badge(ink), "icon")
    for ending in ".ico", "-180.png":
        assert colour(pixels(files[ending]), 0.12, 0.12) == (ground, ground, ground, 255)


async def test_the_crop_that_a_wide_logo_is_advised_gives_its_symbol(tools):
    advice = (await added(tools, wordmark(), "icon"))[0]["note"]
    result, files = await added(tools, wordmark(), "icon", "symbol", crop=json.loads(re.search(r"\[.*\]", advice)[0]))
    image = pixels(files["-192.png"])
    assert [colour(image, 0.05, 0.5), colour(image, 0.95, 0.5)] == [(*GREEN, 255)] * 2
    assert "square" not in result.get("note", "")


@pytest.mark.parametrize(("body", "role"), [(svg(), "logo"), (svg(), "icon"), (wordmark(), "logo")], ids="abc")
async def test_every_file_carries_its_credit(tools, body, role):
    _, files = await added(tools, body, role, credit="Ann <&> Bo")
    for path in files.values():
        with path.open("rb") as file:
            assert "Ann <&> Bo" in credit_in(file)


async def test_a_page_with_a_logo_and_icons_passes_the_audit_and_both_show_on_a_sheet(tools):
    logo, icon = [(await added(tools, svg(), role, role, alt="Rose"))[0]["html"] for role in ("logo", "icon")]
    (tools.site / "index.html").write_text(f"<!doctype html><title>Rose</title>{icon}<body>{logo}")
    assert (await tools.ok("site_media_audit", project_slug=SLUG))["findings"] == []
    found = await tools.ok("site_list_media", project_slug=SLUG, preview=True)
    assert [item["usedOn"] for item in found["items"]] == [["index.html"]] * 2
    with Image.open(found["sheet"]) as sheet:
        assert [sheet.getpixel((x, 133)) for x in (150, 550)] == [pytest.approx((255, 0, 0), abs=12)] * 2


@pytest.mark.slow
async def test_a_published_svg_runs_and_loads_nothing_even_as_a_page(tools):
    active = (
        "<script>fetch('/ran')</script><style>@import '/sheet.css'; svg{background:url(/ground.png)}</style>"
        '<h:img xmlns:h="http://www.w3.org/1999/xhtml" src="/picture.png"/>'
    )
    body = svg(active + HALVES, 'viewBox="0 0 200 100" onload="fetch(\'/loaded\')"')
    _, files = await added(tools, body, "logo")

    async def requests_of(document):
        asked = []

        async def serve(route):
            asked.append(urlsplit(route.request.url).path)
            await route.fulfill(body=document, content_type="image/svg+xml")

        async with await browser.new_page() as page:
            await page.route("**", serve)
            await page.goto("http://site.test/mark.svg", wait_until="networkidle")
        return set(asked) - {"/mark.svg", "/favicon.ico"}

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"))
        assert await requests_of(body) == {"/ran", "/sheet.css", "/ground.png", "/picture.png", "/loaded"}
        assert await requests_of(files[".svg"].read_bytes()) == set()
        await browser.close()


CHECK = """
const {checkFavicon} = require("@realfavicongenerator/check-favicon");
const fs = require("fs"), [site, html] = process.argv.slice(1);
const fetcher = async url => {
  const path = site + new URL(url).pathname;
  if (!fs.existsSync(path)) return {status: 404};
  return {status: 200, readableStream: new Blob([fs.readFileSync(path)]).stream()};
};
checkFavicon("http://site.test/", require("node-html-parser").parse(html), fetcher).then(report => {
  const messages = Object.values(report).flatMap(part => part.messages);
  console.log(JSON.stringify(messages.map(message => [message.status, message.text])));
});
"""


@pytest.mark.slow
@pytest.mark.parametrize("body", [svg(), wordmark()], ids=["svg", "png"])
async def test_an_independent_checker_accepts_every_icon(tools, body):
    result, _ = await added(tools, body, "icon")
    # The checker takes the large icons from a manifest, which is the site's own to write.
    icons = [{"src": f"/assets/mark-{side}.png", "sizes": f"{side}x{side}"} for side in (192, 512)]
    manifest = {"name": "Rose", "short_name": "Rose", "background_color": "#fff", "theme_color": "#fff", "icons": icons}
    (tools.site / "site.webmanifest").write_text(json.dumps(manifest))
    head = result["html"] + '<link rel="manifest" href="site.webmanifest">'
    command = [need("node"), "-e", CHECK, tools.site, head]
    messages = json.loads(subprocess.run(command, cwd=PARTS / "favicon", capture_output=True, check=True).stdout)
    assert {text for status, text in messages if status != "Ok"} == {
        "There is no SVG favicon",
        "There is no 96x96 desktop PNG favicon",
        "No touch web app title declared",
    }
    assert {text for status, text in messages if status == "Ok"} >= {
        "The ICO favicon has the expected sizes (16x16, 32x32, 48x48)",
        "The touch icon is square (180x180)",
        "The 192x192 icon has the right size",
        "The 512x512 icon has the right size",
    }


@pytest.mark.slow
async def test_stock_inside_an_svg_keeps_its_credit(tools):
    stock = await tools.add(await tools.token(), role="content", format="webp")
    photo = base64.b64encode((tools.assets / "photo-828.webp").read_bytes()).decode()
    body = svg(f'<image width="300" height="200" href="data:image/webp;base64,{photo}"/>', 'viewBox="0 0 300 200"')
    assert (await added(tools, body, "card"))[0]["creditHtml"] == stock["creditHtml"]
