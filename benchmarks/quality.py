"""Picture quality as one number."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

WINDOW = 8


def _means(plane: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of every 8x8 window, at steps of four pixels."""
    step = WINDOW // 2
    rows, columns = plane.shape[0] // step, plane.shape[1] // step
    cells = plane[: rows * step, : columns * step].reshape(rows, step, columns, step).mean(axis=(1, 3))
    return np.asarray((cells[1:, 1:] + cells[:-1, 1:] + cells[1:, :-1] + cells[:-1, :-1]) / 4)


def ssim(reference: Image.Image, picture: Image.Image) -> float:
    """SSIM over Y, Cb and Cr, weighted 4:1:1."""
    scores = []
    for first, second in zip(reference.convert("YCbCr").split(), picture.convert("YCbCr").split(), strict=True):
        a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
        mean_a, mean_b = _means(a), _means(b)
        variances = _means(a * a + b * b) - mean_a**2 - mean_b**2
        covariance = _means(a * b) - mean_a * mean_b
        low, high = (0.01 * 255) ** 2, (0.03 * 255) ** 2
        score = (2 * mean_a * mean_b + low) * (2 * covariance + high)
        scores.append((score / ((mean_a**2 + mean_b**2 + low) * (variances + high))).mean())
    return float(np.average(scores, weights=(4, 1, 1)))
