"""A site's icons, from its logo."""

import io
import struct
from collections.abc import Sequence
from itertools import pairwise
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from PIL.PngImagePlugin import PngInfo

from provider_mcp.media import artwork, logo
from provider_mcp.media.artwork import Artwork
from provider_mcp.media.cut import Rendition
from provider_mcp.media.decode import flattened
from provider_mcp.media.plan import Edges, fitted

_FAVICON_SIDES, _TOUCH_SIDE, _LARGE_SIDES = (16, 32, 48), 180, (192, 512)
_SIDE = 1024  # Of the square that they are all reduced from.
_TOUCH_FILL, _TILE_FILL, _TILE_RADIUS = 0.78, 0.88, 0.16
_ANY_MARGIN = 0.02
_LONG = 1.6  # A logo this much wider than high, or the reverse, is too small in a square.
_LEAST_SYMBOL = 0.4  # Of the shorter side of its logo.
_FLAT_EDGE = 12
_ICO_ENTRY = struct.Struct("<BB2xHHII")  # Width, height, planes, bits a pixel, length and offset.
_WHITE = 255, 255, 255
Colour = tuple[int, int, int]


def write(art: Artwork, outputs: Sequence[BinaryIO], xmp: bytes, may_trim: bool) -> list[Rendition]:
    """Adds its advice to `art.notes`."""
    if may_trim:
        art.trim(least=_ANY_MARGIN)
    art.notes += _advice(art)
    in_tabs, on_home_screens = _squares(art.image)
    outputs[0].write(_ico({side: _png(in_tabs, side, xmp) for side in _FAVICON_SIDES}))
    large = {_TOUCH_SIDE: on_home_screens} | dict.fromkeys(_LARGE_SIDES, in_tabs)
    for (side, square), output in zip(large.items(), outputs[1:], strict=False):
        output.write(_png(square, side, xmp))
    favicon = Rendition(".ico", "favicon", _FAVICON_SIDES[-1], _FAVICON_SIDES[-1])
    return [favicon, *(Rendition(f"-{side}.png", "main", side, side) for side in large)]


def _squares(image: Image.Image) -> tuple[Image.Image, Image.Image]:
    """One for tabs, which may be light or dark; and an opaque one, since an iPhone paints transparency black."""
    if not artwork.is_transparent(image):
        if not (ground := _edge_colour(flattened(image))):
            return _laid_on(None, image, 1), _laid_on(_WHITE, image, 1).convert("RGB")
        return _laid_on(ground, image, 1), _laid_on(ground, image, _TILE_FILL).convert("RGB")
    sample = ImageOps.expand(ImageOps.contain(image, (256, 256)), 1)
    is_light = logo.is_for_dark_pages(sample)
    ground = logo.DARK if is_light else _WHITE
    touch = _laid_on(ground, image, _TOUCH_FILL).convert("RGB")
    if not (is_light or logo.is_for_light_pages(sample)):
        return _laid_on(None, image, 1), touch
    tile, corners = _laid_on(ground, image, _TILE_FILL), Image.new("L", (_SIDE, _SIDE))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, _SIDE - 1, _SIDE - 1), _TILE_RADIUS * _SIDE, fill=255)
    tile.putalpha(corners)
    return tile, touch


def _edge_colour(image: Image.Image) -> Colour | None:
    """The one colour that it has all round, if it has."""
    pixels = np.asarray(image, np.int16)
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    red, green, blue = (int(level) for level in np.median(edge, axis=0))
    is_flat = np.mean(np.abs(edge - (red, green, blue)).max(axis=-1) <= _FLAT_EDGE) > 0.9
    return (red, green, blue) if is_flat else None


def _laid_on(ground: Colour | None, image: Image.Image, fill: float) -> Image.Image:
    """In the middle of a square, of whose side it takes the share `fill`."""
    width, height = fitted(image.size, (fill * _SIDE, fill * _SIDE))
    square = Image.new("RGBA", (_SIDE, _SIDE), ground or 0)
    scaled = image.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
    square.alpha_composite(scaled, ((_SIDE - width) // 2, (_SIDE - height) // 2))
    return square


def _png(square: Image.Image, side: int, xmp: bytes) -> bytes:
    output, texts = io.BytesIO(), PngInfo()
    if xmp:
        texts.add_itxt("XML:com.adobe.xmp", xmp.decode())
    # Hamming leaves flat colours flat, which keeps a PNG small.
    square.resize((side, side), Image.Resampling.HAMMING).save(output, "PNG", optimize=True, pnginfo=texts)
    return output.getvalue()


def _ico(pngs: dict[int, bytes]) -> bytes:
    """Of RGBA PNGs by their sides. Pillow's own writer would drop their credit."""
    directory = struct.pack("<HHH", 0, 1, len(pngs))
    offset = len(directory) + _ICO_ENTRY.size * len(pngs)
    for side, png in pngs.items():
        directory += _ICO_ENTRY.pack(side, side, 1, 32, len(png), offset)
        offset += len(png)
    return directory + b"".join(pngs.values())


def _advice(art: Artwork) -> list[str]:
    width, height = art.image.size
    notes = []
    if max(width, height) > _LONG * min(width, height):
        notes.append("It is far from square, so it is tiny in a tab. Give crop for its symbol or first letter.")
        if symbol := _symbol(art.image):
            crop = ",".join(f"{round(edge, 3):g}" for edge in artwork.within(art.part, symbol))
            notes.append(f"Its symbol may be at [{crop}].")
    if max(width, height) < _TOUCH_SIDE:
        notes.append(f"Only {width}x{height} px, so the large icons are soft. Ask for an SVG or a larger file.")
    return notes


def _symbol(image: Image.Image) -> Edges | None:
    """The roughly square part, at the left or at the top, that the widest gap sets apart from the rest."""
    marks = artwork.marks_of(image)
    found = []
    for is_at_top in False, True:
        filled = np.flatnonzero(marks.any(axis=1 if is_at_top else 0)).tolist()
        for before, after in pairwise(filled):
            if after - before > 1:
                edge = (before + after + 1) // 2
                part = marks[:edge] if is_at_top else marks[:, :edge]
                left, top, right, bottom = artwork.bounds(part)
                short, long = sorted(((right - left) * part.shape[1], (bottom - top) * part.shape[0]))
                if long < _LONG * short and long > _LEAST_SYMBOL * min(image.size):
                    outer = 0, 0, part.shape[1] / image.width, part.shape[0] / image.height
                    found.append((after - before, artwork.within(outer, (left, top, right, bottom))))
    return max(found)[1] if found else None
