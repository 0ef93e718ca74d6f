"""Turns a photo's numbers into sRGB, whichever way it says what they mean."""

import io
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, product
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageCms, ImageFilter

lazy from provider_mcp.media.video_colour import to_srgb  # Slow to load, and audits and sheets seldom need it.

_TABLE_STEPS = 64
_HEADER_BYTES = 1 << 16
_TAGS = {"AVIF": re.compile(rb"colrnclx\0(.)\0(.)", re.S), "PNG": re.compile(rb"\0\0\0\x04cICP(.)(.)", re.S)}
_PEAK = re.compile(rb"\0\0\0\x0cclli(..)", re.S)
_UNSPECIFIED, _PQ, _HLG = 2, 16, 18
_LIKE_SRGB = set(product((1, _UNSPECIFIED), (1, _UNSPECIFIED, 6, 13)))
_LIKE_SRGB_GAMMA = 0.05  # Browsers take a PNG's gamma for sRGB's curve if it is this near to 1 / 2.2.


class Tags(NamedTuple):
    primaries: int  # By ITU-T H.273, as is the transfer.
    transfer: int
    peak_nits: int  # Of the brightest pixel in HDR, or 0 if the file does not say.


def plain(image: Image.Image) -> Image.Image:
    """In 8 bits with no palette: L, LA, RGB, RGBA or CMYK."""
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion clips to white.
        return image.point(lambda value: value / 257).convert("L")
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB") + "A" * image.has_transparency_data
    return image if image.mode == mode else image.convert(mode)


def tags_of(image: Image.Image, file: BinaryIO) -> Tags | None:
    """HEIC, AVIF and PNG may have these in place of a profile. Pillow does not pass them on."""
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    peak = int.from_bytes(light[1]) if (light := _PEAK.search(header)) else 0
    if tags := image.info.get("nclx_profile"):
        return Tags(tags["color_primaries"], tags["transfer_characteristics"], peak)
    if image.format in _TAGS and (found := _TAGS[image.format].search(header)):
        return Tags(ord(found[1]), ord(found[2]), peak)
    return None


def converted(image: Image.Image, info: Mapping[Any, Any], tags: Tags | None) -> Image.Image:
    """A `plain` image as RGB, or as RGBA if any of it is transparent. `info` is what Pillow read from its file."""
    alpha, profile = None, info.get("icc_profile")
    if image.mode.endswith("A"):
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    if tags and tags[:2] not in _LIKE_SRGB and (not profile or tags.transfer in (_PQ, _HLG)):
        image = image.convert("RGB").filter(_table(tags))
    elif profile:
        # Browsers ignore a profile that is broken or does not fit the pixels, and so does this.
        with suppress(OSError, ImageCms.PyCMSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), image.mode, "RGB")
            if image.mode != "RGB" or _changes_colours(transform):
                image = transform.apply(image)
    elif not tags and "srgb" not in info and (gamma := info.get("gamma")) and abs(gamma * 2.2 - 1) > _LIKE_SRGB_GAMMA:
        image = image.point(lambda level: round(255 * _encoded((level / 255) ** (1 / gamma))))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha and alpha.getextrema()[0] != 255:
        image.putalpha(alpha)
    return image


def _table(tags: Tags) -> ImageFilter.Color3DLUT:
    """The one that clips get, so that a phone's HDR photos and videos match."""
    steps = np.linspace(0, 1, _TABLE_STEPS)
    signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)
    shown = to_srgb(signal, *tags) if tags.peak_nits else to_srgb(signal, tags.primaries, tags.transfer)
    return ImageFilter.Color3DLUT(_TABLE_STEPS, shown.reshape(-1, 3))


def _encoded(light: float) -> float:
    return 12.92 * light if light < 0.0031308 else 1.055 * math.pow(light, 1 / 2.4) - 0.055


def _changes_colours(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are sRGB under some name, and converting from one costs more than decoding."""
    levels = 0, 32, 96, 160, 224, 255
    probe = Image.frombytes("RGB", (len(levels) ** 3, 1), bytes(chain(*product(levels, repeat=3))))
    return max(ImageChops.difference(probe, transform.apply(probe)).tobytes()) > 2
