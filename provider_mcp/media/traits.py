"""What the audit asks of a picture or clip, from its headers. The decoders load when they are first needed."""

import os
import re
import struct
import warnings
from contextlib import suppress
from typing import BinaryIO, NamedTuple

lazy from PIL import ExifTags, Image

from provider_mcp.core.errors import Refusal
lazy from provider_mcp.media.video_source import opened

_END_BYTES = 256 * 1024
_TIFF_HEADERS = b"II*\0", b"MM\0*"
_LATITUDE = 2
_IN_XMP = re.compile(rb"""exif:GPSLatitude(?:=["']|>|\0)[0,./ ]{0,20}[1-9]""")


class Traits(NamedTuple):
    has_location: bool = False
    codec: str | None = None  # A clip's.


def of_picture(file: BinaryIO) -> Traits:
    """Every format keeps its Exif as a small TIFF file, and its XMP as text, near one of its ends."""
    size = os.fstat(file.fileno()).st_size
    ends = (os.pread(file.fileno(), _END_BYTES, start) for start in {0, max(0, size - _END_BYTES)})
    return Traits(any(map(has_location, ends)))


def has_location(picture: bytes) -> bool:
    return bool(_IN_XMP.search(picture)) or _in_exif(picture)


def of_clip(file: BinaryIO) -> Traits:
    with suppress(Refusal), opened(file) as stream:
        places = (value for name, value in stream.container.metadata.items() if "location" in name.lower())
        return Traits(any(re.match(r"[+-][0.]*[1-9]", place) for place in places), stream.cctx.codec.canonical_name)
    return Traits()


def _in_exif(data: bytes) -> bool:
    for start in (data.find(header) for header in _TIFF_HEADERS if header in data):
        exif = Image.Exif()
        with (
            suppress(OSError, SyntaxError, ValueError, TypeError, struct.error),
            warnings.catch_warnings(action="ignore"),
        ):
            exif.load(data[start:])
            # A camera with no fix writes zeros.
            if any(part > 0 for part in exif.get_ifd(ExifTags.IFD.GPSInfo).get(_LATITUDE, ())):
                return True
    return False
