"""Lays one small grey picture exactly over another, and measures whether their fine detail is the same."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

Floats = np.typing.NDArray[np.floating[Any]]
Box = tuple[float, float, float, float]

_MIN_SIDE = 12
_MIN_DETAIL = 150  # Pixels.
_NOISE = 1.0  # Grey levels of detail that compression may add or take.
_INSIDE = 0.9  # One of the two pictures must lie this far within the other.
_STAGES = ((600, 4, 0.5), (2500, 2, 0.5), (10_000, 1, 0))  # Pixels compared, steps taken, and the score to go on.


class Placement(NamedTuple):
    """Where a copy lies in a known picture: its corner, and the size of its pixels."""

    x: float
    y: float
    across: float
    down: float


class Likeness(NamedTuple):
    score: float  # 1 for the same detail, about 0 for strangers.
    box: Box  # The part of the copy that was compared.


def has_detail(picture: Image.Image) -> bool:
    return min(picture.size) >= _MIN_SIDE and _corners(_detail(np.asarray(picture, np.float32))) >= _MIN_DETAIL


def compare(copy: Image.Image, known: Image.Image, placement: Placement) -> Likeness | None:
    """Corrects a rough placement from coarse to fine, and gives up as soon as the two are clearly strangers."""
    copy, known = copy.convert("F"), known.convert("F")
    for pixels, steps, least in _STAGES:
        for _ in range(steps):
            if not (pair := _overlap(copy, known, placement, pixels)):
                return None
            box, ours, theirs = pair
            placement = _corrected(placement, box, ours, theirs)
        score = _agreement(ours, theirs)
        if score < least:
            return None
    share = area(box) / min(copy.width * copy.height, known.width * known.height / placement.across / placement.down)
    return Likeness(score, box) if share >= _INSIDE and min(_corners(ours), _corners(theirs)) >= _MIN_DETAIL else None


def area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def blurred(pixels: Floats, sigma: float) -> Floats:
    height, width = pixels.shape
    return _gaussian(height, sigma) @ pixels @ _gaussian(width, sigma).T


@lru_cache(256)
def _gaussian(length: int, sigma: float) -> Floats:
    steps = np.arange(length, dtype=np.float32)
    # The floor keeps out denormal numbers, which are very slow.
    weights = np.exp(np.maximum(-((steps[:, None] - steps) ** 2) / np.float32(2 * sigma**2), -30))
    matrix: Floats = weights / weights.sum(axis=1, keepdims=True)
    return matrix


def _overlap(copy: Image.Image, known: Image.Image, at: Placement, pixels: int) -> tuple[Box, Floats, Floats] | None:
    """The detail of what both show, no finer than either has it."""
    if min(at.across, at.down) <= 0:
        return None
    left, top = max(0, -at.x / at.across), max(0, -at.y / at.down)
    right, bottom = min(copy.width, (known.width - at.x) / at.across), min(copy.height, (known.height - at.y) / at.down)
    box = left, top, right, bottom
    scale = min(1, at.across, at.down, math.sqrt(pixels / max(1, area(box))))
    size = round((right - left) * scale), round((bottom - top) * scale)
    if min(size) < _MIN_SIDE / 2:
        return None
    there = np.clip(np.multiply(box, (at.across, at.down) * 2) + (at.x, at.y) * 2, 0, known.size * 2)
    ours = copy.resize(size, Image.Resampling.BICUBIC, box)
    theirs = known.resize(size, Image.Resampling.BICUBIC, tuple(there))
    return box, _detail(np.asarray(ours)), _detail(np.asarray(theirs))


def _detail(pixels: Floats) -> Floats:
    """Fine detail at an even contrast, so that a tint changes nothing and no bold edge outweighs the rest."""
    fine = blurred(pixels, 0.7) - blurred(pixels, 1.8)
    return fine / np.sqrt(blurred(fine**2, 2.5) + _NOISE**2)


def _corners(detail: Floats) -> float:
    """About how many pixels show detail that runs more than one way, as a gradient, a horizon or stripes do not."""
    down, across = np.gradient(detail[3:-3, 3:-3]) if min(detail.shape) > 7 else np.zeros((2, 1, 1))
    xx, yy, xy = (blurred(product, 1.5) for product in (across**2, down**2, across * down))
    weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    return float((weaker > 0.02).sum())


def _agreement(ours: Floats, theirs: Floats) -> float:
    return float((ours * theirs).sum() / math.sqrt((ours**2).sum() * (theirs**2).sum() + 1e-6))


def _corrected(at: Placement, box: Box, ours: Floats, theirs: Floats) -> Placement:
    """One Gauss-Newton step towards the shift and stretch that make the two alike."""
    height, width = ours.shape
    down, across = np.gradient((ours + theirs) / 2)
    x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    slopes = np.stack([across, down, across * x, down * y]).reshape(4, -1)
    normal = slopes @ slopes.T + 1e-3 * np.eye(4)
    shift_x, shift_y, grow_x, grow_y = np.linalg.solve(normal, slopes @ (ours - theirs).ravel())
    left, top, right, bottom = box
    return Placement(
        at.x + at.across * (shift_x * (right - left) / width - grow_x * left),
        at.y + at.down * (shift_y * (bottom - top) / height - grow_y * top),
        at.across * (1 + grow_x),
        at.down * (1 + grow_y),
    )
