"""Logos, lettering and transparency in a picture that is added with a photo's role."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from benchmarks.photos import STOCK
from provider_mcp.media import encode
from provider_mcp.media.decode import Picture
from tests.support.pictures import (
    BLUE,
    RED,
    added,
    colour,
    cut,
    grainy,
    needs_stock,
    saved,
)


def logo(background):
    """Thin red lettering on blue, which colour at half the size would smear."""
    image = Image.new("RGBA", (600, 200), background)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((20, 20, 400, 180), 30, fill=BLUE)
    draw.text((40, 70), "Corner Bakery, since 1921", fill=RED, font_size=26)
    draw.text((420, 70), "Bread", fill="white", font_size=50)
    return image


@pytest.mark.parametrize("background", [(0, 255, 0, 0), (250, 240, 200, 255)])
async def test_a_logo_stays_crisp_and_transparent(tools, background):
    source = logo(background)
    result, files = await added(tools, saved(source, "PNG"))
    assert "object-position" not in result["html"]
    for ending, most in ("-600.avif", 24), ("-600.webp", 0):
        for page in "white", "black":
            was, now = (
                np.asarray(Image.alpha_composite(Image.new("RGBA", source.size, page), each.convert("RGBA")), int)
                for each in (source, files[ending])
            )
            assert np.abs(was - now).max() <= most
    assert {image.convert("RGBA").getpixel((2, 2))[3] for image in files.values()} == {background[3]}


@pytest.mark.parametrize("options", [{"quality": 92, "subsampling": 0}, {"quality": 80}])
def test_small_red_text_in_a_jpeg_stays_sharp(options):
    source = Image.new("RGB", (400, 200))
    for top in range(10, 190, 24):
        ImageDraw.Draw(source).text((10, top), "Soup of the day, with bread and butter: 4.50", fill="red", font_size=14)
    body = saved(source, **options)
    for made in cut(body).values():
        was, now = (np.asarray(Image.open(io.BytesIO(each)), int) for each in (body, made))
        assert np.abs(was - now).max() <= 24


@needs_stock
def test_no_real_photo_is_taken_for_lettering():
    for path in STOCK.glob("*.jpg"):
        with path.open("rb") as file:
            assert not encode.is_coloured_lettering(Picture(file).decode(scale=0.2)), path.name


async def test_what_is_transparent_is_not_published(tools):
    source = grainy((400, 200)).convert("RGBA")
    source.paste((0, 255, 0, 0), (200, 0, 400, 200))
    _, files = await added(tools, saved(source, "PNG"))
    for image in files.values():
        _, green, _, alpha = image.getpixel((300, 100))
        assert (alpha, colour(image, 0.1, 0.5)) == (0, (*RED, 255))
        assert green < 50


async def test_a_logo_is_shared_whole_on_white(tools):
    badge = Image.new("RGBA", (500, 500))
    ImageDraw.Draw(badge).ellipse((0, 0, 499, 499), fill=RED)
    _, files = await added(tools, saved(badge, "PNG"), role="social")
    shared = files["-1200.jpg"]
    assert colour(shared, 0.5, 0.02) == RED == colour(shared, 0.5, 0.98)
    assert colour(shared, 0.2, 0.5) == (255, 255, 255) == colour(shared, 0.3, 0.02)


def wordmark(ground, ink):
    """Too wide for any crop: a block at each end."""
    image = Image.new("RGBA", (1000, 200), ground)
    for left in 20, 880:
        image.paste(ink, (left, 50, left + 100, 150))
    return image


@pytest.mark.parametrize(("kind", "ground"), [("PNG", (0, 0, 0, 0)), ("PNG", (250, 240, 200)), ("JPEG", (255,) * 3)])
@pytest.mark.parametrize(
    ("role", "ending", "size"), [("card", "-1000.avif", (1000, 750)), ("social", "-1200.jpg", (1200, 630))]
)
async def test_a_logo_gets_more_ground_where_a_crop_would_cut_it(tools, kind, ground, role, ending, size):
    source = wordmark(ground, RED)
    _, files = await added(tools, saved(source if kind == "PNG" else source.convert("RGB"), kind), role=role)
    made = files[ending].convert("RGBA")
    assert made.size == size
    assert colour(made, 0.07, 0.5) == (*RED, 255) == colour(made, 0.93, 0.5)
    assert colour(made, 0.5, 0.02, within=2) == made.getpixel((size[0] // 2, size[1] // 2))


@pytest.mark.parametrize("frame", ["white", (0, 0, 0, 0)])
async def test_a_framed_photo_is_no_logo(tools, frame):
    source = ImageOps.expand(grainy((580, 280)).convert("RGBA"), 10, frame)
    _, files = await added(tools, saved(source, "PNG"), aspect="1:1")
    assert sorted(files) == ["-300.avif", "-300.webp"]


async def test_focus_crops_a_logo_all_the_same(tools):
    _, files = await added(tools, saved(wordmark("white", RED), "PNG"), aspect="1:1", focus=[0, 0.5])
    assert sorted(files) == ["-200.avif", "-200.webp"]


async def test_a_white_logo_is_shared_on_a_dark_ground(tools):
    _, files = await added(tools, saved(wordmark((0, 0, 0, 0), "white"), "PNG"), role="social")
    assert colour(files["-1200.jpg"], 0.07, 0.5) == (255, 255, 255)
    assert colour(files["-1200.jpg"], 0.5, 0.5) == (32, 32, 32)
