"""A project, state folder and member list as commit 9c1b600 wrote them, with the calls that it answered."""

import json
import tarfile
import time
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from entrypoint.members import Members
from provider_mcp.demo.simulator import pexels
from tests.items.conftest import Studio
from tests.support.clients import snapshot


@pytest.fixture
def written(tmp_path, monkeypatch):
    """With the clock set back, so that its tokens have not expired."""
    with tarfile.open(Path(__file__).with_name("written-by-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    facts = json.loads((tmp_path / "calls.json").read_text())
    monkeypatch.setattr(time, "time", lambda now=time.time, back=time.time() - facts["time"]: now() - back)  # noqa: B008
    return facts


@pytest.fixture
async def studio(written, start, web):
    for number in 10, 20, 30:
        web.reply(f"/v1/photos/{number}", pexels.photo(number) | {"width": 900, "height": 300})
    async with start() as tools:
        yield Studio(tools)


def alts(html):
    return [node.attributes["alt"] for node in LexborHTMLParser(html).css("img")]


async def test_it_opens_whole(studio, written):
    before = snapshot(studio.project)
    assert [(item["name"], item["role"], item["usedOn"]) for item in await studio.listed(preview=True)] == [
        ("hero", "social", ["index.html"]),
        ("hero", "content", ["index.html"]),
        ("lake", "content", ["index.html"]),
        ("menu/café 1", "card", ["index.html"]),
    ]
    assert await studio.call("site_media_audit") == {"ok": True, "findings": []}
    assert (await studio.call("site_media_credits"))["count"] == 4
    assert Members(studio.tools.state).holding(written["memberToken"]).name == "editor"
    assert snapshot(studio.project) == before


async def test_its_finished_calls_repeat_and_change_nothing(studio, written, web):
    before = snapshot(studio.project)
    for tool, arguments, answer in written["calls"]:
        again = await studio.tools.ok(tool, **arguments)
        for old, new in zip(answer.get("items", ()), again.get("items", ()), strict=True):
            assert (studio.urls(new["html"]), new["creditHtml"]) == (studio.urls(old["html"]), old["creditHtml"])
            assert alts(new["html"]) == alts(old["html"])
        assert again.get("provenancePath") == answer.get("provenancePath")
    assert (snapshot(studio.project), web.sent("images.pexels.com")) == (before, [])


async def test_to_cut_one_again_it_must_be_found_again(studio, written):
    card = written["calls"][0][1]["items"][2]
    error = await studio.refused(card["name"], replace=True, aspect="1:1")
    assert (await studio.listed(name=card["name"]))[0]["pageUrl"] in error
    assert "replace: true" in await studio.refused(**card | {"focus": [1, 1]})
    added = await studio.add(card["name"], download_token=card["download_token"], replace=True, aspect="1:1")
    assert {path for path in studio.files() if "menu" in path} >= studio.urls(added["html"])
    await studio.add(card["name"], replace=True, format="avif")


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
