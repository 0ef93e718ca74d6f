"""A day later: listing, cutting again, replacing, removing and bringing back."""

import asyncio
import json

import pytest
from PIL import Image

from provider_mcp.demo.simulator import footage
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.items import jobs
from provider_mcp.tools import add_media, listing
from tests.items.conftest import Studio
from tests.support.clients import SLUG, snapshot
from tests.support.waiting import until


async def test_stock_is_revised_with_no_key_and_no_provider(start, web):
    async with start() as tools:
        first = await Studio(tools).add("tea", download_token=await tools.token(), role="card", focus=[0.2, 0.5])
        Studio(tools).page("index.html", "<p>Home</p>")
        Studio(tools).page("menu/index.html", first["html"].replace("assets/", "../assets/") + first["creditHtml"])
    web.clear()
    async with start(**dict.fromkeys(KEYS)) as tools:
        studio = Studio(tools)
        (item,) = await studio.listed()
        assert len(json.dumps(item)) < 320
        assert item.pop("pageUrl") in first["creditHtml"]
        assert item.pop("attributionText").endswith("on Pexels")
        assert item == {
            "name": "tea",
            "role": "card",
            "kind": "photo",
            "source": "pexels",
            "usedOn": ["menu/index.html"],
        }
        cards = studio.files()

        square = await studio.add("tea", replace=True, aspect="1:1")
        assert (square["creditHtml"], 'alt="A cabin' in square["html"]) == (first["creditHtml"], True)
        assert "paste the new html into menu/index.html" in square["note"]
        assert "with it as page" in square["note"]
        for_menu = await studio.add("tea", replace=True, aspect="1:1", page="menu/index.html")
        assert ('src="../assets/' in for_menu["html"], "with it as page" in for_menu["note"]) == (True, False)
        (item,) = await studio.listed(name="tea")
        assert item["html"] == square["html"]
        for file in item["files"]:
            path = studio.project / file["path"]
            assert (*Image.open(path).size, path.stat().st_size) == (file["width"], file["width"], file["bytes"])
        squares = studio.files()

        assert await studio.remove("tea") == [{"name": "tea", "status": "removed", "stillUsedOn": ["menu/index.html"]}]
        assert (studio.files(), await studio.call("site_list_media")) == ({}, {"items": [], "removed": ["tea"]})
        assert (await studio.add("tea", source="tea"))["html"] == square["html"]
        assert studio.files() == squares
        await studio.add("tea", replace=True, aspect="auto")
        assert (studio.files(), await studio.codes(), web.requests) == (cards, [], [])


@pytest.mark.parametrize("size", [(1500, 1000), (900, 600), (2100, 1400)])
async def test_swapping_a_hero_of_the_same_shape_breaks_no_page(studio, size):
    first = await studio.add("hero", source=studio.photo("a.jpg", (1500, 1000)), role="hero", focus=[0, 0], alt="Old")
    for number in range(5):
        studio.page(f"{number}.html", first["html"])
    before = studio.files()
    second = await studio.add("hero", source=studio.photo("b.jpg", size), replace=True)
    after = studio.files()
    assert after.keys() == studio.urls(first["html"]) | studio.urls(second["html"])
    assert not set(before.values()) & set(after.values())
    assert "fetchpriority" in second["html"]
    assert "Old" not in second["html"] and "paste" not in second.get("note", "")
    assert (await studio.call("site_media_audit"))["findings"] == []

    (earlier,) = (await studio.listed(name="hero"))[0]["earlierOriginals"]
    await studio.add("hero", source=earlier, replace=True, focus=[0, 0])
    assert studio.files() == before


async def test_files_that_the_new_item_lacks_go(studio):
    (studio.project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))
    await studio.add("other", source=studio.photo("a.jpg", (1000, 500)))
    others = studio.files().keys()
    await studio.add("a", source="a.jpg", role="hero")
    for change in {"role": "card"}, {"format": "webp"}, {"role": "social"}, {"source": "clip.mp4"}, {"source": "a.jpg"}:
        added = await studio.add("a", replace=True, **change)
        assert studio.files().keys() - others == studio.urls(added["html"])
        before = snapshot(studio.project)
        assert await studio.add("a", replace=True, **change) == added
        assert snapshot(studio.project) == before


async def test_a_swap_names_the_credit_that_is_no_longer_owed(studio):
    await studio.add("a", download_token=await studio.tools.token(), role="card")
    (item,) = await studio.listed()
    added = await studio.add("a", source=studio.photo("own.jpg"), replace=True)
    assert (item["attributionText"] in added["note"], "creditHtml" in added) == (True, False)
    assert (await studio.call("site_media_credits"))["count"] == 0


async def test_a_picture_its_share_image_and_a_clip_may_have_one_name(studio):
    (studio.project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))
    items = [{"name": "a", "source": studio.photo("a.jpg")}, {"name": "a", "source": "a", "role": "social"}]
    assert [item["status"] for item in (await studio.call("site_add_media", items=items))["items"]] == ["added"] * 2
    await studio.add("a", source="clip.mp4")
    rest = {path: data for path, data in studio.files().items() if path.endswith((".jpg", ".mp4"))}
    await studio.add("a", replace=True, aspect="1:1")
    assert studio.files().items() >= rest.items()
    assert [(item["kind"], item["role"]) for item in await studio.listed()] == [
        ("photo", "content"),
        ("photo", "social"),
        ("video", "content"),
    ]
    await studio.remove("a")
    assert studio.files() == {}


@pytest.mark.parametrize("change", ["edited", "a symlink", "a folder", "another item's"])
async def test_a_changed_file_is_never_replaced_or_removed(studio, change):
    await studio.add("a", source=studio.photo("a.jpg"))
    await studio.add("b", source=studio.photo("b.jpg"))
    target = studio.assets / "a-480.avif"
    target.unlink()
    match change:
        case "edited":
            target.write_bytes(b"an hour's work")
        case "a symlink":
            target.symlink_to("b-480.avif")
        case "a folder":
            target.mkdir()
        case _:
            target.write_bytes((studio.assets / "b-480.avif").read_bytes())
    before = snapshot(studio.project)
    errors = [
        await studio.refused("a", replace=True, role="social"),
        await studio.refused("a", replace=True, source="b.jpg"),
        (await studio.remove("a"))[0]["error"],
    ]
    assert all("a-480.avif has changed" in error for error in errors)
    assert snapshot(studio.project) == before


async def test_a_foreign_file_is_never_replaced_or_removed(studio):
    await studio.add("a", source=studio.photo("a.jpg"))
    await studio.tools.download(await studio.tools.token(), "a-1200.jpg", max_width=100)
    (studio.assets / "a-999.avif").write_bytes(b"the owner's")
    before = snapshot(studio.project)
    assert "a-1200.jpg already exists" in await studio.refused("a", replace=True, role="social")
    assert snapshot(studio.project) == before
    gone, unknown = await studio.remove("a", "a-1200")
    assert (gone["status"], "no item named" in unknown["error"]) == ("removed", True)
    assert studio.files().keys() == {"assets/a-1200.jpg", "assets/a-999.avif"}


async def test_a_lost_or_changed_original_is_named_and_the_files_stay(studio):
    await studio.add("a", source=studio.photo("a.jpg"))
    original = studio.project / (await studio.listed(name="a"))[0]["original"]
    before = studio.files()
    original.write_bytes((studio.project / studio.photo("b.jpg")).read_bytes())
    assert "has changed" in await studio.refused("a", replace=True, aspect="1:1")
    original.unlink()
    assert "Give its file as source again" in await studio.refused("a", replace=True, aspect="1:1")
    assert studio.files() == before
    await studio.add("a", source="a.jpg", replace=True, aspect="1:1")


async def test_a_damaged_entry_costs_its_own_item_alone(studio):
    await studio.add("a", source=studio.photo("a.jpg"))
    (entry,) = studio.project.glob(".neural-labs/items/*/1.json")
    await studio.add("b", source="a")
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"schemaVersion": 99}))
    found = await studio.call("site_list_media")
    assert ([item["name"] for item in found["items"]], "upgrade" in found["note"]) == (["b"], True)
    assert "1.json is unusable" in (await studio.remove("a"))[0]["error"]


async def test_a_sheet_shows_items_as_cropped(studio):
    halves = Image.new("RGB", (900, 300), "blue")
    halves.paste("red", (0, 0, 450, 300))
    halves.save(studio.project / "a.png")
    for name, x in ("left", 0), ("right", 1):
        await studio.add(name, source="a.png", role="card", focus=[x, 0.5])
    with Image.open((await studio.call("site_list_media", preview=True))["sheet"]) as sheet:
        for x, colour in (100, (255, 0, 0)), (300, (255, 0, 0)), (500, (0, 0, 255)), (700, (0, 0, 255)):
            assert sheet.getpixel((x, 133)) == pytest.approx(colour, abs=12)


async def test_of_replacements_at_once_the_last_stands_whole(studio):
    sources = [studio.photo(f"{number}.jpg", (500 + number * 10, 300)) for number in range(5)]
    outcomes = await asyncio.gather(*(studio.add("a", source=source, replace=True) for source in sources))
    (item,) = await studio.listed(name="a")
    assert item["html"] in [outcome["html"] for outcome in outcomes]
    assert studio.files().keys() == studio.urls(item["html"])


async def test_work_outlives_its_call_and_a_repeat_joins_it(studio, web, monkeypatch):
    first, second, *_ = await studio.tools.tokens()
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 0.01)
    web.latency = 0.5
    items = [{"download_token": token, "name": name, "role": "card"} for token, name in ((first, "a"), (second, "b"))]
    found = await studio.call("site_add_media", items=items)
    assert found["items"] == [{"name": name, "status": "working"} for name in "ab"]
    assert "repeat this call" in found["note"]
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 50)
    await studio.add(**items[0])
    await until((studio.assets / "b-480.avif").exists)
    assert len(web.sent("images.pexels.com")) == 2


async def test_a_failure_after_the_call_is_told_once_and_work_is_bounded(studio, web, monkeypatch):
    item = {"download_token": await studio.tools.token(), "role": "card"}
    web.reply("images.pexels.com", status=404, times=1)
    web.latency = 0.5
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr(jobs, "MAX_UNDER_WAY", 1)
    a, b = (await studio.tools.ok("site_add_media", project_slug=SLUG, items=[item | {"name": n} for n in "ab"]))[
        "items"
    ]
    assert (a["status"], "limit of 1 items" in b["error"]) == ("working", True)
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 50)
    await studio.remove("a")  # Takes its turn after the work.
    assert "HTTP 404" in await studio.refused("a", **item)
    await studio.add("a", **item)


async def test_words_given_without_replace_shape_that_markup_alone(studio):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)), alt="Bread")
    before = snapshot(studio.project)
    german = (await studio.add("a", source="a", alt="Brot", sizes="50vw", page="de/index.html"))["html"]
    assert ('alt="Brot"' in german, 'sizes="50vw"' in german, snapshot(studio.project)) == (True, True, before)
    assert 'alt="Bread"' in (await studio.add("a", source="a"))["html"]


@pytest.mark.parametrize("undo", ["a#1", "its path"])
async def test_a_corrected_alt_stays_with_its_picture_however_that_is_given(studio, web, undo):
    web.reply("images.pexels.com", content=(studio.project / studio.photo("x.jpg", (90, 60))).read_bytes())
    token = await studio.tools.token()
    await studio.add("a", download_token=token, alt="First")
    path = (await studio.listed(name="a"))[0]["original"]
    await studio.add("a", source=studio.photo("b.jpg", (90, 60)), replace=True)
    await studio.add("a", source=path if undo == "its path" else undo, replace=True)
    await studio.add("a", replace=True, alt="Corrected")
    assert 'alt="Corrected"' in (await studio.add("a", download_token=token, replace=True))["html"]


async def test_a_script_too_large_to_read_stops_neither_listing_nor_cutting(studio):
    studio.page("index.html", (await studio.add("a", source=studio.photo("a.jpg", (90, 60))))["html"])
    studio.page("huge.js", " " * (17 << 20))
    found = await studio.call("site_list_media")
    assert (found["items"][0]["usedOn"], "huge.js could not be read" in found["note"]) == (["index.html"], True)
    note = (await studio.add("a", replace=True, aspect="1:1"))["note"]
    assert "index.html" in note and "huge.js could not be read" in note


async def test_a_long_list_gives_one_number_and_loses_no_item(studio, monkeypatch):
    monkeypatch.setattr(listing, "_ROOM", 300)
    items = [{"name": name, "source": studio.photo("a.jpg", (30, 20)), "format": "webp"} for name in "abcdefg"]
    await studio.call("site_add_media", items=items)
    found = await studio.call("site_list_media")
    assert found.keys() == {"items", "note"}
    assert found["note"] == f"There are 7: skip {len(found['items'])} for the next."
    seen = []
    while items := await studio.listed(skip=len(seen)):
        seen += (item["name"] for item in items)
    assert seen == list("abcdefg")
