"""Pictures for tests, and a short way to add one to a site."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFilter

from benchmarks.photos import STOCK
from provider_mcp.media import photo, plan
from provider_mcp.media.cut import Cut
from tests.support.clients import SLUG

RED, BLUE = (220, 30, 30), (30, 30, 220)
needs_stock = pytest.mark.skipif(not STOCK.exists(), reason="the shared photos are absent")


def halves(size=(900, 600)):
    """Red on the left, blue on the right."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1]))
    return image


def saved(image, kind="JPEG", **options):
    if kind == "HEIF":
        pillow_heif.register_heif_opener()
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


def with_face(image, x, y, width):
    """Paints a head that the detector takes for one, around the pixel (x, y). Its skin is the only warm colour."""
    head = Image.new("RGBA", (200, 260))
    draw = ImageDraw.Draw(head)
    draw.ellipse((5, 0, 195, 190), fill=(40, 40, 45))
    draw.ellipse((20, 40, 180, 255), fill=(224, 172, 140))
    for eye in 65, 135:
        draw.ellipse((eye - 24, 108, eye + 24, 142), fill=(195, 140, 115))
        draw.line((eye - 22, 106, eye + 22, 106), fill=(60, 45, 40), width=7)
        draw.ellipse((eye - 17, 119, eye + 17, 135), fill="white")
        draw.ellipse((eye - 8, 118, eye + 8, 135), fill=(40, 30, 25))
    draw.ellipse((82, 166, 118, 182), fill=(170, 115, 95))
    draw.ellipse((68, 202, 132, 220), fill=(170, 80, 80))
    head = head.filter(ImageFilter.GaussianBlur(2)).resize((width, width * 13 // 10), Image.Resampling.LANCZOS)
    image.paste(head, (x - head.width // 2, y - head.height // 2), head)
    return image


def colour(image, x, y, within=8):
    return pytest.approx(image.getpixel((int(image.width * x), int(image.height * y))), abs=within)


async def outcome(tools, body, name="photo", page=None, **item):
    """Of adding `body` as an owner's file."""
    (tools.project / "inbox").mkdir(exist_ok=True)
    (tools.project / "inbox" / f"{name}.bin").write_bytes(body)
    items = [{"name": name, "source": f"inbox/{name}.bin", **item}]
    return (await tools.ok("site_add_media", project_slug=SLUG, items=items, page=page))["items"][0]


async def added(tools, body, name="photo", **item):
    """Its outcome, and its files by ending."""
    result = await outcome(tools, body, name, **item)
    assert result["status"] == "added", result
    files = tools.assets.glob(f"{name}-*")
    return result, {path.name.removeprefix(name): Image.open(io.BytesIO(path.read_bytes())) for path in files}


def grainy(size, seed=0):
    """`halves`, with enough colours to be a photo in any format."""
    noise = np.random.default_rng(seed).integers(-7, 8, (size[1], size[0], 3))
    return Image.fromarray((np.asarray(halves(size)) + noise).astype(np.uint8))


def cut(body, xmp=b"", **arguments):
    outputs = [io.BytesIO() for _ in range(plan.MOST_FILES)]
    files = photo.cut(io.BytesIO(body), outputs, Cut(**arguments), xmp).files
    return {file: output.getvalue() for file, output in zip(files, outputs, strict=False)}
