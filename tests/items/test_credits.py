"""A credit follows the bytes, or else the look, or else the user's word."""

import pytest

from tests.support.clients import snapshot
from tests.support.copies import cropped, encoded, photo, side_by_side

STOCK, OTHER_STOCK, LOGO = photo(0), photo(1), photo(2, (240, 160))


def save(studio, path, picture):
    (studio.project / path).write_bytes(encoded(picture))
    return path


def banner():
    picture = STOCK.copy()
    picture.paste(LOGO, (20, 20))
    return picture


@pytest.fixture
async def stock(studio, web):
    """The credit of the item `stock`, which shows STOCK."""
    web.reply("images.pexels.com", content=encoded(STOCK))
    await studio.add("stock", download_token=await studio.tools.token(), format="webp")
    return (await studio.listed())[0]["attributionText"]


async def test_a_logo_that_was_pasted_on_stock_is_not_stock(studio, stock):
    assert stock in (await studio.add("banner", source=save(studio, "banner.jpg", banner())))["note"]
    await studio.add("card", source="banner", role="card", crop=[0.04, 0.05, 0.43, 0.45])  # It shows the logo alone.
    assert "creditHtml" not in await studio.add("logo", source=save(studio, "logo.jpg", LOGO))
    assert "creditHtml" in await studio.add("part", source=save(studio, "part.jpg", cropped(banner(), 0.7)))


@pytest.mark.parametrize("pieces", [(STOCK, LOGO), (STOCK, OTHER_STOCK, LOGO)], ids=["one", "two"])
async def test_the_owners_part_of_a_recorded_collage_is_not_stock(studio, web, pieces):
    collage = save(studio, "collage.jpg", side_by_side(*pieces))
    for number, token in enumerate((await studio.tools.tokens())[: len(pieces) - 1]):
        web.reply("images.pexels.com", content=encoded(pieces[number]))
        source = (await studio.tools.download(token, f"{number}.jpg"))["relativePath"]
        await studio.call("site_record_edit", relative_path=collage, source_path=source)
    assert (await studio.add("collage", source=collage))["creditHtml"].count("Pexels") == len(pieces) - 1
    assert "creditHtml" not in await studio.add("part", source=save(studio, "part.jpg", side_by_side(LOGO)))


async def test_own_overrules_a_look_and_its_copies_follow(studio, stock):
    alike = save(studio, "mine.jpg", cropped(STOCK, 0.9))
    assert "own: true" in await studio.refused("mine", source=alike, credit="Me")
    assert "Pexels" in (await studio.add("mine", source=alike))["creditHtml"]
    assert "replace: true" in await studio.refused("mine", source=alike, own=True)
    assert (await studio.add("mine", replace=True, own=True, credit="Me"))["creditHtml"] == "Me"
    assert "creditHtml" not in await studio.add("again", source=alike)
    copy = save(studio, "copy.jpg", cropped(STOCK, 0.9).reduce(2))
    assert "creditHtml" not in await studio.add("copy", source=copy)
    assert await studio.owed() == {stock, "Me"}
    await studio.remove("stock")
    assert await studio.owed() == await studio.owed(studio.build(convert=True)) == {"Me"}


async def test_own_is_refused_for_the_very_bytes_of_stock(studio, stock):
    (item,) = await studio.listed(name="stock")
    (studio.project / "copy.webp").write_bytes((studio.project / item["files"][0]["path"]).read_bytes())
    token, before = await studio.tools.token(), snapshot(studio.project)
    for given in {"source": "stock"}, {"source": item["original"]}, {"source": "copy.webp"}, {"download_token": token}:
        assert "very bytes" in await studio.refused("mine", own=True, **given)
    assert snapshot(studio.project) == before


@pytest.mark.parametrize("convert", [False, True], ids=["copied", "converted"])
async def test_a_build_owes_what_the_items_of_an_owners_picture_owe(studio, convert):
    await studio.add("hero", source=studio.photo("a.jpg", (300, 200)), credit="Ann")
    await studio.add("share", source="a.jpg", role="social")
    assert await studio.owed(studio.build(convert)) == {"Ann"}
    for credit in "Bob", "Ann", "":
        await studio.add("hero", replace=True, credit=credit)
        assert await studio.owed(studio.build(convert)) == {credit} - {""}
    await studio.add("credited", source="a.jpg", credit="Cy")
    await studio.remove("credited")
    assert await studio.owed() == await studio.owed(studio.build(convert)) == set()


@pytest.mark.parametrize(
    "written",
    [
        "><photoshop:Credit>Jo &amp; Al</photoshop:Credit>",
        ' photoshop:Credit="Jo &amp; Al">',
        " photoshop:Credit = 'Jo &amp; Al'>",
    ],
)
async def test_a_credit_in_a_files_metadata_is_pointed_out(studio, written):
    source = studio.photo("a.jpg", (90, 60), xmp=f"<rdf:Description{written}</rdf:Description>".encode())
    assert 'The file says "Jo & Al"' in (await studio.add("a", source=source))["note"]


def kept(studio):
    return b"".join(path.read_bytes() for path in studio.project.glob(".neural-labs/**/[!.]*") if path.is_file())


async def test_a_forgotten_item_leaves_nothing(studio):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)), alt="Mrs Smith", credit="Ann")
    await studio.add("a", source=studio.photo("b.jpg", (90, 60)), replace=True)
    await studio.remove("a")
    assert (await studio.call("site_remove_media", names=["a"], forget=True))["items"][0]["status"] == "removed"
    assert (kept(studio), await studio.call("site_list_media")) == (b"", {"items": []})
    assert "no item has that name" in await studio.refused("a", source="a")


async def test_a_rename_keeps_the_files_and_forgetting_the_old_name_spares_the_original(studio):
    given = {"role": "card", "aspect": "1:1", "focus": [0, 0], "sizes": "50vw", "alt": "Tea", "credit": "Ann"}
    old = await studio.add("old", source=studio.photo("a.jpg", (300, 200)), **given)
    files = sorted(studio.files().values())
    new = await studio.add("new", source="old")
    await studio.call("site_remove_media", names=["old"], forget=True)
    assert (new["html"], sorted(studio.files().values())) == (old["html"].replace("/old-", "/new-"), files)
    assert b'"old"' not in kept(studio)
    assert (await studio.add("new", replace=True, aspect="2:1"))["creditHtml"] == "Ann"


async def test_forgotten_stock_still_owes_its_credit_in_a_copy(studio, stock):
    await studio.call("site_remove_media", names=["stock"], forget=True)
    assert not list(studio.project.glob(".neural-labs/originals/[!.]*"))
    cropped(STOCK).save(studio.assets / "copy.png")
    assert await studio.owed() == {stock}


async def test_an_svg_owes_its_credit(studio):
    (studio.project / "logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="9"/></svg>'
    )
    await studio.add("logo", source="logo.svg", role="logo", credit="Ann")
    assert await studio.owed() == await studio.owed(studio.build()) == {"Ann"}


async def test_own_is_refused_for_stock_that_was_added_again_as_a_file(studio, stock):
    await studio.add("copy", source=(await studio.listed(name="stock"))[0]["original"])
    assert "very bytes" in await studio.refused("copy", replace=True, own=True)


async def test_own_says_that_other_items_of_the_file_must_be_replaced(studio, stock):
    for name in "ab":
        await studio.add(name, source=save(studio, "mine.jpg", cropped(STOCK, 0.9)), format="webp")
    assert "until you replace it too" in (await studio.add("a", replace=True, own=True))["note"]
    assert "Pexels" in (await studio.add("b", source="b"))["creditHtml"]
    assert "creditHtml" not in await studio.add("b", replace=True)


async def test_an_earlier_picture_keeps_its_credit_however_it_comes_back(studio):
    await studio.add("hero", source=studio.photo("a.jpg", (90, 60)), credit="Ann")
    await studio.add("hero", source=studio.photo("b.jpg", (90, 60)), replace=True)
    assert (await studio.add("old", source="hero#1"))["creditHtml"] == "Ann"
    studio.photo("edit.jpg", (90, 60))
    assert (await studio.call("site_record_edit", relative_path="edit.jpg", source_path="hero#1"))[
        "attributionText"
    ] == "Ann"
    for source in "hero#1", "a.jpg":
        await studio.remove("hero")
        assert (await studio.add("hero", source=source))["creditHtml"] == "Ann"


async def test_a_copy_of_a_removed_item_owes_its_last_credit(studio):
    await studio.add("a", source=studio.photo("a.jpg", (300, 200)), credit="Typo")
    await studio.add("a", replace=True, credit="Ann")
    built = studio.build(convert=True)
    await studio.remove("a")
    assert await studio.owed(built) == {"Ann"}


async def test_a_forgotten_edit_of_stock_still_owes_its_credit_in_a_build(studio, stock):
    turned = save(studio, "turned.jpg", STOCK.rotate(90, expand=True))
    await studio.call("site_record_edit", relative_path=turned, source_path="stock")
    await studio.add("edit", source=turned, aspect="16:9", format="webp")
    await studio.remove("stock")
    built = studio.build()
    await studio.call("site_remove_media", names=["edit"], forget=True)
    assert await studio.owed(built) == {stock}


async def test_forgetting_names_the_item_that_keeps_the_original(studio):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    await studio.add("b", source="a")
    await studio.remove("a")
    (outcome,) = (await studio.call("site_remove_media", names=["b"], forget=True))["items"]
    assert "An original stays for a" in outcome["note"]
