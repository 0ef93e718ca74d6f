"""Opens any photo as upright sRGB with no metadata, within the pixel limit and a worker's memory."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import formats, srgb
from provider_mcp.media.plan import Box, Edges, Size, Span, box_of

_TO_UPRIGHT = {  # By EXIF's orientation. From 5 on, width and height change places.
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ROTATIONS = {None: 1, 90: 6, 180: 3, 270: 8}  # The orientation that turns a picture clockwise by so many degrees.
_BAND_PIXELS = 4_000_000
_MOST_REDUCED = 16


class Picture:
    """A photo whose header has been read. It is upright, then turned by `rotate`, then cut down to `crop`."""

    def __init__(self, file: BinaryIO, rotate: int | None = None, crop: Edges | None = None) -> None:
        with _corruption_refused():
            image = formats.opened(file)
            turns = formats.orientation(image, file), _ROTATIONS[rotate]
        self.is_lossless = image.format in ("PNG", "GIF", "WEBP")  # As far as its format tells.
        self._file, self._stored_size, self._box = file, image.size, box_of(crop)
        self._turns = [turn for turn in turns if turn in _TO_UPRIGHT]

    @property
    def size(self) -> Size:
        left, top, right, bottom = pixel_edges(self._stored_box(), self._stored_size)
        is_sideways = sum(turn >= 5 for turn in self._turns) == 1
        return Size(bottom - top, right - left) if is_sideways else Size(right - left, bottom - top)

    def within(self, box: Box) -> Picture:
        """A part of this picture, which decodes with no copy of the rest."""
        part = copy.copy(self)
        part._box = self._box[0].part(box[0]), self._box[1].part(box[1])
        return part

    def decode(self, scale: float = 1) -> Image.Image:
        """RGB or RGBA pixels, at `scale` or larger. At 0 they are the fewest for which the whole file is read."""
        width, height = (int(side * scale) + 1 for side in self._stored_size)
        with _corruption_refused():
            image = formats.loaded(self._file, (width, height))
            factor = max(1, min(image.width // width, image.height // height, _MOST_REDUCED))
            pixels = _reduced(image, self._stored_box(), factor)
            info, tags = image.info, srgb.tags_of(image, self._file)
            del image  # Up to 800 MB, which the next steps may need.
            pixels = srgb.converted(pixels, info, tags)
        for turn in self._turns:
            pixels = pixels.transpose(_TO_UPRIGHT[turn])
        pixels.info = {}
        return pixels

    def _stored_box(self) -> Box:
        """Where the crop lies in the file's own rows and columns."""
        across, down = self._box
        for turn in reversed(self._turns):
            if turn in (2, 3, 6, 7):
                across = Span(1 - across.end, 1 - across.start)
            if turn in (3, 4, 7, 8):
                down = Span(1 - down.end, 1 - down.start)
            if turn >= 5:
                across, down = down, across
        return across, down


def measure(file: BinaryIO) -> Size:
    """The size of a photo that decodes to its end."""
    picture = Picture(file)
    picture.decode(scale=0)
    return picture.size


def flattened(image: Image.Image, ground: str | tuple[int, int, int] = "white") -> Image.Image:
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def pixel_edges(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of `box` in a picture of `size`. They hold at least one pixel."""
    width, height = (max(1, round(span.length * side)) for span, side in zip(box, size, strict=True))
    left = min(round(box[0].start * size[0]), size[0] - width)
    top = min(round(box[1].start * size[1]), size[1] - height)
    return left, top, left + width, top + height


def _reduced(image: Image.Image, box: Box, factor: int) -> Image.Image:
    """A new `srgb.plain` image. Each step copies its pixels, so the work is done a band of rows at a time."""
    left, top, right, bottom = pixel_edges(box, image.size)
    size = math.ceil((right - left) / factor), math.ceil((bottom - top) / factor)
    reduced = Image.new(srgb.plain(image.crop((0, 0, 1, 1))).mode, size)
    rows = factor * math.ceil(_BAND_PIXELS / (right - left) / factor)
    for row in range(top, bottom, rows):
        band = srgb.plain(image.crop((left, row, right, min(row + rows, bottom))))
        reduced.paste(band.reduce(factor) if factor > 1 else band, (0, (row - top) // factor))
    return reduced


@contextmanager
def _corruption_refused() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal("The picture is cut off or corrupt. Get it again, or use another.") from None
