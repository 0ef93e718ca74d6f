"""An item's markup, gone stale on a page, is one finding whose fix works."""


async def findings(studio):
    return (await studio.call("site_media_audit"))["findings"]


async def test_markup_of_another_shape_or_folder(studio):
    old = (await studio.add("door", source=studio.photo("inbox/a.jpg", (1200, 900)), role="card"))["html"]
    studio.page("index.html", old)
    assert await findings(studio) == []
    studio.page("menu/index.html", old)
    (finding,) = await findings(studio)
    assert finding["path"] == "site/menu/index.html" and "another folder" in finding["fix"]
    studio.page("menu/index.html", (await studio.outcome("door", "menu/index.html", source="door"))["html"])
    assert await findings(studio) == []

    await studio.outcome("door", replace=True, aspect="16:9")
    assert [(each["code"], each["count"]) for each in await findings(studio)] == [("stale_markup", 2)]
    for page in ("index.html", "menu/index.html"):
        studio.page(page, (await studio.outcome("door", page, source="door"))["html"])
    assert await findings(studio) == []


async def test_a_removed_item_that_is_still_on_a_page(studio):
    added = await studio.add("door", source=studio.photo("inbox/a.jpg", (1200, 800)), role="card", aspect="1:1")
    studio.page("index.html", added["html"])
    await studio.remove("door")
    (finding,) = await findings(studio)
    assert finding["severity"] == "error" and '"door" was removed' in finding["fix"]
    await studio.add("door", source="door")
    assert await findings(studio) == []
