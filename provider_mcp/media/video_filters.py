"""Makes frames upright, cropped, scaled and true in colour."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import NamedTuple

import av
import av.filter
from PIL import Image

from provider_mcp.media.plan import Box, Size, Span
from provider_mcp.media.video_colour import Colour
from provider_mcp.media.video_source import Turn

_TRULY = "flags=bicubic+accurate_rnd+full_chroma_int"  # Without these, a change of matrix tints greys.


class View(NamedTuple):
    turn: Turn
    size: Size
    box: Box = Span(0, 1), Span(0, 1)  # In the upright frame.


def shown(frames: Iterable[av.VideoFrame], view: View, colour: Colour, pixels: str) -> Iterator[av.VideoFrame]:
    """`pixels` is rgb24 or rgba for sRGB, or yuv420p for `colour.for_web()`."""
    # Screen recordings and joined clips can change their size midway.
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        first = next(alike)
        graph = _graph(first, view, colour, pixels)
        for frame in chain([first], alike, [None]):
            if frame:
                frame.colorspace, frame.color_range = colour.matrix, colour.range
            graph.vpush(frame, at=0)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()


def picture(frame: av.VideoFrame, view: View, colour: Colour) -> Image.Image:
    (converted,) = shown([frame], view, colour, "rgb24")
    return Image.fromarray(converted.to_ndarray())


def _graph(frame: av.VideoFrame, view: View, colour: Colour, pixels: str) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1

    def add(*steps: str) -> list[av.filter.context.FilterContext]:
        return [graph.add(name, arguments or None) for name, _, arguments in (step.partition("=") for step in steps)]

    crop, size, turns = _geometry(view)
    nodes = add(
        f"{_buffer(frame)}:colorspace={colour.matrix}:range={colour.range}",
        "sidedata=delete",  # It may describe the camera, or light that the frame will no longer have.
        "setparams=color_primaries=bt709:color_trc=bt709",  # The table converts these, and `scale` must not.
        *["bwdif=send_frame"] * frame.interlaced_frame,
        crop,
    )
    table = None if colour.is_srgb else colour.table()
    if table:
        table.pts, table.time_base = 0, frame.time_base
        # Floats are the fastest form that FFmpeg gets right: planar integers come out with their channels swapped.
        nodes += add(f"scale={size}", "format=gbrpf32le", "haldclut=clut=first")
        add(_buffer(table))[0].link_to(nodes[-1], 0, 1)
    target = ":out_color_matrix={}:out_range={}".format(*colour.for_web()) if pixels == "yuv420p" else ""
    nodes += add(f"scale={size}:{_TRULY}{target}", f"format={pixels}", *turns, "setsar=1", "buffersink")
    graph.link_nodes(*nodes).configure()
    if table:
        graph.vpush(table, at=1)
        graph.vpush(None, at=1)
    return graph


def _buffer(frame: av.VideoFrame) -> str:
    return f"buffer=video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base}"


def _geometry(view: View) -> tuple[str, str, list[str]]:
    """The crop and size before turning, which is cheapest last, and the filters that turn."""
    turn, (width, height), ((left, right), (top, bottom)) = view
    across, down = right - left, bottom - top
    left, top = 1 - right if turn.hflip else left, 1 - bottom if turn.vflip else top
    if turn.transpose:
        left, top, across, down, width, height = top, left, down, across, height, width
    crop = f"crop=min(iw,max(2,round(iw*{across}))):min(ih,max(2,round(ih*{down}))):iw*{left}:ih*{top}"
    return crop, f"{width}:{height}", [name for name, wanted in turn._asdict().items() if wanted]
