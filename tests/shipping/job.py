"""The main job, for any command that starts the server."""

import shutil
from contextlib import asynccontextmanager

import av
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from PIL import Image

from provider_mcp.demo import launch
from provider_mcp.demo.simulator import footage, scenery
from tests.support.clients import SLUG, Tools

PAGE = "<!doctype html><html lang=en><title>Café</title>\n{media}\n<footer>{credits}</footer>\n"


@asynccontextmanager
async def serving(command, folder, variables):
    """The tools of a server that has one project, as a client on a laptop starts it. It logs to server.log."""
    project = folder / "projects" / SLUG
    (project / "inbox").mkdir(parents=True)
    program, *arguments = map(str, [*command, "serve", "--stdio", "--project", project])
    environment = launch.scratch_environment(folder, variables)
    log = folder / "server.log"
    transport = StdioTransport(program, arguments, environment, str(project), keep_alive=False, log_file=log)
    async with Client(transport) as client:
        yield Tools(client, folder)


async def add(tools, *items):
    while True:
        added = (await tools.ok("site_add_media", items=items))["items"]
        if all(item["status"] != "working" for item in added):
            return added


async def errors_in_a_build(tools, items):
    """Builds as a bundler does: the public folder is copied whole, and a page is written beside its files."""
    build = tools.project / "dist"
    shutil.rmtree(build, ignore_errors=True)
    shutil.copytree(tools.project / "public", build)
    media, credits = ("\n".join(item.get(part, "") for item in items) for part in ("html", "creditHtml"))
    (build / "index.html").write_text(PAGE.format(media=media, credits=credits))
    findings = (await tools.ok("site_media_audit"))["findings"]
    return {finding["code"] for finding in findings if finding["severity"] == "error"}


async def main_job(tools):
    """Stock, an owner's WebP and a 1080p clip; then a revision, and the audit of a build."""
    inbox, assets = tools.project / "inbox", tools.project / "public/assets"
    assets.parent.mkdir()
    (tools.project / "neural-labs.toml").write_text('site = "public"\nbuild = "dist"\n')
    scenery.paint(901, (1200, 800)).save(inbox / "shop.webp")
    (inbox / "tour.mp4").write_bytes(footage.mp4(footage.panning(902, 1920, 1080, footage.RATE)))
    assert len((await tools.ok("site_list_media", folder="inbox", preview=True))["files"]) == 2
    first, second, *_ = await tools.tokens()

    lake, _, tour = items = await add(
        tools,
        {"download_token": first, "name": "lake", "role": "card"},
        {"source": "inbox/shop.webp", "name": "shop", "role": "card", "alt": "The shop"},
        {"source": "inbox/tour.mp4", "name": "tour"},
    )
    assert [item["status"] for item in items] == ["added"] * 3, items
    with av.open(assets / "tour.mp4") as clip:
        assert [(frame.width, frame.height) for frame in clip.decode(video=0)] == [(1280, 720)] * footage.RATE
    assert await errors_in_a_build(tools, items) == set()

    other_lake, square_shop = revised = await add(
        tools,
        {"download_token": second, "name": "lake", "replace": True},
        {"source": "inbox/shop.webp", "name": "shop", "aspect": "1:1", "replace": True},
    )
    assert [item["status"] for item in revised] == ["added"] * 2, revised
    assert {width / height for width, height in (Image.open(path).size for path in assets.glob("shop-*"))} == {1}
    old_credit = other_lake | {"creditHtml": lake["creditHtml"]}
    assert await errors_in_a_build(tools, [old_credit, square_shop, tour]) == {"missing_credit"}
    assert await errors_in_a_build(tools, [other_lake, square_shop, tour]) == set()
