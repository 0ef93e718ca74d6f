"""Clips as cameras and editors write them. Colours are worked out here from the standards, not by FFmpeg."""

import io
import tempfile
from contextlib import ExitStack
from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL.Image import Transpose

from provider_mcp.demo.simulator.footage import panning
from provider_mcp.media import video
from provider_mcp.media.cut import Cut
from provider_mcp.site.markup import clip as markup
from provider_mcp.site.markup.element import write
from tests.support.clients import SLUG

PATCHES = [
    (59, 139, 100),
    (220, 30, 30),
    (30, 30, 220),
    (224, 172, 140),
    (16, 16, 16),
    (128, 128, 128),
    (240, 240, 240),
]
LUMA = {1: (0.2126, 0.0722), 5: (0.299, 0.114), 6: (0.299, 0.114), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
# Each display matrix, which shows (x, y) at (ax + cy, bx + dy), and what a camera then did to the upright picture.
MATRICES = {
    (1, 0, 0, 1): None,
    (-1, 0, 0, 1): Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Transpose.ROTATE_180,
    (0, 1, -1, 0): Transpose.ROTATE_90,
    (0, -1, 1, 0): Transpose.ROTATE_270,
    (0, 1, 1, 0): Transpose.TRANSPOSE,
    (0, -1, -1, 0): Transpose.TRANSVERSE,
}
TICKS = 2400  # A second, as on an iPhone.


def stripes(signals, size=(224, 64), matrix=1, full=False, pixels="yuv420p"):
    """A frame of upright stripes. Each of `signals` is R'G'B' from 0 to 1."""
    red, green, blue = np.array(signals, float).T
    of_red, of_blue = LUMA[matrix]
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chroma = (blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)
    frame = av.VideoFrame(*size, pixels)
    bits = frame.format.components[0].bits
    unit, top = 2 ** (bits - 8), 2**bits - 1
    rows = [luma * top if full else (16 + 219 * luma) * unit]
    rows += [128 * unit + each * (top if full else 224 * unit) for each in chroma]
    for plane, row in zip(frame.planes, rows, strict=True):
        kind = np.dtype("u1" if bits == 8 else "<u2")
        stripe = (np.arange(plane.line_size // kind.itemsize) * len(row) // plane.width).clip(max=len(row) - 1)
        plane.update(np.tile(row.round().clip(0, top).astype(kind)[stripe], plane.height).tobytes())
    return frame


def read_stripes(image, count=None):
    count = count or len(PATCHES)
    across = [int((n + 0.5) * image.width / count) for n in range(count)]
    return np.array([image.convert("RGB").getpixel((x, image.height // 2)) for x in across])


def numbered(count, size=(256, 64)):
    """Frames that spell their own number in eight stripes."""
    return [stripes([[n >> bit & 1] * 3 for bit in range(8)], size) for n in range(count)]


def number_of(image):
    return sum(1 << bit for bit, (grey, *_) in enumerate(read_stripes(image, 8)) if grey > 128)


def played(path):
    """The time and number of each `numbered` frame."""
    with av.open(path) as file:
        return [(round(frame.time, 3), number_of(frame.to_image())) for frame in file.decode(video=0)]


def turned(a, b, c, d):
    """A `prepare` that sets the display matrix."""
    return lambda _, stream: stream.set_display_matrix([a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30])


def clip(frames, *, rate=25, times=None, codec="libx264", container="mp4", prepare=None, options=None, **tags):
    """`times` are in seconds, and negative ones are hidden by an edit list. `prepare` gets the file and its stream."""
    assert codec != "libx265" or len(frames) > 2, "x265 gives shorter clips random times"
    output = io.BytesIO()
    settings = {
        "libx264": {"preset": "veryfast", "crf": "12", "g": "25"},
        "libx265": {"preset": "ultrafast", "crf": "8", "g": "25", "x265-params": "log-level=none"},
        "libsvtav1": {"preset": "10", "crf": "10"},
    }.get(codec, {})
    with av.open(output, "w", container) as file:
        stream = file.add_stream(codec, rate=rate, options=settings | (options or {}))
        stream.cctx.width, stream.cctx.height = frames[0].width, frames[0].height
        stream.cctx.pix_fmt = frames[0].format.name
        stream.cctx.time_base = Fraction(1, TICKS)
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        if prepare:
            prepare(file, stream)
        packets = []
        for n, frame in enumerate(frames):
            frame.pts, frame.time_base = round((times[n] if times else n / rate) * TICKS), Fraction(1, TICKS)
            packets += stream.encode(frame)
        for packet in packets + stream.encode():
            packet.duration = TICKS // rate
            file.mux(packet)
    return output.getvalue()


async def add(tools, body, name="clip", role="content", **arguments):
    """Adds `body` as a file of the owner's."""
    (tools.project / f"{name}.MOV").write_bytes(body)
    item = {"source": f"{name}.MOV", "name": name, "role": role, "alt": "A clip", **arguments}
    return (await tools.ok("site_add_media", project_slug=SLUG, items=[item]))["items"][0]


def cut(folder, body, name="clip", **arguments):
    """Cuts `body` in this process, into files named as an item's are."""
    with ExitStack() as stack:
        source, *outputs = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(4))
        source.write(body)
        source.flush()
        rendered = video.cut(source, outputs, Cut(**arguments), "", b"")
        for file, output in zip(rendered.files, outputs, strict=False):
            output.seek(0)
            (folder / f"{name}{file.ending}").write_bytes(output.read())
    return rendered


def html(rendered, name="clip", role="content"):
    return write([markup.video(name, rendered, role, "A clip")])


@cache
def scene(count=30, times=None):
    """A small clip with enough detail and motion to be worth an AV1."""
    frames = [av.VideoFrame.from_image(picture).reformat(format="yuv420p") for picture in panning(0, 320, 180, count)]
    return clip(frames, times=times, options={"crf": "4", "g": "5", "bf": "0"})


def with_sound(body, loud=(0, 60), codec="aac", layout="stereo", rate=44_100, begins=0):
    """With a track from `begins` to the clip's end, which has a tone between the two `loud` seconds."""
    output = io.BytesIO()
    with av.open(io.BytesIO(body)) as source, av.open(output, "w", "mov") as file:
        picture, sound = file.add_stream_from_template(source.streams.video[0]), file.add_stream(codec, rate=rate)
        sound.cctx.layout = layout
        times = np.arange(begins, source.duration / av.time_base, 1 / rate)
        tone = 0.3 * np.sin(2 * np.pi * 440 * times) * (loud[0] <= times) * (times < loud[1])
        frame = av.AudioFrame.from_ndarray(np.tile(tone, (sound.cctx.channels, 1)).astype("f4"), "fltp", layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, round(begins * rate), Fraction(1, rate)
        file.mux(sound.encode(frame) + sound.encode())
        for packet in source.demux():
            if packet.size:
                packet.stream = picture
                file.mux(packet)
    return output.getvalue()


def with_dolby_vision(body):
    """As an iPhone writes profile 8.4: an HLG stream whose every frame ends with a unit of Dolby's, here a dummy.

    It is of a type that FFmpeg passes on unread. One that it failed to read would be dropped.
    """
    unit, output = b"\x7c\x01\x19\x04\x09" + b"\x55" * 20 + b"\x80", io.BytesIO()
    with av.open(io.BytesIO(body)) as source, av.open(output, "w", "mov") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        for plain in source.demux():
            if plain.size:
                packet = av.Packet(bytes(plain) + len(unit).to_bytes(4) + unit)
                for name in "pts", "dts", "duration", "time_base", "is_keyframe":
                    setattr(packet, name, getattr(plain, name))
                packet.stream = stream
                file.mux(packet)
    return output.getvalue()
