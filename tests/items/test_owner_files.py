"""The owner's files as a source."""

import os
import shutil
import unicodedata

import pytest
from blake3 import blake3
from PIL import Image

from provider_mcp.demo.simulator import footage
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.store.content import SOURCE_BYTES
from tests.items.conftest import Studio
from tests.support.clients import SLUG, snapshot


async def test_with_no_key_a_photo_is_published_without_its_location_and_owes_no_credit(start, web):
    async with start(**dict.fromkeys(KEYS)) as tools:
        studio, exif = Studio(tools), Image.Exif()
        exif[0x010F], exif[0x8825] = "Phone maker", {1: "N", 2: (51.0, 30.0, 0.0)}
        source = studio.photo("inbox/IMG_1.JPG", exif=exif)
        inbox = snapshot(tools.project / "inbox")
        added = await studio.add("shop-front", source=source)
        studio.page("index.html", added["html"])

        assert "creditHtml" not in added
        assert 'alt="Shop front"' in added["html"]
        assert "stands in for alt" in added["note"]
        assert studio.urls(added["html"]) == studio.files().keys()
        assert not any(b"Phone maker" in data or b"Exif" in data for data in studio.files().values())
        assert (await studio.call("site_media_audit"))["findings"] == []
        (item,) = await studio.listed(name="shop-front")
        original, given = tools.project / item["original"], tools.project / source
        assert (item["source"], original.stem) == ("owner", blake3(given.read_bytes()).hexdigest())
        assert (original.read_bytes(), original.samefile(given)) == (given.read_bytes(), False)
        assert (snapshot(tools.project / "inbox"), web.requests) == (inbox, [])


async def test_a_credit_stays_text_is_owed_and_can_be_corrected(studio):
    source = studio.photo("inbox/a.jpg")
    added = await studio.add("a", source=source, credit="Photo: <b>Studio</b> & Sons")
    assert added["creditHtml"] == "Photo: &lt;b&gt;Studio&lt;/b&gt; &amp; Sons"
    assert (await studio.add("share", source="a", role="social"))["creditHtml"] == added["creditHtml"]
    assert (await studio.add("a", replace=True, aspect="1:1"))["creditHtml"] == added["creditHtml"]
    assert "replace: true" in await studio.refused("a", source=source, aspect="1:1", credit="Other")
    await studio.remove("share")
    studio.page("index.html", (await studio.add("a", replace=True, credit="Photo: Other"))["html"])
    assert await studio.codes() == ["missing_credit"]
    assert "creditHtml" not in await studio.add("a", replace=True, credit="")
    assert await studio.codes() == []


@pytest.mark.parametrize("copy", ["as it is", "cropped and converted"])
async def test_stock_keeps_its_credit_when_it_comes_back_as_a_file(studio, web, copy):
    web.reply("images.pexels.com", content=(studio.project / studio.photo("x.jpg", (900, 600))).read_bytes())
    download = await studio.tools.download(await studio.tools.token())
    source = download["relativePath"]
    if copy != "as it is":
        Image.open(studio.project / source).crop((60, 40, 860, 560)).save(studio.project / (source := "mine.png"))
    assert "This is stock" in await studio.refused("a", source=source, credit="Me")
    await studio.add("a", source=source)
    await studio.add("b", source=studio.photo("inbox/own.jpg"))
    stock, own = await studio.listed()
    assert (stock["source"], stock["attributionText"]) == ("pexels", download["attributionText"])
    assert (own["source"], "attributionText" in own) == ("owner", False)


async def test_a_file_named_like_a_stock_download_is_pointed_out(studio):
    added = await studio.add("a", source=studio.photo("inbox/pexels-jo-example-1234567.jpg"))
    assert "give it a credit" in added["note"]


async def test_stock_from_another_project_is_pointed_out(studio):
    await studio.add("stock", download_token=await studio.tools.token(), role="card")
    await studio.add("share", source="stock", role="social")
    credit = (await studio.listed())[0]["attributionText"]
    copies = {path.suffix: path.read_bytes() for path in studio.assets.iterdir()}
    shutil.rmtree(studio.project / ".neural-labs")
    assert len(copies) == 3
    for ending, data in copies.items():
        (studio.project / f"copy{ending}").write_bytes(data)
        assert credit in (await studio.add(ending[1:], source=f"copy{ending}", role="social"))["note"]


async def test_paths_as_people_write_them(studio):
    studio.photo(unicodedata.normalize("NFD", "inbox/Café (1).jpg"))
    first = await studio.add("a", source="inbox/Café (1).jpg")
    for source in "./inbox//Café (1).jpg", f"{studio.project}/inbox/Café (1).jpg":
        assert await studio.add("a", source=source) == first


async def test_the_bytes_and_not_the_name_say_what_a_file_is(studio):
    (studio.project / "clip.jpg").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))
    assert (await studio.add("clip", source="clip.jpg"))["html"].startswith("<video")


async def test_a_bad_source_is_named_and_changes_nothing(studio, tmp_path):
    inbox = studio.project / "inbox"
    whole = (studio.project / studio.photo("inbox/a.jpg")).read_bytes()
    (tmp_path / "outside.jpg").write_bytes(whole)
    (inbox / "link.jpg").symlink_to(tmp_path / "outside.jpg")
    (inbox / "door").symlink_to(tmp_path)
    os.mkfifo(inbox / "pipe.jpg")
    clip = footage.mp4(footage.panning(0, 64, 36, 5))
    for name, data in ("cut.jpg", whole[:-900]), ("text.jpg", b"words"), ("empty.jpg", b""), ("cut.mp4", clip[:-200]):
        (inbox / name).write_bytes(data)
    before = snapshot(studio.project)
    for source, words in (
        ("../../outside.jpg", "inside the project"),
        (str(tmp_path / "outside.jpg"), "inside the project"),
        (f"{studio.project}-2/a.jpg", "inside the project"),
        ("inbox/link.jpg", "symlink"),
        ("inbox/door/outside.jpg", "symlink"),
        ("inbox/pipe.jpg", "not a file"),
        ("inbox", "not a file"),
        (".", "must name a file"),
        ("inbox/b.jpg", "does not exist"),
        ("inbox/cut.jpg", "cut off"),
        ("inbox/cut.mp4", "cut off"),
        ("inbox/text.jpg", "text/plain"),
        ("inbox/empty.jpg", "empty"),
    ):
        assert words in await studio.refused("a", source=source), source
    assert snapshot(studio.project) == before
    os.truncate(inbox / "a.jpg", SOURCE_BYTES["photo"] + 1)
    assert "over the limit of 100 MiB" in await studio.refused("a", source="inbox/a.jpg")


async def test_an_argument_that_does_not_apply_is_refused(studio):
    photo, token = studio.photo("a.jpg"), await studio.tools.token("videos")
    before = snapshot(studio.project)
    for item, words in (
        ({"source": photo, "start_seconds": 0}, "start_seconds cannot apply to a photo"),
        ({"source": photo, "role": "scrub"}, "scrub role does not apply to a photo"),
        ({"source": photo, "role": "social", "aspect": "1:1", "format": "avif"}, "aspect and format cannot apply"),
        ({"download_token": token, "role": "social"}, "social role does not apply to a video"),
        ({"download_token": token, "phone_aspect": "3:4"}, "phone_aspect cannot apply to a video"),
        ({"download_token": token, "sizes": "50vw"}, "sizes cannot apply"),
        ({"download_token": token, "credit": "Me"}, "This is stock"),
        ({"replace": True}, "no item named a"),
    ):
        assert words in await studio.refused("a", **item)
    for call, words in (
        ({"items": [{"name": "a"}]}, "needs a download_token or a source"),
        ({"items": [{"name": "a", "source": photo, "download_token": token}]}, "not both"),
        ({"items": [{"name": "a", "source": photo, "aspect": "1000:1"}]}, "between 1:10 and 10:1"),
        ({"items": [{"name": "a", "source": photo, "aspect": "0:0"}]}, "between 1:10 and 10:1"),
        ({"items": [{"name": "a", "source": photo, "focus": "top"}]}, "focus must be [x, y]"),
        ({"items": [{"name": "a", "source": photo, "aspect": "wide"}]}, "as in 16:9"),
        ({"items": [{"name": "a", "source": photo}], "page": "../a.html"}, "page must be"),
        ({"items": [{"name": "a", "source": photo}], "page": "menu"}, "page must be"),
        ({"items": [{"name": "a", "source": photo}], "site_url": "javascript:alert(1)"}, "site_url must be"),
    ):
        assert words in await studio.tools.error("site_add_media", project_slug=SLUG, **call)
    assert snapshot(studio.project) == before


@pytest.mark.parametrize(
    ("page", "folder"),
    [
        ("menu/index.html", "../assets/x/"),
        ("/site/a/b/", "../../assets/x/"),
        ("assets/x/p.html", ""),
        ("/", "assets/x/"),
    ],
)
async def test_urls_are_relative_to_the_page(studio, page, folder):
    added = await studio.add("x/é 1", source=studio.photo("a.jpg"), page=page)
    assert f'src="{folder}%C3%A9%201-' in added["html"]


async def test_a_share_image_is_absolute_with_the_sites_address(studio):
    item = {"source": studio.photo("a.jpg"), "role": "social", "page": "menu/", "alt": "Our shop"}
    assert "site_url" in (await studio.add("share", **item))["note"]
    added = await studio.add("share", **item, site_url="example.com/shop")
    assert ('content="https://example.com/shop/assets/share-1200.jpg"' in added["html"], "note" in added) == (
        True,
        False,
    )


async def test_a_hero_too_shallow_for_a_phone_says_so(studio):
    added = await studio.add("a", source=studio.photo("a.jpg", (1500, 500)), role="hero", alt="")
    assert added["note"].startswith("The phone crop is only 375 px wide")


async def test_a_large_folder_comes_in_parts_and_none_is_lost(studio):
    names = [studio.photo(f"inbox/{'long name ' * 12}{number:03}.png", (18, 12)) for number in range(260)]
    seen = []
    while files := (await studio.call("site_list_media", folder="inbox", skip=len(seen)))["files"]:
        seen += (file["path"] for file in files)
    assert seen == names
