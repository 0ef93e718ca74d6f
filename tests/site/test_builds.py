"""Real Astro and Vite builds, which resize, crop, convert and rename the pictures that they publish."""

import os
import subprocess

import pytest
from PIL import Image

from tests.support.clients import SLUG
from tests.support.copies import encoded, photo, shared_photos
from tests.support.parts import PARTS, need

ASTRO_PAGE = """---
import { Image, Picture } from "astro:assets";
import first from "../../site/assets/first.jpg";
import second from "../../site/assets/second.jpg";
import own from "../own.jpg";
import shop from "../../site/assets/shop-480.webp";
---
<html lang="en"><head><meta charset="utf-8"><title>Cafe</title></head><body>
<Image src={first} width={300} height={300} fit="cover" alt="First" />
<Picture src={second} width={400} height={170} fit="cover" position="top" formats={["avif"]}
  fallbackFormat="png" alt="Second" />
<Image src={own} width={300} height={200} fit="cover" alt="Ours" />
<Image src={shop} width={200} height={200} fit="cover" alt="The shop" />
<footer>CREDITS</footer>
</body></html>
"""
VITE_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Cafe</title>
<img src="/src/own.jpg" alt="Ours"><img src="/site/assets/shop-480.webp" alt="The shop">
<footer>CREDITS</footer>
<script type="module" src="/src/main.js"></script></html>
"""
VITE_SCRIPT = """import "./style.css";
import first from "../site/assets/first.jpg";
document.body.prepend(Object.assign(new Image(), { src: first, alt: "First" }));
"""
SOURCES = {
    "astro": {"src/pages/index.astro": ASTRO_PAGE},
    "vite": {
        "index.html": VITE_PAGE,
        "src/main.js": VITE_SCRIPT,
        "src/style.css": 'body { background: url("../site/assets/second.jpg") }',
    },
}


def build(builder, project, credits):
    for path, text in (SOURCES[builder] | {"package.json": '{"type":"module"}'}).items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text.replace("CREDITS", credits), encoding="utf-8")
    quiet = os.environ | {"ASTRO_TELEMETRY_DISABLED": "1"}
    done = subprocess.run([need(builder), "build"], cwd=project, env=quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def lend_packages(project):
    """Links to each, so that the builders' caches stay in the project."""
    (project / "node_modules").mkdir()
    for package in (PARTS / "builders/node_modules").glob("[!.]*"):
        (project / "node_modules" / package.name).symlink_to(package)


def real_ones():
    """The first stock photo and the first of the owner's show the same man before the same wall."""
    return [
        next(picture for name, picture in shared_photos().items() if name.endswith(media_id))
        for media_id in ("2379004", "302899", "2379005", "1893574")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("builder", "real"), [("astro", False), ("astro", True), ("vite", False)])
async def test_a_build_fails_until_its_stock_is_credited_and_owes_nothing_for_the_owners(tools, web, builder, real):
    need(builder)
    first, second, own, shop = real_ones() if real else map(photo, range(4))
    pages = set()
    for name, picture, token in zip(("first", "second"), (first, second), await tools.tokens(), strict=False):
        web.reply("images.pexels.com", content=encoded(picture))
        await tools.download(token, f"{name}.jpg")
        pages.add(tools.records()[f"site/assets/{name}.jpg"]["pageUrl"])
    (tools.project / "src").mkdir()
    own.save(tools.project / "src/own.jpg")
    shop.save(tools.project / "shop.jpg")
    await tools.ok(
        "site_add_media", project_slug=SLUG, items=[{"source": "shop.jpg", "name": "shop", "format": "webp"}]
    )
    lend_packages(tools.project)

    async def ask(tool):
        return await tools.ok(tool, project_slug=SLUG, directory="dist")

    build(builder, tools.project, "")
    audit = await ask("site_media_audit")
    errors = [(each["code"], each["path"]) for each in audit["findings"] if each["severity"] == "error"]
    assert not audit["ok"] and [code for code, _ in errors] == ["missing_credit"] * 2
    assert [name in path for name, (_, path) in zip(("first", "second"), sorted(errors), strict=True)] == [True] * 2
    if builder == "astro":  # No copy of the bytes is there to be known by.
        assert {Image.open(path).size for path in tools.project.glob("dist/*/first*")} == {(300, 300)}

    credits = (await ask("site_media_credits"))["credits"]
    assert all(page in credits for page in pages) and credits.count("<li>") == 2
    build(builder, tools.project, credits)
    audit = await ask("site_media_audit")
    assert audit["findings"] == []
