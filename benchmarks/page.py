"""Lighthouse's phone on a page of real photos, beside the same page with the files and markup of 0.1.0."""

import json
import os
import subprocess
import threading
from collections.abc import AsyncIterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from benchmarks.callers import Json
from benchmarks.photos import PARTS, landscapes, project_with
from benchmarks.rig import Rig
from benchmarks.table import Target

ROLES = "hero", *["card"] * 6, "content"
ROUNDS = 3  # Lighthouse models LCP from one real load, in round trips of 150 ms, and one run may differ by two.
OLD_SIZES = {
    "hero": "100vw",
    "card": "(min-width: 768px) 33vw, 100vw",
    "content": "(min-width: 1280px) 1280px, 100vw",
}
PAGE = """<!doctype html><meta name=viewport content="width=device-width"><title>Menu</title><link rel=icon href=data:,>
<style>
body {{ margin: 0 }}
img {{ display: block; width: 100%; height: auto }}
header img {{ height: 92vh; object-fit: cover }}
section {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(max(160px, 30%), 1fr)); gap: 12px }}
main {{ max-width: 1100px; margin: auto; padding: 16px }}
</style><header>{}</header><main><section>{}</section><p>{}</main>"""
_CHROMIUM = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


async def _site(rig: Rig, *, old: bool) -> Path:
    slug, items = project_with(rig, landscapes(len(ROLES)))
    for item, role in zip(items, ROLES, strict=True):
        item |= {"role": role} | ({"format": "webp", "focus": [0.5, 0.5], "sizes": OLD_SIZES[role]} if old else {})
    with rig.http() as server:
        added = await server.call("site_add_media", project_slug=slug, items=items, page="menu/index.html")
    hero, *cards, content = (item["html"] for item in added["items"])
    site = rig.projects / slug / "site"
    (site / "menu").mkdir()
    (site / "menu/index.html").write_text(PAGE.format(hero, "".join(cards), content))
    return site


def _lighthouse(site: Path) -> Json:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = "--quiet", "--output=json", "--only-categories=performance", "--no-enable-error-reporting"
        chromium = f"--chrome-flags={_CHROMIUM}{' --no-sandbox' * (os.geteuid() == 0)}"
        url = f"http://127.0.0.1:{server.server_port}/menu/"
        report = subprocess.check_output([PARTS / "bin/lighthouse", url, chromium, *flags])
        server.shutdown()
    audits = json.loads(report)["audits"]
    hero = next(item for item in audits["network-requests"]["details"]["items"] if "/media-0-" in item["url"])
    return {
        "LCP": audits["largest-contentful-paint"]["numericValue"],
        "hero": hero["transferSize"] / 1024,
        "weight": audits["total-byte-weight"]["numericValue"] / 1024,
        "image waste": sum(item["wastedBytes"] for item in audits["image-delivery-insight"]["details"]["items"]) / 1024,
        "layout shift": audits["cumulative-layout-shift"]["numericValue"],
    }


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if not (PARTS / "bin/lighthouse").exists():
        raise SystemExit("The page part needs Lighthouse and Chromium: run .ci/parts")
    rig = rig.apart()
    sites = await _site(rig, old=False), await _site(rig, old=True)
    rounds = [list(map(_lighthouse, sites)) for _ in range(ROUNDS)]
    for what, unit in zip(rounds[0][0], (" ms", " KiB", " KiB", " KiB", ""), strict=True):
        new, old = (median(run[what] for run in side) for side in zip(*rounds, strict=True))
        yield Target(f"Lighthouse mobile, {what}", new, unit, detail=f"As 0.1.0 made it: {old:,.0f}{unit}")
