"""Bytes at equal quality, by SSIMULACRA2."""

import io
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from PIL import Image
from ssimulacra2 import compute_ssimulacra2

from provider_mcp.media.decode import Picture


class Point(NamedTuple):
    bytes: int
    score: float


def judge(photos: Sequence[Path], renditions: Sequence[Path]) -> list[Point]:
    """Each rendition against a Lanczos reduction of its whole photo, upright and in sRGB."""

    def point(photo: Path, rendition: Path) -> Point:
        reference = io.BytesIO()
        with photo.open("rb") as original, Image.open(rendition) as made:
            Picture(original).decode().resize(made.size, Image.Resampling.LANCZOS).save(reference, "BMP")
        return Point(rendition.stat().st_size, compute_ssimulacra2(reference, rendition))

    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(point, photos, renditions))


def bytes_ratio(ours: Sequence[Point], lower: Sequence[Point], higher: Sequence[Point]) -> float:
    """To what a peer would write for the same score on each photo, read off the line through two of its settings."""
    return geometric_mean(
        own.bytes / (low.bytes * math.pow(high.bytes / low.bytes, (own.score - low.score) / (high.score - low.score)))
        for own, low, high in zip(ours, lower, higher, strict=True)
    )
