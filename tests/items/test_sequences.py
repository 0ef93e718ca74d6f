"""Sequences of changes: what one step leaves must not mislead the next."""

import pytest
from PIL import Image

from provider_mcp.demo.simulator import footage
from provider_mcp.tools import add_media
from provider_mcp.workers.pool import Lane
from tests.support.clients import snapshot


async def test_a_missing_file_is_not_taken_for_the_item_of_its_name(studio):
    await studio.add("hero", source=studio.photo("inbox/old.jpg"))
    studio.photo("inbox/hero.jpg")
    assert "hero.jpg does not exist" in await studio.refused("hero", source="hero.jpg", replace=True)


async def test_a_replacement_never_takes_away_its_own_source(studio):
    await studio.add("a", source=studio.photo("a.jpg"))
    before = snapshot(studio.project)
    assert "Leave source out" in await studio.refused("a", source="site/assets/a-600.avif", replace=True, aspect="1:1")
    assert snapshot(studio.project) == before


async def test_of_changes_that_are_still_working_the_last_asked_for_stands(studio, web, monkeypatch):
    first, second, *_ = await studio.tools.tokens()
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 0.001)
    web.latency = 0.5
    for token in first, second:
        assert (await studio.outcome("a", download_token=token, role="social", replace=True))["status"] == "working"
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 50)
    last = await studio.add("a", download_token=first, role="social", replace=True)
    assert (await studio.add("a", source="a"))["creditHtml"] == last["creditHtml"]


async def test_undoing_a_swap_brings_back_the_pictures_credit_words_and_focus(studio):
    first = await studio.add("a", source=studio.photo("a.jpg"), role="card", credit="By Jo", alt="Tea", focus=[0, 0])
    await studio.add("a", source="a", role="social")
    before = studio.files()
    assert 'source "a#1"' in (await studio.add("a", source=studio.photo("b.jpg"), replace=True))["note"]
    assert (await studio.listed(name="a"))[0]["earlierOriginals"] == ["a#1"]
    for _ in range(2):
        undone = await studio.add("a", source="a#1", replace=True)
        assert (undone["html"], undone["creditHtml"], studio.files()) == (first["html"], "By Jo", before)
    assert "no item has that name" in await studio.refused("a", source="a#9", replace=True)


@pytest.mark.parametrize("source", ["a", "c.jpg"])
async def test_a_page_works_again_when_a_removed_item_comes_back_or_is_succeeded(studio, source):
    studio.page("index.html", (await studio.add("a", source=studio.photo("a.jpg", (600, 400))))["html"])
    await studio.add("a", source=studio.photo("b.jpg", (540, 360)), replace=True)
    await studio.remove("a")
    studio.photo("c.jpg", (510, 340))
    await studio.add("a", source=source)
    assert await studio.codes() == []


async def test_a_replacement_that_outlives_its_call_still_says_what_to_change(studio, monkeypatch):
    studio.page("index.html", (await studio.add("a", source=studio.photo("a.jpg"), credit="By Jo"))["html"])
    change = {"source": studio.photo("b.jpg", (300, 500)), "replace": True}
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 0.001)
    assert (await studio.outcome("a", **change))["status"] == "working"
    monkeypatch.setattr(add_media, "WAIT_SECONDS", 50)
    await studio.add("copy", source="a")  # Takes its turn after the work.
    note = (await studio.add("a", **change))["note"]
    assert "index.html" in note and "By Jo" in note
    assert "note" not in await studio.add("a", source="a", alt="Our shop")
    assert "note" not in await studio.add("a", replace=True, alt="Other words")


async def test_items_of_one_name_in_one_call_do_not_take_each_others_place(studio):
    (studio.project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))
    uses = {"source": studio.photo("a.jpg")}, {"source": "a.jpg", "role": "social"}, {"source": "clip.mp4"}
    for _ in range(2):
        added = await studio.call("site_add_media", items=[{"name": "a", "replace": True} | use for use in uses])
        assert studio.urls(" ".join(item["html"] for item in added["items"])) == studio.files().keys()


async def test_a_calls_items_act_in_their_order(studio):
    await studio.add("a", source=studio.photo("old.jpg"), credit="Old")
    items = [
        {"name": "slow", "source": "a", "role": "social"},
        {"name": "slow", "source": "a"},
        {"name": "a", "source": studio.photo("new.jpg", (60, 40)), "credit": "New", "replace": True},
        {"name": "b", "source": "assets/a"},
    ]
    added = (await studio.call("site_add_media", items=items))["items"]
    assert [item["creditHtml"] for item in added] == ["Old", "Old", "New", "New"]


async def test_a_file_recorded_as_an_edit_after_it_was_added_gets_its_credit(studio, web):
    web.reply("images.pexels.com", content=(studio.project / studio.photo("x.jpg", (900, 600))).read_bytes())
    stock = await studio.tools.download(await studio.tools.token())
    Image.open(studio.project / stock["relativePath"]).rotate(90, expand=True).save(studio.project / "turned.png")
    for name in "ab":
        assert "creditHtml" not in await studio.add(name, source="turned.png")
    for source in "a", stock["relativePath"]:  # As the refusal of the second alone says to.
        recorded = await studio.call("site_record_edit", relative_path="turned.png", source_path=source)
    assert recorded["attributionText"] == stock["attributionText"]
    assert "replace: true" in await studio.refused("a", source="turned.png")
    await studio.add("a", source="turned.png", replace=True)
    await studio.add("b", replace=True, aspect="1:1")
    assert [item["attributionText"] for item in await studio.listed()] == [stock["attributionText"]] * 2


@pytest.mark.parametrize("written", ["a.jpg.png", "assets/assets/a", "./assets/a", "a.JPG/"])
async def test_the_name_that_is_listed_works(studio, written):
    if (await studio.outcome(written, source=studio.photo("x.jpg", (60, 40))))["status"] == "added":
        (item,) = await studio.listed()
        await studio.remove(item["name"])
    assert studio.files() == {}


async def test_an_item_whose_every_file_has_changed_is_not_called_removed(studio):
    await studio.add("a", source=studio.photo("a.jpg"), role="social")
    studio.photo("site/assets/a-1200.jpg")
    found = await studio.call("site_list_media")
    assert ([item["name"] for item in found["items"]], "removed" in found) == (["a"], False)


async def test_a_removed_item_lays_no_claim_to_anothers_files(studio):
    await studio.add("a", source=studio.photo("a.jpg", (900, 640)), role="hero")
    await studio.remove("a")
    await studio.add("a-phone", source=studio.photo("b.jpg", (480, 640)))
    others = studio.files()
    assert (await studio.call("site_list_media"))["removed"] == ["a"]
    assert (await studio.remove("a"))[0]["status"] == "removed"
    await studio.add("a", replace=True, phone_aspect="none")
    assert studio.files().items() >= others.items()


async def test_a_removal_that_cannot_be_undone_says_so(studio):
    await studio.add("a", source=studio.photo("a.jpg"))
    (studio.project / (await studio.listed(name="a"))[0]["original"]).unlink()
    assert "cannot be brought back" in (await studio.remove("a"))[0]["note"]


async def test_a_short_job_does_not_wait_for_a_whole_sheet(studio, monkeypatch):
    for number in range(24):
        studio.photo(f"inbox/{number}.jpg", (60, 40))
    run, waiting, most = Lane.run, set(), 0

    async def counted(lane, *args, **kwargs):
        nonlocal most
        waiting.add(job := object())
        most = max(most, len(waiting) - lane.width)
        try:
            return await run(lane, *args, **kwargs)
        finally:
            waiting.remove(job)

    monkeypatch.setattr(Lane, "run", counted)
    assert "sheet" in await studio.call("site_list_media", folder="inbox", preview=True)
    assert most == 0


async def test_undoing_the_swap_of_a_share_image_leaves_the_photo_of_its_name(studio):
    await studio.add("hero", source=studio.photo("a.jpg", (90, 60)))
    await studio.add("hero", source=studio.photo("b.jpg", (90, 60)), role="social")
    before = studio.files()
    swapped = await studio.add("hero", source="a.jpg", role="social", replace=True)
    assert 'source "hero#2"' in swapped["note"]
    assert [item.get("earlierOriginals") for item in await studio.listed(name="hero")] == [None, ["hero#2"]]
    await studio.add("hero", source="hero#2", replace=True)
    assert studio.files() == before
    assert "photo, social" in (await studio.remove("hero"))[0]["note"]


async def test_a_change_of_kind_that_was_cut_short_is_finished_by_a_repeat(studio):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    old = studio.files()
    await studio.add("a", replace=True, role="social")
    new = studio.files()
    for path, data in old.items():  # As after a kill before the old files were removed.
        (studio.tools.site / path).write_bytes(data)
    await studio.add("a", replace=True, role="social")
    assert studio.files() == new
