"""What matters in a photo, and where a crop keeps it. All places are fractions of the photo, along one axis."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from provider_mcp.media import yunet
from provider_mcp.media.decode import flattened, pixel_edges
from provider_mcp.media.plan import Box, Span

Axis = Literal[0, 1]  # Across, down.
Values = NDArray[np.float64]
# Pixels to search. The coarse size is enough for a position. The fine one finds faces that the usual missed.
_COARSE, _USUAL, _FINE = 80_000, 170_000, 500_000
_HEAD = (0.3, 0.3), (0.55, 0.2)  # Room before and after a face for hair, ears and chin, in its widths and heights.
_BYSTANDER = 0.15  # Of the main face's area.
_GRID_PIXELS = 6000
_STEPS = 1000


class Subject:
    """The faces, the main one first; without any, how much each point stands out. Of a clip, in all its `images`."""

    def __init__(self, *images: Image.Image, closely: bool) -> None:
        small = [shrunk(image, _USUAL if closely else _COARSE) for image in images]
        found = [face for image in small for face in _faces(image, 0.6)]
        if closely and not found:
            found = [face for image in images for face in _faces(shrunk(image, _FINE), 0.8)]
        found.sort(key=_prominence, reverse=True)
        self.faces = [face for face in found if _prominence(face) >= _BYSTANDER * _prominence(found[0])]
        self._interest = None if found else np.sum([_interest(image) for image in small], axis=0)

    def place(self, axis: Axis, length: float, near: float | None = None) -> float:
        """The start of the window of this length that keeps the most.

        Of several, it is the nearest to `near`, or else to the one that frames the subject best.
        """
        if length >= 1:
            return 0
        starts = np.linspace(0, 1 - length, _STEPS + 1)
        if self._interest is None:
            best, ideal = self._keeping_faces(axis, starts, length)
        else:
            best, ideal = _keeping_interest(self._interest.sum(axis), starts, length)
        return float(best[np.abs(best - (ideal if near is None else near)).argmin()])

    def _keeping_faces(self, axis: Axis, starts: Values, length: float) -> tuple[Values, float]:
        main, *others = self._spans(axis)
        room = _room(main, axis, starts, length)
        starts = starts[room == room.max()]
        worth = np.zeros_like(starts)
        for face in others:  # Half a face is worse than none.
            is_cut = (face.start < starts + length) & (face.end > starts)
            room = _room(face, axis, starts, length)
            worth += np.where(room >= 0, 1 + room, -1.0 * is_cut)
        best = starts[worth == worth.max()]
        kept = [main, *(face for face in others if _room(face, axis, best[:1], length) >= 0)]
        before, after = min(face.start for face in kept), 1 - max(face.end for face in kept)
        # The room that is left is divided as the photographer divided it.
        return best, (1 - length) * (before / (before + after) if before + after else 0.5)

    def _spans(self, axis: Axis) -> list[Span]:
        return [face.box[axis] for face in self.faces]


def _room(face: Span, axis: Axis, starts: Values, length: float) -> Values:
    """For each window: 1 if it holds the whole head, 0 if just the face, and less if it cuts the face."""
    margins = np.array([face.start - starts, starts + length - face.end]) / (face.end - face.start)
    # Very little room is shared evenly, since a face's outline is not exact.
    before, after = (np.interp(margins[n], (-100, 0.05, _HEAD[axis][n]), (-100, 0.05, 1)) for n in (0, 1))
    return np.asarray(np.minimum(before, after)).round(6)


def _keeping_interest(interest: Values, starts: Values, length: float) -> tuple[Values, float]:
    edges, total = np.linspace(0, 1, len(interest) + 1), np.append(0, interest.cumsum()) / interest.sum()
    kept = np.interp(starts + length, edges, total) - np.interp(starts, edges, total)
    first, last = np.interp((0.1, 0.9), total, edges)
    # Only a clear gain is worth moving from the middle of the subject.
    return starts[kept >= 0.93 * kept.max()], (first + last - length) / 2


def _area(face: yunet.Face) -> float:
    return (face.right - face.left) * (face.bottom - face.top)


def _prominence(face: yunet.Face) -> float:
    return _area(face) * min(1, face.confidence / 0.85) ** 2


def _faces(image: Image.Image, sure: float) -> list[yunet.Face]:
    """A real face that fills the picture is unmistakable, while a large blur can be a little like one."""
    found = filter(_area, yunet.faces(image))
    return [face for face in found if face.confidence >= max(sure, 0.6 + 0.25 * _area(face))]


def _interest(image: Image.Image) -> Values:
    """High where a colour is unlike those of the borders and there is detail in focus, and towards the middle."""
    small = shrunk(image, _GRID_PIXELS)
    colours = np.asarray(small.filter(ImageFilter.BoxBlur(1)).convert("YCbCr"), np.float64) * (1, 2.5, 2.5)
    border = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    border = border[:: math.ceil(len(border) / 48)]
    distances = np.abs(colours[:, :, None] - border).sum(-1)
    # A subject may touch the border, so a colour is background only if a fifth of the border has it.
    unlike = np.partition(distances, len(border) // 5, -1)[..., len(border) // 5]
    sharp = np.asarray(detail(image).resize(small.size, Image.Resampling.BOX).filter(ImageFilter.BoxBlur(2)))
    down, across = (1 - 0.6 * np.linspace(-1, 1, side) ** 2 for side in unlike.shape)
    strength = 0.7 * unlike / (unlike.max() + 10) + sharp / (sharp.max() + 4.0)
    return np.asarray((strength**3 + 1e-6) * down[:, None] * across)


def detail(image: Image.Image) -> Image.Image:
    """How far each point of a small grey copy is from its neighbours."""
    grey = shrunk(image, _USUAL).convert("L")
    return ImageChops.difference(grey, grey.filter(ImageFilter.BoxBlur(2)))


def cropped(image: Image.Image, box: Box) -> Image.Image:
    edges = pixel_edges(box, image.size)
    return image if edges == (0, 0, *image.size) else image.crop(edges)


def shrunk(image: Image.Image, pixels: int) -> Image.Image:
    """In RGB, with about that many pixels at most."""
    scale = min(1, math.sqrt(pixels / (image.width * image.height)))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return flattened(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5))
