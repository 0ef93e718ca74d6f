"""Examines the owner's files, and finds the copies among them. Runs in a worker."""

import io
import os
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.items.facts import Facts, Unusable
from provider_mcp.media import animation, artwork, mp4, sharpness, video
from provider_mcp.media.decode import Picture
from provider_mcp.media.plan import Size
from provider_mcp.media.svg import Svg
from provider_mcp.store import content

_STILL = Size(400, 267)
_GREYS, _CHECK = (150, 175), 12  # Behind transparency. Both a white logo and a black one show on it.
_MINIATURE = Size(64, 64)
_SAME_SHAPE, _SAME_LEVEL, _SAME_MEAN = 0.02, 24, 3
_EXPORT_IT = {
    "application/pdf": "A PDF or Illustrator file. Export it as SVG or PNG.",
    "application/postscript": "An EPS or Illustrator file. Export it as SVG or PNG.",
    "application/zip": "An archive. Unpack it.",
}


def examine(file: BinaryIO) -> Facts | Unusable:
    try:
        return _facts(file)
    except Refusal as refusal:
        return Unusable(str(refusal))


def _facts(file: BinaryIO) -> Facts:
    media_type = _source_type(file)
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


def _source_type(file: BinaryIO) -> str:
    if not (size := os.fstat(file.fileno()).st_size):
        raise Refusal("It is empty.")
    media_type = content.sniff(file)
    if media_type not in content.SOURCE_ENDINGS:
        advice = {"image": " Export it as JPEG or PNG.", "video": " Export it as MP4."}.get(
            media_type.split("/")[0], ""
        )
        raise Refusal(_EXPORT_IT.get(media_type, f"It holds {media_type}.{advice}"))
    if size > (most := content.SOURCE_BYTES["video" if media_type.startswith("video") else "photo"]):
        raise Refusal(f"It is over the limit of {most >> 20:,} MiB. Export a smaller one.")
    return media_type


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
    small = image.resize(_MINIATURE, Image.Resampling.BICUBIC).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", _MINIATURE, "grey"), small).convert("RGB").tobytes()


def copies(pictures: Sequence[tuple[Size, bytes]]) -> dict[int, int]:
    """By the position of each that repeats an earlier one, that one's. Each is a size and a miniature.

    Every pixel must agree, so that the same garden before and after the work is two pictures.
    """
    pixels = [np.frombuffer(miniature, np.uint8).astype(np.int16) for _, miniature in pictures]
    means = [each.mean() for each in pixels]
    shapes = [width / height for (width, height), _ in pictures]

    def are_same(one: int, other: int) -> bool:
        if abs(shapes[one] / shapes[other] - 1) > _SAME_SHAPE or abs(means[one] - means[other]) > _SAME_MEAN:
            return False
        differences = np.abs(pixels[one] - pixels[other])
        return bool(differences.max() <= _SAME_LEVEL and differences.mean() <= _SAME_MEAN)

    found: dict[int, int] = {}
    for later in range(len(pictures)):
        for earlier in range(later):
            if earlier not in found and are_same(earlier, later):
                found[later] = earlier
                break
    return found
