"""Fresh Astro and Vite-with-React projects: items in components, the real build, Chromium and the audit."""

import os
import subprocess

import pytest
from playwright.async_api import async_playwright

from provider_mcp.demo.simulator import footage
from tests.pages.conftest import TRICKY
from tests.support.parts import PARTS, need

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

HOST = "https://cafe.example"
MEDIA = '<img src="media:hero" /><video src="media:loop"></video>'
ASTRO_PAGE = """---
import Media from "UP/components/Media.astro";
import Card from "UP/components/Card.astro";
---
<html lang="en"><head><meta charset="utf-8"><title>Cafe</title></head><body><Media /><Card /></body></html>
"""
VITE_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Cafe</title>
<div id="root"></div><script type="module" src="/src/main.jsx"></script></html>
"""
VITE_SCRIPT = """import { createRoot } from "react-dom/client";
import Media from "./components/Media.jsx";
import Card from "./components/Card.jsx";
import "./style.css";
createRoot(document.getElementById("root")).render(<><Media /><Card /></>);
"""
STYLE = "body { background: url(media:hero) }"


def astro_sources(base, card):
    return {
        "astro.config.mjs": f'export default {{ base: "{base}" }}',
        "src/pages/index.astro": ASTRO_PAGE.replace("UP", ".."),
        "src/pages/team/index.astro": ASTRO_PAGE.replace("UP", "../.."),
        "src/components/Media.astro": f'{MEDIA}<ul class="media-credits"></ul><style is:global>{STYLE}</style>',
        "src/components/Card.astro": card,
    }


def vite_sources(base, card):
    pages = 'build: { rollupOptions: { input: ["index.html", "team/index.html"] } }'
    return {
        "vite.config.js": f'export default {{ base: "{base}", {pages} }}',
        "index.html": VITE_PAGE,
        "team/index.html": VITE_PAGE,
        "src/main.jsx": VITE_SCRIPT,
        "src/style.css": STYLE,
        "src/components/Media.jsx": f'export default () => <main>{MEDIA}<ul className="media-credits" /></main>',
        "src/components/Card.jsx": f"export default () => {card}",
    }


def build(builder, project):
    (project / "node_modules").mkdir()
    for part in "builders", "react":
        for package in (PARTS / part / "node_modules").glob("[!.]*"):
            (project / "node_modules" / package.name).symlink_to(package)
    quiet = os.environ | {"ASTRO_TELEMETRY_DISABLED": "1"}
    done = subprocess.run([need(builder), "build"], cwd=project, env=quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


async def visit(dist, base):
    """The files that each page loads. The build is served below `base`, and every other request fails the test."""
    loaded, failed = {}, []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"))
        for path in "", "team/":
            page, names = await browser.new_page(), loaded.setdefault(path, set())

            async def serve(route, _, names=names):
                file = dist / route.request.url.removeprefix(HOST + base)
                file = file / "index.html" if file.is_dir() else file
                if not file.is_file():
                    failed.append(route.request.url)
                    return await route.abort()
                names.add(file.name)
                return await route.fulfill(path=file)

            await page.route("**/*", serve)
            await page.goto(HOST + base + path)
            await page.locator("img").nth(1).wait_for()
            for media in await page.locator("img, video").all():
                await media.scroll_into_view_if_needed()
                await page.wait_for_function("it => it.naturalWidth || it.videoWidth", arg=await media.element_handle())
            assert await page.locator("img").first.get_attribute("alt") == TRICKY
            assert await page.locator(".media-credits li").all_inner_texts() == [TRICKY]
        await browser.close()
    assert not failed
    return loaded


@pytest.mark.parametrize("base", ["/", "/shop/"])
@pytest.mark.parametrize(("builder", "markup", "extension"), [("astro", "html", "astro"), ("vite", "jsx", "jsx")])
async def test_a_fresh_project(site, builder, markup, extension, base):
    need(builder)
    if not (PARTS / "react").is_dir():
        need("react")
    site.write("neural-labs.toml", f'site = "public"\nassets = "img"\nbuild = "dist"\nurl = "{HOST}{base}"')
    site.write("package.json", '{"type":"module"}')
    (site.project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 25)))
    items = [
        {"name": "hero", "source": site.photo("a.jpg"), "role": "hero", "alt": TRICKY, "credit": TRICKY},
        {"name": "card", "source": site.photo("b.jpg"), "role": "card", "alt": "A card"},
        {"name": "loop", "source": "clip.mp4", "alt": "A clip"},
    ]
    pasted = (await site.call("site_add_media", items=items, markup=markup))["items"][1]["html"]
    sources = {"astro": astro_sources, "vite": vite_sources}[builder](base, pasted)
    for path, text in sources.items():
        site.write(path, text)

    result = await site.update()
    assert "left" not in result and [each["code"] for each in result["findings"]] == ["stale_build"]
    card = f"src/components/Card.{extension}"
    assert site.read(card) == sources[card]
    build(builder, site.project)

    for names in (await visit(site.project / "dist", base)).values():
        assert {name.partition("-")[0].partition(".")[0] for name in names} >= {"hero", "card", "loop"}
    users = {item["name"]: item["usedOn"] for item in await site.listed()}
    assert users["card"] == [card] and users["loop"] == [f"src/components/Media.{extension}"]
    result = await site.update()
    assert (result["changed"], result["ok"], result["findings"]) == (0, True, [])
