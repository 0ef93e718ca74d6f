"""Whether a photo is blurred all over. One sharp part, such as a subject on a soft background, clears it."""

import numpy as np
from PIL import Image

SIDE = 1000  # A photo is judged at about the size that a page shows it.
_TILE, _REACH = 40, 4
_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
_CONTRAST = 24  # The grey levels that a tile's strongest edge must span to count.
_FEWEST_TILES, _BEST_TILES = 12, 4
_BLURRY = 0.33


def is_blurry(image: Image.Image) -> bool:
    """`image` has been reduced to at most `SIDE`."""
    return sharpness(image) < _BLURRY


def sharpness(image: Image.Image) -> float:
    """From 0 to 1: how abrupt its best edges are, in the direction where they are worst, since a shake has one."""
    grey = image.convert("L")
    if min(grey.size) < 2 * _TILE:
        return 1
    pixels = np.asarray(grey, np.int16)
    return min(_of_best_edges(pixels, *direction) for direction in _DIRECTIONS)


def _of_best_edges(pixels: np.typing.NDArray[np.int16], down: int, across: int) -> float:
    """A sharp edge makes most of its rise in one step. With too few edges to judge by, it counts as sharp."""
    rows, columns = ((side - 2 * _REACH) // _TILE for side in pixels.shape)

    def shifted(steps: int) -> np.typing.NDArray[np.int16]:
        top, left = _REACH + steps * down, _REACH + steps * across
        return pixels[top : top + rows * _TILE, left : left + columns * _TILE]

    def strongest(first: int, last: int) -> np.typing.NDArray[np.int16]:
        rises = np.abs(shifted(last) - shifted(first)).reshape(rows, _TILE, columns, _TILE)
        return np.asarray(rises.max(axis=(1, 3)))

    step, rise = strongest(0, 1), strongest(1 - _REACH, _REACH)
    has_edge = rise >= _CONTRAST
    if has_edge.sum() < _FEWEST_TILES:
        return 1
    # The allowance keeps the noise in a faint tile from passing for an edge.
    abruptness = step[has_edge] / (rise[has_edge] + _CONTRAST) / np.hypot(down, across) ** 0.5
    return float(np.sort(abruptness)[-_BEST_TILES])
