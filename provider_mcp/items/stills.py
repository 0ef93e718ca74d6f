"""Examines the owner's files, and finds the copies among them. Runs in a worker."""

import io
import math
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.items.facts import Facts, Unusable
from provider_mcp.media import animation, artwork, mp4, sharpness, video
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Size
from provider_mcp.media.svg import Svg
from provider_mcp.store import content

_STILL = Size(400, 267)
_GREYS, _CHECK = (150, 175), 12  # Behind transparency. Both a white logo and a black one show on it.
_MINIATURE_SIDE, _COARSE_SIDE = 256, 64
_NOISY_DETAIL = 2.5  # Compression changes what is smaller than this many pixels of a copy.
# How far a copy may differ: in shape, as a ratio; and in levels of 255, at any one pixel and on average.
_SAME_SHAPE, _SAME_LEVEL, _SAME_MEAN = 0.02, 24, 3


def examine(file: BinaryIO) -> Facts | Unusable:
    try:
        return _facts(file)
    except Refusal as refusal:
        return Unusable(str(refusal))


def _facts(file: BinaryIO) -> Facts:
    media_type = content.source_type(file)
    digest = content.fast_digest(file)
    if media_type.startswith("video"):
        return Facts(digest, mp4.measure(file), _still(video.first_picture(file)))
    if media_type == content.SVG:
        svg = Svg(file)
        image = svg.draw(Size(2 * _STILL.width, 2 * _STILL.height))
        miniature = None if svg.has_text or svg.moves else _miniature(image)
        return Facts(digest, svg.size, _still(image), is_vector=True, miniature=miniature)
    picture = Picture(file)
    image = picture.decode(scale=min(1, sharpness.SIDE / max(picture.size)))
    if animation.moves(file):
        return Facts(digest, picture.size, _still(image))
    image.thumbnail((sharpness.SIDE, sharpness.SIDE), Image.Resampling.LANCZOS)
    is_blurry = not artwork.is_transparent(image) and sharpness.is_blurry(image)
    return Facts(digest, picture.size, _still(image), is_blurry=is_blurry, miniature=_miniature(image))


def _still(image: Image.Image) -> bytes:
    image = image.copy()
    image.thumbnail(_STILL)
    if image.mode == "RGBA":
        rows, columns = np.indices((image.height, image.width)) // _CHECK
        checks = Image.fromarray(np.array(_GREYS, np.uint8)[(rows + columns) % 2])
        image = Image.alpha_composite(checks.convert("RGBA"), image).convert("RGB")
    image.save(output := io.BytesIO(), "JPEG", quality=85)
    return output.getvalue()


def _miniature(image: Image.Image) -> bytes:
    opaque = flattened(_square(image, _MINIATURE_SIDE).convert("RGBA"), "grey")
    opaque.save(output := io.BytesIO(), "JPEG", quality=97)
    return output.getvalue()


def _square(image: Image.Image, side: int) -> Image.Image:
    return image.resize((side, side), Image.Resampling.BICUBIC)


def _pixels(miniature: bytes, side: int, mode: str) -> np.typing.NDArray[np.int16]:
    return np.asarray(_square(Image.open(io.BytesIO(miniature)).convert(mode), side), np.int16)


def _agree(one: np.typing.NDArray[np.int16], other: np.typing.NDArray[np.int16]) -> bool:
    differences = np.abs(one - other)
    return bool(differences.max() <= _SAME_LEVEL and differences.mean() <= _SAME_MEAN)


def copies(pictures: Sequence[tuple[Size, bytes]]) -> dict[int, int]:
    """Maps the index of each copy to that of the earlier picture that it repeats. Each is a size and a miniature.

    Every pixel must agree, so that a garden before and after the work, or a menu with new prices, is two pictures.
    """
    sizes, miniatures = [size for size, _ in pictures], [miniature for _, miniature in pictures]
    coarse = [_pixels(miniature, _COARSE_SIDE, "RGB") for miniature in miniatures]
    means = [each.mean() for each in coarse]
    shapes = [width / height for width, height in sizes]

    def are_same(one: int, other: int) -> bool:
        if abs(shapes[one] / shapes[other] - 1) > _SAME_SHAPE or abs(means[one] - means[other]) > _SAME_MEAN:
            return False
        if not _agree(coarse[one], coarse[other]):
            return False
        side = min(_MINIATURE_SIDE, math.ceil(min(max(sizes[one]), max(sizes[other])) / _NOISY_DETAIL))
        return _agree(_pixels(miniatures[one], side, "L"), _pixels(miniatures[other], side, "L"))

    found: dict[int, int] = {}
    for later in range(len(pictures)):
        for earlier in range(later):
            if earlier not in found and are_same(earlier, later):
                found[later] = earlier
                break
    return found
