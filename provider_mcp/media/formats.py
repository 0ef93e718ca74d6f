"""Reads each photo format as people really save it, with the flaws that browsers and phones forgive."""

import hashlib
import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from PIL import ExifTags, Image, UnidentifiedImageError
lazy from pillow_heif import HeifImageFile  # Few photos need it, and it is slow to load.

from provider_mcp.core.errors import Refusal

Image.MAX_IMAGE_PIXELS = None  # The limit is checked here, before any decoding.
MAX_PIXELS = 210_000_000  # The "200 megapixels" of phones are up to 201.
_LOWER_LIMITS = {"WEBP": 100_000_000, "AVIF": 100_000_000}  # Their decoders hold four copies of the picture.
_MOST_BOXES, _MOST_HEADER_BYTES = 1000, 1 << 20
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
# Stands in for missing data, after each of the markers at which a decoder may start again.
_JPEG_NOISE = b"".join(bytes([*range(1, 255), 0xFF, restart]) for restart in range(0xD0, 0xD8)) + bytes(range(255))
_TWO_PROPERTY_TABLES = re.compile(rb"\0\0\0.ipma\0{7}\x01(.{4,16}?)\0\0\0.ipma\0{7}\x01", re.S)


def opened(file: BinaryIO) -> Image.Image:
    """With only its header read."""
    image = _identified(file)
    if image.width * image.height > (most := _LOWER_LIMITS.get(image.format or "", MAX_PIXELS)):
        raise Refusal(
            f"The picture is {image.width}x{image.height}, over the limit of {most // 10**6} million pixels. "
            "Use a smaller one."
        )
    return image


def loaded(file: BinaryIO, least: tuple[int, int]) -> Image.Image:
    """Decoded at a smaller size where the format has one, but not under `least`."""
    image = opened(file)
    if least != (1, 1) or image.format != "HEIF":  # A check for damage must not read just the thumbnail.
        image.draft(None, least)
    try:
        image.load()
    except OSError:
        file.seek(0)
        if image.format not in ("JPEG", "MPO") or not _lacks_only_its_end(body := file.read().rstrip(b"\xff")):
            raise
        return loaded(io.BytesIO(body + _JPEG_END), least)
    return image


def orientation(image: Image.Image, file: BinaryIO) -> int | None:
    """EXIF's. Browsers show a picture whose EXIF is broken as it is stored."""
    with suppress(SyntaxError, struct.error):
        # Not PNG's own method, which decodes the picture to look behind it. Browsers do not look there.
        exif = Image.Image.getexif(image)
        if image.format != "HEIF":
            return exif.get(ExifTags.Base.Orientation)
        # libheif turns a picture as its boxes say. Some files have no such box, and say it in EXIF alone.
        shot = exif.get_ifd(ExifTags.IFD.Exif)
        is_turned = (shot.get(ExifTags.Base.ExifImageHeight), shot.get(ExifTags.Base.ExifImageWidth)) == image.size
        if not is_turned and not re.search(rb"\0\0\0\x09(irot|imir)", _heif_header(file)):
            return image.info.get("original_orientation")
    return None


def _identified(file: BinaryIO) -> Image.Image:
    file.seek(0)
    # Pillow's AVIF reader takes up any HEIF file that does not name its codec first, and then fails on it.
    with suppress(UnidentifiedImageError, RuntimeError):
        return Image.open(file, formats=("JPEG", "PNG", "WEBP", "AVIF", "GIF"))
    # libheif would leave missing tiles blank. Phones append other things after the data, which do not matter.
    ends = [end for kind, _, end in _boxes(file) if kind == b"mdat"]
    if not ends or ends[-1] > file.seek(0, os.SEEK_END):
        raise EOFError
    file.seek(0)
    if file.read(12)[8:] == b"avif":
        file.seek(0)
        return Image.open(io.BytesIO(_with_one_property_table(file.read())), formats=["AVIF"])
    file.seek(0)
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def _boxes(heif: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of each outermost box."""
    length, start = heif.seek(0, os.SEEK_END), 0
    for _ in range(_MOST_BOXES):
        heif.seek(min(start, length))
        size, kind, long_size = struct.unpack(">I4sQ", heif.read(16).ljust(16, b"\0"))
        end = start + (long_size if size == 1 else size)
        yield kind, start, end
        if not size:
            break
        start = end


def _heif_header(heif: BinaryIO) -> bytes:
    start, end = next(((start, end) for kind, start, end in _boxes(heif) if kind == b"meta"), (0, 0))
    heif.seek(start)
    return heif.read(min(end - start, _MOST_HEADER_BYTES))


def _with_one_property_table(avif: bytes) -> bytes:
    """Early encoders gave the transparency an `ipma` box of its own, which libavif refuses. No other byte moves."""
    if not (found := _TWO_PROPERTY_TABLES.search(avif, 0, _MOST_HEADER_BYTES)):
        return avif
    size = avif[found.start() + 3] + avif[found.end(1) + 3]
    entries = found[1] + avif[found.end() : found.start() + size]
    table = struct.pack(">I4s4xI", size, b"ipma", 2) + entries
    return avif[: found.start()] + table.ljust(size, b"\0") + avif[found.start() + size :]


def _lacks_only_its_end(jpeg: bytes) -> bool:
    """Whether its last scan holds the finest detail, and gives the same pixels whatever follows."""
    if jpeg.endswith((_JPEG_END, bytes(16))):  # A download that stopped may be filled up with zeros.
        return False
    scan = jpeg.rpartition(_JPEG_SCAN)[2]
    length = int.from_bytes(scan[:2])
    last_coefficient, precision = scan[length - 2 : length]

    def digest(ending: bytes) -> bytes:
        return hashlib.sha256(opened(io.BytesIO(jpeg + ending)).tobytes()).digest()

    return last_coefficient == 63 and precision % 16 == 0 and digest(_JPEG_END) == digest(_JPEG_NOISE + _JPEG_END)
