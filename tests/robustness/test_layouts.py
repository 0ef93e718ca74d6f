"""Each kind of obstacle at each level of the paths that a tool writes."""

import os
import shutil
from pathlib import Path

import pytest

from tests.robustness.traced import picture
from tests.robustness.wire import failure
from tests.support.clients import SLUG, snapshot

ASSET = Path("site/assets/a/x-1200.jpg")


def chain(place, decoy):
    (hop := decoy.with_name("hop")).symlink_to(decoy)
    place.symlink_to(hop)


def inside(place, decoy):
    place.symlink_to(decoy.rename(place.with_name("neighbour")).name)


# What `place` would have held lies at `decoy`, so a tool that followed a link would succeed.
OBSTACLES = {
    "absolute link": lambda place, decoy: place.symlink_to(decoy),
    "relative link": lambda place, decoy: place.symlink_to(os.path.relpath(decoy, place.parent)),
    "link to a link": chain,
    "link to a neighbour": inside,
    "dangling link": lambda place, decoy: place.symlink_to(decoy.with_name("absent")),
    "link to itself": lambda place, decoy: place.symlink_to(place.name),
    "FIFO": lambda place, decoy: os.mkfifo(place),
    "file for folder, or folder for file": lambda place, decoy: place.touch() if decoy.is_dir() else place.mkdir(),
}


async def prepared(tools, tool):
    """The arguments with which `tool` records ASSET."""
    token = await tools.token()
    if tool == "site_record_edit":
        await tools.download(token, "source.jpg")
        (tools.project / ASSET).parent.mkdir()
        (tools.project / ASSET).write_bytes(picture("red"))
    return {"project_slug": SLUG} | {
        "pexels_download_media": {"download_token": token, "relative_path": str(ASSET)},
        "site_add_media": {"items": [{"download_token": token, "name": "a/x", "role": "social"}]},
        "site_record_edit": {"relative_path": str(ASSET), "source_path": "site/assets/source.jpg"},
    }[tool]


@pytest.mark.parametrize("tool", ["pexels_download_media", "site_add_media", "site_record_edit"])
async def test_every_layout_is_refused_and_nothing_changes(tools, web, tmp_path, tool):
    web.reply("images.pexels.com", content=picture())
    arguments, start, outside = await prepared(tools, tool), tmp_path / "start", tools.root / "outside"
    shutil.copytree(tools.root, start)
    await tools.ok(tool, **arguments)
    (record,) = (path for path in tools.project.rglob("*.json") if str(ASSET) in path.read_text())
    kept = [record, *tools.project.glob(".neural-labs/items/*/*"), *tools.project.glob(".neural-labs/originals/[!.]*")]
    files = [ASSET, *(path.relative_to(tools.project) for path in kept)]
    levels = {level for path in files for level in (path, *path.parents)}
    assert len(levels) == (14 if tool == "site_add_media" else 9)

    for level in levels:
        for name, plant in OBSTACLES.items():
            shutil.rmtree(tools.root)
            shutil.copytree(start, tools.root)
            place, decoy = tools.project / level, outside / "decoy"
            outside.mkdir()
            place.parent.mkdir(parents=True, exist_ok=True)
            if not place.exists():
                place.touch() if level.suffix else place.mkdir()
            plant(place, place.rename(decoy))
            before = snapshot(tools.root)

            await tools.raw(tool, **arguments)

            assert (level.name or SLUG) in (failure(tools.text) or ""), (level, name, tools.text)
            assert snapshot(tools.root) == before, (level, name)


async def test_a_hard_link_to_a_file_elsewhere_is_not_written_through(tools):
    tools.assets.mkdir(parents=True)
    (other := tools.root / "other.jpg").write_bytes(b"another project's")
    (tools.assets / "photo.jpg").hardlink_to(other)
    assert "already exists" in await tools.download(await tools.token(), expect="error")
    assert other.read_bytes() == b"another project's"


async def test_the_projects_root_itself_may_be_a_link(start, tmp_path):
    (tmp_path / "link").symlink_to("projects")
    async with start(NEURAL_LABS_PROJECTS_ROOT=tmp_path / "link") as tools:
        await tools.download(await tools.token(), max_width=100)
    assert (tools.assets / "photo.jpg").is_file()


async def test_a_strict_umask_does_not_hide_assets_from_a_web_server(tools):
    usual = os.umask(0o077)
    try:
        await tools.download(await tools.token(), "a/x.jpg", max_width=100)
    finally:
        os.umask(usual)
    modes = [(tools.site / path).stat().st_mode & 0o777 for path in ("", "assets", "assets/a", "assets/a/x.jpg")]
    assert modes == [0o755, 0o755, 0o755, 0o644]
