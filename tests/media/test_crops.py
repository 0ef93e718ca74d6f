"""What crops keep, and where a headline is advised to go."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks import faces
from provider_mcp.media import headline, photo, plan
from provider_mcp.media.cut import Cut
from tests.support.pictures import BLUE, RED, added, colour, halves, needs_stock, saved, with_face

WALL = 90, 130, 160


def skin(image):
    pixels = np.asarray(image.convert("RGB"), int)
    return (pixels[..., 0] - pixels[..., 2] > 40).sum()


def hair(image):
    return (np.asarray(image.convert("L")) < 60).sum()


def position(result):
    found = re.search(r"object-position:(\d+)% (\d+)%", result["html"])
    return (int(found[1]), int(found[2])) if found else (50, 50)


def distracting(size, box):
    """A wall with a poster, which would be the subject if there were no face."""
    image = Image.new("RGB", size, WALL)
    for n in range(box[0], box[2], 12):
        ImageDraw.Draw(image).rectangle((n, box[1], n + 5, box[3]), fill="white")
    return image


@pytest.mark.parametrize(
    ("size", "poster", "face", "aspect"),
    [
        ((480, 1200), (100, 600, 400, 1000), (240, 150, 160), "4:3"),
        ((1400, 480), (300, 100, 800, 400), (1270, 200, 140), "1:1"),
        ((1400, 480), (700, 100, 1100, 400), (100, 300, 30), "1:1"),
    ],
    ids=["at the top", "at the edge", "far away"],
)
async def test_a_crop_keeps_the_whole_head(tools, size, poster, face, aspect):
    source = with_face(distracting(size, poster), *face)
    _, files = await added(tools, saved(source, "PNG"), aspect=aspect)
    assert (skin(files["-480.webp"]), hair(files["-480.webp"])) == pytest.approx((skin(source), hair(source)), rel=0.03)


@pytest.mark.parametrize(("second", "both"), [(560, True), (690, False), (1200, False)])
async def test_a_second_face_is_kept_whole_or_left_out(tools, second, both):
    alone = with_face(Image.new("RGB", (1400, 480), WALL), 260, 240, 150)
    source = with_face(alone.copy(), second, 240, 110)
    _, files = await added(tools, saved(source, "PNG"), aspect="1:1")
    assert skin(files["-480.webp"]) == pytest.approx(skin(source if both else alone), rel=0.03)


async def test_without_a_face_the_subject_is_kept(tools):
    source = Image.new("RGB", (1400, 480), WALL)
    ImageDraw.Draw(source).ellipse((1050, 100, 1350, 400), fill=RED)
    _, files = await added(tools, saved(source, "PNG"), aspect="1:1")
    assert skin(files["-480.webp"]) == skin(source)


async def test_an_even_picture_has_no_position(tools):
    result, _ = await added(tools, saved(Image.new("RGB", (600, 400), WALL)), role="hero")
    assert "object-position" not in result["html"]


@pytest.mark.parametrize("item", [{}, {"format": "webp"}])
async def test_an_uncropped_photo_has_a_position(tools, item):
    result, _ = await added(tools, saved(with_face(halves(), 150, 300, 150)), **item)
    assert position(result)[0] < 20


@pytest.mark.parametrize(("focus", "expected"), [([0, 0.5], RED), ("1,0.5", BLUE)])
async def test_focus_steers_the_crop(tools, focus, expected):
    _, files = await added(tools, saved(halves((1200, 300))), role="card", focus=focus)
    assert colour(files["-400.avif"], 0.05, 0.5) == expected == colour(files["-400.avif"], 0.95, 0.5)


async def test_focus_on_a_hero_overrules_the_face(tools):
    result, files = await added(tools, saved(with_face(halves(), 200, 300, 150)), role="hero", focus=[0.8, 0.3])
    assert position(result) == (80, 30)
    assert colour(files["-phone-450.avif"], 0.05, 0.5) == BLUE


@pytest.mark.parametrize("x", [110, 300, 700, 800])
async def test_one_position_keeps_the_head_in_both_crops_of_a_hero(tools, x):
    source = with_face(Image.new("RGB", (900, 600), WALL), x, 250, 140)
    result, files = await added(tools, saved(source, "PNG"), role="hero")
    seen = 600 * 390 // 844
    for image in files["-900.webp"], files["-phone-450.avif"]:
        left = (image.width - seen) * position(result)[0] // 100
        assert skin(image.crop((left, 0, left + seen, 600))) == pytest.approx(skin(source), rel=0.03)


@pytest.mark.slow
@needs_stock
def test_real_faces_are_kept_whole_wherever_they_fit():
    crops = faces.kept()
    assert len(crops) > 40
    assert [crop for crop, whole in crops.items() if not whole] == []


def busy_but(third, fill):
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    image = Image.fromarray(noise).resize((600, 400), Image.Resampling.NEAREST)
    image.paste(fill, (third * 200, 0, third * 200 + 200, 400))
    return image


@pytest.mark.parametrize(
    ("third", "fill", "area", "color"),
    [(0, (20, 30, 60), "left", "white"), (1, (240, 235, 220), "center", "black"), (2, (0, 0, 0), "right", "white")],
)
async def test_text_goes_on_the_calm_third_with_no_needless_scrim(tools, third, fill, area, color):
    result, _ = await added(tools, saved(busy_but(third, fill), "PNG"), role="hero", phone_aspect="none")
    expected = {"area": area, "color": color, "scrim": 0, "overlay": "none"}
    assert {key: result["text"][key] for key in expected} == expected
    assert result["text"]["phoneScrim"] == pytest.approx(0.5, abs=0.06)


async def test_the_scrim_is_the_least_that_gives_the_contrast(tools):
    source = Image.linear_gradient("L").resize((600, 400)).point(lambda level: level * 200 // 255)
    result, _ = await added(tools, saved(source, "PNG"), role="hero")
    # White has 4.5:1 on a grey of 118.
    assert result["text"]["color"] == "white"
    assert 114 <= 200 * (1 - result["text"]["scrim"]) <= 118


async def test_text_avoids_a_face_and_a_phone_gets_its_own_scrim(tools):
    source = distracting((900, 600), (320, 0, 900, 600)).point(lambda level: level // 3)
    result, _ = await added(tools, saved(with_face(source, 150, 300, 120)), role="hero")
    assert result["text"]["area"] != "left"
    assert result["text"]["scrim"] == 0 < result["text"]["phoneScrim"]


@pytest.mark.parametrize(("y", "area"), [(170, "bottom"), (430, "top")])
async def test_with_a_face_in_each_third_text_goes_clear_of_them_and_the_lost_one_is_noted(tools, y, area):
    source = Image.new("RGB", (900, 600), WALL)
    for x in 150, 450, 750:
        with_face(source, x, y, 120)
    result, _ = await added(tools, saved(source), role="hero")
    assert (result["text"]["area"], result["text"]["phoneArea"]) == (area, area)
    assert "The phone crop keeps 2 of 3 faces" in result["note"]


async def test_the_wide_crop_of_an_upright_hero_keeps_the_head(tools):
    source = with_face(distracting((600, 1000), (100, 600, 500, 900)), 300, 170, 150)
    _, files = await added(tools, saved(source, "PNG"), role="hero")
    assert files["-600.webp"].size == (600, 400)
    assert skin(files["-600.webp"]) == pytest.approx(skin(source), rel=0.03) == skin(files["-phone-600.avif"])


def test_the_advice_for_a_clip_holds_for_each_frame():
    dark, light = busy_but(0, (0, 0, 0)), busy_but(0, (200, 200, 200))
    alone, both = (headline.clip_advice(frames, (0.5, 0.5)) for frames in ([dark], [dark, light]))
    assert (alone.area, alone.color, alone.scrim) == ("left", "white", 0)
    assert (both.area, both.color, both.scrim) == ("left", "white", pytest.approx(0.42, abs=0.02))


def portrait(source, **arguments):
    """The widest file, and the note."""
    outputs = [io.BytesIO() for _ in range(plan.MOST_FILES)]
    rendered = photo.cut(io.BytesIO(saved(source, quality=95)), outputs, Cut("portrait", **arguments), b"")
    return Image.open(outputs[len(rendered.of("main")) - 1]), rendered.note


def skin_edges(image):
    """Left, top, right and bottom, in fractions."""
    pixels = np.asarray(image.convert("RGB"), int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 40)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (image.size * 2)


@pytest.mark.parametrize("aspect", [None, (3, 4), (3, 2)])
def test_portraits_have_their_faces_at_one_size_and_place(aspect):
    shots = [((1200, 1200), 600, 520, 300), ((1400, 2100), 400, 400, 170), ((2400, 1200), 1900, 500, 190)]
    made = [portrait(with_face(Image.new("RGB", size, WALL), *face), aspect=aspect) for size, *face in shots]
    first = skin_edges(made[0][0])
    assert (first[0] + first[2]) / 2 == pytest.approx(0.5, abs=0.02)
    for image, note in made:
        assert image.width / image.height == pytest.approx(aspect[0] / aspect[1] if aspect else 1, abs=0.01)
        assert (skin_edges(image), note) == (pytest.approx(first, abs=0.03), None)


def test_focus_says_whose_portrait_it_is():
    source = with_face(with_face(halves((1600, 800)).point(lambda level: level // 4), 400, 350, 220), 1200, 350, 180)
    left, right = (portrait(source, focus=focus)[0].getpixel((2, 2)) for focus in (None, (0.78, 0.5)))
    assert left[0] > left[2] and right[0] < right[2]


@pytest.mark.parametrize(("width", "words"), [(0, "No face"), (50, "small"), (380, "close-up")])
def test_a_portrait_that_cannot_match_the_others_says_so(width, words):
    source = Image.new("RGB", (800, 560), WALL)
    image, note = portrait(with_face(source, 400, 280, width) if width else source)
    assert image.width == image.height >= 240
    assert words in note


async def test_a_picture_is_rotated_then_cropped_then_shaped(tools):
    source = halves((800, 400))
    source.paste("black", (0, 0, 100, 400))
    _, files = await added(tools, saved(source), rotate=90, crop=[0, 0.125, 1, 1], aspect="1:1", focus=[0.5, 0])
    made = files["-400.avif"]
    assert (made.size, colour(made, 0.5, 0.02), colour(made, 0.5, 0.9)) == ((400, 400), RED, BLUE)
