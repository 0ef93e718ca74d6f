"""Responsive renditions of a photo."""

from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from PIL import Image

from provider_mcp.errors import Refusal
from provider_mcp.media import plan
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Focus, Role, Size

WEBP_QUALITY, WEBP_METHOD = 80, 4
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
    across, down = image.width / picture.size.width, image.height / picture.size.height
    box = left * across, top * down, min(right * across, image.width), min(bottom * down, image.height)
    widest = image.resize(sizes[-1], Image.Resampling.LANCZOS, box)

    def write(size: Size, output: BinaryIO) -> None:
        # A copy even at the same size: Pillow keeps a save's options on the image, and threads share it.
        rendition = widest.resize(size, Image.Resampling.LANCZOS)
        if role == "social":
            flattened(rendition).save(output, "JPEG", quality=JPEG_QUALITY, optimize=True, progressive=True, xmp=xmp)
        else:
            save_webp(rendition, output, xmp)

    # Pillow releases the GIL, and the widest rendition takes about as long as the others together.
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, reversed(sizes), reversed(outputs[: len(sizes)])))
    return sizes


def save_webp(image: Image.Image, output: BinaryIO, xmp: bytes) -> None:
    image.save(output, "WEBP", quality=WEBP_QUALITY, method=WEBP_METHOD, xmp=xmp)
