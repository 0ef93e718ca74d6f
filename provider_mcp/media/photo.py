"""Responsive renditions of a photo."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO

from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import plan, webp
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Focus, Role, Size

JPEG_QUALITY = 82
_WEBP_LONGEST_SIDE = 16383


def render(source: BinaryIO, *outputs: BinaryIO, role: Role, focus: Focus, xmp: bytes) -> list[Size]:
    """Writes the renditions to the first of `outputs`, narrowest first, and returns their sizes."""
    picture = Picture(source)
    sizes = plan.sizes(picture.size, role)
    if sizes[-1].height > _WEBP_LONGEST_SIDE:
        raise Refusal("The picture is too tall for WebP. Use the card role, or pick another.")
    left, top, right, bottom = plan.crop(picture.size, role, focus)
    image = picture.decode(scale=sizes[-1].width / (right - left))
    if (right - left, bottom - top) != picture.size:
        across, down = image.width / picture.size.width, image.height / picture.size.height
        image = image.crop((left * across, top * down, right * across, bottom * down))

    if role == "social":
        shared = flattened(image.resize(sizes[0], Image.Resampling.LANCZOS))
        shared.save(outputs[0], "JPEG", quality=JPEG_QUALITY, optimize=True, progressive=True, xmp=xmp)
    else:
        # The encoder releases the GIL, and the widest rendition takes about as long as the others together.
        with ThreadPoolExecutor(2) as threads:
            frames = webp.scaled(image, sizes[::-1])
            list(threads.map(partial(webp.save, xmp=xmp), frames, reversed(outputs[: len(sizes)])))
    return sizes
