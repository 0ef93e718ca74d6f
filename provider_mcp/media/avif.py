"""Encodes opaque photos as AVIF with SVT-AV1, which needs half of libaom's time for the same bytes and quality.

FFmpeg's muxer cannot write XMP, so the few boxes of the container are written here (ISO/IEC 23008-12).
"""

import os
import struct
from collections.abc import Sequence
from typing import BinaryIO

import av
from PIL import Image

from provider_mcp.core.machine import renounce_real_time
from provider_mcp.media import frames
from provider_mcp.media.plan import Size

os.environ["SVT_LOG"] = "1"  # Errors only.
# Tune 3 is for still pictures. One thread, since photos and sizes run side by side.
_OPTIONS = {"crf": "34", "svtav1-params": "avif=1:tune=3:lp=1"}
# Preset 4 saves 3% over 5 and takes 1.7 times as long: for the largest files that would cost a call its deadline.
_PRESET, _PRESET_IF_LARGE, _LARGE_PIXELS = "4", "5", 2_800_000
_BT709, _SRGB_CURVE, _FULL_RANGE = 1, 13, 2
_TEMPORAL_DELIMITER = b"\x12\0"
_PICTURE, _XMP = 1, 2  # Item numbers.


def takes(size: Size) -> bool:
    return 64 <= size.width <= 16384 and 64 <= size.height <= 8704


def scaled(image: Image.Image, sizes: Sequence[Size]) -> list[av.VideoFrame]:
    return frames.scaled(image, sizes, "ITU709", "JPEG")


def save(frame: av.VideoFrame, output: BinaryIO, xmp: bytes) -> None:
    renounce_real_time()  # Where it may, SVT-AV1 takes the highest priority, and starves the server.
    preset = _PRESET if frame.width * frame.height < _LARGE_PIXELS else _PRESET_IF_LARGE
    encoder = frames.encoder("libsvtav1", frame, _OPTIONS | {"preset": preset})
    encoder.color_primaries, encoder.color_trc = _BT709, _SRGB_CURVE
    encoder.colorspace, encoder.color_range = _BT709, _FULL_RANGE
    picture = frames.encoded(encoder, frame).removeprefix(_TEMPORAL_DELIMITER)
    start = len(_header(frame, picture, xmp, 0))
    output.write(_header(frame, picture, xmp, start) + picture + xmp)


def _header(frame: av.VideoFrame, picture: bytes, xmp: bytes, start: int) -> bytes:
    """All that comes before the picture's bytes, which are at `start`."""
    level = int.from_bytes(picture[2:4]) >> 6 & 31  # From the sequence header.
    properties = (
        _box(b"av1C", bytes([0x81, level, 0x0C, 0])),  # Main profile, 8 bits, 4:2:0.
        _box(b"ispe", struct.pack(">4xII", frame.width, frame.height)),
        _box(b"pixi", struct.pack(">4x4B", 3, 8, 8, 8)),
        _box(b"colr", struct.pack(">4s3HB", b"nclx", _BT709, _SRGB_CURVE, _BT709, 0x80)),
    )
    items = [(_PICTURE, b"av01\0", start, len(picture))]
    if xmp:
        items.append((_XMP, b"mime\0application/rdf+xml\0", start + len(picture), len(xmp)))
    places = [struct.pack(">H2xHII", item, 1, offset, length) for item, _, offset, length in items]
    kinds = [_box(b"infe", struct.pack(">B3xH2x", 2, item), kind) for item, kind, _, _ in items]
    meta = (
        _box(b"hdlr", struct.pack(">8x4s13x", b"pict")),
        _box(b"pitm", struct.pack(">4xH", _PICTURE)),
        _box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),
        _box(b"iinf", struct.pack(">4xH", len(items)), *kinds),
        _box(b"iref", bytes(4), _box(b"cdsc", struct.pack(">3H", _XMP, 1, _PICTURE))) if xmp else b"",
        # The picture has all four properties, and needs the first.
        _box(b"iprp", _box(b"ipco", *properties), _box(b"ipma", struct.pack(">4xIH5B", 1, _PICTURE, 4, 0x81, 2, 3, 4))),
    )
    data = struct.pack(">I4s", 8 + len(picture) + len(xmp), b"mdat")
    return _box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf") + _box(b"meta", bytes(4), *meta) + data


def _box(name: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)
