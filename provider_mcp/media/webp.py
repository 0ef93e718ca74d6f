"""Scales and encodes WebP through FFmpeg.

Pixels become YUV once, which is what WebP stores. FFmpeg scales those five times as fast as Pillow scales RGB.
"""

import struct
from collections.abc import Sequence
from fractions import Fraction
from typing import BinaryIO

import av
from PIL import Image

from provider_mcp.media.plan import Size

# Effort 2 is three times as fast, but takes a fifth more bytes for the same quality.
_OPTIONS = {"quality": "80", "compression_level": "4"}
_RIFF_HEADER, _HAS_XMP = 12, 0x04


def scaled(image: Image.Image, sizes: Sequence[Size]) -> list[av.VideoFrame]:
    """An RGB or RGBA image at each of `sizes`, widest first."""
    if image.mode == "RGBA":  # Unlike FFmpeg, Pillow keeps the colours of transparent pixels from bleeding.
        return [_frame(image.resize(size, Image.Resampling.LANCZOS)).reformat(format="yuva420p") for size in sizes]
    frames = [_frame(image)]
    for size in sizes:
        frames.append(frames[-1].reformat(*size, format="yuv420p", interpolation="LANCZOS", threads=1))
    return frames[1:]


def save(frame: av.VideoFrame, output: BinaryIO, xmp: bytes) -> None:
    encoder = av.CodecContext.create("libwebp", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.format = frame.width, frame.height, frame.format
    encoder.time_base, encoder.options = Fraction(1), dict(_OPTIONS)
    (packet,) = encoder.encode(frame) + encoder.encode()
    chunks = bytearray(packet)[_RIFF_HEADER:]
    if not chunks.startswith(b"VP8X"):  # Metadata needs this header, which so far only transparency brings.
        canvas = b"".join((side - 1).to_bytes(3, "little") for side in (frame.width, frame.height))
        chunks[:0] = _chunk(b"VP8X", bytes(4) + canvas)
    chunks[8] |= _HAS_XMP
    output.write(_chunk(b"RIFF", b"WEBP" + chunks + _chunk(b"XMP ", xmp)))


def _frame(image: Image.Image) -> av.VideoFrame:
    return av.VideoFrame.from_bytes(image.tobytes("raw", image.mode.ljust(4, "X")), *image.size, "rgba")


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
