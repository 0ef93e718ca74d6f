"""Photos as they really come, through site_add_media."""

import io
import os
import random
import struct
from itertools import product
from xml.etree import ElementTree

import pillow_heif
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from provider_mcp.core.errors import Refusal
from provider_mcp.demo.simulator import pexels
from provider_mcp.media import plan
from provider_mcp.media.cut import Cut
from provider_mcp.media.decode import Picture
from tests.support.pictures import (
    BLUE,
    RED,
    added,
    colour,
    cut,
    display_p3,
    grainy,
    halves,
    outcome,
    saved,
)

KINDS = "JPEG", "PNG", "WEBP", "AVIF", "HEIF"


@pytest.mark.parametrize(
    ("size", "arguments", "expected"),
    [
        pytest.param(
            (3000, 2000),
            {"role": "hero"},
            "480.avif 320, 828.avif 552, 1280.avif 853, 1920.avif 1280, 2560.avif 1707, 1280.webp 853, "
            "phone-828.avif 1104, phone-1280.avif 1707",
            marks=pytest.mark.slow,
        ),
        ((1000, 500), {"role": "hero", "format": "webp"}, "480.webp 240, 828.webp 414, 1000.webp 500"),
        ((600, 300), {"role": "hero", "phone_aspect": "none"}, "480.avif 240, 600.avif 300, 600.webp 300"),
        ((450, 900), {"role": "hero"}, "450.avif 300, 450.webp 300, phone-450.avif 600"),
        ((450, 900), {"role": "hero", "format": "webp"}, "450.webp 300, phone-450.webp 600"),
        ((400, 600), {"role": "hero", "phone_aspect": "none"}, "400.avif 600, 400.webp 600"),
        ((400, 600), {"role": "hero", "aspect": "4:5"}, "400.avif 500, 400.webp 500"),
        ((864, 648), {"role": "card"}, "480.avif 360, 864.avif 648, 864.webp 648"),
        ((1290, 129), {}, "480.avif 48, 828.avif 83, 1290.avif 129, 1290.webp 129"),
        ((301, 201), {"aspect": "1:1", "phone_aspect": "1:2"}, "201.avif 201, 201.webp 201, phone-100.avif 200"),
        ((1500, 3000), {"role": "card"}, "480.avif 360, 828.avif 621, 1280.avif 960, 828.webp 621"),
        ((2000, 600), {"role": "card", "format": "webp"}, "480.webp 360, 800.webp 600"),
        ((1500, 3000), {"role": "social"}, "1200.jpg 630"),
    ],
)
async def test_files(tools, size, arguments, expected):
    _, files = await added(tools, saved(halves(size)), **arguments)
    assert {f"{ending[1:]} {image.height}" for ending, image in files.items()} == set(expected.split(", "))
    for ending, image in files.items():
        assert ending.endswith(f"-{image.width}.{image.format.lower().replace('jpeg', 'jpg')}")


@pytest.mark.parametrize(
    "sizes",
    [
        [(2560, 1706), (2560, 1707), (6016, 4000), (8640, 5760)],
        [(2560, 1920), (4032, 3024), (8160, 6144)],
        [(2560, 1440), (3840, 2160), (4032, 2268)],
    ],
)
def test_large_heroes_of_one_shape_have_the_same_names(sizes):
    planned = [plan.crops(plan.Size(*size), Cut("hero")) for size in sizes]
    assert len({str([[size.width for size in crop.sizes] for crop in crops.values()]) for crops in planned}) == 1


def test_a_very_tall_picture_ends_at_a_width_that_a_worker_has_the_memory_for():
    assert plan.crops(plan.Size(2560, 16_000), Cut("hero", phone_aspect="none"))["main"].sizes[-1] == (1600, 10_000)


@pytest.mark.slow
async def test_a_panorama_is_fetched_high_enough_for_any_crop(tools, web):
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"width": 9000, "height": 3000}]})
    await tools.add(await tools.token(), role="card", format="webp")
    assert web.requests[-1].url.params["w"] == "4320"


async def test_a_small_hero_gets_a_note(tools):
    result, _ = await added(tools, saved(halves((600, 400))), role="hero")
    assert "600 px" in result["note"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("orientation", "first"), [(6, RED), (8, BLUE), (5, RED)])
def test_a_photo_is_turned_upright_and_says_nothing_of_where_it_was_taken(kind, orientation, first):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "Secret maker"
    exif.get_ifd(0x8825)[2] = 51.0, 30.0, 0.0
    body = saved(grainy((300, 200)), kind, exif=exif.tobytes(), xmp=b"<x>Secret place</x>", comment="Secret words")
    assert b"Secret" in body
    for made in cut(body).values():
        image = Image.open(io.BytesIO(made))
        assert image.size == (200, 300)
        assert colour(image, 0.5, 0.1) == first != colour(image, 0.5, 0.9)
        assert not image.getexif() and not image.info.get("xmp")
        assert b"Secret" not in made


@pytest.mark.parametrize("kind", KINDS)
def test_decoded_pixels_are_independent_of_the_file(kind):
    picture = Picture(io.BytesIO(saved(halves(), kind, xmp=b"<x/>")))
    pixels = picture.decode()
    assert (type(pixels), pixels.info, colour(pixels, 0.1, 0.5)) == (Image.Image, {}, RED)


LARGE = {
    "200-megapixel JPEG with a gain map": lambda: saved(
        halves((16320, 12240)), "MPO", save_all=True, append_images=[Image.new("L", (2048, 1536), 128)]
    ),
    "200-megapixel PNG with an alpha channel": lambda: saved(
        halves((2, 1)).convert("RGBA").resize((16320, 12240), Image.Resampling.NEAREST), "PNG", compress_level=1
    ),
    "100-megapixel WebP": lambda: saved(halves((11540, 8660)), "WEBP", method=0),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", LARGE)
async def test_the_largest_pictures_fit_a_worker(tools, case):
    _, files = await added(tools, LARGE[case](), role="card")
    assert (colour(files["-1280.avif"], 0.1, 0.5), colour(files["-1280.avif"], 0.9, 0.5)) == (RED, BLUE)


async def test_a_heic_in_tiles(tools):
    body = saved(halves((1100, 700)), "HEIF", tile_size=512, thumbnails=[200])
    assert b"grid" in body
    _, files = await added(tools, body)
    assert (colour(files["-1100.avif"], 0.01, 0.01), colour(files["-1100.avif"], 0.99, 0.99)) == (RED, BLUE)


@pytest.mark.parametrize(("kind", "options"), [*((kind, {}) for kind in KINDS), ("HEIF", {"tile_size": 128})])
def test_a_file_that_is_cut_off_anywhere_is_refused(kind, options):
    body = saved(grainy((300, 200)), kind, **options)
    for length in range(20, len(body) - 20, len(body) // 23):
        with pytest.raises(Refusal, match="cut off"):
            cut(body[:length])


JPEGS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}]


@pytest.mark.parametrize("options", JPEGS)
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(options):
    body = saved(grainy((300, 200)), **options)
    assert Picture(io.BytesIO(body[:-2])).decode().tobytes() == Picture(io.BytesIO(body)).decode().tobytes()


@pytest.mark.parametrize(
    ("options", "filling"),
    [*product(JPEGS, [b"", b"\xff"]), pytest.param({"progressive": True}, bytes(5000), id="zeros")],
)
def test_a_jpeg_that_lacks_data_too_is_refused(options, filling):
    body = saved(grainy((300, 200)), **options)
    for length in len(body) // 3, len(body) // 2, len(body) - 40:
        with pytest.raises(Refusal, match="cut off"):
            Picture(io.BytesIO(body[:length] + filling)).decode(scale=0)


def test_an_avif_with_a_property_table_for_its_transparency():
    body = saved(Image.new("RGBA", (120, 80), (*RED, 128)), "AVIF", xmp=b"x" * 16)
    start = body.index(b"ipma") - 4
    size, first = body[start + 3], 3 + body[start + 18]
    entries = body[start + 16 : start + size]
    tables = b"".join(
        struct.pack(">I4s4xI", 16 + len(each), b"ipma", 1) + each for each in (entries[:first], entries[first:])
    )
    # The header grows by 16 bytes and the brands before it shrink by as many, so the data stays where it is.
    header = bytearray(body[body.index(b"meta") - 4 : start])
    for name in b"meta", b"iprp":
        place = header.index(name) - 4
        struct.pack_into(">I", header, place, int.from_bytes(header[place : place + 4]) + 16)
    early = struct.pack(">I4s4s4x", 16, b"ftyp", b"avif") + header + tables + body[start + size :]
    assert len(early) == len(body)
    with pytest.raises(OSError, match="cannot identify"):
        Image.open(io.BytesIO(early))
    assert colour(Picture(io.BytesIO(early)).decode(), 0.5, 0.5) == (*RED, 128)


@pytest.mark.parametrize(("as_shot", "size"), [((300, 200), (200, 300)), ((200, 300), (300, 200))])
def test_a_heic_that_only_its_exif_turns_is_upright_unless_it_was_turned_already(as_shot, size):
    exif = Image.Exif()
    exif[0x0112] = 1
    exif.get_ifd(0x8769).update({0xA002: as_shot[0], 0xA003: as_shot[1]})
    tag = b"\x01\x12\0\x03\0\0\0\x01\0"
    body = saved(halves((300, 200)), "HEIF", exif=exif.tobytes()).replace(tag + b"\1", tag + b"\6")
    pixels = Picture(io.BytesIO(body)).decode()
    assert (pixels.size, colour(pixels, 0.1, 0.1), colour(pixels, 0.9, 0.9)) == (size, RED, BLUE)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("rotate", [None, 90, 180, 270])
def test_a_crop_is_of_the_upright_and_rotated_picture(orientation, rotate):
    exif = Image.Exif()
    exif[0x0112] = orientation
    body = saved(grainy((60, 40)), "PNG", exif=exif.tobytes())
    whole = ImageOps.exif_transpose(Image.open(io.BytesIO(body))).rotate(-(rotate or 0), expand=True)
    expected = whole.crop((whole.width // 10, whole.height // 4, whole.width * 7 // 10, whole.height))
    picture = Picture(io.BytesIO(body), rotate, (0.1, 0.25, 0.7, 1))
    assert (picture.size, picture.decode().tobytes()) == (expected.size, expected.tobytes())


def test_a_large_picture_is_reduced_with_no_seams():
    source = Image.radial_gradient("L").resize((3001, 3001))
    pixels = Picture(io.BytesIO(saved(source, "PNG", compress_level=1))).decode(scale=0.3)
    assert pixels.tobytes() == source.reduce(3).convert("RGB").tobytes()


def flat(fill, mode="RGB"):
    return Image.new(mode, (120, 80), fill)


def deep_heic(fill, primaries, transfer, **info):
    output = io.BytesIO()
    image = pillow_heif.from_bytes("RGB;16", (120, 80), struct.pack("<3H", *(round(v * 65535) for v in fill)) * 9600)
    image.info.update(info)
    image.save(output, color_primaries=primaries, transfer_characteristics=transfer, matrix_coefficients=9)
    return output.getvalue()


def tagged_png(fill, primaries):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, 13, 0, 1]))
    return saved(flat(fill), "PNG", pnginfo=chunks)


def png_with_gamma(gamma, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, body in {"gAMA": struct.pack(">I", round(gamma * 100_000)), **chunks}.items():
        info.add(name.encode(), body)
    return saved(flat((20, 64, 128)), "PNG", pnginfo=info)


P3_FILL, AS_SRGB = (200, 80, 60), (216, 69, 50)
DIM = {"max_content_light_level": 203, "max_pic_average_light_level": 50}
COLOURS = {
    "cmyk": (lambda: saved(halves().convert("CMYK")), RED),
    "grey": (lambda: saved(flat(90, "L")), (90, 90, 90)),
    "grey16": (lambda: saved(flat(90 * 257, "I;16"), "PNG"), (90, 90, 90)),
    "palette": (lambda: saved(halves().quantize(4), "PNG"), RED),
    "still GIF": (lambda: saved(halves(), "GIF"), RED),
    "linear gAMA": (lambda: png_with_gamma(1), (79, 137, 188)),
    "usual gAMA": (lambda: png_with_gamma(1 / 2.2), (20, 64, 128)),
    "gAMA that sRGB overrules": (lambda: png_with_gamma(1, sRGB=b"\0"), (20, 64, 128)),
    "broken profile": (lambda: saved(halves(), icc_profile=b"not a profile"), RED),
    "broken exif": (lambda: saved(halves(), "WEBP", exif=b"Exif\0\0not exif"), RED),
    **{f"P3 {kind}": (lambda k=kind: saved(flat(P3_FILL), k, icc_profile=display_p3()), AS_SRGB) for kind in KINDS},
    "P3 tag in PNG": (lambda: tagged_png(P3_FILL, 12), AS_SRGB),
    "P3 tag in AVIF": (lambda: saved(flat(P3_FILL), "AVIF").replace(b"nclx\0\1", b"nclx\0\x0c"), AS_SRGB),
    "P3 tag in 10-bit HEIC": (lambda: deep_heic([level / 255 for level in P3_FILL], 12, 13), AS_SRGB),
    # ITU-R BT.2408 puts an 18% grey card at 38% of either signal. Chromium shows it so.
    "PQ": (lambda: deep_heic([0.38] * 3, 9, 16), (72, 72, 72)),
    "PQ that never passes white": (lambda: deep_heic([0.38] * 3, 9, 16, content_light_level=DIM), (100, 100, 100)),
    "HLG": (lambda: deep_heic([0.38] * 3, 9, 18), (72, 72, 72)),
}


@pytest.mark.parametrize("case", COLOURS)
def test_colours_come_out_as_srgb(case):
    body, expected = COLOURS[case]
    for made in cut(body()).values():
        image = Image.open(io.BytesIO(made))
        assert (image.mode, colour(image, 0.1, 0.5, within=5)) == ("RGB", expected)
        assert not image.info.get("icc_profile")


@pytest.mark.parametrize("role", ["card", "social"])
async def test_xmp_holds_the_credit_as_text(tools, web, role):
    name = 'Ō "<b>&amp;" ]]> 山田 مصور'
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"photographer": name}]})
    web.reply("images.pexels.com", content=saved(halves()))
    assert (await tools.add(await tools.token(), role=role))["status"] == "added"
    for path in tools.assets.iterdir():
        with Image.open(path) as image:
            texts = set(ElementTree.fromstring(image.info["xmp"]).itertext())
        assert {name, f"Photo by {name} on Pexels", "https://www.pexels.com/license/"} <= texts


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda: saved(grainy((300, 200)))[:-200], "cut off"),
        (lambda: saved(halves(), "PNG")[:60] + bytes(3000), "corrupt"),
        (lambda: saved(Image.new("1", (20_000, 20_000)), "PNG"), "210 million pixels"),
    ],
)
async def test_a_bad_photo_changes_nothing(tools, body, words):
    assert words in (await outcome(tools, body()))["error"]
    assert [path.name for path in tools.project.rglob("*") if path.is_file()] == ["photo.bin"]


@pytest.mark.parametrize("role", ["hero", "card", "social"])
@pytest.mark.parametrize(
    "size", [(1, 1), (3, 2), (483, 1), (1, 900), (65, 67), (483, 321), (17_000, 3), (64, 8800), (2, 40_000)]
)
@pytest.mark.parametrize(("kind", "fill"), [("JPEG", RED), ("PNG", (*RED, 128))])
def test_any_shape_keeps_its_colour_to_the_last_pixel(role, size, kind, fill):
    wanted = fill if role != "social" or kind == "JPEG" else (237, 142, 142)
    for file, body in cut(saved(Image.new("RGBA"[: len(fill)], size, fill), kind), b"odd", role=role).items():
        image = Image.open(io.BytesIO(body))
        assert (image.size, image.info["xmp"]) == ((file.width, file.height), b"odd")
        assert [pytest.approx(ends, abs=5) for ends in image.getextrema()] == [(level, level) for level in wanted]


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_cores():
    blotches = Image.frombytes("RGB", (90, 60), random.Random(0).randbytes(90 * 60 * 3))
    body, cores = saved(blotches.resize((900, 600))), os.sched_getaffinity(0)
    on_all = cut(body, role="hero")
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert cut(body, role="hero") == on_all
    finally:
        os.sched_setaffinity(0, cores)
