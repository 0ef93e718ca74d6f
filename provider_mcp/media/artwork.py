"""A logo's source, from pixels or from an SVG: rotated, cropped, and without its empty margins."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import animation
from provider_mcp.media.cut import Cut
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Edges, Size, box_of
from provider_mcp.media.svg import Svg

Marks = np.typing.NDArray[np.bool_]
_SIDE = 1200  # Of the pixels that are worked on.
_LEAST_GROUND = 0.06
WHOLE: Edges = 0, 0, 1, 1
_FAINT_ALPHA, _NEARLY_WHITE = 3, 240
_CLEARANCE = 0.04  # Of a white ground that is kept around the marks, as a share of their shorter side.


class Artwork:
    def __init__(self, file: BinaryIO, cut: Cut, is_svg: bool) -> None:
        self._source = Svg(file, cut.rotate, cut.crop) if is_svg else Picture(file, cut.rotate, cut.crop)
        self.svg = self._source if isinstance(self._source, Svg) else None
        self.part = cut.crop or WHOLE  # Where it lies in the rotated source.
        self.image = self._pixels()
        self.notes = self.svg.notes if self.svg else [animation.FROZEN] if animation.moves(file) else []

    def _pixels(self) -> Image.Image:
        """RGB or RGBA."""
        if isinstance(self._source, Svg):
            return self._source.draw(Size(_SIDE, _SIDE))
        return self._source.decode(scale=min(1, _SIDE / max(self._source.size)))

    def _crop(self, part: Edges) -> None:
        if isinstance(self._source, Svg):
            self._source.crop(part)
        else:
            self._source = self._source.within(box_of(part))
        self.part, self.image = within(self.part, part), self._pixels()

    def trim(self, least: float) -> bool:
        """Takes off transparent or white margins, if they make up the share `least` of its width or its height."""
        if self.svg and (self.svg.has_text or self.svg.moves):  # A browser may draw those anywhere.
            return False
        marks = marks_of(self.image)
        if not marks.any() and is_transparent(self.image):
            raise Refusal("The picture is blank, or the part that crop names is. Use another.")
        if not marks.any():
            return False
        left, top, right, bottom = bounds(marks)
        height, width = marks.shape
        spare = 1 if is_transparent(self.image) else _CLEARANCE * min((right - left) * width, (bottom - top) * height)
        across, down = spare / width, spare / height
        part = max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down)
        if is_worth_it := min(part[2] - part[0], part[3] - part[1]) <= 1 - least:
            self._crop(part)
        return is_worth_it


def is_transparent(image: Image.Image) -> bool:
    """Whether it stands on a transparent ground. A rim or rounded corners are too little to be one."""
    return image.mode == "RGBA" and bool(np.mean(np.asarray(image.getchannel("A")) <= _FAINT_ALPHA) > _LEAST_GROUND)


def marks_of(image: Image.Image) -> Marks:
    """Where it differs from a transparent ground, or else from a white one."""
    if is_transparent(image):
        return np.asarray(image.getchannel("A")) > _FAINT_ALPHA
    marks: Marks = np.asarray(flattened(image)).min(axis=-1) < _NEARLY_WHITE
    return marks


def bounds(marks: Marks) -> Edges:
    height, width = marks.shape
    columns, rows = np.flatnonzero(marks.any(axis=0)).tolist(), np.flatnonzero(marks.any(axis=1)).tolist()
    return columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height


def within(outer: Edges, inner: Edges) -> Edges:
    """A part of a part, as a part of the whole."""
    across, down = (whole.part(part) for whole, part in zip(box_of(outer), box_of(inner), strict=True))
    return across.start, down.start, across.end, down.end
