"""Made-up photographs, the shared real ones, and the copies that people and site builders make of both."""

import io
import random
from functools import cache

import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.photos import STOCK


@cache
def photo(seed, size=(600, 400)):
    """Overlapping discs of all sizes, which have the statistics of a natural scene. No two seeds look alike."""
    chance, picture = random.Random(seed), Image.new("RGB", size)
    draw = ImageDraw.Draw(picture)
    for number in range(4, 900):
        centre = chance.uniform(0, size[0]), chance.uniform(0, size[1])
        draw.circle(centre, 1.3 * min(size) / number**0.7, tuple(chance.randrange(256) for _ in "rgb"))
    return picture.filter(ImageFilter.SMOOTH)


@cache
def shared_photos():
    """By name, within 1000 px."""
    if not STOCK.exists():
        pytest.skip("the shared photos are absent")
    found = {}
    for path in sorted(STOCK.glob("*.jpg")):
        with Image.open(path) as picture:
            picture.draft(None, (600, 600))
            found[path.stem] = ImageOps.contain(ImageOps.exif_transpose(picture).convert("RGB"), (1000, 1000))
    return found


def encoded(picture, kind="JPEG"):
    output = io.BytesIO()
    picture.save(output, kind, quality=80)
    return output.getvalue()


def cropped(picture, share=0.8, aspect=None, at=(0.3, 0.6)):
    """`share` of the side of the largest box of this shape."""
    aspect = aspect or picture.width / picture.height
    width = min(picture.width, picture.height * aspect) * share
    left, top = (picture.width - width) * at[0], (picture.height - width / aspect) * at[1]
    return picture.crop((left, top, left + width, top + width / aspect))


def tinted(picture):
    return Image.blend(picture, Image.new("RGB", picture.size, "#036"), 0.4)


def lettered(picture):
    picture = ImageEnhance.Brightness(picture).enhance(0.7)
    middle = picture.width / 2, picture.height / 2
    ImageDraw.Draw(picture).text(middle, "Fresh every morning", "white", anchor="mm", font_size=picture.width / 14)
    return picture


def side_by_side(*pictures):
    """The middle of each, upright."""
    collage = Image.new("RGB", (300 * len(pictures), 400))
    for number, picture in enumerate(pictures):
        collage.paste(ImageOps.fit(picture, (300, 400)), (300 * number, 0))
    return collage
