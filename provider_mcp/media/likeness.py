"""Lays one small grey picture exactly over another, and measures whether their fine detail is the same."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

Floats = np.typing.NDArray[np.floating[Any]]

_MIN_CORNERS = 40
_NOISE = 1.3  # Grey levels of detail that compression may add or take.
_INSIDE = 0.9  # One of the two pictures must lie this far within the other.
_MAX_COVERED = 0.5
_HOPELESS = 0.4  # Copies start at 0.7 or more, however roughly they are placed.
_STAGES = ((600, 4, 0.25), (2500, 2, 0.4), (8000, 2, 0.4))  # Pixels compared, steps taken, and the score to go on.


class Placement(NamedTuple):
    """Where a copy lies in a known picture: its corner, and the size of its pixels."""

    x: float
    y: float
    across: float
    down: float


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def intersection(self, other: Rectangle) -> Rectangle:
        return Rectangle(*map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True))

    def mirrored(self, width: int) -> Rectangle:
        return self._replace(left=width - self.right, right=width - self.left)


class Likeness(NamedTuple):
    score: float  # 1 for the same detail, about 0 for strangers.
    box: Rectangle  # The part of the copy that was compared.
    share: float  # How much of the known picture that is.


class _Overlap(NamedTuple):
    """The fine detail of what both pictures show. It is blank where something covers the copy."""

    box: Rectangle
    ours: Floats
    theirs: Floats
    covered: float


def has_detail(picture: Image.Image) -> bool:
    return _corners(_detail(picture)[0]) >= _MIN_CORNERS


def compare(copy: Image.Image, known: Image.Image, placement: Placement) -> Likeness | None:
    """Corrects a rough placement from coarse to fine. None as soon as the two are found to be strangers."""
    copy, known = copy.convert("F"), known.convert("F")
    scores: list[float] = []
    for pixels, steps, least in _STAGES:
        for _ in range(steps):
            if not (overlap := _overlap(copy, known, placement, pixels)):
                return None
            box, ours, theirs, covered = overlap
            if not scores and _correlation(ours, theirs) < _HOPELESS:
                return None
            placement = _corrected(placement, overlap)
        # Each way by itself, since a shared horizon or doorway makes strangers agree in one.
        scores.append(min(_correlation(np.diff(ours, axis=axis), np.diff(theirs, axis=axis)) for axis in (0, 1)))
        if scores[-1] < least:
            return None
    share = box.area * placement.across * placement.down / (known.width * known.height)
    inside = max(share, box.area / (copy.width * copy.height)) >= _INSIDE
    convincing = _beyond_chance(scores[0], scores[-1], min(_corners(ours), _corners(theirs)))
    return Likeness(scores[-1], box, share) if inside and convincing and covered <= _MAX_COVERED else None


def _beyond_chance(coarse: float, fine: float, corners: float) -> bool:
    """The less there is to compare, the better strangers agree. But where detail is faint, the finest is noise."""
    return corners >= _MIN_CORNERS and (fine >= 0.55 + 45 / corners or (corners < 600 and coarse >= 0.9))


def blurred(pixels: Floats, sigma: float) -> Floats:
    height, width = pixels.shape
    smooth: Floats = _gaussian(height, sigma) @ pixels @ _gaussian(width, sigma).T
    return smooth


@lru_cache(256)
def _gaussian(length: int, sigma: float) -> Floats:
    steps = np.arange(length, dtype=np.float32)
    # The floor keeps out denormal numbers, which are very slow.
    weights = np.exp(np.maximum(-((steps[:, None] - steps) ** 2) / np.float32(2 * sigma**2), -30))
    matrix: Floats = weights / weights.sum(axis=1, keepdims=True)
    return matrix


def _overlap(copy: Image.Image, known: Image.Image, at: Placement, pixels: int) -> _Overlap | None:
    if min(at.across, at.down) <= 0:
        return None
    reach = Rectangle(
        -at.x / at.across, -at.y / at.down, (known.width - at.x) / at.across, (known.height - at.y) / at.down
    )
    box = reach.intersection(Rectangle(0, 0, *copy.size))
    scale = min(1, at.across, at.down, math.sqrt(pixels / max(1, box.area)))
    size = round((box.right - box.left) * scale), round((box.bottom - box.top) * scale)
    if min(size) < 6:
        return None
    there = np.clip(np.multiply(box, (at.across, at.down) * 2) + (at.x, at.y) * 2, 0, known.size * 2)
    ours, our_contrast = _detail(copy.resize(size, Image.Resampling.BICUBIC, box))
    theirs, their_contrast = _detail(known.resize(size, Image.Resampling.BICUBIC, tuple(there)))
    gain = our_contrast / their_contrast
    clear = gain < 2 * max(0.5, float(np.median(gain)))  # Text or a badge adds contrast where it lies.
    return _Overlap(box, ours * clear, theirs * clear, 1 - float(clear.mean()))


def _detail(picture: Image.Image) -> tuple[Floats, Floats]:
    """Fine detail, evened out so that no tint matters and no bold edge outweighs the rest; and its contrast."""
    pixels = np.asarray(picture, np.float32)
    fine = blurred(pixels, 0.8) - blurred(pixels, 1.8)
    contrast = np.sqrt(blurred(fine**2, 2) + _NOISE**2)
    return fine / contrast, contrast


def _corners(detail: Floats) -> float:
    """About how many pixels show detail that runs more than one way, as a gradient, a horizon or stripes do not."""
    down, across = np.gradient(detail, axis=0), np.gradient(detail, axis=1)
    xx, yy, xy = (blurred(product, 1.5) for product in (across**2, down**2, across * down))
    weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    return float((weaker[3:-3, 3:-3] > 0.02).sum())


def _correlation(ours: Floats, theirs: Floats) -> float:
    return float((ours * theirs).sum() / math.sqrt((ours**2).sum() * (theirs**2).sum() + 1e-6))


def _corrected(at: Placement, overlap: _Overlap) -> Placement:
    """One Gauss-Newton step towards the shift and scale that make the two alike."""
    ours, theirs = blurred(overlap.ours, 1), blurred(overlap.theirs, 1)  # Else it overshoots on fine stripes.
    height, width = ours.shape
    down, across = np.gradient((ours + theirs) / 2)
    x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    slopes = np.stack([across, down, across * x + down * y]).reshape(3, -1)
    normal = slopes @ slopes.T + 1e-3 * np.eye(3)
    shift_x, shift_y, growth = np.linalg.solve(normal, slopes @ (ours - theirs).ravel())
    left, top, right, bottom = overlap.box
    return Placement(
        at.x + at.across * (shift_x * (right - left) / width - growth * left),
        at.y + at.down * (shift_y * (bottom - top) / height - growth * top),
        at.across * (1 + growth),
        at.down * (1 + growth),
    )
