"""Chooses how a crop is scaled and encoded: as a photo, as a photo with transparency, or as a logo or drawing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, BinaryIO, Literal

import numpy as np
from PIL import Image, ImageChops

from provider_mcp.media import avif, webp
from provider_mcp.media.decode import flattened
from provider_mcp.media.plan import Size

Encoding = Literal["avif", "webp", "jpg"]
Writer = Callable[[BinaryIO], None]
_AVIF = {"format": "AVIF", "subsampling": "4:4:4", "speed": 6, "max_threads": 1, "autotiling": False}
_JPEG = {"format": "JPEG", "optimize": True, "progressive": True}
_PHOTO: dict[Encoding, dict[str, Any]] = {
    "avif": _AVIF | {"quality": 52, "speed": 7},
    "webp": {"format": "WEBP", "quality": 80},
    "jpg": _JPEG | {"quality": 82},
}
_DRAWING: dict[Encoding, dict[str, Any]] = {
    # The default tuning neglects thin lines.
    "avif": _AVIF | {"quality": 85, "advanced": {"tune": "psnr", "alpha:lossless": "1"}},
    "webp": {"format": "WEBP", "lossless": True},
    "jpg": _JPEG | {"quality": 90, "subsampling": "4:4:4"},
}
_FLAT = 0.8
_GROUND, _FEW_INKS, _THIN_LINES = 0.4, 0.5, 0.2  # The least shares that make lettering.


def is_drawing(image: Image.Image) -> bool:
    """Whether most of what shows is in flat colours, and the rest in few: a product on white is a photo."""
    sample = image.resize((min(image.width, 400), min(image.height, 400)), Image.Resampling.NEAREST).convert("RGBA")
    pixels = np.asarray(sample)
    _, counts = np.unique(pixels[pixels[..., 3] > 0, :3].astype(np.int32) @ (1, 1 << 8, 1 << 16), return_counts=True)
    return bool(len(counts) < 2048 and np.sort(counts)[-16:].sum() >= _FLAT * counts.sum())


def is_coloured_lettering(image: Image.Image) -> bool:
    """Whether thin lines of few colours stand on a plain ground, even under a JPEG's noise.

    A photo's encoding keeps colour at half the size, which would smear them.
    """
    if image.mode != "RGB":
        return False
    sample = np.asarray(image.resize((min(image.width, 200), min(image.height, 200)), Image.Resampling.NEAREST))
    coarse = (sample // 16).astype(np.int32) @ (1, 16, 256)
    ground, *inks = np.sort(np.bincount(coarse.ravel()))[::-1][:16] / coarse.size
    if not _GROUND <= ground < 1 or sum(inks) < _FEW_INKS * (1 - ground):
        return False
    colours = image.reduce(max(1, min(image.width // 828, image.height))).convert("YCbCr")
    halved = colours.reduce(2).resize(colours.size, Image.Resampling.BILINEAR)
    smeared = np.asarray(ImageChops.difference(colours, halved))[..., 1:].max(-1) > 8
    return bool(smeared.mean() >= _THIN_LINES * (1 - ground))


def writers(image: Image.Image, sizes: Sequence[Size], kind: Encoding, xmp: bytes, *, drawing: bool) -> list[Writer]:
    """One for each of `sizes`. They do the slow part, and may run side by side."""
    if image.mode == "RGB" and not drawing:
        if kind == "avif" and all(map(avif.takes, sizes)):
            return [partial(avif.save, frame, xmp=xmp) for frame in avif.scaled(image, sizes)]
        if kind == "webp":
            return [partial(webp.save, frame, xmp=xmp) for frame in webp.scaled(image, sizes)]
    options = (_DRAWING if drawing else _PHOTO)[kind]

    def write(size: Size, output: BinaryIO) -> None:
        scaled = image.resize(size, Image.Resampling.LANCZOS)
        (flattened(scaled) if kind == "jpg" else _bled(scaled)).save(output, xmp=xmp, **options)

    return [partial(write, size) for size in sizes]


def _bled(image: Image.Image) -> Image.Image:
    """Gives invisible pixels the colour of visible ones nearby, so that loss makes no fringe and hides nothing."""
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    nearby = image.reduce(16).convert("RGB").resize(image.size, Image.Resampling.NEAREST)
    nearby.paste(image.convert("RGB"), mask=alpha.point(lambda level: 255 * (level > 0)))
    nearby.putalpha(alpha)
    return nearby
