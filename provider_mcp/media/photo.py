"""Responsive renditions of a photo."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO

from PIL import Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media import plan, webp
from provider_mcp.media.cut import Cut, Focus, Rendered, Rendition, TextAdvice
from provider_mcp.media.decode import Picture, flattened
from provider_mcp.media.plan import Role, Size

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


def cut(source: BinaryIO, outputs: Sequence[BinaryIO], cut: Cut, xmp: bytes) -> Rendered:
    """Writes the renditions to the first of `outputs`."""
    picture = Picture(source)
    crops = plan.crops(picture.size, cut)
    if max(crop.sizes[-1].height for crop in crops.values()) > _WEBP_LONGEST_SIDE:
        raise Refusal("The picture is too tall for the web. Give it an aspect, or use another.")
    image = picture.decode(scale=max(crop.sizes[-1].width / crop.window.width for crop in crops.values()))
    x, y = cut.focus or (0.5, 0.36)
    files: list[Rendition] = []
    for slot, crop in crops.items():
        across, down = crop.window.width / picture.size.width, crop.window.height / picture.size.height
        left, top = min(max(x - across / 2, 0), 1 - across), min(max(y - down / 2, 0), 1 - down)
        box = left * image.width, top * image.height, (left + across) * image.width, (top + down) * image.height
        kind = "jpg" if cut.role == "social" else "webp" if slot == "fallback" else cut.format or "avif"
        for size in crop.sizes:
            scaled, output = image.resize(size, Image.Resampling.LANCZOS, box), outputs[len(files)]
            if kind == "jpg":
                flattened(scaled).save(output, "JPEG", quality=JPEG_QUALITY, optimize=True, progressive=True, xmp=xmp)
            elif kind == "webp":
                scaled.save(output, "WEBP", xmp=xmp)
            else:
                scaled.save(output, "AVIF", quality=55, speed=9, max_threads=1, xmp=xmp)
            files.append(Rendition(f"{'-phone' * (slot == 'phone')}-{size.width}.{kind}", slot, *size))
    return Rendered(tuple(files), cut.focus, TextAdvice("center", "white", 0.55) if cut.role == "hero" else None)
