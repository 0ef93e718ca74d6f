"""Logos and cut-outs: things that stand on a plain ground, which can be extended where a crop would cut them."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from provider_mcp.media.decode import flattened
from provider_mcp.media.plan import Box, Size, fitted
from provider_mcp.media.subject import shrunk

_PIXELS = 300_000
_NOISE = 6  # What JPEG does to a flat colour.
_FULLEST = 0.7
_NEARLY_BLACK, _NEARLY_WHITE = 80, 225
DARK = 32, 32, 32


def is_cut_by(image: Image.Image, box: Box, *, drawing: bool) -> bool:
    """Whether it has a plain or transparent ground all round, and some of what stands on that is outside `box`.

    A photo's frame or rounded corners are too little to be a ground.
    """
    if image.mode == "RGBA":
        marks = np.asarray(image.getchannel("A")) > _NOISE
    else:
        pixels = np.asarray(shrunk(image, _PIXELS), np.int16)
        marks = np.abs(pixels - pixels[0, 0]).max(-1) > _NOISE
        if marks[[0, -1]].any() or marks[:, [0, -1]].any():
            return False
    if marks.all() or (not drawing and marks.mean() > _FULLEST):
        return False
    (left, right), (top, bottom), (height, width) = *box, marks.shape
    inside = marks[round(top * height) : round(bottom * height), round(left * width) : round(right * width)]
    return bool(inside.sum() < marks.sum())


def whole(image: Image.Image, size: Size) -> Image.Image:
    """In the middle of more of its ground."""
    width, height = fitted(image.size, size)
    canvas = Image.new(image.mode, size, 0 if image.mode == "RGBA" else image.getpixel((0, 0)))
    corner = (size.width - width) // 2, (size.height - height) // 2
    canvas.paste(image.resize((width, height), Image.Resampling.LANCZOS), corner)
    return canvas


def made_visible(image: Image.Image) -> Image.Image:
    """Lays one that was made for a dark page on a dark ground."""
    return flattened(image, DARK) if is_for_dark_pages(image) else image


def is_for_dark_pages(image: Image.Image) -> bool:
    return _share_of_outline(image, slice(_NEARLY_WHITE, None)) > 1 / 3


def is_for_light_pages(image: Image.Image) -> bool:
    return _share_of_outline(image, slice(_NEARLY_BLACK)) > 1 / 3


def _share_of_outline(image: Image.Image, levels: slice) -> float:
    """How much of what borders on transparency has those grey levels."""
    if image.mode != "RGBA":
        return 0
    solid = image.getchannel("A").point(lambda level: 255 * (level > 127))
    outline = ImageChops.subtract(solid, solid.filter(ImageFilter.MinFilter(3)))
    counts = image.convert("L").histogram(outline)
    return sum(counts[levels]) / max(1, sum(counts))
