"""A picture's look: a small grey copy, kept in its record as a `data:` URL. docs/edits.md describes the format."""

import base64
import io
import math
from bisect import bisect
from functools import cache
from typing import BinaryIO

from PIL import Image, ImageOps

from provider_mcp.core.errors import Refusal
from provider_mcp.media import decode
from provider_mcp.media.likeness import has_detail
from provider_mcp.media.plan import Size
lazy from provider_mcp.media import video  # Few sites need it, and it is slow to load.
lazy from provider_mcp.media.svg import Svg

PIXELS = 128 * 128
MIN_SIDE, MAX_SIDE = 12, 512
MAX_BYTES = 2280  # Which makes about 3,000 characters.
_QUALITIES = (15, 25, 35, 45, 55, 65, 73, 79, 84, 88, 91, 93, 95, 96, 97)  # Even steps in size.
_PREFIX = "data:image/webp;base64,"


def look_of(file: BinaryIO) -> str | None:
    """Of a photo, or of a video's first frame. None if it is too plain to be known, or cannot be decoded."""
    return packed(grey) if (grey := thumbnail(file)) else None


def packed(grey: Image.Image) -> str:
    """At the best quality that fits."""

    @cache
    def at(quality: int) -> bytes:
        output = io.BytesIO()
        grey.save(output, "WEBP", quality=quality)
        return output.getvalue()

    if fitting := bisect(_QUALITIES, MAX_BYTES, key=lambda quality: len(at(quality))):
        return _PREFIX + base64.b64encode(at(_QUALITIES[fitting - 1])).decode()
    return packed(ImageOps.scale(grey, 0.8))


def unpacked(look: str) -> Image.Image | None:
    """None if the text is not a look: records can be edited by hand."""
    try:
        grey = Image.open(io.BytesIO(base64.b64decode(look.removeprefix(_PREFIX))), formats=["WEBP"])
        fits = min(grey.size) >= MIN_SIDE and max(grey.size) <= MAX_SIDE and grey.width * grey.height <= 2 * PIXELS
        return grey.convert("L") if fits else None
    except OSError, ValueError:
        return None


def thumbnail(file: BinaryIO) -> Image.Image | None:
    """The look before it is packed."""
    try:
        whole = _pixels(file)
    except Refusal:
        return None
    scale = _scale(*whole.size)
    size = max(1, round(whole.width * scale)), max(1, round(whole.height * scale))
    grey = decode.flattened(whole).convert("L").resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    return grey if min(size) >= MIN_SIDE and has_detail(grey) else None


def _pixels(file: BinaryIO) -> Image.Image:
    file.seek(0)
    if file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):  # An SVG may hold a photo.
        return Svg(file).draw(Size(2 * MAX_SIDE, 2 * MAX_SIDE))
    try:
        picture = decode.Picture(file)
    except Refusal:
        return video.first_picture(file)
    return picture.decode(scale=2 * _scale(*picture.size))


def _scale(width: int, height: int) -> float:
    return min(1, math.sqrt(PIXELS / (width * height)), MAX_SIDE / max(width, height))
