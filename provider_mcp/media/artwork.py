"""A logo's source, from pixels or from an SVG: rotated, cropped, and without its empty margins."""

from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media.cut import Cut
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Size
from provider_mcp.media.svg import Part, Svg

Marks = np.typing.NDArray[np.bool_]
_SIDE = 2048  # Of the pixels that are worked on.
_WHOLE: Part = 0, 0, 1, 1
_FAINT_ALPHA, _NEARLY_WHITE = 3, 240
_CLEARANCE = 0.04  # Of a white ground that is kept around the marks, as a share of their shorter side.


@dataclass
class Artwork:
    image: Image.Image  # RGB or RGBA.
    svg: Svg | None = None
    notes: list[str] = field(default_factory=list)
    part: Part = _WHOLE  # Where it lies in the rotated source.

    def crop(self, part: Part) -> None:
        self.part = within(self.part, part)
        if self.svg:
            self.svg.crop(part)
            self.image = self.svg.draw(Size(_SIDE // 2, _SIDE // 2))
            return
        width, height = self.image.size
        left, top = min(round(part[0] * width), width - 1), min(round(part[1] * height), height - 1)
        right, bottom = max(round(part[2] * width), left + 1), max(round(part[3] * height), top + 1)
        self.image = self.image.crop((left, top, right, bottom))

    def trim(self, least: float) -> bool:
        """Takes off transparent or white margins, if they make up the share `least` of its width or its height."""
        if self.svg and (self.svg.has_text or self.svg.moves):  # A browser may draw those anywhere.
            return False
        marks = marks_of(self.image)
        if not marks.any():
            raise Refusal("The picture is blank, or the part that crop names is. Use another.")
        left, top, right, bottom = bounds(marks)
        height, width = marks.shape
        spare = 1 if is_transparent(self.image) else _CLEARANCE * min((right - left) * width, (bottom - top) * height)
        across, down = spare / width, spare / height
        part = max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down)
        if is_worth_it := min(part[2] - part[0], part[3] - part[1]) <= 1 - least:
            self.crop(part)
        return is_worth_it


def opened(source: BinaryIO, cut: Cut, is_svg: bool) -> Artwork:
    if is_svg:
        svg = Svg(source)
        if cut.rotate:
            svg.rotate(cut.rotate)
        artwork = Artwork(svg.draw(Size(_SIDE // 2, _SIDE // 2)), svg, svg.notes)
    else:
        picture = Picture(source)
        left, top, right, bottom = cut.crop or _WHOLE
        image = picture.decode(scale=min(1, _SIDE / max(picture.size) / min(right - left, bottom - top)))
        artwork = Artwork(image.rotate(-cut.rotate, expand=True) if cut.rotate else image)
    if cut.crop and tuple(cut.crop) != _WHOLE:
        artwork.crop(cut.crop)
    return artwork


def is_transparent(image: Image.Image) -> bool:
    return image.mode == "RGBA" and bool(np.asarray(image.getchannel("A")).min() <= _FAINT_ALPHA)


def marks_of(image: Image.Image) -> Marks:
    """Where it differs from a transparent ground, or else from a white one."""
    if is_transparent(image):
        return np.asarray(image.getchannel("A")) > _FAINT_ALPHA
    marks: Marks = np.asarray(flattened(image)).min(axis=-1) < _NEARLY_WHITE
    return marks


def bounds(marks: Marks) -> Part:
    height, width = marks.shape
    columns, rows = np.flatnonzero(marks.any(axis=0)).tolist(), np.flatnonzero(marks.any(axis=1)).tolist()
    return columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height


def within(outer: Part, inner: Part) -> Part:
    """A part of a part, as a part of the whole."""
    left, top, width, height = outer[0], outer[1], outer[2] - outer[0], outer[3] - outer[1]
    return left + inner[0] * width, top + inner[1] * height, left + inner[2] * width, top + inner[3] * height
