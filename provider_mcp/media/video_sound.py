"""The sound of a recording."""

import io
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO

import av
import av.filter
import numpy as np
from av.audio.stream import AudioStream

from provider_mcp.core.errors import Refusal
from provider_mcp.media import video_source

_BITS_A_CHANNEL, _SAMPLE_RATE = 64_000, 48_000
MOST_BYTES_A_SECOND = 18_000  # Of two channels and their index.
_AUDIBLE = 0.003  # 50 dB below full scale. Stock clips often have a track of silence.
_LEAD_IN = 1  # In seconds. A decoder needs some of what comes before a part.
_UNREADABLE = "The clip's sound cannot be read. Leave sound out, or export it again with AAC sound."


def is_audible(file: BinaryIO, start: Fraction, end: Fraction) -> bool:
    """A track that cannot be read counts as audible."""
    with suppress(Refusal):
        return any(np.abs(frame.to_ndarray()).max() > _AUDIBLE for frame in _frames(file, start, end))
    return True


def track(file: BinaryIO, start: Fraction, end: Fraction) -> bytes:
    """A part that `is_audible`, as AAC in an MP4 of its own."""
    output, target = io.BytesIO(), None
    with av.open(output, "w", "mp4") as writer:
        for frame in _frames(file, start, end):
            if target is None:
                target = writer.add_stream("aac", rate=_SAMPLE_RATE, layout=frame.layout.name)
                target.cctx.bit_rate = _BITS_A_CHANNEL * frame.layout.nb_channels
            writer.mux(target.encode(frame))
        if target:
            writer.mux(target.encode())
    return output.getvalue()


def _frames(file: BinaryIO, start: Fraction, end: Fraction) -> Iterator[av.AudioFrame]:
    """In mono or stereo, and timed from 0. Gaps are filled with silence, so that it keeps in step with the picture."""
    graph = None
    try:
        for frame in _decoded(file, start - _LEAD_IN, end):
            graph = graph or _graph(frame, start, end)
            yield from _filtered(graph, frame)
        if graph:
            yield from _filtered(graph, None)
    except av.FFmpegError:
        raise Refusal(_UNREADABLE) from None


def _decoded(file: BinaryIO, start: Fraction, end: Fraction) -> Iterator[av.AudioFrame]:
    with video_source.opened(file) as video:
        assert isinstance(video.container, av.container.InputContainer)
        tracks = video.container.streams.audio
        # An iPhone adds spatial sound that FFmpeg cannot read to its stereo.
        readable: list[AudioStream] = [track for track in tracks if track.cctx]
        if not tracks:
            return
        if not readable:
            raise Refusal(_UNREADABLE)
        stream = max(readable, key=lambda track: bool(track.disposition & av.stream.Disposition.default))
        for packet in video.container.demux(stream):
            time = start if packet.pts is None else packet.pts * packet.time_base
            if time >= end:
                return
            if time >= start:
                yield from packet.decode()


def _graph(frame: av.AudioFrame, start: Fraction, end: Fraction) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    layout = "mono" if frame.layout.nb_channels == 1 else "stereo"
    graph.link_nodes(
        graph.add_abuffer(
            format=frame.format.name, sample_rate=frame.sample_rate, layout=frame.layout.name, time_base=frame.time_base
        ),
        graph.add("atrim", f"start={float(start):f}:end={float(end):f}"),
        graph.add("asetpts", f"PTS-({float(start):f})/TB"),
        graph.add("aresample", f"{_SAMPLE_RATE}:async=1:first_pts=0"),
        graph.add("aformat", f"sample_fmts=fltp:channel_layouts={layout}"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _filtered(graph: av.filter.Graph, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
    with suppress(av.BlockingIOError, av.EOFError):
        graph.push(frame)
        while isinstance(filtered := graph.pull(), av.AudioFrame):
            yield filtered
