"""Opaque pictures as FFmpeg's frames. It scales them several times as fast as Pillow."""

from collections.abc import Sequence
from fractions import Fraction

import av
from av.video.reformatter import Interpolation
from PIL import Image

from provider_mcp.media.plan import Size

_SCALING = Interpolation.LANCZOS | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


def scaled(image: Image.Image, sizes: Sequence[Size], matrix: str, levels: str) -> list[av.VideoFrame]:
    """An RGB image as YUV 4:2:0 at each of `sizes`, narrowest first. Each is made from the next wider."""
    frame = av.VideoFrame.from_bytes(image.tobytes("raw", "RGBX"), *image.size, "rgba")
    made = []
    for size in reversed(sizes):
        frame = frame.reformat(
            *size, "yuv420p", dst_colorspace=matrix, dst_color_range=levels, interpolation=_SCALING, threads=1
        )
        made.append(frame)
    return made[::-1]


def encoder(name: str, frame: av.VideoFrame, options: dict[str, str]) -> av.VideoCodecContext:
    codec = av.CodecContext.create(name, "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.format = frame.width, frame.height, frame.format
    codec.time_base, codec.options = Fraction(1), dict(options)
    return codec


def encoded(codec: av.VideoCodecContext, frame: av.VideoFrame) -> bytes:
    (packet,) = codec.encode(frame) + codec.encode()
    return bytes(packet)
