"""Photos as they really come, through site_add_media."""

import io
import struct
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageCms

from provider_mcp.demo.simulator import pexels
from provider_mcp.media import photo

RED, BLUE = (220, 30, 30), (30, 30, 220)


def halves(size=(900, 600)):
    """Red on the left, blue on the right."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1]))
    return image


def saved(image, kind="JPEG", **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def display_p3():
    """lcms' sRGB profile under another name, with the primaries of Display P3."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, values in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in values))
    return bytes(profile)


@pytest.fixture
def render(tools, web):
    """Serves `body` as a photo, and returns the renditions, narrowest first."""

    async def add(body, role="content", **arguments):
        web.reply("images.pexels.com", content=body)
        item = await tools.add(await tools.token(), role=role, **arguments)
        assert item["status"] == "added", item
        images = [Image.open(io.BytesIO(path.read_bytes())) for path in tools.assets.iterdir()]
        return sorted(images, key=lambda image: image.width)

    return add


def colour(image, x, y):
    return pytest.approx(image.getpixel((int(image.width * x), int(image.height * y))), abs=8)


@pytest.mark.parametrize(
    ("size", "role", "expected"),
    [
        ((3000, 2000), "hero", [(480, 320), (828, 552), (1280, 853), (1920, 1280), (2560, 1707)]),
        ((2000, 3000), "content", [(480, 720), (828, 1242), (1280, 1920), (1920, 2880)]),
        ((1000, 500), "hero", [(480, 240), (828, 414), (1000, 500)]),
        ((301, 201), "content", [(301, 201)]),
        ((1500, 3000), "card", [(480, 360), (828, 621), (1280, 960)]),
        ((2000, 600), "card", [(480, 360), (800, 600)]),
        ((1500, 3000), "social", [(1200, 630)]),
    ],
)
async def test_sizes(render, tools, size, role, expected):
    images = await render(saved(halves(size)), role)
    assert [image.size for image in images] == expected
    ending, kind = ("jpg", "JPEG") if role == "social" else ("webp", "WEBP")
    assert {image.format for image in images} == {kind}
    assert {path.name for path in tools.assets.iterdir()} == {f"photo-{width}.{ending}" for width, _ in expected}


async def test_a_panorama_is_fetched_wide_enough_for_its_crop(tools, web):
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"width": 9000, "height": 3000}]})
    await tools.add(await tools.token(), role="card")
    assert 2880 <= int(web.requests[-1].url.params["w"]) < 2900


@pytest.mark.parametrize(("focus", "expected"), [([0, 0.5], RED), ("1,0.5", BLUE)])
async def test_focus_steers_the_crop(render, focus, expected):
    (image,) = await render(saved(halves((1200, 300))), "card", focus=focus)
    assert colour(image, 0.05, 0.5) == expected == colour(image, 0.95, 0.5)


@pytest.mark.parametrize("size", [(900, 600), (6000, 4000)])
async def test_exif_rotation_is_applied_and_the_exif_dropped(render, size):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    image = (await render(saved(halves(size), exif=exif)))[0]
    assert image.size == (480, 720)
    assert (colour(image, 0.5, 0.1), colour(image, 0.5, 0.9)) == (RED, BLUE)
    assert not image.getexif()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda: saved(halves().convert("CMYK")), RED),
        (lambda: saved(Image.new("L", (600, 400), 90)), (90, 90, 90)),
        (lambda: saved(Image.new("I;16", (600, 400), 90 * 257), "PNG"), (90, 90, 90)),
        (lambda: saved(halves().quantize(4), "PNG"), RED),
        (lambda: saved(halves(), icc_profile=b"not a profile"), RED),
        # sRGB's pure red, as Display P3 writes it.
        (lambda: saved(Image.new("RGB", (600, 400), (234, 51, 35)), icc_profile=display_p3()), (255, 0, 0)),
    ],
    ids=["cmyk", "grey", "grey16", "palette", "broken profile", "wide gamut"],
)
async def test_colours_come_out_as_srgb(render, body, expected):
    image = (await render(body()))[0]
    assert (image.mode, colour(image, 0.1, 0.5)) == ("RGB", expected)
    assert not image.info.get("icc_profile")


@pytest.mark.parametrize(("role", "clear"), [("content", 0), ("social", 255)])
async def test_transparency_is_kept_or_laid_on_white(render, role, clear):
    source = Image.new("RGBA", (1300, 700))
    source.paste((*RED, 255), (0, 0, 650, 700))
    image = (await render(saved(source, "PNG"), role))[0]
    assert image.getpixel((image.width - 5, 5))[-1] == clear
    assert colour(image.convert("RGB"), 0.1, 0.5) == RED


@pytest.mark.parametrize("role", ["card", "social"])
async def test_xmp_holds_the_credit_as_text(render, web, role):
    name = 'Ō "<b>&amp;" ]]> 山田 مصور'
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"photographer": name}]})
    for image in await render(saved(halves()), role):
        texts = set(ElementTree.fromstring(image.info["xmp"]).itertext())
        assert {name, f"Photo by {name} on Pexels", "https://www.pexels.com/license/"} <= texts


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda: saved(halves())[:-500], "corrupt"),
        (lambda: saved(halves(), "PNG")[:60] + bytes(3000), "corrupt"),
        (lambda: saved(Image.new("1", (20_000, 20_000)), "PNG"), "52 million pixels"),
        (lambda: saved(Image.new("L", (100, 17_000))), "too tall"),
    ],
)
async def test_a_bad_photo_fails_alone(tools, web, body, words):
    token = await tools.token()
    web.reply("images.pexels.com", content=body(), times=1)
    assert words in (await tools.add(token, role="content"))["error"]
    assert not list(tools.project.iterdir())
    assert (await tools.add(token))["status"] == "added"


@pytest.mark.parametrize("role", ["hero", "card", "social"])
@pytest.mark.parametrize("size", [(1, 1), (3, 2), (483, 1), (1, 900), (1283, 721), (60_000, 9), (40_000, 300)])
@pytest.mark.parametrize(("kind", "fill"), [("JPEG", RED), ("PNG", (*RED, 128))])
def test_any_shape_keeps_its_colour_to_the_last_pixel(role, size, kind, fill):
    source = io.BytesIO(saved(Image.new("RGBA"[: len(fill)], size, fill), kind))
    outputs = [io.BytesIO() for _ in range(5)]
    sizes = photo.render(source, *outputs, role=role, focus=(1, 1), xmp=b"odd")
    for expected, output in zip(sizes, outputs[: len(sizes)], strict=True):
        image = Image.open(output)
        wanted = fill if role != "social" or kind == "JPEG" else (237, 142, 142)
        assert (image.size, image.info["xmp"]) == (expected, b"odd")
        assert [pytest.approx(ends, abs=8) for ends in image.getextrema()] == [(level, level) for level in wanted]
