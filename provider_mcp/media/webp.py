"""Encodes opaque photos as WebP, from the YUV frames that it stores."""

import struct
from collections.abc import Sequence
from typing import BinaryIO

import av
from PIL import Image

from provider_mcp.media import frames
from provider_mcp.media.plan import Size

# Effort 2 is three times as fast, but takes a fifth more bytes for the same quality.
_OPTIONS = {"quality": "79", "compression_level": "4"}
_RIFF_HEADER, _HAS_XMP = 12, 0x04


def scaled(image: Image.Image, sizes: Sequence[Size]) -> list[av.VideoFrame]:
    return frames.scaled(image, sizes, "ITU601", "MPEG")


def save(frame: av.VideoFrame, output: BinaryIO, xmp: bytes) -> None:
    chunks = frames.encoded(frames.encoder("libwebp", frame, _OPTIONS), frame)[_RIFF_HEADER:]
    if xmp:
        canvas = b"".join((side - 1).to_bytes(3, "little") for side in (frame.width, frame.height))
        chunks = _chunk(b"VP8X", struct.pack("<I", _HAS_XMP) + canvas) + chunks + _chunk(b"XMP ", xmp)
    output.write(_chunk(b"RIFF", b"WEBP" + chunks))


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
