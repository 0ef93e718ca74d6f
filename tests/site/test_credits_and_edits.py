import json

import pytest
from blake3 import blake3
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.support.clients import SLUG, snapshot

ODD = """O'Neil "<script>alert(1)</script>" &amp; [x](y) 山田 *a* _b_ `c` \\"""


async def edit(site, path, source, expect="ok"):
    paths = {"relative_path": f"site/{path}", "source_path": f"site/{source}"}
    return await getattr(site.tools, expect)("site_record_edit", project_slug=SLUG, **paths)


async def test_credits_name_each_used_stock_once_and_clear_the_finding(site):
    _, second, unused, *_ = await site.tools.tokens()
    html = [(await site.tools.add(token, name))["html"] for token, name in ((site.token, "a"), (second, "b"))]
    await site.tools.add(unused, "c")
    assert await site.credits() == ""
    site.write("index.html", "".join(html) + "<img alt src=assets/photo.jpg>")
    assert len(await site.credits(format="JSON")) == 2
    assert [code for code, _ in await site.findings()].count("missing_credit") == 2
    site.write("credits/index.html", await site.credits())
    assert {code for code, _ in await site.findings()} == {"unused"}


@pytest.mark.parametrize("form", ["html", "markdown"])
async def test_a_name_stays_text(site, form):
    site.old_stock("assets/old.jpg", 3, ODD)
    site.write("index.html", "<img alt src=assets/old.jpg>")
    credits = await site.credits(format=form)
    tree = LexborHTMLParser(MarkdownIt().render(credits) if form == "markdown" else credits)
    assert [node.tag for node in tree.css("body *")] == ["ul", "li", "a", "a"]
    assert tree.css_first("li").text() == f"Photo by {ODD} on Pexels"


@pytest.mark.parametrize("form", ["html", "markdown", "json"])
async def test_many_credits_come_in_pages_and_none_is_lost(site, form):
    for number in range(300):
        site.old_stock(f"assets/{number}.jpg", number)
    site.write("index.html", "".join(f"<img alt src=assets/{number}.jpg>" for number in range(300)))
    pages = []
    while not pages or "shortened" in pages[-1]:
        pages.append(await site.tools.ok("site_media_credits", project_slug=SLUG, format=form, page=len(pages) + 1))
    assert len(pages) > 1
    assert all(json.dumps(pages).count(f"/photo/old-{number}/") == 1 for number in range(300))


async def test_the_credit_follows_an_edit_and_an_edit_of_that(site):
    source = site.tools.records()["site/assets/photo.jpg"]
    first = site.picture("assets/crop.webp", "WEBP")
    site.picture("img/tint.png", "PNG")
    found = await edit(site, "assets/crop.webp", "assets/photo.jpg")
    assert len(site.tools.text) <= 400
    record = json.loads((site.tools.project / found["provenancePath"]).read_text())
    assert (record["derivedFrom"], record["creator"]) == (source["blake3"], source["creator"])
    assert (record["blake3"], record["mediaType"]) == (blake3(first).hexdigest(), "image/webp")
    before = snapshot(site.tools.project)
    assert await edit(site, "assets/crop.webp", "assets/photo.jpg") == found
    assert snapshot(site.tools.project) == before

    (site.tools.assets / "crop.webp").unlink()
    (site.tools.assets / "photo.jpg").unlink()
    await edit(site, "img/tint.png", "assets/crop.webp")
    site.write("index.html", "<img alt src=img/tint.png>")
    assert await site.findings() == [("missing_credit", "img/tint.png")]
    assert site.creator["name"] in await site.credits()


async def test_recording_an_edit_in_place_clears_modified(site):
    site.page()
    site.picture("assets/photo.jpg")
    assert await site.findings() == [("modified", "assets/photo.jpg")]
    await edit(site, "assets/photo.jpg", "assets/photo.jpg")
    assert await site.findings() == []


async def test_an_edit_of_a_file_with_an_old_record(site):
    site.old_stock("assets/old.jpg", 3)
    site.picture("assets/new.jpg")
    await edit(site, "assets/new.jpg", "assets/old.jpg")
    parent = blake3((site.tools.assets / "old.jpg").read_bytes()).hexdigest()
    assert site.tools.records()["site/assets/new.jpg"]["derivedFrom"] == parent


async def test_a_collage_owes_both_credits(site):
    site.old_stock("assets/old.jpg", 3)
    site.picture("assets/both.jpg")
    for source in ("assets/old.jpg", "assets/photo.jpg"):
        await edit(site, "assets/both.jpg", source)
    site.picture("assets/small.jpg")
    await edit(site, "assets/small.jpg", "assets/both.jpg")
    for name in ("both", "small"):
        site.write("index.html", f"<img alt src=assets/{name}.jpg>")
        assert len(await site.credits(format="json")) == 2


async def test_bad_edits_change_nothing(site):
    site.picture("assets/own.jpg")
    site.picture("assets/wrong.jpg", "PNG")
    (site.tools.assets / "link.jpg").symlink_to("own.jpg")
    before = snapshot(site.tools.project)
    for path, source, words in (
        ("assets/absent.jpg", "assets/photo.jpg", "does not exist"),
        ("assets/own.jpg", "assets/own.jpg", "no provenance record"),
        ("assets/wrong.jpg", "assets/photo.jpg", "image/png"),
        ("assets/link.jpg", "assets/photo.jpg", "symlink"),
        ("assets/own.jpg", "../../other/site/a.jpg", "source_path"),
        ("index.html", "assets/photo.jpg", "must end in"),
    ):
        assert words in await edit(site, path, source, "error")
    assert snapshot(site.tools.project) == before
