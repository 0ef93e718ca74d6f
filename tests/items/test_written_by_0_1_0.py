"""A project, state folder and member list as commit 9c1b600 wrote them; calls.json has what it answered."""

import json
import tarfile
from pathlib import Path

import pytest

from entrypoint.members import Members
from provider_mcp.demo.simulator import pexels
from tests.items.conftest import Studio
from tests.support.clients import snapshot


@pytest.fixture
def written(tmp_path):
    with tarfile.open(Path(__file__).with_name("written-by-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "calls.json").read_text())


@pytest.fixture
async def studio(written, start, web):
    for number in 10, 20, 30:
        web.reply(f"/v1/photos/{number}", pexels.photo(number) | {"width": 900, "height": 300})
    async with start() as tools:
        yield Studio(tools)


async def test_it_opens_whole(studio, written):
    before = snapshot(studio.project)
    assert [(item["name"], item["role"], item["usedOn"]) for item in await studio.listed(preview=True)] == [
        ("hero", "content", ["index.html"]),
        ("hero", "social", ["index.html"]),
        ("lake", "content", ["index.html"]),
        ("menu/café 1", "card", ["index.html"]),
    ]
    assert (await studio.call("site_media_audit"))["findings"] == []
    assert (await studio.call("site_media_credits"))["count"] == 4
    assert Members(studio.tools.state).holding(written["memberToken"]).name == "editor"
    assert snapshot(studio.project) == before


async def test_its_items_give_their_markup_and_change_nothing(studio, written):
    before = snapshot(studio.project)
    asked, answered = written["calls"][0][1]["items"], written["calls"][0][2]["items"]
    for item, old in zip(asked, answered, strict=True):
        new = await studio.add(item["name"], source=item["name"], role="social" if "<meta" in old["html"] else None)
        assert (studio.urls(new["html"]), new["creditHtml"]) == (studio.urls(old["html"]), old["creditHtml"])
    assert snapshot(studio.project) == before


async def test_to_cut_one_again_it_must_be_found_again(studio):
    name = "menu/café 1"
    page_url = (await studio.listed(name=name))[0]["pageUrl"]
    assert page_url in await studio.refused(name, replace=True, aspect="1:1")
    token = await studio.tools.token(query=page_url, orientation=None)
    assert "replace: true" in await studio.refused(name, download_token=token, role="card")
    added = await studio.add(name, download_token=token, replace=True, aspect="1:1")
    assert {path for path in studio.files() if "menu" in path} >= studio.urls(added["html"])
    await studio.add(name, replace=True, format="avif")


async def test_its_hero_is_swapped_with_its_urls_and_its_items_are_removed(studio):
    before = studio.files()
    await studio.add("hero", source=studio.photo("own.jpg", (1500, 500)), replace=True, role="hero")
    after = studio.files()
    assert {path for path in before if before[path] != after[path]} == {
        f"assets/hero-{n}.webp" for n in (480, 828, 900)
    }
    assert await studio.codes() == []
    await studio.remove("hero", "lake", "menu/café 1")
    assert studio.files().keys() == {"assets/plain.jpg", "assets/small.jpg"}
    assert "kept no original" in await studio.refused("lake", source="lake")
