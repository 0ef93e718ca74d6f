import io
import os
import random
import re
import unicodedata

import pytest
from PIL import Image, ImageDraw, ImageFilter

from provider_mcp.demo.simulator import footage
from provider_mcp.items import inbox
from provider_mcp.media.cut import Tile
from provider_mcp.media.sheet import compose
from provider_mcp.tools import inbox as listing
from tests.support.clients import SLUG
from tests.support.logos import badge, svg
from tests.support.pictures import saved

SCREENSHOT = "Screenshot 2026-05-01 at 9.41.07\u202fAM.png"


def scene(seed=0, size=(1200, 800)):
    """Sharp shapes all over."""
    image, pick = Image.new("RGB", size, "olive"), random.Random(seed).randrange
    for _ in range(150):
        x, y = pick(size[0]), pick(size[1])
        ImageDraw.Draw(image).ellipse((x, y, x + pick(20, 200), y + pick(20, 200)), (pick(256), pick(256), pick(256)))
    return image


def put(tools, files):
    for name, body in files.items():
        path = tools.project / "inbox" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body if isinstance(body, bytes) else saved(body))


async def listed(tools, **arguments):
    return await tools.ok("site_list_media", project_slug=SLUG, **{"folder": "inbox"} | arguments)


def by_name(entries, field):
    return {entry["path"].removeprefix("inbox/"): entry.get(field) for entry in entries}


def red_share(sheet, number):
    """How much of the place for a tile's remark is red."""
    left, bottom = (number - 1) % 3 * 400, ((number - 1) // 3 + 1) * 266
    pixels = sheet.crop((left + 6, bottom - 24, left + 46, bottom - 6)).get_flattened_data()
    return sum(red > 150 and green < 70 and blue < 70 for red, green, blue in pixels) / len(pixels)


async def test_every_file_is_listed_or_skipped_with_its_reason(tools):
    photo, clip = saved(scene(size=(90, 60))), footage.mp4([Image.new("RGB", (96, 64), "lime")] * 3)
    sources = {
        **dict.fromkeys(["a.jfif", "no ending", "a\u00a0b.jpg", "👩‍🌾.jpg", SCREENSHOT, "jobs/2025/b.JPG"], photo),
        **dict.fromkeys(["c.heif", "c.hif"], saved(scene(size=(96, 64)), "HEIF")),
        "d.3gp": clip[:8] + b"3gp4" + clip[12:],
        "e.gif": saved(scene(size=(90, 60)), "GIF"),
        "logo.svg": svg(),
        "corel.svg": svg().decode().encode("utf-16"),
        "commented.svg": b"<!--" + b" words" * 2000 + b"-->" + svg(),
    }
    others = {
        "menu.pdf": (b"%PDF-1.7\n", "Export it as SVG or PNG"),
        "logo.eps": (b"%!PS-Adobe-3.0 EPSF-3.0\n", "Export it as SVG or PNG"),
        "scan.tif": (saved(scene(size=(9, 6)), "TIFF"), "Export it as JPEG"),
        "notes.jpg": (b"words", "text/plain"),
        "page.svg": (b"<html><body><svg></svg></body></html>", "text/html"),
        "empty.png": (b"", "empty"),
        "cut.jpg": (saved(scene())[:9000], "cut off"),
        "._a.jfif": (photo, "hidden"),
    }
    put(tools, sources | {name: body for name, (body, _) in others.items()} | {".git/config": b"x"})
    (tools.project / "inbox/link.jpg").symlink_to("a.jfif")
    found = await listed(tools)
    assert by_name(found["files"], "bytes") == {name: len(body) for name, body in sources.items()}
    expected = {name: words for name, (_, words) in others.items()} | {".git": "folder", "link.jpg": "symlink"}
    reasons = by_name(found["skipped"], "reason")
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in reasons.items()), reasons
    assert (found["folders"], found.get("note")) == (["inbox/jobs", "inbox/jobs/2025"], None)


async def test_copies_name_the_best_one_and_a_changed_scene_is_no_copy(tools):
    garden, after = scene(), scene()
    ImageDraw.Draw(after).rectangle((500, 300, 560, 360), "white")
    put(tools, {"a chat.jpg": saved(garden.resize((900, 600)), quality=60), "b copy.jpg": garden, "b.jpg": garden})
    put(
        tools,
        {"after.jpg": after, "black.png": saved(badge("black"), "PNG"), "white.png": saved(badge("white"), "PNG")},
    )
    copies = by_name((await listed(tools))["files"], "duplicateOf")
    assert {name for name in copies if copies[name]} == {"a chat.jpg", "b copy.jpg"}
    assert copies["a chat.jpg"] == copies["b copy.jpg"] == "inbox/b.jpg"


def menu(price):
    page = Image.new("RGB", (1240, 1754), "white")
    for line in range(20):
        words = f"Dish of the day {line} ... {price if line == 3 else '9.00'}"
        ImageDraw.Draw(page).text((100, 100 + 70 * line), words, "black", font_size=30)
    return page


async def test_a_menu_with_one_new_price_is_no_copy(tools):
    old = menu("12.50")
    put(tools, {"old.png": saved(old, "PNG"), "new.png": saved(menu("13.50"), "PNG")})
    put(tools, {"chat.jpg": saved(old.resize((848, 1200)), quality=70)})
    copies = by_name((await listed(tools))["files"], "duplicateOf")
    assert copies == {"chat.jpg": "inbox/old.png", "new.png": None, "old.png": None}


async def test_blurry_and_small_pictures_are_flagged_in_the_result_and_on_the_sheet(tools):
    portrait = scene(1).filter(ImageFilter.GaussianBlur(12))
    portrait.paste(scene(2, (240, 240)), (480, 280))
    shaken = scene(3).filter(ImageFilter.BoxBlur((8, 0)))
    files = {
        "1.jpg": scene(),
        "2.jpg": portrait,
        "3.jpg": shaken,
        "4.jpg": scene(4).filter(ImageFilter.GaussianBlur(3)),
    }
    put(
        tools,
        files | {"5.jpg": scene(5, (600, 400)), "6.jpg": Image.new("RGB", (1200, 800), "skyblue"), "7.svg": svg()},
    )
    found = await listed(tools, preview=True)
    flags = [file.get("flags") for file in found["files"]]
    assert flags == [None, None, ["blurry"], ["blurry"], ["small"], None, None]
    with Image.open(found["sheet"]) as sheet:
        assert [red_share(sheet, number) > 0.3 for number in range(1, 8)] == list(map(bool, flags))


async def test_a_sheet_is_in_the_order_of_the_files_and_shows_a_white_logo(tools):
    put(tools, {"a.jpg": Image.new("RGB", (300, 200), "blue"), "b.jpg": b"words"})
    put(tools, {"c.MOV": footage.mp4([Image.new("RGB", (96, 64), "lime")] * 3), "d.png": saved(badge("white"), "PNG")})
    with Image.open((await listed(tools, preview=True))["sheet"]) as sheet:
        for x, colour in (200, (0, 0, 255)), (600, (0, 255, 0)), (1000, (255, 255, 255)):
            assert sheet.getpixel((x, 133)) == pytest.approx(colour, abs=20)
        assert max(sheet.getpixel((850, 133))) < 200


@pytest.mark.parametrize(("preview", "name"), [(False, "long name " * 18), (True, "")])
async def test_pages_hold_each_file_once(tools, preview, name):
    names = [f"{name}{number:03}.{'txt' if number % 5 == 0 else 'jpg'}" for number in range(70)]
    put(tools, {each: b"words" if each.endswith("txt") else Image.new("RGB", (9, 6)) for each in names})
    seen, skip = [], 0
    while True:
        found = await listed(tools, skip=skip, preview=preview)
        seen += by_name(found["files"] + found.get("skipped", []), "path")
        assert "shortened" not in found
        if "note" not in found:
            break
        total, skip = map(int, re.findall(r"\d+", found["note"]))
        assert (total, skip) == (70, len(seen))
    assert skip
    assert sorted(seen) == names


async def test_slow_work_goes_on_with_each_call_and_a_changed_file_is_examined_again(tools, monkeypatch):
    monkeypatch.setattr(listing, "WAIT_SECONDS", 0)
    put(tools, {f"{number:02}.jpg": scene(number, (30, 20)) for number in range(12)})
    answers = [await listed(tools) for _ in range(12)]
    assert (answers[0]["status"], "files" in answers[0], len(answers[-1]["files"])) == ("working", False, 12)
    put(tools, {"00.jpg": scene(0, (60, 20))})
    assert (await listed(tools))["files"][0]["width"] == 60


async def test_too_many_files_are_refused_before_any_is_read(tools, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_ENTRIES", 5)
    put(tools, {f"{number % 2}/{number}.jpg": b"" for number in range(6)})
    assert "subfolders" in await tools.error("site_list_media", project_slug=SLUG, folder="inbox")


async def test_a_name_with_hidden_or_broken_characters_is_listed_as_it_can_be_typed(tools):
    put(tools, dict.fromkeys(["\u200eA.jpg", os.fsdecode(b"caf\xe9.jpg"), "B.jpg", "\u200eB.jpg"], scene(size=(9, 6))))
    found = await listed(tools)
    assert set(by_name(found["files"], "path")) == {"A.jpg", "B.jpg", "caf.jpg"}
    assert "Rename" in found["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("saved_as", "typed"),
    [
        (SCREENSHOT, SCREENSHOT),
        (SCREENSHOT, SCREENSHOT.replace("\u202f", " ")),
        (SCREENSHOT.replace("\u202f", " "), SCREENSHOT),
        (unicodedata.normalize("NFD", "Café/é.png"), "Café/é.png"),
        ("Café/é.png", unicodedata.normalize("NFD", "Café/é.png")),
        ("\u200eA.png", "A.png"),
    ],
)
async def test_a_file_is_found_as_people_type_its_name(tools, saved_as, typed):
    put(tools, {saved_as: scene(size=(90, 60))})
    assert (await tools.add(None, source=f"inbox/{typed}"))["status"] == "added"


async def test_of_two_names_that_look_alike_none_is_guessed(tools):
    put(tools, {"a\u202fb.jpg": scene(size=(90, 60)), "a\u00a0b.jpg": scene(1, (90, 60))})
    assert "Several files" in (await tools.add(None, source="inbox/a b.jpg"))["error"]


async def test_a_file_in_use_names_its_items(tools):
    put(tools, {"a.jpg": scene(size=(90, 60)), "b.jpg": scene(1, (90, 60))})
    for name in "one", "two", "gone":
        await tools.add(None, name, source="inbox/a.jpg")
    await tools.ok("site_remove_media", project_slug=SLUG, names=["gone"])
    assert by_name((await listed(tools))["files"], "usedAs") == {"a.jpg": ["one", "two"], "b.jpg": None}


def test_a_tile_that_fails_keeps_its_name_and_says_why():
    def drawn(caption, reason):
        jpeg, missing = compose([Tile(caption, [io.BytesIO()], reason)])
        assert missing == [1]
        assert red_share(Image.open(io.BytesIO(jpeg)), 1) > 0.3
        return jpeg

    assert len({drawn("a.jpg", "It is empty."), drawn("b.jpg", "It is empty."), drawn("a.jpg", "It is cut off.")}) == 3
